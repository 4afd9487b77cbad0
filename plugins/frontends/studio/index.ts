import { definePlugin } from 'tenon-agent/kernel';
import * as z from 'zod/mini';

const port = z.int().check(z.gte(0), z.lte(65_535));

const options = z.object({
  /** The port to listen on. */
  port: z._default(port, 3333),
  /** The address to listen on. */
  host: z._default(z.string(), '127.0.0.1'),
  /** The names that it answers to, besides loopback's. */
  hosts: z._default(z.array(z.string()), []),
});

/** The options of the `studio` plugin. */
export type StudioOptions = z.output<typeof options>;

/** A page from which to watch and steer every live terminal and daemon. */
export default definePlugin({
  name: 'studio',
  needsRestart: true,
  options,
  needs: ['settings', 'listener', 'instances', 'state', 'browser'],
  setup(scope, configured) {
    scope.commands.add({
      name: 'studio',
      frontEnd: true,
      description: 'Watch and steer your terminals and daemons in a browser',
      endless: true,
      input: z.object({
        port: z.optional(port.check(z.describe('default: 3333'))),
        host: z.optional(z.string().check(z.describe('the address to bind to, default: 127.0.0.1'))),
        open: z.optional(z.boolean().check(z.describe('open it in a browser'))),
      }),
      run: async ({ port = configured.port, host = configured.host, open = false }, { scope, signal }) =>
        (await import('./start.ts')).start(scope, { ...configured, port, host }, open, signal),
    });
  },
});
