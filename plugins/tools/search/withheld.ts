import type { Scope } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';

const byWorkspace = new WeakMap<object, Set<string>>();

/**
 * The files that searches in a workspace have had to withhold. Once withheld, a file is counted whether or not it
 * matches: otherwise the count would answer guesses at a secret, one letter after another.
 */
export function withholding(scope: Scope): { withholds(path: string): boolean; countIn(folder: string): number } {
  const owner = scope.get('workspace');
  const files = byWorkspace.get(owner) ?? new Set<string>();
  byWorkspace.set(owner, files);
  const unreadable = (path: string): boolean => scope.find('policy')?.unreadable(path, scope) === true;
  return {
    withholds: (path) => unreadable(path) && Boolean(files.add(path)),
    countIn: (folder) => [...files].filter((path) => contains(folder, path) && unreadable(path)).length,
  };
}
