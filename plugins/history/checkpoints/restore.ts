import {
  chmodSync,
  closeSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from 'tenon-agent/kernel';
import { explainFullDisk, type FileStatus, fileStatus, inSlices } from 'tenon-agent/lib';
import type { Workspace } from 'tenon-agent/plugins/workspace';
import { INODES } from './doubts.ts';
import type { Plan } from './plan.ts';
import type { ChunkStore } from './store.ts';
import type { Item } from './types.ts';

function create(path: string, bytes: Buffer): void {
  try {
    writeFileSync(path, bytes, { flag: 'wx', mode: 0o600 });
  } catch (error) {
    // Half a file would be taken for the user's at the next try.
    if ((error as NodeJS.ErrnoException).syscall === 'write') rmSync(path, { force: true });
    throw error;
  }
}

/**
 * Replacing a file and flushing it takes a hundred times as long as writing into it. Undo can do without that care, since
 * it has stored what the file holds, for `redo`, before it writes.
 */
function overwrite(path: string, bytes: Buffer): void {
  const file = openSync(path, 'r+');
  const fill = (content: Buffer): void => {
    for (let at = 0; at < content.length; ) at += writeSync(file, content, at, content.length - at, at);
    ftruncateSync(file, content.length);
  };
  try {
    const old = readFileSync(file);
    try {
      fill(bytes);
    } catch (error) {
      // Half a file would be taken for the user's at the next try.
      fill(old);
      throw error;
    }
  } finally {
    closeSync(file);
  }
}

/** A shell reads its script as it goes, and a program or a library is mapped into memory. So these must be replaced. */
const mayBeRunning = (path: string, { mode }: FileStatus): boolean =>
  (mode & 0o111) !== 0 || /\.(bash|z?sh|so|node)$/.test(path);

/** Whether what is there can be made into the goal. A hard link to another file cannot, since that would change too. */
function canBecome({ kind, nlink, ino }: FileStatus, goal: Item | undefined): boolean {
  if (kind === 'file' && goal?.kind === 'file') return nlink === 1 || ino % INODES === goal.stamp[0] % INODES;
  return kind === 'folder' && goal?.kind === 'folder';
}

async function put(path: string, item: Item, store: ChunkStore, workspace: Workspace): Promise<void> {
  const now = fileStatus(path);
  if (!now) mkdirSync(item.kind === 'folder' ? path : dirname(path), { recursive: true });
  if (item.kind === 'link') symlinkSync(item.target, path);
  if (item.kind !== 'file') return;
  const bytes = store.read(item);
  // Writing takes the set-ID bits off a file.
  const hasMode = now?.mode === item.mode && (item.mode & 0o7600) === 0o600;
  if (now?.kind === 'file') {
    if (!hasMode) chmodSync(path, (now.mode & item.mode) | 0o600);
    try {
      if (mayBeRunning(path, now)) await workspace.write(path, bytes);
      else overwrite(path, bytes);
    } catch (error) {
      if (!hasMode) chmodSync(path, now.mode);
      throw error;
    }
  } else create(path, bytes);
  // A build must not take old output for newer than its source.
  if (item.output) utimesSync(path, new Date(), new Date(item.stamp[1]));
  if (!hasMode) chmodSync(path, item.mode);
}

/** Carries a plan out. A path that it cannot deal with moves from `goals` to `kept` or `failed`, and costs no other. */
export async function restore({ goals, kept, failed }: Plan, store: ChunkStore, workspace: Workspace): Promise<void> {
  const keep = (path: string, why: string): void => {
    kept.set(path, why);
    goals.delete(path);
  };
  const each = (paths: string[], step: (path: string, goal: Item | undefined) => unknown): Promise<void> =>
    inSlices(paths, async (path) => {
      try {
        await step(path, goals.get(path));
      } catch (error) {
        failed.set(path, messageOf(explainFullDisk(error, path)));
        goals.delete(path);
      }
    });
  const detoured = (path: string): boolean => workspace.real(dirname(path)) !== dirname(path);

  await each([...goals.keys()].reverse(), (path, goal) => {
    const now = fileStatus(path);
    if (!now || canBecome(now, goal)) return;
    if (detoured(path)) return keep(path, 'its folder has become a link');
    if (now.kind !== 'folder') unlinkSync(path);
    else if (readdirSync(path).length > 0) return keep(path, 'it holds other files now');
    else rmdirSync(path);
  });
  await each([...goals.keys()], (path, goal) => {
    if (detoured(path)) return keep(path, 'its folder has become a link');
    if (goal && fileStatus(dirname(path))?.kind === 'file') return keep(path, 'its folder has become a file');
    return goal && put(path, goal, store, workspace);
  });
  // A read-only folder gets its mode last, once it has been filled.
  await each([...goals.keys()].reverse(), (path, goal) => goal?.kind === 'folder' && chmodSync(path, goal.mode));
}
