import { closeSync, fdatasync, fsync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';

/** The system writes out by itself what is older than this. */
const YOUNG_MS = 60_000;
/** The file has been deleted, or its file system cannot sync. */
const NOTHING_TO_SYNC = /^(ENOENT|EINVAL|ENOTSUP|ENOSYS)$/;

/** By path, the sync that is under way, and the one that those who came later share. */
const syncs = new Map<string, { current: Promise<void>; next?: Promise<void> }>();
/** The syncs of the names of young folders, by path and time of birth. */
const namings = new Map<string, Promise<void>>();

/** It has a descriptor of its own, so a writer may close or replace the file meanwhile. */
async function flush(path: string, isFolder: boolean): Promise<void> {
  let fd: number | undefined;
  try {
    fd = openSync(path, isFolder ? 'r' : 'r+');
    const [sync, open] = [isFolder ? fsync : fdatasync, fd];
    await new Promise<void>((resolve, reject) => sync(open, (error) => (error ? reject(error) : resolve())));
  } catch (error) {
    // Windows cannot sync a folder, and one above Tenon's home may be closed to this user.
    if (!isFolder && !NOTHING_TO_SYNC.test(String((error as NodeJS.ErrnoException).code))) throw error;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** A sync that is under way may have missed the caller's write, so the caller waits for the one after it. */
function shared(path: string, isFolder: boolean): Promise<void> {
  const running = syncs.get(path);
  if (running) {
    const again = (): Promise<void> => syncs.get(path)?.current ?? shared(path, isFolder);
    running.next ??= running.current.then(again, again);
    return running.next;
  }
  const current = flush(path, isFolder).finally(() => syncs.delete(path));
  syncs.set(path, { current });
  return current;
}

/** A new folder's own name is in the folder above it, which may be new too. */
function namesOf(folder: string): Promise<void>[] {
  const born = statSync(folder, { throwIfNoEntry: false })?.birthtimeMs ?? 0;
  if (Date.now() - born > YOUNG_MS || dirname(folder) === folder) return [];
  const key = `${born} ${folder}`;
  const naming = namings.get(key) ?? shared(dirname(folder), true);
  namings.set(key, naming);
  return [naming, ...namesOf(dirname(folder))];
}

export async function sync(path: string, isNew = false): Promise<void> {
  const content = shared(path, false);
  const names = isNew ? [shared(dirname(path), true), ...namesOf(dirname(path))] : [];
  await Promise.all([content, ...names]);
}
