import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { contains, type FileStatus, fileStatus, inSlices } from 'tenon-agent/lib';
import { CREDENTIALS, isUnreadable, limitFor, MAX_BYTES, MISNAMED, skippedItem, whyNotCopied } from './items.ts';
import type { ChunkStore } from './store.ts';
import type { Heading, Item, Reach, Skipped } from './types.ts';

const MAX_PATHS = 250_000;
export const TOO_MUCH = 'over 1 GiB or 250,000 files';

/** The paths that a call names, as they are now. A skipped folder stands for all it holds. */
export interface NamedScan {
  found: Map<string, FileStatus>;
  /** Why each is left out. */
  skipped: Map<string, string>;
}

/** Follows no link and reads no content. A `deep` path that holds more than the limits is skipped whole. */
export async function scanNamed(
  reach: Pick<Reach, 'deep' | 'shallow'>,
  heading: Heading,
  scope: Scope,
): Promise<NamedScan> {
  const { real } = scope.get('workspace');
  const own = join(real(scope.get('state').home), 'checkpoints');
  const userHome = real(scope.get('settings').userHome);
  const git = join(heading.root, '.git');
  const { found, skipped }: NamedScan = { found: new Map(), skipped: new Map() };

  function whyLeftOut(path: string, top?: string): string | undefined {
    if (contains(git, path)) return "git's own";
    if (contains(own, path)) return "Tenon's own";
    if (top && contains(path, userHome)) return 'the home folder';
    return top && CREDENTIALS.test(path.slice(top.length)) ? 'credentials' : undefined;
  }

  /** Returns what a folder below `top` holds. */
  function visit(path: string, top?: string): string[] {
    try {
      const status = fileStatus(path);
      if (status) found.set(path, status);
      // A name that a folder gave, and that leads nowhere.
      const misnamed = top && path !== top && path.includes('\ufffd') ? MISNAMED : undefined;
      const why = status ? (whyLeftOut(path, top) ?? whyNotCopied(status, limitFor(heading))) : misnamed;
      if (why) skipped.set(path, why);
      else if (top && status?.kind === 'folder') return readdirSync(path).map((name) => join(path, name));
    } catch {
      skipped.set(path, 'unreadable');
    }
    return [];
  }

  for (const top of reach.deep) {
    const waiting = [top];
    let bytes = 0;
    const fits = (): boolean => waiting.length <= MAX_PATHS && bytes <= MAX_BYTES;
    await inSlices(waiting, (path) => {
      for (const inner of visit(path, top)) waiting.push(inner);
      if (!skipped.has(path)) bytes += found.get(path)?.size ?? 0;
      return fits();
    });
    if (fits()) continue;
    for (const path of waiting.slice(1)) found.delete(path);
    skipped.set(top, TOO_MUCH);
  }
  await inSlices(reach.shallow, (path) => visit(path));
  return { found, skipped };
}

/** Copies all that a scan found into the store. */
export async function copyNamed(
  { found, skipped }: NamedScan,
  store: ChunkStore,
): Promise<Map<string, Item | Skipped>> {
  const known = new Map<string, Item | Skipped>();
  for (const [path, why] of skipped) known.set(path, skippedItem(why, found.get(path)));
  await inSlices(found, async ([path, status]) => {
    try {
      if (!known.has(path)) known.set(path, await store.copy(path, status));
    } catch (error) {
      if (!isUnreadable(error, path)) throw error;
      known.set(path, { kind: 'skipped', why: 'unreadable' });
    }
  });
  return known;
}
