import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Scope, textOf } from 'tenon-agent/kernel';
import type { Session } from 'tenon-agent/plugins/sessions';
import type { DaemonJob } from './types.ts';

type Ending = { output: string; isError: boolean };

declare module 'tenon-agent/plugins/sessions' {
  interface Entries {
    /** A task's script has been approved, and is about to run. */
    script_start: object;
    script_end: Ending;
  }
}

/** Writes a file that describes the task to its script, and puts the path in `$TENON_TASK`. */
function describeTask(scope: Scope, { goal, task, inputs }: DaemonJob): void {
  // The file cannot be in Tenon's home folder, which the sandbox hides.
  const folder = mkdtempSync(join(tmpdir(), 'tenon-task-'));
  scope.onDispose(() => rmSync(folder, { recursive: true, force: true }));
  const file = join(folder, 'task.json');
  writeFileSync(file, JSON.stringify({ version: 1, goal: goal.id, task: task.id, event: goal.event, inputs }));
  const settings = scope.get('settings');
  scope.replace('settings', { ...settings, env: { ...settings.env, TENON_TASK: file } });
}

/** Runs the script as a tool call, so that rules, the sandbox and checkpoints apply as they do for a model. */
async function runScript(session: Session, job: DaemonJob): Promise<Ending> {
  const { scope } = session;
  const { task, signal } = job;
  describeTask(scope, job);
  const call = { id: `script_${Date.now()}`, name: 'script', input: { name: task.script, args: task.args } };
  // The `hold` hook fires after a call is approved and just before it runs.
  scope.on('hold', async () => {
    if (!session.last('script_start')) await session.append({ type: 'script_start' });
    await session.sync();
  });
  const { content, isError } = await scope.call(call, { signal });
  if (isError) signal.throwIfAborted();
  const ending = { output: textOf(content), isError };
  await session.append({ type: 'script_end', ...ending });
  await session.sync();
  return ending;
}

/** Runs a task's script at most once in an attempt, since only a person knows whether it is safe to repeat. */
export async function withScript(session: Session, job: DaemonJob): Promise<string> {
  const earlier = session.last('script_end');
  // A request that is still stored belongs to the script's command, so that command has not run.
  if (!earlier && session.last('script_start') && !job.task.request)
    throw new Error(
      `The script was cut short, and may have run in part or in full. To run it again: tenon goal retry ${job.goal.id}`,
    );
  const { output, isError } = earlier ?? (await runScript(session, job));
  if (isError) throw new Error(output);
  return output;
}
