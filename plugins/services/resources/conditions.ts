import { relative, resolve, sep } from 'node:path';
import type { Scope, ToolOutcome } from 'tenon-agent/kernel';
import { contains, escapeRegExp } from 'tenon-agent/lib';
import type { Note, Turn } from 'tenon-agent/plugins/loop';
import type { Condition, TurnContext } from './types.ts';

/** How much of a message is looked through. The rest of a long one is pasted material. */
const MAX_CHARACTERS = 20_000;
const WITHDRAWN = 'No longer applies: ';

const touched = new WeakMap<object, Set<string>>();
const byTurn = new WeakMap<Turn, TurnContext>();

/**
 * Records the paths that a call touched. Only calls that ran count, so a refused read cannot load the files beside its
 * target.
 */
export function noteEffects(scope: Scope, { status, effects }: ToolOutcome): void {
  const session = scope.find('session');
  if (!session || (status !== 'ok' && status !== 'failed')) return;
  const paths = touched.get(session) ?? new Set();
  for (const { kind, target } of effects) if (kind === 'read' || kind === 'write') paths.add(target);
  touched.set(session, paths);
}

export function turnContext(scope: Scope, turn: Turn): TurnContext {
  const known = byTurn.get(turn);
  if (known) return known;
  const session = scope.find('session') ?? scope;
  const [first] = turn.input?.content ?? [];
  const text = first?.type === 'text' ? first.text.slice(0, MAX_CHARACTERS) : '';
  const named = text
    .split(/[\s"'`()<>,;:!?@]+/)
    .filter((word) => word.length < 256 && /.[./]\w|\w\/$/.test(word))
    .map((word) => resolve(scope.get('settings').cwd, word.replace(/\.+$/, '')));
  const found = { text, paths: [...new Set([...(touched.get(session) ?? []), ...named])] };
  touched.delete(session);
  byTurn.set(turn, found);
  return found;
}

function mentions(text: string, keyword: string): boolean {
  const literal = escapeRegExp(keyword).replace(/\s+/g, '\\s+');
  return new RegExp(`(?<![a-z\\d])${literal}(e?s)?(?![a-z\\d])`, 'i').test(text);
}

export async function meets(
  scope: Scope,
  { keywords, paths, base }: Condition,
  context: TurnContext,
): Promise<boolean> {
  if (context.text && keywords?.some((keyword) => mentions(context.text, keyword))) return true;
  if (!paths?.length || context.paths.length === 0) return false;
  const { default: picomatch } = await import('picomatch/posix.js');
  // As in .gitignore: a name without a slash counts at any depth, and a folder stands for what it holds.
  const globs = paths.flatMap((glob) => {
    const placed = /\/./.test(glob) ? glob.replace(/^\.?\//, '') : `**/${glob}`;
    return [placed, `${placed.replace(/\/$/, '')}/**`];
  });
  const matches = picomatch(globs, { dot: true });
  return [scope.get('settings').root, base].some(
    (from) =>
      from && context.paths.some((path) => contains(from, path) && matches(relative(from, path).replaceAll(sep, '/'))),
  );
}

export function withdrawing(scope: Scope, prefix: string, notes: Note[]): Note[] {
  const notices: Note[] = [];
  for (const [key, { text, rebuilds }] of scope.find('session')?.transcript.notes ?? []) {
    if (!key.startsWith(prefix) || rebuilds || text.startsWith(WITHDRAWN)) continue;
    if (!notes.some((note) => note.key === key)) notices.push({ key, text: WITHDRAWN + text.split(/:?\n/, 1)[0] });
  }
  return [...notes, ...notices];
}
