import { definePlugin, defineTool, type Effect, type Scope, Stage } from 'tenon-agent/kernel';
import { contains, mutates, whileWaiting } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/sessions';
import * as z from 'zod/mini';
import { skipClosedFiles } from './closed-files.ts';
import { isJobLine, JOB_PIPE, PAUSE } from './job-lines.ts';
import { showCommand } from './show.ts';
import type { Shell, ShellOptions } from './types.ts';

export type * from './types.ts';

const SLEEPS = /(?:^|[\s;&|(])sleep\s+[\d.]/;

const effects = async (line: string, scope: Scope, cwd?: string): Promise<Effect[]> =>
  (await import('./effects/index.ts')).effectsOf(line, scope, cwd);

/** Marks a read of one of the caller's own output files, which needs no rule. */
function markOwnOutput(effect: Effect, caller: Scope): Effect {
  const own = effect.kind === 'read' && caller.find('outputFolders')?.some((one) => contains(one, effect.target));
  return own ? { ...effect, ownOutput: true } : effect;
}

/** Where nothing may be changed, marks a program as one that runs in a read-only sandbox, if it can. */
async function markReadOnly(found: Effect[], caller: Scope, cwd?: string): Promise<Effect[]> {
  const sandbox = caller.find('defaultSandbox');
  const modes = caller.registry('readOnlyModes').list();
  if (!sandbox || !found.some(mutates) || !modes.some((mode) => mode.isOn(caller))) return found;
  if (!(await sandbox.fitsReadOnly(await caller.waterfall('effects', found), caller, cwd))) return found;
  return found.map((effect) => (effect.kind !== 'write' && mutates(effect) ? { ...effect, readOnly: true } : effect));
}

/** Runs shell commands, and works out what each will touch. */
export default definePlugin({
  name: 'shell',
  tenants: true,
  options: z.object({
    /** The bash to run. */
    path: z._default(z.string(), 'bash'),
    /** Seconds after which a command is ended, unless the call asks for another limit. */
    timeout: z._default(z.number().check(z.positive()), 120),
    /** Bytes of output, past which the result loses its middle. */
    maxOutput: z._default(z.int().check(z.minimum(1000)), 30_000),
  }),
  needs: ['settings', 'processes', 'workspace'],
  uses: ['policy', 'sandbox', 'defaultSandbox', 'outputFolders', 'router', 'session', 'tenant'],
  provides: ['shell'],
  setup(scope, options: ShellOptions) {
    const shells = new WeakMap<Scope, Promise<Shell>>();
    function shellOf(caller: Scope): Promise<Shell> {
      const shell = shells.get(caller) ?? import('./shell.ts').then(({ openShell }) => openShell(caller, options));
      shells.set(caller, shell);
      return shell;
    }
    const lineOf = async (command: string, caller: Scope): Promise<string> =>
      JOB_PIPE.test(command.replace(PAUSE, '')) ? (await shellOf(caller)).withJobFile(command) : command;

    const prepared = new WeakMap<Scope, Promise<unknown>>();
    /** Starts what the first command would wait for. Tenants, who are many, get no process before one is approved. */
    async function prepare(caller: Scope): Promise<void> {
      if (shells.has(caller) || caller.find('tenant')) return;
      const launch = import('./launch.ts').then(({ prepareLaunch }) => prepareLaunch(options.path, caller));
      prepared.set(
        caller,
        launch.catch(() => {}),
      );
      await Promise.all([
        shellOf(caller),
        launch,
        caller.find('defaultSandbox')?.prepare?.(caller),
        import('./effects/index.ts'),
        import('./effects/syntax.ts'),
      ]);
    }

    // An agent that has changed a file usually runs a command next. Sub-agents are too many to guess for.
    const writers = new WeakSet<Scope>();
    scope.on('toolResult', (_, { effects }, caller) => {
      if (effects.some(({ kind }) => kind === 'write')) writers.add(caller);
    });
    whileWaiting(scope, async (caller) => {
      const top = caller.find('session')?.top;
      if (writers.has(caller) && top?.scope === caller && top.transcript.tools?.some(({ name }) => name === 'bash'))
        await prepare(caller);
    });

    scope.registry('onReload').add({ name: 'shell' });
    scope.provide('shell', { of: shellOf, effects });
    skipClosedFiles(scope);
    // Late, so that the paths are real ones.
    scope.on('effects', (all, caller) => all.map((effect) => markOwnOutput(effect, caller)), { stage: Stage.late });
    scope.registry('workingState').add({
      name: 'jobs',
      async describe(caller) {
        const running = (await shells.get(caller))?.running();
        return running && `Your background jobs (run "job N" for new output, or "job N stop"):\n${running}`;
      },
    });
    scope.tools.add(
      defineTool({
        name: 'bash',
        core: true,
        get description() {
          return `Run a command in a fresh shell (default timeout ${options.timeout}). Use background for servers; wait_for is a regex to await in their output.`;
        },
        input: z.object({
          command: z.string(),
          cwd: z.optional(z.string()),
          timeout: z.optional(z.number().check(z.describe('seconds'))),
          background: z.optional(z.boolean()),
          wait_for: z.optional(z.string()),
          sandbox: z.optional(z.boolean()),
        }),
        prepare,
        confinable: ({ sandbox }) => sandbox !== false,
        async effects({ command, cwd, sandbox }, caller) {
          if (sandbox === false && caller.find('sandbox'))
            throw new Error('Not run: every command is confined here, so sandbox: false is refused.');
          if (isJobLine(command)) return [];
          const found = await effects(await lineOf(command, caller), caller, cwd);
          return sandbox === false ? found : markReadOnly(found, caller, cwd);
        },
        show: ({ result }) => showCommand(result),
        async run(call, { scope: caller, signal, callId, effects: approved, approval }) {
          // Both were frozen before the call got here, so what was judged as confined cannot run in any other way.
          const confined = approval?.confined || approved.some(({ readOnly }) => readOnly);
          const confinement = confined ? caller.get('defaultSandbox').confinementFor(approved) : caller.find('sandbox');
          await prepared.get(caller);
          const shell = await caller.get('shell').of(caller);
          const showsFiles = approved.some(({ kind }) => kind === 'read') && !approved.some(mutates) && !confined;
          const onOutput = (value: string): void =>
            caller.emit({ type: 'tool_call_progress', callId, toolName: 'bash', value });
          const result = isJobLine(call.command)
            ? await shell.job(call, signal)
            : await shell.run({ ...call, command: await lineOf(call.command, caller), showsFiles, onOutput }, signal, {
                scope: caller,
                confinement,
              });
          // A line that sleeps, or only looks while a job runs, may be repeated without being taken for a loop.
          const polls = !result.isError && !approved.some(mutates) && shell.running() !== undefined;
          return polls || SLEEPS.test(call.command)
            ? { ...result, details: { ...result.details, waiting: true } }
            : result;
        },
      }),
    );
  },
});
