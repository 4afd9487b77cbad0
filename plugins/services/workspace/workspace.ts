import { relative, resolve, sep } from 'node:path';
import { messageOf } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { State } from 'tenon-agent/plugins/state';
import { withLockFiles } from './lock-files.ts';
import { realPath, spell } from './paths.ts';
import type { Workspace } from './types.ts';
import { writeFile } from './write.ts';

interface WorkspaceOptions {
  root: string;
  cwd: string;
  addDirs: readonly string[];
  userHome: string;
  recovery: string;
  tryLock: State['tryLock'];
}

export function workspaceAt(options: WorkspaceOptions): Workspace {
  const cwd = realPath(resolve(options.cwd));
  const absolute = (path: string): string => resolve(spell(path, cwd, options.userHome));
  const real = (path: string): string => realPath(spell(path, cwd, options.userHome));
  const root = real(options.root);
  const addDirs = options.addDirs.map(real);

  function shown(path: string): string {
    const full = absolute(path);
    if (!contains(root, full)) return full;
    const below = full.startsWith(cwd + sep) ? full.slice(cwd.length + 1) : relative(cwd, full);
    // What is shown gets typed back, and a leading `~` would then mean the home folder.
    return below.replace(/^~/, './~') || '.';
  }

  return {
    root,
    cwd,
    absolute,
    real,
    shown,
    includes: (path) => contains(root, path) || addDirs.some((folder) => contains(folder, path)),
    async write(path, bytes) {
      try {
        writeFile(real(path), bytes, options.recovery);
      } catch (error) {
        throw new Error(`Cannot write ${shown(path)}: ${messageOf(error)}.`, { cause: error });
      }
    },
    exclusively: (paths, work) => withLockFiles(paths, options.tryLock, work),
    at: (other, inside = other, added = addDirs) =>
      workspaceAt({ ...options, root: absolute(other), cwd: absolute(inside), addDirs: added }),
  };
}
