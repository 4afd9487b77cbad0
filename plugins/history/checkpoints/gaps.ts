// Changes that no call saw as it ended: those that the system did not report, and those of a background job.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { fileStatus, inSlices } from 'tenon-agent/lib';
import type { Before } from './compare.ts';
import { LAG_MS } from './doubts.ts';
import { finish, type WorkspaceSides } from './finish.ts';
import { baseOf, beganAt, idsIn, loadCheckpoint, newId } from './records.ts';
import { ChunkStore } from './store.ts';
import type { Checkpoint, Heading } from './types.ts';

/** A time in which a command or a job ran. `folder` has its session's checkpoints. */
export type Period = { folder: string; heading: Heading; began: number; ended: number };

/** A session's checkpoints that were finished at a time or later, the oldest first. */
const checkpointsSince = (time: number, folder: string): Checkpoint[] =>
  idsIn(folder, '.json')
    .filter((id) => (fileStatus(join(folder, `${id}.json`))?.mtimeMs ?? 0) >= time - LAG_MS)
    .sort()
    .map((id) => loadCheckpoint(folder, id));

/** Those of the paths that are not as a checkpoint from that time or later has left them. */
export async function unrecorded({ folder, began }: Period, paths: Iterable<string>, scope: Scope): Promise<string[]> {
  const left = new Set(paths);
  // The session may have been deleted.
  if (left.size === 0 || !existsSync(folder)) return [];
  const store = new ChunkStore(baseOf(scope));
  const changes = checkpointsSince(began, folder).flatMap((checkpoint) => checkpoint.changes);
  await inSlices(changes, ({ path, after }) => void (left.has(path) && store.isAt(path, after) && left.delete(path)));
  return [...left];
}

/** Makes a further checkpoint for a period, of what has changed in the paths. */
export async function recordGap(period: Period, workspace: WorkspaceSides, scope: Scope): Promise<void> {
  const { folder, heading, began, ended } = period;
  const pending = { heading, reach: { deep: [], shallow: [], workspace: true }, named: { items: [] } };
  await finish(join(folder, newId(began)), pending, scope, { workspace, ended });
}

/**
 * Records what has changed while a job ran. The mirror is as of `mirroredAt`, so where a checkpoint has changed a path
 * since, this one starts from what that left, and comes after it.
 */
export async function recordJobGap(
  period: Period,
  { before: mirror, view, paths }: WorkspaceSides,
  mirroredAt: number,
  scope: Scope,
): Promise<void> {
  const changed = await unrecorded(period, paths, scope);
  if (changed.length === 0) return;
  const since = checkpointsSince(mirroredAt, period.folder);
  const latest = new Map(since.flatMap(({ changes }) => changes).map((change) => [change.path, change]));
  const before: Before = {
    get(path) {
      const change = latest.get(path);
      return change && !change.uncopied ? change.after : mirror.get(path);
    },
    read: (item) => mirror.read(item),
  };
  const began = Math.max(period.began, beganAt(since.at(-1)?.id ?? '0'));
  await recordGap({ ...period, began }, { before, view, paths: changed }, scope);
}
