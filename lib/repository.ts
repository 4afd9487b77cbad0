import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { foldersUp } from './paths.ts';
import { fileStatus, isFile } from './status.ts';

/**
 * Whether a folder is the top of a git repository. Git passes over a `.git` folder that has no HEAD.
 *
 * @example
 * isRepository('/home/ada/shop'); // true
 */
export function isRepository(folder: string): boolean {
  const git = join(folder, '.git');
  try {
    // A file names the folder of a worktree or submodule. A HEAD may be a link to a branch that has no commit yet.
    return existsSync(git) && (isFile(git) || fileStatus(join(git, 'HEAD')) !== undefined);
  } catch {
    return false; // It may not be entered.
  }
}

/**
 * The git repositories at or above the user's home folder, such as one for dotfiles. They are nobody's project.
 *
 * @example
 * homeRepositories('/home/ada'); // ['/home/ada']
 */
export const homeRepositories = (userHome: string): string[] =>
  foldersUp(existsSync(userHome) ? realpathSync.native(userHome) : userHome).filter(isRepository);

/**
 * The top of the git repository that holds a folder, which is given by its real path. A repository at or above the
 * user's home folder does not count.
 *
 * @example
 * repositoryRoot('/home/ada/shop/src', '/home/ada'); // '/home/ada/shop'
 */
export function repositoryRoot(folder: string, userHome: string): string | undefined {
  const top = foldersUp(folder).find(isRepository);
  return top === undefined || homeRepositories(userHome).includes(top) ? undefined : top;
}

/** A file in which git keeps one path. A pipe in its place would never end. */
function pathIn(file: string): string {
  try {
    return statSync(file, { throwIfNoEntry: false })?.isFile()
      ? readFileSync(file, 'utf8').replace(/[\r\n]+$/, '')
      : '';
  } catch {
    return '';
  }
}

/**
 * Where git keeps the state of the work tree at `top`: its `own` folder, with its HEAD and index, and the `common` one,
 * with the objects, refs and config. The two differ in a linked worktree. Git is not run.
 *
 * @example
 * gitFolders('/home/ada/shop'); // { own: '/home/ada/shop/.git', common: '/home/ada/shop/.git' }
 */
export function gitFolders(top: string): { own: string; common: string } {
  const own = resolve(top, /^gitdir: (.*)/s.exec(pathIn(join(top, '.git')))?.[1] ?? '.git');
  return { own, common: resolve(own, pathIn(join(own, 'commondir'))) };
}
