import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fdatasyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf } from 'tenon-agent/kernel';
import { haveSameAttributes } from './attributes.ts';

type Bytes = Uint8Array | string;

/** The file can be written but not replaced: its folder is closed, its owner is another, or it is a mount. */
const IRREPLACEABLE = new Set(['EACCES', 'EPERM', 'EBUSY', 'EXDEV', 'EROFS', 'EINVAL']);

const unique = (): string => `${process.pid}-${Math.random().toString(36).slice(2)}`;

function isWritable(path: string, { mode }: Stats): boolean {
  try {
    accessSync(path, constants.W_OK);
    return (mode & 0o222) !== 0; // root passes the access check whatever the mode says
  } catch {
    return false;
  }
}

/**
 * Puts a new file in the old one's place, so that readers see the old bytes or the new, never a mix. Returns false, and
 * changes nothing, if the new one would lack the old one's ACL or extended attributes, or have others.
 */
function replace(path: string, bytes: Bytes, before: Stats | undefined): boolean {
  const temporary = join(dirname(path), `.tenon-${unique()}.tmp`);
  const fd = openSync(temporary, 'wx', before ? 0o600 : 0o666);
  let isReplaced = false;
  try {
    try {
      if (before) {
        fchownSync(fd, before.uid, before.gid);
        fchmodSync(fd, before.mode);
        if (!haveSameAttributes(path, temporary)) return false;
      }
      writeFileSync(fd, bytes);
      if (before) {
        // A write clears the set-user and set-group bits.
        fchmodSync(fd, before.mode);
        fdatasyncSync(fd);
      }
    } finally {
      closeSync(fd);
    }
    const now = statSync(path, { throwIfNoEntry: false });
    if (now?.ino !== before?.ino || now?.mtimeMs !== before?.mtimeMs)
      throw new Error('another program changed it just now; read it again');
    renameSync(temporary, path);
    isReplaced = true;
    return true;
  } finally {
    if (!isReplaced) rmSync(temporary, { force: true });
  }
}

/**
 * Overwrites the file, keeping its inode. A backup copy remains only after a crash, or a failure that could not be
 * undone.
 */
function writeInPlace(path: string, bytes: Bytes, recovery: string): void {
  const overwrite = (content: Bytes): void => {
    writeFileSync(path, content, { flag: 'r+', flush: true });
    truncateSync(path, Buffer.byteLength(content));
  };
  // The file is opened for writing, so that a read-only file is refused before any copy is made.
  const old = readFileSync(path, { flag: 'r+' });
  const copy = join(recovery, `${unique()}-${basename(path).slice(-60)}`);
  mkdirSync(recovery, { recursive: true, mode: 0o700 });
  writeFileSync(copy, old, { flag: 'wx', mode: 0o600, flush: true });
  try {
    overwrite(bytes);
  } catch (error) {
    try {
      overwrite(old);
    } catch {
      throw new Error(`${messageOf(error)}. What it held before is in ${copy}`);
    }
    rmSync(copy);
    throw error;
  }
  rmSync(copy);
}

/** Writes to a real path. `recovery` is the folder for copies of files that must be written in place. */
export function writeFile(path: string, bytes: Bytes, recovery: string): void {
  const before = statSync(path, { throwIfNoEntry: false });
  if (!before) mkdirSync(dirname(path), { recursive: true });
  else if (!before.isFile()) throw new Error(before.isDirectory() ? 'it is a folder' : 'it is not a regular file');
  else if (!isWritable(path, before)) throw new Error('it is read-only; if it is meant to change, make it writable');

  try {
    const hasOtherNames = before !== undefined && before.nlink > 1;
    if (!hasOtherNames && replace(path, bytes, before)) return;
  } catch (error) {
    if (!before || !IRREPLACEABLE.has((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
  writeInPlace(path, bytes, recovery);
}
