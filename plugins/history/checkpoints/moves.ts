import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileStatus } from 'tenon-agent/lib';
import { hasContent, someFolderAbove } from './items.ts';
import type { Plan } from './plan.ts';
import type { ChunkStore } from './store.ts';
import type { Change, FileItem, Item } from './types.ts';

/** What a moved file is known by: its content, or in version 1 the inode and the time that a move keeps. */
const markOf = (item?: Item): string | undefined =>
  hasContent(item) ? (item.chunks ?? item.stamp.slice(0, 2)).join() : undefined;

/** The paths whose old content will not come back. */
function blockedPaths({ goals, kept, failed }: Plan): string[] {
  const isInTheWay = (folder: string): boolean =>
    !goals.has(folder) && (fileStatus(folder)?.kind ?? 'folder') !== 'folder';
  const keepsSomething = (path: string): boolean =>
    fileStatus(path)?.kind === 'folder' &&
    readdirSync(path).some((name) => !goals.has(join(path, name)) || keepsSomething(join(path, name)));
  const files = [...goals.keys()].filter((path) => hasContent(goals.get(path)));
  const folders = [...new Set(files.map((path) => dirname(path)))];
  const closed = new Set(folders.filter((folder) => isInTheWay(folder) || someFolderAbove(folder, isInTheWay)));
  const obstructed = files.filter((path) => closed.has(dirname(path)) || keepsSomething(path));
  return [...kept.keys(), ...failed.keys(), ...obstructed];
}

/** Those of a program's changes that may have brought one of `contents` to their path, if in another form. */
function possibleHolders(changes: readonly Change[], contents: readonly FileItem[], store: ChunkStore): Change[] {
  let sought: Buffer[] | undefined;
  return changes.filter(({ before, after }) => {
    if (!hasContent(after)) return false;
    if (before?.kind !== 'file' || before.stamp[0] !== after.stamp[0]) return true;
    try {
      sought ??= contents.map((item) => store.read(item));
      const bytes = store.read(after);
      return sought.some((one) => bytes.includes(one));
    } catch {
      return true; // With a damaged copy, nothing can be ruled out.
    }
  });
}

/**
 * A file that the agent moved stays where it is if its old place is taken, and that may in turn take another's place.
 * If it was also changed or packed, and so cannot be found, every file that may hold it stays.
 */
export function keepMovedFiles(
  histories: ReadonlyMap<string, Change[]>,
  byPrograms: readonly Change[],
  store: ChunkStore,
  plan: Plan,
): void {
  const holders = new Map<string | undefined, string[]>();
  for (const [path, history] of histories) {
    const mark = markOf(history.at(-1)?.after);
    // What it had from the start did not come from elsewhere.
    if (!mark || mark === markOf(history[0]?.before)) continue;
    if (!holders.has(mark)) holders.set(mark, []);
    holders.get(mark)?.push(path);
  }
  const written = new Set(byPrograms.map(({ after }) => markOf(after)));
  const keep = (path: string, why: string): void => {
    if (plan.goals.delete(path)) plan.kept.set(path, why);
  };
  /** Keeps the files that have exactly what `source` lost, and returns what left it and is in none of them. */
  function trace(source: string): FileItem[] {
    const history = histories.get(source) ?? [];
    const isRebuilt = history.some(({ after }) => hasContent(after) && after.output);
    return history.flatMap(({ before }, at) => {
      // What the agent itself had put there is no loss.
      if (!hasContent(before) || markOf(before) === markOf(history[at - 1]?.after)) return [];
      const exact = holders.get(markOf(before)) ?? [];
      for (const path of exact) if (path !== source) keep(path, 'it was moved here, and its old place is taken');
      const hasLeft = written.has(markOf(before)) || history.slice(at).some(({ after }) => !hasContent(after));
      return hasLeft && !isRebuilt && exact.length === 0 ? before : [];
    });
  }

  const traced = new Set<string>();
  for (let more = blockedPaths(plan); more.length > 0; more = blockedPaths(plan).filter((path) => !traced.has(path))) {
    for (const source of more) traced.add(source);
    const missing = more.flatMap(trace);
    const others = missing.length > 0 ? byPrograms.filter(({ path }) => plan.goals.has(path) && !traced.has(path)) : [];
    for (const { path } of possibleHolders(others, missing, store))
      keep(path, 'it may hold a file that was moved, and whose old place is taken');
  }
}
