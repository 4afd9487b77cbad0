import { readdirSync } from 'node:fs';
import { sep } from 'node:path';
import type { Effect } from 'tenon-agent/kernel';
import { inSlices } from 'tenon-agent/lib';
import type { Tree } from 'tenon-agent/plugins/tree';
import { namePattern } from './path-patterns.ts';

/** More entries than this are not looked through. */
export const MAX_ENTRIES = 300_000;

const PATHS_A_STEP = 16;
/** Calls wait for these walks, so they get ahead of background work such as the first scan. */
const SLICE_MS = 12;

/** Git's objects are compressed, and installed packages are public. The folders themselves are still visited. */
const NOT_ENTERED = /[\\/](\.git[\\/]objects|node_modules|site-packages)$/;

/** Where links lead, and the shared view of the workspace if one is kept. A `whole` walk leaves out nothing. */
export type DiskAccess = { real(path: string): string; tree?: Tree; whole?: boolean };

/** Work that pauses every few paths, so that it can be done at once or in slices. */
export type Walk<Result> = Generator<undefined, Result>;

export function atOnce<Result>(work: Walk<Result>): Result {
  for (let step = work.next(); ; step = work.next()) if (step.done) return step.value;
}

export async function withoutBlocking<Result>(work: Walk<Result>): Promise<Result> {
  let result: Result | undefined;
  function* steps(): Walk<void> {
    result = yield* work;
  }
  await inSlices(steps(), () => {}, SLICE_MS);
  return result as Result;
}

function entriesOf(folder: string, tree?: Tree): Iterable<[name: string, { kind: string }]> {
  try {
    return (
      tree?.listing(folder) ??
      readdirSync(folder, { withFileTypes: true }).map((entry) => [
        entry.name,
        { kind: entry.isSymbolicLink() ? 'link' : entry.isDirectory() ? 'folder' : 'file' },
      ])
    );
  } catch {
    return [];
  }
}

/**
 * Shows `visit` each path below a folder that `reach` takes in, and where each followed link leads. `visit` returns
 * false to leave a folder unentered, and is given a file's name too. Returns false if there was too much to look through.
 */
export function* walk(
  top: string,
  { only, except, links }: NonNullable<Effect['reach']>,
  { real, tree, whole }: DiskAccess,
  visit: (path: string, isFile?: boolean, name?: string) => boolean,
): Walk<boolean> {
  const wanted = only?.length ? namePattern(only) : () => true;
  const leftOut = except?.length ? namePattern(except) : () => false;
  const folders = new Set([top]);
  let seen = 0;
  for (const folder of folders) {
    for (const [name, { kind }] of !whole && NOT_ENTERED.test(folder) ? [] : entriesOf(folder, tree)) {
      if (++seen > MAX_ENTRIES && !whole) return false;
      const path = folder.endsWith(sep) ? folder + name : folder + sep + name;
      if (kind === 'link') {
        const followed = links === true || (links && wanted(name));
        if (followed && visit(path) && visit(real(path))) folders.add(real(path));
      } else if (kind !== 'folder') {
        if (wanted(name) && !leftOut(name)) visit(path, true, name);
      } else if (!leftOut(`${name}/`) && visit(path)) folders.add(path);
      if (seen % PATHS_A_STEP === 0) yield;
    }
  }
  return true;
}
