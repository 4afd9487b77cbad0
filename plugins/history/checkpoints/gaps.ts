// Changes that no call saw as it ended: those that the system did not report, and those of a background job.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { fileStatus, inSlices } from 'tenon-agent/lib';
import { LAG_MS } from './doubts.ts';
import { finish, type WorkspaceSides } from './finish.ts';
import { baseOf, idsIn, loadCheckpoint, newId } from './records.ts';
import { ChunkStore } from './store.ts';
import type { Heading } from './types.ts';

/** A time in which a command or a job ran. `folder` has its session's checkpoints. */
export type Period = { folder: string; heading: Heading; began: number; ended: number };

/** Those of the paths that are not as a checkpoint from that time or later has left them. */
export async function unrecorded({ folder, began }: Period, paths: Iterable<string>, scope: Scope): Promise<string[]> {
  const left = new Set(paths);
  // The session may have been deleted.
  if (left.size === 0 || !existsSync(folder)) return [];
  const store = new ChunkStore(baseOf(scope));
  const changes = idsIn(folder, '.json')
    .filter((id) => (fileStatus(join(folder, `${id}.json`))?.mtimeMs ?? 0) >= began - LAG_MS)
    .flatMap((id) => loadCheckpoint(folder, id).changes);
  await inSlices(changes, ({ path, after }) => void (left.has(path) && store.isAt(path, after) && left.delete(path)));
  return [...left];
}

/** Makes a further checkpoint for a period, of what has changed in the paths. */
export async function recordGap(period: Period, workspace: WorkspaceSides, scope: Scope): Promise<void> {
  const { folder, heading, began, ended } = period;
  const pending = { heading, reach: { deep: [], shallow: [], workspace: true }, named: { items: [] } };
  await finish(join(folder, newId(began)), pending, scope, { workspace, ended });
}
