import { existsSync, readFileSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { fileStatus, inSlices } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/driver';
import { LAG_MS } from './doubts.ts';
import type { Pending } from './finish.ts';
import { baseOf, beganAt, checkpointsIn, folderOf, idsIn, load, pathsIn } from './records.ts';
import { showBytes, sizeOfCheckpoints } from './size.ts';
import type { Known } from './types.ts';
import { Unswept } from './unswept.ts';

const DAY_MS = 86_400_000;

const olderThan = (days: number, kind: string, scope: Scope): string[] =>
  pathsIn(join(baseOf(scope), kind)).filter(
    (folder) => Date.now() - Math.trunc(fileStatus(folder)?.mtimeMs ?? Date.now()) >= days * DAY_MS,
  );

/** Removes the mirrors that have not been used for that long, unless a checkpoint has yet to be completed from one. */
export async function sweepMirrors(days: number, scope: Scope): Promise<void> {
  for (const folder of olderThan(days, 'mirrors', scope)) {
    const lock = scope.get('state').tryLock(join(folder, 'lock'));
    if ('owner' in lock) continue;
    try {
      const user = join(folder, 'user');
      if (existsSync(user) && existsSync(`${readFileSync(user, 'utf8')}.pending`)) continue;
      if (new Unswept(folder).commands.some((one) => [one.folder, one.heading.root].every(existsSync))) continue;
      // The lock goes last, so that nobody takes up a mirror that is half gone.
      for (const path of pathsIn(folder))
        if (basename(path) !== 'lock') await rm(path, { recursive: true, force: true });
      rmSync(folder, { recursive: true, force: true });
    } finally {
      lock.release();
    }
  }
}

/**
 * Removes the chunks that no checkpoint names, but for those that a running call may be about to. The checkpoints in
 * `leaving` do not count.
 */
async function sweepChunks(scope: Scope, leaving?: string): Promise<void> {
  let spareFrom = Date.now();
  const needed = new Set<string>();
  const mark = (item?: Known): void => {
    if (item?.kind === 'file') for (const hash of item.chunks ?? []) needed.add(hash);
  };
  await inSlices(pathsIn(join(baseOf(scope), 'sessions')), (folder) => {
    if (folder === leaving) return;
    for (const id of idsIn(folder, '.lock')) {
      const lock = scope.get('state').tryLock(join(folder, `${id}.lock`));
      if ('owner' in lock) spareFrom = Math.min(spareFrom, beganAt(id) - LAG_MS);
      else lock.release();
    }
    for (const id of idsIn(folder, '.pending'))
      for (const [, item] of load<Pending>(join(folder, `${id}.pending`)).named.items) mark(item);
    for (const { changes } of checkpointsIn(folder))
      for (const { before, after } of changes) [before, after].forEach(mark);
  });
  await inSlices(pathsIn(join(baseOf(scope), 'chunks')).flatMap(pathsIn), (path) => {
    const isNeeded = needed.has(basename(dirname(path)) + basename(path));
    if (!isNeeded && Math.trunc(fileStatus(path)?.mtimeMs ?? 0) <= spareFrom) rmSync(path, { force: true });
  });
}

/** Removes a session's checkpoints, and the contents that only they refer to. */
export async function erase(session: string, scope: Scope): Promise<void> {
  const folder = folderOf(scope, session);
  if (!existsSync(folder)) return;
  await sweepChunks(scope, folder);
  rmSync(folder, { recursive: true, force: true });
}

/** A checkpoint may be the only copy of what a file held, so they go only when the user says so. */
export async function prune(days: number, scope: Scope): Promise<{ sessions: number; left: string }> {
  let folders = olderThan(days, 'sessions', scope).filter((folder) => idsIn(folder, '.pending').length === 0);
  const question = `Delete the checkpoints of ${folders.length} sessions? Their changes can then not be undone.`;
  if (folders.length > 0 && !scope.get('settings').yes) {
    const ui = scope.find('ui');
    if (!ui) throw new UsageError(`${question} To confirm, pass --yes.`);
    if (!(await ui.confirm(question))) folders = [];
  }
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
  await sweepMirrors(days, scope);
  await sweepChunks(scope);
  return { sessions: folders.length, left: showBytes(await sizeOfCheckpoints(scope)) };
}
