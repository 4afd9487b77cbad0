import { definePlugin } from 'tenon-agent/kernel';
import { contains, whileWaiting } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/driver';
import type {} from 'tenon-agent/plugins/sessions';
import type {} from 'tenon-agent/plugins/subagents';
import * as z from 'zod/mini';
import type { Recorder } from './recorder.ts';
import { show, showTurns } from './show.ts';
import type { Report, TurnSummary } from './types.ts';

export type { Left, Report, TurnSummary } from './types.ts';

const session = z.optional(z.string().check(z.describe("a session's id; default: this one, or the workspace's last")));
const keepHead = z.optional(z.boolean().check(z.describe("take files back although a command moved git's HEAD")));
const jobs = z.optional(z.boolean().check(z.describe('include what changed while a background job ran')));
const turn = z.optional(z.int().check(z.positive()));
const exitCode = (report: Report | TurnSummary[]): number => ('failed' in report && report.failed.length > 0 ? 1 : 0);

/** Keeps what each call changes on disk, so that it can be taken back. It knows calls by their effects alone. */
export default definePlugin({
  name: 'checkpoints',
  // It runs git outside the sandbox.
  tenants: false,
  guard: true,
  // Coming after `workspace`, its snapshots are taken inside that plugin's locks.
  needs: ['settings', 'state', 'workspace', 'sessions'],
  needsLater: ['tree', 'processes'],
  uses: ['delegation', 'policy', 'session', 'ui'],
  provides: ['checkpoints'],
  erase: async ({ header }, scope) => (await import('./prune.ts')).erase(header.id, scope),
  setup(scope) {
    let loading: Promise<Recorder> | undefined;
    function recorder(): Promise<Recorder> {
      loading ??= import('./recorder.ts').then(({ Recorder }) => new Recorder(scope));
      return loading;
    }
    scope.provide('checkpoints', {
      uncovered: async (caller) => (await recorder()).uncovered(caller),
      coverJob: async (caller) => (await recorder()).coverJob(caller),
    });
    /** Loads a command's code once the checkpoints that it will read are complete. */
    async function afterSweep<Code>(load: () => Promise<Code>): Promise<Code> {
      await (await loading)?.sweep();
      return load();
    }
    const undoing = (): Promise<typeof import('./undo.ts')> => afterSweep(() => import('./undo.ts'));
    scope.on('event', ({ type }, caller) => {
      if ((type !== 'agent_start' && type !== 'agent_end') || caller.find('delegation')) return;
      // A sweep that fails is made again before anything depends on it.
      loading?.then((loaded) => (type === 'agent_end' ? loaded.sweep() : loaded.beginRun(caller))).catch(() => {});
    });
    whileWaiting(scope, async (caller) => {
      // A sub-agent's worktree gets no checkpoints.
      if (caller.find('session')?.top.ephemeral === false && !caller.find('delegation')?.place)
        await (await recorder()).getReady(caller);
    });
    scope
      .registry('checks')
      .add({ name: 'checkpoints', run: async (caller) => (await import('./size.ts')).checkSize(caller) });

    scope.on('hold', async (call, caller) => {
      // What a sub-agent does in a worktree counts once it is merged.
      const place = caller.find('delegation')?.place;
      const effects = call.effects.filter(
        ({ kind, target }) => !place || (kind === 'write' && !contains(place, target)),
      );
      if (!effects.some(({ kind }) => kind === 'write' || kind === 'opaque')) return undefined;
      const top = caller.find('session')?.top;
      return top && !top.ephemeral ? (await recorder()).cover(effects, top, caller) : undefined;
    });

    scope.commands.add({
      name: 'undo',
      description: 'Take back what the last prompt changed in files',
      input: z.object({ session, keepHead, jobs }),
      run: async (input, { scope }) => (await undoing()).undo(input, scope),
      show,
      exitCode,
    });
    scope.commands.add({
      name: 'redo',
      description: 'Take back the last undo or rewind',
      input: z.object({ session }),
      run: async (input, { scope }) => (await undoing()).redo(input, scope),
      show,
      exitCode,
    });
    scope.commands.add({
      name: 'rewind',
      description: 'Take the files and the conversation back to before a turn, or list the turns',
      input: z.object({
        turn,
        filesOnly: z.optional(z.boolean().check(z.describe('keep the conversation'))),
        session,
        keepHead,
        jobs,
      }),
      args: ['turn'],
      run: async ({ turn, ...options }, { scope }): Promise<Report | TurnSummary[]> =>
        turn === undefined
          ? (await afterSweep(() => import('./history.ts'))).listTurns(options.session, scope)
          : (await undoing()).rewind(turn, options, scope),
      show: (data) => (Array.isArray(data) ? showTurns(data) : show(data)),
      exitCode,
    });
    scope.commands.add({
      name: 'diff',
      description: 'Show what the session, or one turn of it, changed in files',
      input: z.object({ turn, session, jobs }),
      args: ['turn'],
      run: async (input, { scope }) => (await afterSweep(() => import('./diff.ts'))).diff(input, scope),
      show: (files) =>
        files
          .map(({ diff }) => diff)
          .join('')
          .slice(0, -1) || 'No changes.',
    });
    scope.commands.add({
      name: 'checkpoints prune',
      description: 'Delete the checkpoints of sessions that have changed nothing for some days',
      input: z.object({ days: z._default(z.number().check(z.minimum(0)), 30) }),
      run: async ({ days }, { scope }) => (await import('./prune.ts')).prune(days, scope),
      show: ({ sessions, left }) => `Deleted the checkpoints of ${sessions} sessions. The rest take ${left}.`,
    });
  },
});
