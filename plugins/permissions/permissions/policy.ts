import { existsSync } from 'node:fs';
import type { Scope } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { PathLimits, Policy, RuleLists } from 'tenon-agent/plugins/workspace';
import { judge, named } from './judge.ts';
import type { MaskGuard } from './masks.ts';
import { pathLimits } from './path-limits.ts';
import type { PolicyContext } from './paths.ts';
import { matchesIn, reaches } from './reaches.ts';
import { listed, RuleSet } from './rules.ts';
import type { Secrets } from './secrets.ts';
import type { RuleStore } from './store.ts';

/** `own` is the scope that counts when a caller passes none. */
export function policyOf(store: RuleStore, secrets: Secrets, masks: MaskGuard, own: Scope): Policy {
  const alone = (scope: Scope, lists: RuleLists, source: string): RuleSet =>
    new RuleSet(store.parse(scope, listed(lists, source), false));
  const withUsers = (scope: Scope, lists: RuleLists, source: string): PolicyContext =>
    store.extend(scope, store.context(scope), listed(lists, source), false);

  const checked = new WeakSet<RuleSet>();
  /** By the user's rules, and then by the text of those that a scope adds. */
  const limits = new WeakMap<PolicyContext, Map<string, PathLimits>>();
  let added = 0;

  return {
    unreadable(real, scope = own) {
      // A command that packs or shows files counts on the rules without making any call.
      const { rules } = store.view(scope);
      if (!checked.has(rules)) store.checker.check(scope, rules);
      checked.add(rules);
      return store.unreadable(scope, real);
    },
    unreadableIn: (effect, scope) => matchesIn(effect, (path) => store.unreadable(scope, path), scope),
    knownUnreadable(folder, scope) {
      const { rules } = store.view(scope);
      const named = [...rules.about('deny', 'read'), ...rules.about('ask', 'read')].flatMap(
        ({ folders = [] }) => folders,
      );
      const overlaps = (path: string): boolean => contains(path, folder) || contains(folder, path);
      return {
        files: secrets.knownIn(folder, scope),
        byRule: named.some((path) => overlaps(path) && existsSync(path)),
      };
    },
    secretPaths: (scope = own) => secrets.paths(scope),
    pathLimits(scope) {
      const users = store.context(scope);
      const sets = scope.registry('scopedRules').list();
      const more = sets.flatMap(({ name, rules }) => listed({ ...rules(scope), allow: [] }, name));
      const key = more.map(({ rule }) => rule).join('\n');
      const known = limits.get(users) ?? new Map<string, PathLimits>();
      const found = known.get(key) ?? pathLimits(store.extend(scope, users, more, false));
      limits.set(users, known.set(key, found));
      return found;
    },
    redact: (text, scope = own) => secrets.redact(text, scope),
    secretsIn: (content, scope) => secrets.within(content, scope),
    hasShownMask: (scope) => masks.wasShown(scope),
    conceal: (value) => secrets.conceal(value),
    rules: (scope) => store.lasting(scope),
    grant: (scope, allow, until) => store.grant(scope, allow, until),
    judge: (call, scope, lists = {}, source = scope.name) => judge(call, withUsers(scope, lists, source)),
    reaches,
    matches: (deny, call, scope) => named(call, { ...store.context(scope), rules: alone(scope, { deny }, scope.name) }),
    checkNames(scope, deny, source) {
      const rules = alone(scope, { deny }, source);
      store.checker.check(scope, rules);
      store.checker.warn(scope, rules);
    },
    add(scope, lists, source) {
      const lent = alone(scope, lists, source);
      const extended = new WeakMap<PolicyContext, PolicyContext>();
      const unlist = scope.registry('scopedRules').add({ name: `${source} ${++added}`, rules: () => lists });
      const untap = scope.on('permission', (call, caller) => {
        store.checker.check(caller, lent);
        const users = store.context(caller);
        const context = extended.get(users) ?? withUsers(caller, lists, source);
        extended.set(users, context);
        return judge(call, context);
      });
      return () => {
        untap();
        unlist();
      };
    },
  };
}
