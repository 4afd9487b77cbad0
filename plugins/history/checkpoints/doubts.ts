import { lstatSync } from 'node:fs';
import { inSlices } from 'tenon-agent/lib';
import type { Change } from './types.ts';

/** The file system's clock may lag behind the process's by this much. */
export const LAG_MS = 20;
export const MOVED_IN = 'moved here from a place that was not covered';
/** Git's index keeps only so much of an inode's number. */
export const INODES = 2 ** 32;

/** Marks the changes that a call which began at `began` may not have made. `killedAt` is when it was last alive. */
export function markDoubts(changes: readonly Change[], began: number, killedAt?: number): Promise<void> {
  const copied = new Set(changes.map(({ before }) => before?.kind === 'file' && before.stamp[0] % INODES));
  return inSlices(changes, (change) => {
    const { path, before, after } = change;
    const stats = after && after.kind !== 'folder' && lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return;
    // macOS backdates the birth of a file that is copied with its times, and Windows that of one that replaces another.
    const isDated = process.platform !== 'darwin' && !(before && process.platform === 'win32');
    const older = isDated && stats.birthtimeMs > 0 && stats.birthtimeMs < began - LAG_MS;
    if (killedAt && stats.ctimeMs > killedAt) change.doubt = 'changed after Tenon was killed';
    else if (older && stats.isFile() && stats.nlink === 1 && !copied.has(stats.ino % INODES)) change.doubt = MOVED_IN;
  });
}
