import { isAbsolute } from 'node:path';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { asList, asMap, contains } from 'tenon-agent/lib';
import type { ConfigLayer, SavedIn } from 'tenon-agent/plugins/config';
import type { ListedRule, RuleList } from 'tenon-agent/plugins/workspace';
import { LISTS, listed, RuleSet } from './rules.ts';
import { changeSaved, savedRules } from './saved.ts';
import type { RuleStore } from './store.ts';

function save(
  scope: Scope,
  where: SavedIn,
  list: RuleList,
  change: (rules: unknown[]) => unknown[],
  file?: string,
): Promise<string> {
  const changed = (current: unknown): unknown[] | undefined => {
    const rules = change(asList(current));
    return rules.length > 0 ? rules : undefined;
  };
  return scope.get('config').save(where, ['plugins', 'permissions', list], changed, file);
}

export const listRules = (store: RuleStore, scope: Scope): ListedRule[] => [
  ...store.lasting(scope),
  ...listed({ allow: scope.find('sessionRules')?.allow }, 'this session'),
];

export async function addRule(
  store: RuleStore,
  scope: Scope,
  list: RuleList,
  rule: string,
  where: SavedIn,
): Promise<ListedRule[]> {
  // No server has been looked for yet, so a rule for one is checked when it is used.
  const parsed = store.parse(scope, listed({ [list]: [rule] }, 'not saved'), true);
  store.checker.check(scope, new RuleSet(parsed), (one) => !one.rule.trim().startsWith('mcp__'));
  const source = await save(scope, where, list, (rules) => [...new Set([...rules, rule])]);
  if (list === 'allow' && where === 'project' && !scope.get('settings').trusted)
    scope.warn('A project\'s allow rules hold only once it is trusted. Run "tenon trust".');
  else
    store.change((rules) => [...rules.filter((one) => one.rule !== rule || one.list !== list), { list, rule, source }]);
  return [{ list, rule, source }];
}

/** Whose file a layer is. Flags, personas and packages are nobody's to edit. */
function ownerOf(scope: Scope, { source }: ConfigLayer): SavedIn | undefined {
  if (!isAbsolute(source) || /[\\/]node_modules[\\/]/.test(source)) return undefined;
  if (source === scope.get('config').fileOf('user')) return 'user';
  return contains(scope.get('settings').root, source) ? 'project' : undefined;
}

/** The allow rules of a project that is not trusted are in its files, and not in its layers. */
async function removeUntrusted(scope: Scope, rule: string): Promise<ListedRule[]> {
  const removed: ListedRule[] = [];
  for (const layer of scope.get('config').layers) {
    const { level, source } = layer;
    if (level !== 'project' || !/\.(jsonc?|ya?ml)$/i.test(source) || !ownerOf(scope, layer)) continue;
    const without = (rules: unknown[]): unknown[] => {
      if (rules.includes(rule)) removed.push({ list: 'allow', rule, source });
      return rules.filter((one) => one !== rule);
    };
    await save(scope, 'project', 'allow', without, source);
  }
  return removed;
}

/** Takes the rule out of every file that sets it. */
export async function removeRule(store: RuleStore, scope: Scope, rule: string): Promise<ListedRule[]> {
  const { layers, skipped } = scope.get('config');
  const setBy = LISTS.flatMap((list) =>
    layers
      .filter(({ config }) => asList(asMap(config.plugins.permissions)[list]).includes(rule))
      .map((layer) => ({ list, source: layer.source, where: ownerOf(scope, layer) })),
  );
  const found = listRules(store, scope).filter((one) => one.rule === rule);
  const isFlag = (source: string): boolean => !isAbsolute(source) && found.some((one) => one.source === source);
  const fixed = found.find(({ foreign }) => foreign) ?? setBy.find(({ where, source }) => !where && !isFlag(source));
  if (fixed) throw new UsageError(`${fixed.source} sets this rule, and Tenon does not edit that. Take it out there.`);

  const removed: ListedRule[] = [];
  const without = <Item>(rules: readonly Item[]): Item[] => rules.filter((one) => one !== rule);
  for (const { list, source, where } of setBy) {
    if (where) await save(scope, where, list, without, source);
    else scope.warn(`${source} sets this rule, so it is gone only until Tenon starts again.`);
    removed.push({ list, rule, source });
  }
  if (skipped.includes('plugins.permissions.allow')) removed.push(...(await removeUntrusted(scope, rule)));
  removed.push(
    ...found.filter((one) => !removed.some(({ list, source }) => list === one.list && source === one.source)),
  );
  if (removed.length === 0)
    throw new UsageError(`No rule "${rule}" holds in this folder. "tenon permissions list" shows those that do.`);

  if (savedRules(scope).includes(rule)) await changeSaved(scope, without);
  const held = scope.find('sessionRules');
  if (held) held.allow = without(held.allow);
  store.change((rules) => rules.filter((one) => one.rule !== rule));
  return removed;
}
