import { existsSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { foldersUp } from 'tenon-agent/lib';
import type { TreeView } from 'tenon-agent/plugins/tree';
import { type Before, Comparison } from './compare.ts';
import { markDoubts } from './doubts.ts';
import { type HeadMark, movesSince } from './git/heads.ts';
import { CREDENTIALS, GENERATED, REPOSITORY } from './items.ts';
import { Mirror } from './mirror.ts';
import { type NamedScan, scanNamed } from './named.ts';
import { baseOf, beganAt, idsIn, load, loadCheckpoint, locateInPack, save } from './records.ts';
import { ChunkStore } from './store.ts';
import type { Checkpoint, Heading, Item, Known, Left, Reach, Skipped } from './types.ts';

/** A running call marks itself alive this often, so that after a kill its changes can be told from later ones. */
export const PULSE_MS = 50;
/** How many checkpoints may lie between the cleaning of a build's output and the build that makes it anew. */
const RECENT = 20;

/** All that is needed to finish a checkpoint, by this process or, after a kill, by another. */
export interface Pending {
  heading: Heading;
  reach: Reach;
  /** Only version 1 has `skipped`, here and in `mirror`. */
  named: { items: [string, Item | Skipped][]; skipped?: [string, string][] };
  mirror?: { folder: string; skipped?: [string, string][] };
  /** What was known beforehand not to be covered. */
  uncovered?: Left[];
  heads?: HeadMark[];
}

/** The workspace before a command and after it, and the paths in which the two may differ. */
export type WorkspaceSides = { before: Before; view: TreeView; paths: ReadonlySet<string> | readonly string[] };

type Ending = { workspace?: WorkspaceSides; killedAt?: number; ended?: number };

const skippedIn = (list: [string, string][] = []): [string, Skipped][] =>
  list.map(([path, why]) => [path, { kind: 'skipped', why, spare: true }]);

function addNamed(comparison: Comparison, known: Map<string, Known>, now: NamedScan, store: ChunkStore): Promise<void> {
  for (const [path, entry] of known) if (entry.kind === 'skipped') comparison.uncovered.set(path, entry.why);
  for (const [path, why] of now.skipped) comparison.uncovered.set(path, why);
  return comparison.add(
    new Set([...known.keys(), ...now.found.keys()]),
    { get: (path) => known.get(path), read: async (item) => store.read(item) },
    {
      statusOf: (path) => now.found.get(path),
      isUnread: (folder) => now.skipped.has(folder),
      passesOver: (path) => now.skipped.has(path),
    },
  );
}

/** The paths that a session's last checkpoints deleted. */
function recentlyDeleted(folder: string): Set<string> {
  const recent = idsIn(folder, '.json').slice(-RECENT);
  const changes = recent.flatMap((id) => loadCheckpoint(folder, id).changes);
  return new Set(changes.flatMap(({ path, after }) => (after ? [] : path)));
}

/** Leaves out the ignored paths that the view sees whole, and in which nothing has changed. */
function withoutUntouched(uncovered: readonly Left[], { view, paths }: WorkspaceSides): Left[] {
  const touched = new Set([...paths, ...view.unread.keys()].flatMap((path) => foldersUp(path, view.root)));
  return uncovered.filter(({ path, why }) => touched.has(path) || (why !== 'ignored' && why !== GENERATED));
}

/** Returns the `.git` of each repository that has appeared below the root. `folder` has the session's checkpoints. */
async function addWorkspace(comparison: Comparison, sides: WorkspaceSides, folder: string): Promise<string[]> {
  const { before, view, paths } = sides;
  const repositories: string[] = [];
  let deleted: Set<string> | undefined;
  // New output is passed over, but output that is made anew would then look like somebody else's work.
  function isRebuilt(path: string): boolean {
    if (!view.isOutput(path) || view.statusOf(path)?.kind === 'folder') return false;
    deleted ??= recentlyDeleted(folder);
    return deleted.has(path);
  }
  await comparison.add(paths, before, {
    statusOf: (path) => view.statusOf(path),
    isUnread: (folder) => view.unread.has(folder),
    passesOver(path) {
      if (view.isGenerated(path)) comparison.uncovered.set(path, GENERATED);
      if (view.isIgnored(path)) return !isRebuilt(path);
      const unread = basename(path) === '.git' ? 'repository' : view.unread.get(path);
      if (unread === 'repository' && dirname(path) !== view.root) repositories.push(path);
      else if (unread && unread !== 'own')
        comparison.uncovered.set(path, unread === 'repository' ? REPOSITORY : unread);
      return unread !== undefined || CREDENTIALS.test(path.slice(view.root.length));
    },
  });
  for (const { path, after } of comparison.changes.values())
    if (after?.kind === 'file' && deleted?.has(path) && view.isOutput(path)) after.output = true;
  return repositories;
}

/** Compares, and turns `stem.pending` into a checkpoint. */
export async function finish(
  stem: string,
  { heading, reach, named, uncovered = [], heads = [] }: Pending,
  scope: Scope,
  { workspace, killedAt, ended = killedAt ?? Date.now() }: Ending,
): Promise<void> {
  const id = basename(stem);
  const store = new ChunkStore(baseOf(scope));
  const comparison = new Comparison(store, heading);
  for (const { path, why } of workspace ? withoutUntouched(uncovered, workspace) : uncovered)
    comparison.uncovered.set(path, why);

  await store.transaction(async () => {
    const known = new Map([...named.items, ...skippedIn(named.skipped)]);
    await addNamed(comparison, known, await scanNamed(reach, heading, scope), store);
    const deep = workspace ? await addWorkspace(comparison, workspace, dirname(stem)) : [];
    if (deep.length > 0)
      await addNamed(comparison, new Map(), await scanNamed({ deep, shallow: [] }, heading, scope), store);

    const changes = [...comparison.changes.values()];
    const certain = new Set([...reach.deep, ...reach.shallow]);
    for (const change of changes) if (reach.workspace && !certain.has(change.path)) change.unnamed = true;
    await markDoubts(changes, beganAt(id), killedAt);
    const isUnchanged = (path: string): boolean => !comparison.changes.has(path);
    const checkpoint: Checkpoint = {
      ...heading,
      // An undo that was cut short has taken nothing back for good: running it again completes it.
      ...(killedAt && heading.undoes && { undoes: [], rewinds: false }),
      id,
      ended,
      changes,
      uncovered: [...comparison.uncovered].flatMap(([path, why]) => (isUnchanged(path) ? { path, why } : [])),
      lost: [...comparison.lost].filter(isUnchanged),
      moves: movesSince(heads, changes),
    };
    if (changes.length > 0 || checkpoint.uncovered.length > 0 || heading.undoes) save(`${stem}.json`, checkpoint);
  });
  rmSync(`${stem}.pending`, { force: true });
}

/** Nobody was watching, so every path is compared. */
async function sidesAfterKill(
  mirror: Mirror,
  { heading, mirror: given }: Pending,
  scope: Scope,
): Promise<WorkspaceSides> {
  const view = (await scope.load('tree')).view(heading.root);
  view.distrust();
  await view.sync();
  const skipped = new Map(skippedIn(given?.skipped));
  function* paths(): Generator<string> {
    for (const [path] of view.entries()) yield path;
    for (const path of mirror.paths()) if (!view.statusOf(path)) yield path;
  }
  const before: Before = { get: (path) => skipped.get(path) ?? mirror.get(path), read: (item) => mirror.read(item) };
  return { before, view, paths: skipped.has(heading.root) ? [] : [...paths()] };
}

async function finishKilled(stem: string, scope: Scope): Promise<void> {
  const killedAt = statSync(`${stem}.pending`).mtimeMs + 2 * PULSE_MS;
  const pending = load<Pending>(`${stem}.pending`);
  for (const [, item] of pending.named.items) if (item.kind === 'file') locateInPack(item, `${stem}.before`);
  const mirror = pending.mirror && (await Mirror.reopen(pending.mirror.folder, scope));
  if (pending.mirror && !mirror) pending.uncovered = [{ path: pending.heading.root, why: 'its copy is gone' }];
  try {
    await finish(stem, pending, scope, {
      workspace: mirror && (await sidesAfterKill(mirror, pending, scope)),
      killedAt,
    });
    rmSync(`${stem}.before`, { force: true });
  } finally {
    mirror?.close('all');
  }
}

/** Finishes the checkpoint of a call that was killed. False if the call is still running. */
export async function salvage(stem: string, scope: Scope): Promise<boolean> {
  const file = `${stem}.pending`;
  if (!existsSync(file)) return true;
  const lock = scope.get('state').tryLock(`${stem}.lock`);
  if ('owner' in lock) return false;
  try {
    if (existsSync(`${stem}.json`)) rmSync(file, { force: true });
    else if (existsSync(file)) await finishKilled(stem, scope);
    return true;
  } finally {
    lock.release();
  }
}

export async function salvageAll(folder: string, scope: Scope): Promise<void> {
  for (const id of idsIn(folder, '.pending')) await salvage(join(folder, id), scope);
}
