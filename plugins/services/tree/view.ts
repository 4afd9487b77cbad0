import { type Dirent, lstatSync, readdirSync, type Stats } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import { type FileStatus, inSlices, isUnchanged, toFileStatus } from 'tenon-agent/lib';
import { hasProductName, isCompiled } from './compiled.ts';
import { hasGeneratedName, type IgnoreRules, ignores, withRulesOf } from './ignored.ts';
import { holdsOver, isOutputFile, isOutputFolder, isVendored, isWorkFolder } from './output.ts';
import { StatusQueue, statusOrNothing } from './statuses.ts';
import type { ChangeListener, Follower, TreeView, Unread } from './types.ts';
import { Watcher } from './watcher.ts';

/** Ignored folders are looked into as well, since they may hold the only copy of something, but not at any price. */
const MAX_ENTRIES = { other: 500_000, ignored: 10_000, output: 50_000 };
const MAX_VENDORED = 1000;
const MAX_REPORTED = 100_000;
/** Reading a folder that is itself larger than this would hold up the event loop. */
const LARGE_FOLDER_BYTES = 128 * 1024;
const REPOSITORY = /^\.(git|hg|svn|jj)$/;
const EXCLUDE = '.git/info/exclude';

/** Stands for an entry whose name is not UTF-8, and so cannot be asked about. */
const UNNAMEABLE = toFileStatus({ mode: 0, size: 0, ino: 0, nlink: 1, mtimeMs: 0, ctimeMs: 0 }, Number.MAX_VALUE);

interface Folder {
  /** Its path, with a separator at the end. */
  prefix: string;
  entries: Map<string, FileStatus>;
  /** Its own status when `entries` last had all its names. */
  listed?: FileStatus;
  /** How many names it had when it was read, which count towards the limits. */
  counted: number;
  ignored: boolean;
  /** The output folder that it is, or is in. */
  output?: string;
  rules?: IgnoreRules;
  unwatch?: () => void;
}

/** A path to look at. It counts as changed whatever its status if it is under `newRules`. */
type Lookup = { folder: Folder; name: string; path: string; newRules?: boolean };

const budgetOf = ({ output, ignored }: Folder): keyof typeof MAX_ENTRIES =>
  output ? 'output' : ignored ? 'ignored' : 'other';

export class View implements TreeView {
  readonly root: string;
  readonly unread = new Map<string, Unread>();
  readonly repositories = new Set<string>();
  readonly #home: string;
  readonly #listeners: Iterable<ChangeListener>;
  readonly #folders = new Map<string, Folder>();
  readonly #unwatched = new Set<string>();
  readonly #followers = new Set<Map<string, FileStatus | undefined>>();
  readonly #watcher = new Watcher();
  /** A write through a hard link is reported only to that link's folder, so these are looked at every time. */
  readonly #linked = new Set<string>();
  readonly #closing = new AbortController();
  readonly #counts = { other: 0, ignored: 0, output: 0 };
  #reported = new Set<string>();
  #exclude: FileStatus | undefined;
  #trusted = false;
  /** When it last began to look at every file. */
  #sweptAt = 0;
  #suspectUntil = 0;
  #syncing: Promise<unknown> = Promise.resolve();

  constructor(root: string, home: string, listeners: Iterable<ChangeListener>) {
    this.root = root;
    this.#home = home;
    this.#listeners = listeners;
  }

  sync(also: Iterable<string> = []): Promise<void> {
    const synced = this.#syncing.then(() => this.#update(also));
    this.#syncing = synced.catch(() => this.distrust());
    return synced;
  }

  async settled(): Promise<void> {
    await this.#syncing;
  }

  distrust(): void {
    this.#trusted = false;
  }

  suspectFiles(until: number): void {
    this.#suspectUntil = Math.max(this.#suspectUntil, until);
  }

  statusOf(path: string): FileStatus | undefined {
    return this.#folders.get(dirname(path))?.entries.get(basename(path));
  }

