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
    });
    whileWaiting(scope, async (caller, newPrompt) => {
      // A sub-agent's worktree gets no checkpoints.
      if (caller.find('session')?.top.ephemeral === false && !caller.find('delegation')?.place)
        await (await recorder()).getReady(caller, newPrompt);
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
      input: z.object({ session, keepHead }),
      run: async (input, { scope }) => (await import('./undo.ts')).undo(input, scope),
      show,
      exitCode,
    });
    scope.commands.add({
      name: 'redo',
      description: 'Take back the last undo or rewind',
      input: z.object({ session }),
      run: async (input, { scope }) => (await import('./undo.ts')).redo(input, scope),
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
      }),
      args: ['turn'],
      run: async ({ turn, ...options }, { scope }): Promise<Report | TurnSummary[]> =>
        turn === undefined
          ? (await import('./history.ts')).listTurns(options.session, scope)
          : (await import('./undo.ts')).rewind(turn, options, scope),
      show: (data) => (Array.isArray(data) ? showTurns(data) : show(data)),
      exitCode,
    });
    scope.commands.add({
      name: 'diff',
      description: 'Show what the session, or one turn of it, changed in files',
      input: z.object({ turn, session }),
      args: ['turn'],
      run: async (input, { scope }) => (await import('./diff.ts')).diff(input, scope),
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
