import { type Scope, textOf, UsageError } from 'tenon-agent/kernel';
import { fileStatus, shorten } from 'tenon-agent/lib';
import type { Entry } from 'tenon-agent/plugins/sessions';
import { salvageAll } from './finish.ts';
import { beganAt, checkpointsIn, folderOf, inForce } from './records.ts';
import type { Checkpoint, TurnSummary } from './types.ts';
import { Unswept } from './unswept.ts';

/** A prompt, with every checkpoint that was made for it. Turn 0 is whatever came before the first. */
export type Prompt = { turn: number; entry?: Entry; text: string; all: Checkpoint[]; standing: Checkpoint[] };
export type CheckpointHistory = { folder: string; checkpoints: Checkpoint[]; prompts: Prompt[]; undos: Checkpoint[] };

/** What changed while a job ran counts only for those who ask for it. */
export const counted = (checkpoints: readonly Checkpoint[], jobs = false): Checkpoint[] =>
  checkpoints.filter(({ job }) => jobs || !job);
export const isUndoable =
  (jobs = false) =>
  ({ undoes, changes, job }: Checkpoint): boolean =>
    !undoes && changes.length > 0 && (jobs || !job);
export const isRedoable = ({ undoes, redo, changes, rewinds }: Checkpoint): boolean =>
  undoes !== undefined && !redo && (changes.length > 0 || rewinds === true);

/** Finishes what processes that have ended left undone for a session's checkpoints. */
async function complete(folder: string, scope: Scope): Promise<void> {
  await salvageAll(folder, scope);
  for (const left of Unswept.all(scope))
    if (left.commands.some((command) => command.folder === folder)) await left.sweepIfLeft(scope);
}

/** The workspace's session that has the last such checkpoint in force. Within a session, commands mean that session. */
export async function sessionWithLast(
  test: (checkpoint: Checkpoint) => boolean,
  scope: Scope,
): Promise<string | undefined> {
  if (scope.find('session')) return undefined;
  const sessions = (await scope.get('sessions').store(scope).list(scope.get('settings').root))
    .map(({ id }) => ({ id, written: fileStatus(folderOf(scope, id))?.mtimeMs ?? 0 }))
    .filter(({ written }) => written > 0)
    .sort((a, b) => b.written - a.written);
  let last: { session: string; at: number } | undefined;
  for (const { id: session, written } of sessions) {
    if (last && written < last.at) break;
    await complete(folderOf(scope, session), scope);
    const found = inForce(checkpointsIn(folderOf(scope, session))).findLast(test);
    const at = found ? (found.ended ?? beganAt(found.id)) : 0;
    if (at > (last?.at ?? 0)) last = { session, at };
  }
  return last?.session;
}

/**
 * The session's checkpoints, by the prompts on the branch that goes on. Files do not branch, so changes that were made
 * on a branch since left, and never undone, count towards the prompt that it forked from.
 */
export async function historyOf(session: string, entries: readonly Entry[], scope: Scope): Promise<CheckpointHistory> {
  const folder = folderOf(scope, session);
  await complete(folder, scope);
  const checkpoints = checkpointsIn(folder);
  const standing = new Set(inForce(checkpoints));
  const parentOf = (entry: Entry): Entry | undefined => entries[(entry.parent ?? 0) - 1];

  const branch: Entry[] = [];
  for (let entry = entries.at(-1); entry; entry = parentOf(entry)) branch.push(entry);
  const prompts: Prompt[] = [{ turn: 0, text: '', all: [], standing: [] }];
  const turnAt = new Map<number, number>();
  for (const entry of branch.reverse()) {
    if (entry.type === 'user') {
      const text = shorten(textOf(entry.content).trim().split('\n', 1)[0] ?? '', 70);
      prompts.push({ turn: prompts.length, entry, text, all: [], standing: [] });
    }
    turnAt.set(entry.id, prompts.length - 1);
  }
  for (const checkpoint of checkpoints.filter(({ undoes }) => !undoes)) {
    let entry = entries[checkpoint.entry - 1];
    const onBranch = !entry || turnAt.has(entry.id);
    while (entry && !turnAt.has(entry.id)) entry = parentOf(entry);
    const prompt = prompts[turnAt.get(entry?.id ?? 0) ?? 0];
    if (onBranch) prompt?.all.push(checkpoint);
    if (standing.has(checkpoint)) prompt?.standing.push(checkpoint);
  }
  return { folder, checkpoints, prompts, undos: [...standing].filter(({ undoes, redo }) => undoes && !redo) };
}

export function promptAt({ prompts }: CheckpointHistory, turn: number): Prompt {
  const prompt = turn > 0 ? prompts[turn] : undefined;
  if (!prompt) throw new UsageError(`There is no turn ${turn}. To list them, run: tenon rewind`);
  return prompt;
}

export async function listTurns(id: string | undefined, scope: Scope): Promise<TurnSummary[]> {
  const { header, entries } = await scope.get('sessions').read(scope, id);
  const { prompts } = await historyOf(header.id, entries, scope);
  return prompts.slice(1).map(({ turn, text, standing }) => {
    const paths = counted(standing).flatMap(({ changes }) =>
      changes.map(({ path }) => scope.get('workspace').shown(path)),
    );
    return { turn, prompt: text, files: [...new Set(paths)] };
  });
}
