import type { Scope } from 'tenon-agent/kernel';
import { fileStatus } from 'tenon-agent/lib';
import type { Area } from './area.ts';

/** By session, the notes that it has had. */
const told = new WeakMap<object, Set<string>>();

export const withholds = (path: string, scope: Scope): boolean =>
  scope.find('policy')?.unreadable(path, scope) === true;

/**
 * Says what a search left out. It goes by names and rules alone, never by what matched in a closed file, or it would
 * answer guesses at a secret. A search that `found` something says only what the session has not heard yet.
 */
export function withheldNote(
  { target, includes }: Pick<Area, 'target' | 'includes'>,
  found: boolean,
  scope: Scope,
): string | undefined {
  // A file that was named has been judged already, and perhaps approved.
  const known = fileStatus(target)?.kind === 'folder' && scope.find('policy')?.knownUnreadable(target, scope);
  if (!known) return undefined;
  const count = known.files.filter(includes).length;
  if (count === 0 && !known.byRule) return undefined;
  const note = known.byRule
    ? '[Any file that is secret or closed by a rule is withheld]'
    : `[${count} ${count === 1 ? 'file is' : 'files are'} withheld as secret]`;
  const listener = scope.find('session') ?? scope;
  const heard = told.get(listener) ?? new Set();
  if (found && heard.has(note)) return undefined;
  told.set(listener, heard.add(note));
  return note;
}
