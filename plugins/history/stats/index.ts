import { definePlugin, type Scope, UsageError } from 'tenon-agent/kernel';
import { quickHash } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/sessions';
import * as z from 'zod/mini';
import { callsIn, type ModelCall, table, tally } from './tally.ts';

export type { Stats, StatsRow } from './tally.ts';

const cacheFor = (scope: Scope, root: string) =>
  scope.find('state')?.cache<Record<string, ModelCall[]>>(`model-calls-1-${quickHash(root)}`);

/** Adds up what sessions have used. It only reads their logs. */
export default definePlugin({
  name: 'stats',
  tenants: true,
  needs: ['settings', 'sessions'],
  uses: ['state'],
  async erase({ header }, scope) {
    const cache = cacheFor(scope, header.workspace.replace(/#tasks$/, ''));
    if (cache?.read()) cache.write(undefined);
  },
  setup(scope) {
    scope.commands.add({
      name: 'stats',
      description: "Show a session's tokens, cache and cost, by model and purpose",
      input: z.object({
        session: z.optional(z.string().check(z.describe("a session's id; default: this or the last one"))),
        all: z.optional(z.boolean().check(z.describe("add up all of this workspace's sessions"))),
      }),
      args: ['session'],
      async run({ session, all }, { scope }) {
        if (all && session) throw new UsageError('Name a session or pass --all, not both.');
        const sessions = scope.get('sessions');
        if (!all) return tally([callsIn(await sessions.read(scope, session))]);
        const cache = cacheFor(scope, scope.get('settings').root);
        return tally(await sessions.summaries(scope, { summarize: callsIn, having: 'usage', cache }));
      },
      show: table,
    });
  },
});
