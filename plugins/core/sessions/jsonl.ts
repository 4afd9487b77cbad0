import {
  closeSync,
  existsSync,
  fstatSync,
  ftruncateSync,
  futimesSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, join, sep } from 'node:path';
import { explainFullDisk, fileStatus, quickHash, safeName, storedNames } from 'tenon-agent/lib';
import type { Lock, State } from 'tenon-agent/plugins/state';
import type { Entry } from './entries.ts';
import { forgetTitles, headerIn, listedIn, NEWLINE, noteTitle, records } from './listing.ts';
import { FORMAT_VERSION, fits, inUse, type Lease, type Store, type StoredSession, stale, taken } from './store.ts';

/** Opens an empty file for appending. Deno refuses to do both in one call. */
function openDraft(path: string): number {
  writeFileSync(path, '', { mode: 0o600 });
  return openSync(path, 'a');
}

const folderName = (workspace: string): string =>
  `${basename(workspace).replace(/\W/g, '_').slice(0, 40)}-${quickHash(workspace)}`;

/** A power cut can leave a new file empty. That holds no session, and its id is free. */
const isStored = (path: string): boolean => existsSync(path) && statSync(path).size > 0;

/** On a disk that ignores letter case, `ann.jsonl` also leads to the `Ann.jsonl` that release 0.1.0 wrote. */
function isNamesake(path: string, id: string): boolean {
  const stored = headerIn(path)?.id;
  return stored !== id && stored?.toLowerCase() === id.toLowerCase();
}

export function parse(path: string, bytes: Buffer): StoredSession {
  const [header, ...entries] = records(bytes) as Iterable<StoredSession['header'] & Entry>;
  const damaged = (what: string): Error =>
    Object.assign(new Error(`${path} is damaged: ${what}. Mend it, or start a new session.`), {
      code: 'SESSION_DAMAGED',
    });
  if (typeof header?.version !== 'number') throw damaged('its first line is not a session header');
  if (header.version > FORMAT_VERSION)
    throw new Error(`${path} has format ${header.version}. Update Tenon to open it.`);
  const gap = entries.findIndex((entry, at) => entry?.id !== at + 1 || (entry.parent ?? 0) > at);
  if (gap >= 0) throw damaged(`entry ${gap + 1} is missing or out of place`);
  return { header, entries };
}

/** Parses only the header and the lines that name `field`. Undefined if one of them is not as it was written. */
function skim(bytes: Buffer, field: string): StoredSession | undefined {
  const name = Buffer.from(JSON.stringify(field));
  let start = bytes.indexOf(NEWLINE) + 1;
  const [header] = records(bytes.subarray(0, start)) as Iterable<StoredSession['header']>;
  if (header?.version !== FORMAT_VERSION) return undefined;
  const entries: Entry[] = [];
  for (let id = 1; start < bytes.length; id++) {
    const line = bytes.subarray(start, bytes.indexOf(NEWLINE, start) + 1 || bytes.length);
    start += line.length;
    if (!line.includes(name)) continue;
    const [entry] = records(line) as Iterable<Entry>;
    if (entry?.id !== id) return undefined;
    entries.push(entry);
  }
  return { header, entries };
}

type HeldFile = { path: string; lock: Lock; sync: State['sync'] };

/**
 * `unwritten` is written before the first entry. It is a new file's header, or the line break that ends a truncated
 * line.
 */
function lease({ path, lock, sync }: HeldFile, stored: StoredSession, size: number, unwritten: string): Lease {
  let fd: number | undefined;
  let last = stored.entries.length;
  let isNew = size === 0;
  return {
    ...stored,
    keepsTimes: true,
    async append(entries, expected, title, updated) {
      if (!lock.held() || expected !== last) throw stale(stored.header.id);
      // A new file gets its name once it is written, or a full disk could leave half a header that nothing can open.
      fd ??= size > 0 ? openSync(path, 'a', 0o600) : openDraft(`${path}.new`);
      if (fstatSync(fd).size !== size) throw stale(stored.header.id);
      const bytes = Buffer.from(unwritten + entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
      try {
        writeFileSync(fd, bytes);
      } catch (error) {
        // A partial write is removed, or it would look like another process's write.
        ftruncateSync(fd, size);
        throw explainFullDisk(error, path);
      }
      // The middle of the millisecond, since the system rounds.
      if (updated !== undefined) futimesSync(fd, new Date(), (updated + 0.5) / 1000);
      if (size === 0) renameSync(`${path}.new`, path);
      size += bytes.length;
      last += entries.length;
      unwritten = '';
      // No list shows sub-agents' sessions.
      if (title !== undefined && !stored.header.top) noteTitle(path, stored.header, title);
    },
    async sync() {
      await sync(path, isNew);
      isNew = false;
    },
    async release() {
      if (fd !== undefined) closeSync(fd);
      fd = undefined;
      lock.release();
    },
  };
}

/** One file a session, at `sessions/<workspace>/<id>.jsonl`: a header line, then an entry a line. */
export function jsonlStore({ home, tryLock, sync }: State): Store {
  const base = join(home, 'sessions');
  const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

  /** The file of a session, in the first of these folders that has one. */
  function locate(id: string, folders = namesIn(base)): string | undefined {
    const names = storedNames(id);
    for (const folder of folders) {
      const paths = names.map((name) => [base, folder, `${name}.jsonl`].join(sep));
      const found = paths.find((path) => isStored(path) && !isNamesake(path, id));
      if (found) return found;
    }
    return undefined;
  }

  function lockOf(id: string, path: string): Lock {
    const lock = tryLock(`${path}.lock`);
    if ('owner' in lock) throw inUse(id, lock.owner);
    return lock;
  }

  return {
    pathOf: (id) => locate(id),
    stampOf(id, workspace) {
      const status = fileStatus(join(base, folderName(workspace), `${safeName(id)}.jsonl`));
      if (status?.kind !== 'file' || status.racy) return undefined;
      return `${id} ${status.ino} ${status.size} ${status.mtimeMs} ${status.ctimeMs}`;
    },
    async create(header) {
      const folder = folderName(header.workspace);
      const path = join(base, folder, `${safeName(header.id)}.jsonl`);
      if (isStored(path) || locate(header.id, [folder])) throw taken(header.id);
      const lock = lockOf(header.id, path);
      return lease({ path, lock, sync }, { header, entries: [] }, 0, `${JSON.stringify(header)}\n`);
    },
    async open(id) {
      const path = locate(id);
      if (!path) return undefined;
      const lock = lockOf(id, path);
      try {
        const bytes = readFileSync(path);
        return lease({ path, lock, sync }, parse(path, bytes), bytes.length, bytes.at(-1) === NEWLINE ? '' : '\n');
      } catch (error) {
        lock.release();
        throw error;
      }
    },
    async read(id, workspace, having) {
      const path = (workspace && locate(id, [folderName(workspace)])) || locate(id);
      if (!path) return undefined;
      const bytes = readFileSync(path);
      return (having && skim(bytes, having)) || parse(path, bytes);
    },
    async delete(id) {
      const path = locate(id);
      if (!path) return false;
      const lock = lockOf(id, path);
      try {
        await forgetTitles(path);
        for (const file of [`${path}.new`, path]) rmSync(file, { force: true });
        return true;
      } finally {
        lock.release();
      }
    },
    async list(workspace, filter) {
      return (workspace === undefined ? namesIn(base) : [folderName(workspace)])
        .flatMap((name) => listedIn(join(base, name)))
        .filter((session) => fits(session, filter))
        .sort((a, b) => b.updated - a.updated || (a.id < b.id ? 1 : -1));
    },
  };
}
