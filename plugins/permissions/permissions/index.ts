import { definePlugin, type Scope, Stage, textOf } from 'tenon-agent/kernel';
import { asMap, whileWaiting } from 'tenon-agent/lib';
import type { ListedRule } from 'tenon-agent/plugins/workspace';
import * as z from 'zod/mini';
import { claudeRules } from './claude.ts';
import { onInstallScripts } from './install-scripts.ts';
import { judge } from './judge.ts';
import { MaskGuard } from './masks.ts';
import { withFolderVotes } from './paths.ts';
import { policyOf } from './policy.ts';
import { mapTexts } from './redact.ts';
import { FORM, isRule, malformed } from './rule-text.ts';
import { LISTS, listed } from './rules.ts';
import { mayReadAnything, Secrets } from './secrets.ts';
import { RuleStore } from './store.ts';

export type { JudgedCall, ListedRule, Policy, Risk, RuleList, RuleLists } from 'tenon-agent/plugins/workspace';

const rule = z.string().check(z.refine(isRule, { error: ({ input }) => malformed(input) }));
// A single rule passes by its form, which needs no zod at start-up.
const rules = z.optional(
  z.array(z.union([z.string().check(z.regex(FORM)), rule], { error: ({ input }) => malformed(input) })),
);

function addCommands(scope: Scope, store: RuleStore): void {
  const manage = () => import('./manage.ts');
  const lines = (found: ListedRule[], verb = ''): string =>
    found
      .map(({ list, rule, source, note }) => `${verb}${list.padEnd(5)} ${rule}  (${source})${note ? `  ${note}` : ''}`)
      .join('\n');
  scope.commands.add({
    name: 'permissions list',
    description: 'List the permission rules, and where each comes from',
    run: async (_, { scope }) =>
      (await import('./check.ts')).withNotes(store, scope, (await manage()).listRules(store, scope)),
    show: (found) => lines(found) || 'No rules. Add one with: tenon permissions allow "bash(npm test *)"',
  });
  scope.commands.add({
    name: 'permissions check',
    description: 'Say whether a command, a path or a URL is allowed, asked about or denied, and why',
    input: z.object({ subject: z.array(z.string()).check(z.minLength(1, 'Name a command, a path or a URL')) }),
    args: ['subject'],
    takesAnyFlag: true,
    run: async ({ subject }, { scope }) => (await import('./check.ts')).checkSubject(scope, subject.join(' ')),
    show: (actions) =>
      actions.map(({ action, verdict, reason }) => `${action.padEnd(5)} ${verdict.padEnd(7)} ${reason}`).join('\n'),
  });
  for (const list of LISTS) {
    scope.commands.add({
      name: `permissions ${list}`,
      description: `Add a rule to the project's ${list} list, or with --global to your own`,
      input: z.object({ rule, global: z.optional(z.boolean()) }),
      args: ['rule'],
      savesConfig: true,
      run: async ({ rule, global }, { scope }) =>
        (await manage()).addRule(store, scope, list, rule, global ? 'user' : 'project'),
      show: (found) => lines(found, 'Added: '),
    });
  }
  scope.commands.add({
    name: 'permissions remove',
    description: 'Remove a permission rule',
    input: z.object({ rule }),
    args: ['rule'],
    savesConfig: true,
    run: async ({ rule }, { scope }) => (await manage()).removeRule(store, scope, rule),
    show: (found) => lines(found, 'Removed: '),
  });
}

/** Votes on each call by the user's rules and by safe defaults, and keeps secrets out of what tools return. */
export default definePlugin({
  name: 'permissions',
  tenants: true,
  guard: true,
  harmless: ['deny', 'ask'],
  options: z.object({
    /** Rules for what runs unasked. */
    allow: rules,
    /** Rules for what is asked about. */
    ask: rules,
    /** Rules for what never runs. */
    deny: rules,
    foreign: z.optional(
      z
        .object({ ask: rules, deny: rules })
        .check(z.describe('Rules written for another agent, which may name its tools')),
    ),
  }),
  flags: {
    allow: ['--allow <rule>', 'allow this without asking, such as "bash(npm test *)"'],
    deny: ['--deny <rule>', 'never allow this, such as "read(private/**)"'],
  },
  needs: ['settings', 'state', 'workspace'],
  uses: ['tree', 'config', 'sessionRules', 'session', 'toolNames', 'launch', 'toolbox', 'processes', 'defaultSandbox'],
  provides: ['policy', 'redactor'],
  additive: ['allow', 'ask', 'deny', 'foreign.ask', 'foreign.deny'],
  async setup(scope, options) {
    const store = new RuleStore();
    const secrets = new Secrets(store, scope);
    const masks = new MaskGuard(secrets);
    scope.provide('policy', policyOf(store, secrets, masks, scope));
    scope.provide('redactor', (value, caller) => mapTexts(value, (text) => secrets.redact(text, caller)));
    addCommands(scope, store);
    whileWaiting(scope, (caller) => secrets.searchAhead(caller));
    scope.on('permission', async (call, caller) => {
      // The call itself may have started the server whose tools show a rule to be misspelled.
      store.checker.check(caller, store.view(caller).rules);
      if (call.effects.length > 0) await secrets.search(caller, call.effects);
      const context = store.context(caller);
      const vote =
        masks.vote(call, caller) ?? judge(call, await withFolderVotes(call.effects, context, caller.find('tree')));
      if (vote.vote === 'deny' || vote.secret || vote.risk === 'critical') return vote;
      return (await onInstallScripts(call, context, caller)) ?? vote;
    });
    scope.on('hold', ({ effects }, caller) => void (mayReadAnything(effects) && secrets.searchMeanwhile(caller)));
    scope.on('toolList', (tools, caller) => {
      const { rules } = store.view(caller);
      store.checker.check(caller, rules, ({ source }) => source.startsWith('--'));
      store.checker.warn(caller, rules);
      const denied = rules.about('deny', 'tool');
      return tools.filter(
        ({ name }) => !denied.some(({ pattern, namesTool }) => !pattern && namesTool(name.toLowerCase())),
      );
    });
    // The door masks what leaves it. This comes before any tap cuts the text, since half a secret cannot be recognised.
    scope.on(
      'toolResult',
      async (result, { effects }, caller) => {
        // A job's output comes with no effects.
        await secrets.catchUp(caller, effects, textOf(result.content), asMap(result.details).job !== undefined);
        const content = result.content.map((part) =>
          part.type === 'text' ? { ...part, text: secrets.redact(part.text, caller) } : part,
        );
        return { ...result, content };
      },
      { stage: Stage.first },
    );
    let claudes = await claudeRules(scope);
    const configure = (): void => {
      const given = listed(options.foreign ?? {}, 'plugins.permissions.foreign');
      store.configure(scope, options, [...given.map((rule) => ({ ...rule, foreign: true })), ...claudes]);
    };
    scope.registry('onReload').add({
      name: 'permissions',
      run: configure,
      async commit() {
        claudes = await claudeRules(scope);
        configure();
      },
    });
    configure();
  },
});
