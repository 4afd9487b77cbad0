import { definePlugin } from 'tenon-agent/kernel';
import * as z from 'zod/mini';

/** The Agent Client Protocol on stdin and stdout, for editors. */
export default definePlugin({
  name: 'acp',
  needs: ['settings', 'launcher'],
  needsLater: ['display', 'driver', 'history', 'loop'],
  uses: ['channel', 'plan', 'mcp', 'slash', 'session'],
  setup(scope) {
    scope.commands.add({
      name: 'acp',
      frontEnd: true,
      protocol: true,
      description: 'Serve an editor over the Agent Client Protocol (also --mode acp)',
      input: z.object({ session: z.optional(z.boolean()) }),
      // Each session loads the plugins of its own folder.
      standalone: true,
      run: async ({ session }, { scope, signal }) =>
        (await import('./agent.ts')).serve(scope, session === false, signal),
    });
  },
});
