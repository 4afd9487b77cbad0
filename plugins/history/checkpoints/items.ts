import { readlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import type { FileStatus } from 'tenon-agent/lib';
import type { FileItem, Heading, Item, Skipped, Stamp } from './types.ts';

export const MAX_FILE_BYTES = 32 * 2 ** 20;
const MAX_EDITED_BYTES = 128 * 2 ** 20;
/** Source files are no larger. Where there is not room for all, and among ignored files, only such are copied. */
export const SMALL_FILE_BYTES = 2 ** 20;
/** How much is copied of one workspace, or for one call. */
export const MAX_BYTES = 2 ** 30;
export const NO_ROOM = 'past the 1 GiB that is copied';
export const MISNAMED = 'its name is not UTF-8';
export const GENERATED = 'ignored, and made by a build or an install';
export const REPOSITORY = 'a repository';
export const CREDENTIALS = /(^|[\\/])\.(ssh|aws|azure|gnupg|kube|password-store)([\\/]|$)/;

export const hasContent = (item?: Item): item is FileItem => item?.kind === 'file' && item.size > 0;

/** A racy status proves nothing, so its stamp matches none. */
export const stampOf = ({ ino, mtimeMs, ctimeMs, racy }: FileStatus): Stamp => [
  ino,
  Math.trunc(mtimeMs),
  racy ? -1 : Math.trunc(ctimeMs),
];

/** What a move leaves the same in a file, and a new file that is given the same inode does not share. */
export const identityOf = ({ ino, size, mtimeMs }: FileStatus): string => `${ino} ${size} ${mtimeMs}`;

/** The entry of a path that is not copied. */
export const skippedItem = (why: string, status?: FileStatus): Skipped =>
  status?.kind === 'file'
    ? { kind: 'skipped', why, size: status.size, identity: identityOf(status) }
    : { kind: 'skipped', why };

/** Whether a path is as `item` has it, as far as that can be told without reading a file. */
export function isUntouched(path: string, status: FileStatus, item: Item): boolean {
  if (item.kind !== status.kind) return false;
  if (item.kind === 'link') return item.target === readlinkSync(path);
  if (item.kind === 'folder') return item.mode === status.mode;
  const [ino, modified, changed] = item.stamp;
  const sameTimes = changed === Math.trunc(status.ctimeMs) && modified === Math.trunc(status.mtimeMs);
  return sameTimes && ino === status.ino && item.size === status.size && item.mode === status.mode;
}

/** The item of a folder or a link, which have no bytes to copy. */
export const itemWithoutContent = (path: string, { kind, mode }: FileStatus): Item =>
  kind === 'folder' ? { kind, mode } : { kind: 'link', target: readlinkSync(path) };

/** The largest file that is copied for a call. No sandbox stands behind a file tool, so all that one can write is. */
export const limitFor = ({ program }: Heading): number => (program ? MAX_FILE_BYTES : MAX_EDITED_BYTES);

export function whyNotCopied({ kind, size }: FileStatus, limit = MAX_FILE_BYTES): string | undefined {
  if (kind === 'other') return 'not a regular file';
  return kind === 'file' && size > limit ? `over ${limit / 2 ** 20} MiB` : undefined;
}

/** Whether the path itself could not be read. Any other error, such as a full disk, means that nothing is covered. */
export const isUnreadable = (error: unknown, path: string): boolean => (error as NodeJS.ErrnoException).path === path;

export const someFolderAbove = (path: string, test: (folder: string) => boolean): boolean =>
  dirname(path) !== path && (test(dirname(path)) || someFolderAbove(dirname(path), test));