  *entries(): Generator<[string, FileStatus]> {
    for (const { prefix, entries } of this.#folders.values())
      for (const [name, status] of entries) yield [prefix + name, status];
  }

  *folders(): Generator<[string, Folder['entries']]> {
    for (const [path, { entries }] of this.#folders) yield [path, entries];
  }

  isIgnored(path: string): boolean {
    return this.#folders.get(path)?.ignored ?? this.#isIgnored(path, this.statusOf(path)?.kind === 'folder');
  }

  isGenerated(path: string): boolean {
    return this.unread.get(path) === 'generated' || (hasGeneratedName(path) && this.isIgnored(path));
  }

  isCompiled(path: string): boolean {
    const output = this.outputFolderOf(path);
    if (!this.isIgnored(path) || (output && isVendored(output))) return false;
    return (output !== undefined && hasProductName(path)) || isCompiled(path);
  }

  isOutput(path: string): boolean {
    const top = this.outputFolderOf(path) ?? (isOutputFile(path) && this.statusOf(path)?.kind === 'file' && path);
    return top !== false && this.isIgnored(top) && !this.isIgnored(dirname(top));
  }

  outputFolderOf(path: string): string | undefined {
    return (this.#folders.get(path) ?? this.#folders.get(dirname(path)))?.output;
  }

  follow(): Follower {
    const changed = new Map<string, FileStatus | undefined>();
    this.#followers.add(changed);
    return {
      take() {
        const taken = new Map(changed);
        changed.clear();
        return taken;
      },
      stop: () => void this.#followers.delete(changed),
    };
  }

  /** It needs no barrier, since a folder's own status changes with its names. */
  listing(path: string): Folder['entries'] | undefined {
    const folder = this.#folders.get(path);
    if (!folder?.unwatch || !folder.listed || folder.entries.size !== folder.counted) return undefined;
    return isUnchanged(folder.listed, statusOrNothing(path)) ? folder.entries : undefined;
  }

  close(): void {
    this.#closing.abort(new Error(`The view of ${this.root} is closed.`));
    // A process that is about to exit need not wait for thousands of watches to be removed.
    const left = [...this.#folders.values()];
    const closeSome = (): void => {
      for (const { unwatch } of left.splice(-200)) unwatch?.();
      if (left.length > 0) setImmediate(closeSome).unref();
    };
    closeSome();
    this.#folders.clear();
  }

  async #update(also: Iterable<string>): Promise<void> {
    const whole = await this.#watcher.barrier();
    const reported = this.#reported;
    this.#reported = new Set();
    const exclude = statusOrNothing(join(this.root, EXCLUDE));
    const sameRoot = statusOrNothing(this.root)?.ino === this.#folders.get(this.root)?.listed?.ino;
    const everything = !this.#trusted || !whole || !sameRoot || !isUnchanged(this.#exclude, exclude);
    this.#exclude = exclude;
    this.#trusted = true;
    const sweeps = !everything && this.#suspectUntil > this.#sweptAt;
    if (everything || sweeps) this.#sweptAt = Math.max(Date.now(), this.#suspectUntil);

    const stale = new Set(everything ? [this.root] : this.#unwatched);
    const paths = everything ? [] : new Set([...reported, ...also, ...this.#linked]);
    await inSlices(paths, (path) => {
      for (const folder of this.#recheck(path, reported.has(path))) stale.add(folder);
    });
    if (stale.size > 0) await this.#scan(stale);
    if (sweeps) await this.#sweep();
    this.#closing.signal.throwIfAborted();
  }

  /** Looks at each file in the folders that are watched. Their names are known, so no folder is read. */
  async #sweep(): Promise<void> {
    const queue = new StatusQueue<Lookup>(this.#closing.signal, (lookup, status) => {
      // Any other change has been reported, and is for the next sync.
      if (status?.kind === 'file') this.#set(lookup, status);
    });
    await inSlices(this.#folders.values(), (folder) =>
      inSlices(folder.unwatch ? folder.entries : [], ([name, { kind }]) => {
        if (kind === 'file') queue.add({ folder, name, path: folder.prefix + name });
      }),
    );
    await queue.finish();
  }

  /** Looks at one path, and returns the folders that must be scanned because of it. */
  #recheck(path: string, reported: boolean): string[] {
    const [parent, name] = [dirname(path), basename(path)];
    const folder = this.#folders.get(parent);
    if (!folder) return [];
    const [earlier, status] = [folder.entries.get(name), statusOrNothing(path)];
    // An event for a watched folder itself comes under its own name, and nobody else tells of the root.
    if (reported && parent === this.root && name === basename(parent) && !earlier && !status) return [this.root];
    // Where letter case is ignored, another spelling of a name would be found as well.
    if (!reported && !earlier) return [];
    this.#set({ folder, name, path }, status);
    // The file that a new hard link leads to may have been written through it, and could be anywhere.
    if (status?.kind === 'file' && status.nlink > 1 && status.nlink !== earlier?.nlink) return [this.root];
    if (name === '.gitignore' && !isUnchanged(earlier, status)) return [parent];
    return reported && status?.kind === 'folder' ? [path] : [];
  }

  /** Reads the folders and all below them. */
  async #scan(tops: Set<string>): Promise<void> {
    const { signal } = this.#closing;
    const queue = new StatusQueue<Lookup>(signal, (lookup, status) =>
      this.#set(lookup, status ?? (lookup.name.includes('\ufffd') ? UNNAMEABLE : undefined)),
    );
    const isInner = (path: string): boolean =>
      path !== this.root && (tops.has(dirname(path)) || isInner(dirname(path)));
    const waiting = [...tops].filter((path) => !isInner(path));
    const listed: [Folder, FileStatus][] = [];
    await inSlices(waiting, (path) => !signal.aborted && this.#read(path, { queue, waiting, listed }));
    await queue.finish();
    for (const [folder, status] of listed) folder.listed = status;
  }

  async #read(
    path: string,
    scan: { queue: StatusQueue<Lookup>; waiting: string[]; listed: [Folder, FileStatus][] },
  ): Promise<void> {
    const parent = this.#folders.get(dirname(path));
    if (path !== this.root && !parent) return;
    const ignored = this.#isIgnored(path, true);
    if (path === this.#home) return this.#leaveUnread(path, 'own');
    if (REPOSITORY.test(basename(path))) return this.#leaveUnread(path, 'repository');
    if (ignored && hasGeneratedName(path)) return this.#leaveUnread(path, 'generated');
    if (parent?.output && isWorkFolder(path)) return this.#leaveUnread(path, 'generated');
    const output = parent?.output ?? (ignored && isOutputFolder(path) ? path : undefined);
    if (output === path && isVendored(path) && holdsOver(MAX_VENDORED, path))
      return this.#leaveUnread(path, 'too many files');

    let found: Dirent[];
    let folder: Folder;
    try {
      const [askedAt, stats] = [Date.now(), lstatSync(path)];
      if (!stats.isDirectory()) return this.#forget(path);
      // The watch comes first, so that whatever changes after a path was looked at is reported.
      folder = this.#watch(path, stats);
      const options = { withFileTypes: true } as const;
      found = stats.size > LARGE_FOLDER_BYTES ? await readdir(path, options) : readdirSync(path, options);
      scan.listed.push([folder, toFileStatus(stats, askedAt)]);
    } catch (error) {
      const gone = /^(ENOENT|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? '');
      return gone ? this.#forget(path) : this.#leaveUnread(path, 'unreadable');
    }
    if (!this.#count(folder, found.length, { ignored, output }))
      return this.#leaveUnread(output ?? path, 'too many files');
    if (this.unread.delete(path)) this.#tell(path, this.statusOf(path));

    const outer = path === this.root ? withRulesOf(path, EXCLUDE) : parent?.rules;
    const rules = found.some(({ name }) => name === '.gitignore') ? withRulesOf(path, '.gitignore', outer) : outer;
    const newRules = rules?.text !== folder.rules?.text;
    folder.rules = rules;
    const missing = new Set(folder.entries.keys());
    const add = (entry: Dirent): void => {
      const lookup = { folder, name: entry.name, path: folder.prefix + entry.name, newRules };
      missing.delete(entry.name);
      if (entry.isDirectory()) scan.waiting.push(lookup.path);
      scan.queue.add(lookup);
    };
    await inSlices(found, add);
    for (const name of missing) this.#set({ folder, name, path: folder.prefix + name }, undefined);
  }

  #isIgnored(path: string, isFolder: boolean): boolean {
    const folder = path === this.root ? undefined : this.#folders.get(dirname(path));
    return folder !== undefined && (folder.ignored || ignores(folder.rules, path, isFolder));
  }

  /** A folder is watched anew each time that it is read, since it may be another one of the same name. */
  #watch(path: string, { dev }: Stats): Folder {
    const prefix = path.endsWith(sep) ? path : path + sep;
    const folder: Folder = this.#folders.get(path) ?? { prefix, entries: new Map(), counted: 0, ignored: false };
    const earlier = folder.unwatch;
    folder.unwatch = this.#watcher.watch(path, dev, (name) => this.#report(prefix + name, name));
    folder.listed = undefined;
    earlier?.();
    this.#folders.set(path, folder);
    if (folder.unwatch) this.#unwatched.delete(path);
    else this.#unwatched.add(path);
    return folder;
  }

  #report(path: string, name: string): void {
    for (const listener of this.#listeners) listener(path, name);
    if (this.#reported.size < MAX_REPORTED) this.#reported.add(path);
    else this.distrust();
  }

  /** Counts a folder's names in place of those it had. False if that passes the limit. */
  #count(folder: Folder, names: number, { ignored, output }: Pick<Folder, 'ignored' | 'output'>): boolean {
    this.#counts[budgetOf(folder)] -= folder.counted;
    Object.assign(folder, { counted: names, ignored, output });
    const budget = budgetOf(folder);
    this.#counts[budget] += names;
    return this.#counts[budget] <= MAX_ENTRIES[budget];
  }

  #set({ folder, name, path, newRules }: Lookup, status: FileStatus | undefined): void {
    const earlier = folder.entries.get(name);
    if (!newRules && isUnchanged(earlier, status)) return;
    if (status) folder.entries.set(name, status);
    else folder.entries.delete(name);
    if (earlier?.kind === 'folder' && status?.kind !== 'folder') this.#forget(path);
    if (name === '.git') this.repositories[status ? 'add' : 'delete'](dirname(path));
    this.#linked[status?.kind === 'file' && status.nlink > 1 ? 'add' : 'delete'](path);
    for (const listener of this.#listeners) listener(path, name);
    this.#tell(path, earlier);
  }

  #tell(path: string, earlier: FileStatus | undefined): void {
    for (const changed of this.#followers) if (!changed.has(path)) changed.set(path, earlier);
  }

  #leaveUnread(path: string, why: Unread): void {
    if (this.unread.get(path) === why && !this.#folders.has(path)) return;
    this.#forget(path);
    this.unread.set(path, why);
    this.#tell(path, this.statusOf(path));
  }

  /** Drops all that a folder held. */
  #forget(path: string): void {
    this.unread.delete(path);
    const folder = this.#folders.get(path);
    if (!folder) return;
    for (const name of folder.entries.keys()) this.#set({ folder, name, path: folder.prefix + name }, undefined);
    folder.unwatch?.();
    this.#count(folder, 0, folder);
    this.#folders.delete(path);
    this.#unwatched.delete(path);
  }
}
