import { readFileSync } from 'node:fs';
import type { Scope } from 'tenon-agent/kernel';
import { fileStatus, foldersUp, isRepository } from 'tenon-agent/lib';
import type { Program } from 'tenon-agent/plugins/processes';

/** The text of a regular file, or else nothing. A pipe in its place would never end. */
export function textOf(path: string): string {
  try {
    return fileStatus(path)?.kind === 'file' ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}

/** The top of the work tree that holds a folder. */
export const topOf = (folder: string): string | undefined => foldersUp(folder).find(isRepository);

/** Git, for commands that run no hook or filter, with the file monitor and fetching from a remote turned off. */
export function gitProgram(scope: Scope, cwd: string, args: readonly string[]): Program {
  const steering = Object.keys(scope.get('settings').env).filter((name) => /^GIT_(?!CONFIG|ATTR)/.test(name));
  const env = {
    ...Object.fromEntries(steering.map((name) => [name, undefined])),
    GIT_ALLOW_PROTOCOL: 'none',
    GIT_NO_LAZY_FETCH: '1',
    GIT_NO_REPLACE_OBJECTS: '1',
  };
  return { command: 'git', args: ['-c', 'core.fsmonitor=', ...args], cwd, env };
}
