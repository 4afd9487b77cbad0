import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, type Scope } from 'tenon-agent/kernel';
import { storedNames, writeAtomically } from 'tenon-agent/lib';
import type { Checkpoint, Item } from './types.ts';

const VERSION = 2;

export const baseOf = (scope: Scope): string => join(scope.get('state').home, 'checkpoints');

/** The folder of one session's checkpoints. Each is `ID.json`, or `ID.pending` while its call runs. */
export function folderOf(scope: Scope, session: string): string {
  const all = join(baseOf(scope), 'sessions');
  const [name = '', former] = storedNames(session);
  // The list is searched, because a disk that ignores letter case would also find another session's folder.
  return join(all, former && namesIn(all).includes(former) ? former : name);
}

export const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder).sort() : []);

export const pathsIn = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));

export const idsIn = (folder: string, ending: string): string[] =>
  namesIn(folder).flatMap((name) => (name.endsWith(ending) ? name.slice(0, -ending.length) : []));

let count = 0;
export const newId = (began = Date.now()): string => `${began}-${String(count++).padStart(8, '0')}-${process.pid}`;

export const beganAt = (id: string): number => Number.parseInt(id, 10);

export const save = (path: string, data: object): void =>
  writeAtomically(path, JSON.stringify({ version: VERSION, ...data }), { mode: 0o600 });

export function load<Data>(path: string): Data {
  try {
    const data = JSON.parse(readFileSync(path, 'utf8'));
    if (data.version !== VERSION && data.version !== 1) throw new Error(`it has format ${data.version}`);
    return data;
  } catch (error) {
    throw new Error(`Cannot read the checkpoint ${path}: ${messageOf(error)}. Update Tenon, or move the file away.`);
  }
}

/** Version 1 kept a record's bytes in a pack beside it. */
export function locateInPack(item: Item | undefined, pack: string): void {
  if (item?.kind === 'file' && !item.chunks) item.pack = pack;
}

export function loadCheckpoint(folder: string, id: string): Checkpoint {
  const checkpoint = load<Checkpoint>(join(folder, `${id}.json`));
  const pack = join(folder, `${id}.pack`);
  for (const { before, after } of checkpoint.changes) for (const item of [before, after]) locateInPack(item, pack);
  return checkpoint;
}

/** Oldest first. */
export const checkpointsIn = (folder: string): Checkpoint[] =>
  idsIn(folder, '.json').map((id) => loadCheckpoint(folder, id));

/** Those that have not been taken back, oldest first. An undo that was itself undone takes nothing back. */
export function inForce(checkpoints: readonly Checkpoint[]): Checkpoint[] {
  const undone = new Set<string>();
  for (const { id, undoes = [] } of checkpoints.toReversed()) {
    if (!undone.has(id)) for (const other of undoes) undone.add(other);
  }
  return checkpoints.filter(({ id }) => !undone.has(id));
}
