import { type CheckedCall, definePlugin, type Effect, type Scope, type Vote } from 'tenon-agent/kernel';
import { fileTarget } from 'tenon-agent/lib';
import * as z from 'zod/mini';
import type { LspOptions } from './types.ts';
import type { DiagnosticsWatch } from './watch.ts';

export type { LanguageServer } from './types.ts';

const QUESTIONS = {
  definition: 'Find where a symbol in the code is defined, by language server.',
  references: 'Find all usages and callers of a symbol in the code, by language server.',
  hover: 'Get the type, signature and docs of a symbol in the code, by language server.',
};

const SUMMARIES = { definition: 'of a symbol', references: "a symbol's uses", hover: "a symbol's type" };

const isWrite = ({ kind }: Effect): boolean => kind === 'write';

/**
 * Language servers run code from these paths. An edit needs no approval, so it must not become a way to run code
 * without one.
 */
const RUN_BY_SERVERS = /[\\/](node_modules|\.?venv)[\\/]|[\\/]build\.rs$|[\\/]\.cargo[\\/]config/;

function vote({ effects }: CheckedCall, scope: Scope): Vote | undefined {
  if (!scope.get('settings').trusted || effects.some(({ kind }) => kind === 'exec')) return undefined;
  const names = effects.filter(isWrite).map(({ target }) => scope.get('workspace').shown(target));
  const risky = names.find((name) => RUN_BY_SERVERS.test(`/${name}`));
  return risky === undefined ? undefined : { vote: 'ask', reason: `a language server may run ${risky}` };
}

const input = z.object({
  path: z.string(),
  symbol: z.string().check(z.minLength(1)),
  line: z.optional(z.int().check(z.describe('where the symbol stands; default: its first use'))),
});

/** Tells the model which errors a write introduced, and answers its questions about symbols. */
export default definePlugin({
  name: 'lsp',
  options: z.object({
    /** Language servers by name. `false` turns one off. */
    servers: z._default(z.record(z.string(), z.union([z.literal(false), z.looseObject({})])), {}),
    /** Seconds that a write waits for its errors. */
    wait: z._default(z.number().check(z.gte(0), z.lte(600)), 5),
  }),
  harmless: ['wait'],
  needs: ['workspace', 'processes', 'settings'],
  needsLater: ['tree'],
  uses: ['policy', 'router', 'sandbox', 'session', 'trust'],
  trustFiles: { atStart: ['.lsp.json'] },
  setup(scope, options: LspOptions) {
    const watches = new WeakMap<Scope, DiagnosticsWatch>();
    async function watchOf(caller: Scope): Promise<DiagnosticsWatch> {
      const { DiagnosticsWatch } = await import('./watch.ts');
      const watch = watches.get(caller) ?? new DiagnosticsWatch(caller, options);
      watches.set(caller, watch);
      return watch;
    }

    scope.registry('onReload').add({ name: 'lsp' });
    const record = async (call: CheckedCall, caller: Scope) => (await watchOf(caller)).record(call);
    scope.on('permission', vote);
    scope.on('hold', (call, caller) => (call.effects.some(isWrite) ? record(call, caller) : undefined));
    scope.on('toolResult', (result, call, caller) => watches.get(caller)?.report(result, call));
    scope.on('context', (notes, turn, caller) => watches.get(caller)?.catchUp(notes, turn));

    // Looked for again at each message until there is one, so that a server that is installed during a session is found.
    const usable = new WeakMap<Scope, boolean>();
    scope.on('start', (_, caller) => void (usable.get(caller) || usable.delete(caller)));
    scope.on('toolList', async (tools, caller) => {
      if (!usable.has(caller))
        usable.set(caller, await new (await import('./servers.ts')).Servers(caller, options).any());
      return usable.get(caller) ? tools : tools.filter(({ name }) => !Object.hasOwn(QUESTIONS, name));
    });

    for (const name of ['definition', 'references', 'hover'] as const) {
      scope.tools.add({
        name,
        summary: SUMMARIES[name],
        description: QUESTIONS[name],
        input,
        effects: ({ path }) => [{ kind: 'read', target: fileTarget(path) }],
        async run(asked, context) {
          const { servers } = await watchOf(context.scope);
          return (await import('./navigate.ts')).navigate(name, asked, context, servers);
        },
      });
    }
  },
});
