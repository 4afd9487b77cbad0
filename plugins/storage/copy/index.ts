import { definePlugin } from 'tenon-agent/kernel';
import { printable } from 'tenon-agent/lib';
import * as z from 'zod/mini';

const text = (about: string) => z.optional(z.string().check(z.describe(about)));
const STORE = 'jsonl, sqlite, sqlite:FILE, postgres://…, s3://… or gs://…; by default the configured store';

/** Moves sessions between stores. */
export default definePlugin({
  name: 'copy',
  needs: ['settings', 'sessions', 'sql', 'http', 'launch'],
  needsLater: ['tenants'],
  setup(scope) {
    scope.commands.add({
      name: 'session copy',
      description: 'Copy the sessions of every workspace from one store to another',
      input: z.object({ from: text(STORE), to: text(STORE), tenant: text("copy this tenant's, and not your own") }),
      args: ['from', 'to'],
      run: async (request, { scope, signal }) => (await import('./copy.ts')).copy(scope, request, signal),
      show: ({ copied, unchanged, failed }) =>
        [
          ...failed.map(({ id, reason }) => printable(`Not copied: ${id}. ${reason}`)),
          `${copied.length} copied, ${unchanged.length} there already, ${failed.length} failed.`,
        ].join('\n'),
      exitCode: ({ failed }) => (failed.length > 0 ? 1 : 0),
    });
  },
});
