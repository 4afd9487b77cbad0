import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from 'tenon-agent/kernel';
import { contains, fileStatus, inSlices } from 'tenon-agent/lib';
import { keepMovedFiles } from './moves.ts';
import type { ChunkStore } from './store.ts';
import type { Change, Checkpoint, Item } from './types.ts';

/** What an undo is to do. A goal that is undefined is to remove the path. The other two say why. */
export interface Plan {
  goals: Map<string, Item | undefined>;
  kept: Map<string, string>;
  failed: Map<string, string>;
}

/** The `.git` that a path is, or is in. */
export const gitFolderOf = (path: string): string | undefined => /^.*?[\\/]\.git(?=[\\/]|$)/.exec(path)?.[0];

/**
 * Walks one path's changes from the newest back, for as long as each is as the agent left it. So a change that the
 * user made afterwards, or between two calls, is never stepped over.
 */
function planPath(path: string, history: readonly Change[], store: ChunkStore, plan: Plan): void {
  let goal: { item: Item | undefined } | undefined;
  let why: string | undefined;
  const is = (item?: Item): boolean => (goal ? store.same(goal.item, item) : store.isAt(path, item));
  for (const { before, after, doubt, uncopied } of history.toReversed()) {
    if (!doubt && is(after)) [goal, why] = [{ item: before }, undefined];
    else if (is(before)) why = undefined;
    else if (uncopied) throw new Error(`${uncopied}, so redo could not bring it back; move it away to get the old one`);
    else if (doubt) why = doubt;
    else
      why = goal
        ? 'changed by somebody else in between; taken back to that version'
        : 'changed since the agent left it';
  }
  if (why) plan.kept.set(path, why);
  if (goal && !store.isAt(path, goal.item)) plan.goals.set(path, goal.item);
}

/** Whether a folder that is to go holds anything that is not to go with it. */
function holdsMore(path: string, { goals }: Plan): boolean {
  if (!goals.has(path) || goals.get(path) || fileStatus(path)?.kind !== 'folder') return false;
  return readdirSync(path).some((name) => !goals.has(join(path, name)));
}

/** Half a repository is none. One that cannot be taken back whole is kept whole, with its files if the agent made it. */
function keepRepositoriesWhole(histories: ReadonlyMap<string, Change[]>, plan: Plan): void {
  const broken = new Set<string>();
  for (const path of histories.keys()) {
    const git = gitFolderOf(path);
    if (git && (plan.kept.has(path) || plan.failed.has(path) || holdsMore(path, plan))) broken.add(git);
  }
  for (const git of broken) {
    const first = histories.get(git)?.[0];
    const unit = first && !first.before ? dirname(git) : git;
    for (const paths of [plan.goals, plan.kept])
      for (const path of paths.keys()) if (contains(unit, path)) paths.delete(path);
    plan.kept.set(unit, 'a repository that has changed since, so it is kept whole');
  }
}

/** Works out how far checkpoints can be taken back without discarding what anybody else did. It changes nothing. */
export async function planUndo(checkpoints: readonly Checkpoint[], store: ChunkStore): Promise<Plan> {
  const histories = new Map<string, Change[]>();
  for (const change of checkpoints.flatMap(({ changes }) => changes))
    histories.set(change.path, [...(histories.get(change.path) ?? []), change]);
  const plan: Plan = { goals: new Map(), kept: new Map(), failed: new Map() };
  await inSlices([...histories.keys()].sort(), (path) => {
    try {
      planPath(path, histories.get(path) ?? [], store, plan);
    } catch (error) {
      plan.failed.set(path, messageOf(error));
    }
  });
  const byPrograms = checkpoints.flatMap(({ program, changes }) => (program ? changes : []));
  keepMovedFiles(histories, byPrograms, store, plan);
  keepRepositoriesWhole(histories, plan);
  return plan;
}
