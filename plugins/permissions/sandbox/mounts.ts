import { dirname } from 'node:path';
import { contains, fileStatus, foldersUp } from 'tenon-agent/lib';
import type { AccessMap } from './access.ts';

/** The folders between a writable one and each of its exceptions, the deepest first. */
function foldersToPin(top: string, access: AccessMap): string[] {
  const inner = [...access.changes.keys()].filter((path) => path !== top && access.originOf(dirname(path)) === top);
  const between = inner.flatMap((path) => foldersUp(dirname(path), top).slice(0, -1));
  return [...new Set(between)].sort((a, b) => b.length - a.length);
}

/**
 * A command could move a protected path out of its limits by renaming a folder above it. No mount point can be renamed,
 * even one that is covered up again, and covering them keeps the workspace one file system for `rename` and `link`.
 */
function bindWritable(path: string, access: AccessMap): string[] {
  const bind = ['--bind', path, path];
  const pins = foldersToPin(path, access).flatMap((folder) => ['--tmpfs', folder]);
  return pins.length > 0 ? [...bind, ...pins, ...bind] : bind;
}

/** What to mount in the place of a private folder, and of a hidden file. */
export type StandIns = { folder(path: string): string; file(path: string): string };

/** The arguments that have bubblewrap show a command what `access` allows. */
export function mountArguments(access: AccessMap, standIns: StandIns): string[] {
  const args: string[] = [];
  /** Empty file systems, which become read-only once what lies in them has been mounted. */
  const empty = new Set<string>();
  function emptyAt(folder: string): void {
    if (!empty.has(folder)) args.push('--tmpfs', folder);
    empty.add(folder);
  }
  /** Mount points are not made in a private folder itself, where a command could have left a link in their way. */
  function prepare(path: string): void {
    const outer = access.originOf(dirname(path));
    if (!outer || access.changes.get(outer) !== 'private' || dirname(path) === outer) return;
    emptyAt(foldersUp(path, outer).at(-2) ?? path);
  }

  if (access.at('/') !== 'none') args.push(access.at('/') === 'write' ? '--bind' : '--ro-bind', '/', '/');
  args.push('--dev', '/dev', '--proc', '/proc');
  for (const [path, kind] of access.changes) {
    if (path === '/') continue;
    prepare(path);
    if (kind === 'read') args.push('--ro-bind', path, path);
    else if (kind === 'write') args.push(...bindWritable(path, access));
    else if (kind === 'private') args.push('--bind', standIns.folder(path), path);
    else if (fileStatus(path)?.kind === 'folder') emptyAt(path);
    else args.push('--ro-bind', standIns.file(path), path);
  }

  const links = [...access.links].filter(([link]) => /none|private/.test(access.at(link)));
  for (const [link, target] of links) {
    const isBelowLink = links.some(([other]) => other !== link && contains(other, link));
    if (isBelowLink || access.changes.get(dirname(link)) === 'private') continue;
    prepare(link);
    args.push('--symlink', target, link);
  }
  if (access.at('/') === 'none') empty.add('/');
  return [...args, ...[...empty].flatMap((folder) => ['--remount-ro', folder])];
}
