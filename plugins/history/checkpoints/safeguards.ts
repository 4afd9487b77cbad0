import { join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import type {} from 'tenon-agent/plugins/driver';
import { commandToReturn } from './git/heads.ts';
import { hasContent, SMALL_FILE_BYTES } from './items.ts';
import { gitFolderOf, type Plan } from './plan.ts';
import type { Change, Checkpoint, Left } from './types.ts';

const ARCHIVE = /(\.tar)?\.(tar|t?gz|t?bz2?|t?xz|zst|lz4|lzma|br|zip|7z|rar)$/i;

/** Undoing a checkout's files alone would leave HEAD moved, and the tree dirty with the reverse of others' commits. */
export function movedHeads(checkpoints: readonly Checkpoint[]): Left[] {
  const created = new Set(
    checkpoints.flatMap(({ changes }) => changes.flatMap(({ path, before }) => (before ? [] : path))),
  );
  const earliest = new Map(
    checkpoints.toReversed().flatMap(({ moves = [] }) => moves.map(({ repository, from }) => [repository, from])),
  );
  return [...earliest].flatMap(([repository, from]) => {
    const command = created.has(join(repository, '.git')) ? undefined : commandToReturn(repository, from);
    return command ? { path: repository, why: `a command checked out other commits; to go back, run: ${command}` } : [];
  });
}

/** Why what a program wrote may be the only copy of a file that is not covered, if it may be. */
function lastCopyDoubt(change: Change, checkpoint: Checkpoint, lost: string | undefined): string | undefined {
  const { path, before, after } = change;
  if (!checkpoint.program || !hasContent(after)) return undefined;
  const isArchive = ARCHIVE.test(path);
  // A source file that was merely edited is too small to hold what was too large to copy.
  if (lost && (!hasContent(before) || isArchive || after.size > SMALL_FILE_BYTES))
    return `it may be all that is left of ${lost}`;
  // A package that a build makes again is packed from the source.
  if (after.output || (hasContent(before) && before.output)) return undefined;
  // What is deleted inside a folder that is not looked into, such as ignored build output, is never seen.
  if (!isArchive || checkpoint.uncovered.length === 0) return undefined;
  const sourceReturns = checkpoint.changes.some((other) => !other.after && other.path === path.replace(ARCHIVE, ''));
  return sourceReturns ? undefined : 'an archive, which may hold files that are not covered';
}

/** A program may have packed or converted a file that it, or a later one, then deleted with no copy. So what it made stays. */
export function sparingLastCopies(
  checkpoints: readonly Checkpoint[],
  all: readonly Checkpoint[],
  scope: Scope,
): Checkpoint[] {
  return checkpoints.map((checkpoint) => {
    const lost = all.find(({ id, lost, undoes }) => id >= checkpoint.id && !undoes && lost?.length)?.lost?.[0];
    const shown = lost && scope.get('workspace').shown(lost);
    const changes = checkpoint.changes.map((change) => ({
      ...change,
      doubt: change.doubt ?? lastCopyDoubt(change, checkpoint, shown),
    }));
    return { ...checkpoint, changes };
  });
}

/** The files and links in a plan that changed while a command ran, and that no call named. */
export function changedDuringCommands(checkpoints: readonly Checkpoint[], { goals }: Plan): string[] {
  const paths = checkpoints
    .flatMap(({ changes }) => changes)
    .filter(({ unnamed, before, after }) => unnamed && [before, after].some((item) => item && item.kind !== 'folder'))
    .map(({ path }) => path);
  return [...new Set(paths)].filter((path) => goals.has(path) && !gitFolderOf(path)).sort();
}

/** Lets the person at a terminal choose which of `paths` to keep. Undefined if they back out. */
export async function askWhichToKeep(
  paths: readonly string[],
  plan: Plan,
  scope: Scope,
): Promise<string[] | undefined> {
  const ui = scope.find('ui');
  if (paths.length === 0 || !ui?.terminal || scope.get('settings').yes) return [];
  const lines = paths.map((path, at) => {
    const action = plan.goals.get(path) ? 'restore' : 'remove ';
    return `${String(at + 1).padStart(4)}. ${action} ${scope.get('workspace').shown(path)}`;
  });
  const list = ['These changed while a command ran. If you saved any of them yourself, keep it.', ...lines].join('\n');
  for (let detail = list; ; detail = `${list}\nAnswer with numbers from 1 to ${paths.length}.`) {
    const answer = await ui.input('Keep which? (numbers such as "1 3-5", "all", or Enter for none)', { detail });
    if (answer === undefined) return undefined;
    if (/^\s*all\s*$/i.test(answer)) return [...paths];
    const words = answer.replace(/^\s*none\s*$/i, '').match(/[^\s,]+/g) ?? [];
    const ranges = words
      .map((word) => /^(\d+)(?:-(\d+))?$/.exec(word) ?? [])
      .map(([, from, to = from]) => [Number(from), Number(to)] as const);
    if (ranges.every(([from, to]) => from >= 1 && from <= to && to <= paths.length))
      return ranges.flatMap(([from, to]) => paths.slice(from - 1, to));
  }
}
