import { definePlugin, type Scope, UsageError } from 'tenon-agent/kernel';
import * as z from 'zod/mini';
import { Sandboxes } from './sandboxes.ts';
import type { SandboxOptions } from './types.ts';
import { addLoadEnv, confineUnasked } from './unasked.ts';

const list = z._default(z.array(z.string()), []);

/** Whether the user named the plugin, as opposed to getting it with a preset. */
const isNamed = (scope: Scope): boolean =>
  scope.find('config')?.layers.some(({ source, config }) => config.plugins.sandbox && !source.startsWith('preset ')) ??
  true;

function addSimulate(scope: Scope, options: SandboxOptions): void {
  scope.tools.add({
    name: 'simulate',
    description: 'Try a command on a throwaway copy of the workspace, offline, and list the files it would change.',
    input: z.object({ command: z.string(), timeout: z.optional(z.number()) }),
    // What it writes and sends goes nowhere, but it reads and runs for real.
    effects: async ({ command }, caller) =>
      (await (await caller.load('shell')).effects(command, caller)).filter(
        ({ kind }) => kind !== 'write' && kind !== 'net',
      ),
    run: async (call, context) => (await import('./simulate.ts')).simulate(call, context, options),
  });
}

/** Confines the commands that are allowed or approved, too. */
function confineAll(scope: Scope, sandboxes: Sandboxes, { network }: SandboxOptions): void {
  scope.provide('sandbox', {
    confine: async (line, caller, env) => (await sandboxes.of(caller)).confineAllowed(line, env, caller),
  });
  // A sandbox that was asked for and does not work ends the run before the model is asked anything.
  scope.on('start', async ({ signal }, caller) => {
    await caller.load('shell');
    await (await sandboxes.of(caller)).open(signal);
  });
  const text = `Commands are sandboxed: they can write only in the workspace and $TMPDIR, and reach ${network.join(', ') || 'no host'}.`;
  scope.on('context', (notes) => [...notes, { key: 'sandbox', text }]);
}

/** Runs commands in the operating system's sandbox instead of asking about them, or confines every command. */
export default definePlugin({
  name: 'sandbox',
  tenants: true,
  guard: true,
  options: z.object({
    /** `auto` confines what would be asked about, `true` every command, and `false` none. A preset gives `auto`. */
    confine: z._default(z.union([z.boolean(), z.literal('auto')]), true),
    /** The hosts that commands may reach. */
    network: list,
    /** More paths that commands may write. */
    allowWrite: list,
    /** Paths that are hidden from commands. */
    denyRead: list,
    /** Paths that stay readable inside a hidden folder. */
    allowRead: list,
  }),
  flags: { confine: ['--sandbox', 'confine every command: no writes outside the workspace, no secrets, no network'] },
  needs: ['settings', 'state', 'workspace'],
  needsLater: ['peers', 'policy', 'processes', 'shell', 'tree'],
  uses: ['checkpoints', 'config', 'outputFolders', 'resources', 'session', 'tenant'],
  setup(scope, given) {
    const options: SandboxOptions = isNamed(scope) ? given : { ...given, confine: 'auto' };
    if (options.confine === 'auto' && options.network.length > 0)
      throw new UsageError('plugins.sandbox.network needs confine: true. Commands that run unasked reach no host.');
    const sandboxes = new Sandboxes(options);
    if (isNamed(scope)) addSimulate(scope, options);
    if (options.confine === true) confineAll(scope, sandboxes, options);
    const isOff = options.confine === false || scope.get('settings').env.TENON_SANDBOX === 'off';
    if (isOff || options.network.length > 0) return;
    confineUnasked(scope, sandboxes);
    addLoadEnv(scope, sandboxes);
  },
});
