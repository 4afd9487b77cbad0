import { isUtf8 } from 'node:buffer';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import type { Scope } from 'tenon-agent/kernel';
import type {} from 'tenon-agent/plugins/permissions';
import { counted, historyOf, isUndoable, promptAt, sessionWithLast } from './history.ts';
import { gitFolderOf } from './plan.ts';
import { baseOf } from './records.ts';
import { withoutRemade } from './remade.ts';
import { ChunkStore } from './store.ts';
import type { Change, Item } from './types.ts';

export type FileDiff = { name: string; status: 'created' | 'changed' | 'deleted'; diff: string };
type Sides = Pick<Change, 'before' | 'after' | 'uncopied'>;

/** Aligning takes time in the square of the changed lines. */
const MAX_ALIGNED_CHANGES = 3000;

/** A link reads as its target, as in git. A folder counts as nothing. */
function contentOf(item: Item | undefined, store: ChunkStore): { bytes: Buffer; mode: string } | undefined {
  if (item?.kind === 'link') return { bytes: Buffer.from(item.target), mode: 'link' };
  return item?.kind === 'file' ? { bytes: store.read(item), mode: item.mode.toString(8) } : undefined;
}

function diffOf(path: string, sides: Sides, store: ChunkStore, scope: Scope): FileDiff[] {
  const [before, after] = [contentOf(sides.before, store), contentOf(sides.after, store)];
  const [old, now] = [before?.bytes ?? Buffer.alloc(0), after?.bytes ?? Buffer.alloc(0)];
  if (before?.mode === after?.mode && old.equals(now)) return [];
  const name = scope.get('workspace').shown(path);
  const status = before ? (after || sides.uncopied ? 'changed' : 'deleted') : 'created';
  const policy = scope.find('policy');
  const told = (diff: string): FileDiff[] => [{ name, status, diff: policy?.redact(diff, scope) ?? diff }];

  if (policy?.unreadable(path, scope)) return told(`${name}: ${status}; its content is withheld\n`);
  if ([sides.before, sides.after].some((item) => item?.kind === 'file' && item.output))
    return told(`${name}: ${status}; ignored by git\n`);
  if (sides.uncopied) return told(`${name}: ${status}; ${sides.uncopied}\n`);
  if ([old, now].some((bytes) => bytes.includes(0) || !isUtf8(bytes)))
    return told(`${name}: ${status}; not UTF-8 text\n`);
  const mode = before && after && before.mode !== after.mode ? `${name}: mode ${before.mode} -> ${after.mode}\n` : '';
  if (old.equals(now)) return told(mode || `${name}: ${status}; empty\n`);
  const [from, to] = [before ? `a/${name}` : '/dev/null', after ? `b/${name}` : '/dev/null'];
  const options = {
    context: 3,
    headerOptions: FILE_HEADERS_ONLY,
    maxEditLength: before && after ? MAX_ALIGNED_CHANGES : Infinity,
  };
  const patch = createTwoFilesPatch(from, to, old.toString(), now.toString(), undefined, undefined, options);
  return told(mode + (patch ?? `${name}: changed in over ${MAX_ALIGNED_CHANGES} lines\n`));
}

/** Each file from before the agent's first change to after its last: in the session, or in one turn, undone or not. */
export async function diff(
  input: { session?: string; turn?: number; jobs?: boolean },
  scope: Scope,
): Promise<FileDiff[]> {
  // A turn is one of those that `rewind` lists, which are the last session's.
  const id =
    input.session ?? (input.turn === undefined ? await sessionWithLast(isUndoable(input.jobs), scope) : undefined);
  const { header, entries } = await scope.get('sessions').read(scope, id);
  const history = await historyOf(header.id, entries, scope);
  const checkpoints =
    input.turn === undefined ? history.prompts.flatMap(({ standing }) => standing) : promptAt(history, input.turn).all;
  const files = new Map<string, Sides>();
  const changes = withoutRemade(counted(checkpoints, input.jobs)).flatMap((checkpoint) => checkpoint.changes);
  for (const { path, before, after, uncopied } of changes)
    if (!gitFolderOf(path)) files.set(path, { before: (files.get(path) ?? { before }).before, after, uncopied });
  const store = new ChunkStore(baseOf(scope));
  return [...files].sort(([a], [b]) => (a < b ? -1 : 1)).flatMap(([path, sides]) => diffOf(path, sides, store, scope));
}
