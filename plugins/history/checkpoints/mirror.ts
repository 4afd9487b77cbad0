import { appendFileSync, closeSync, existsSync, fstatSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { fileStatus, inSlices } from 'tenon-agent/lib';
import type { Before } from './compare.ts';
import { type IndexFacts, IndexFile } from './git/index-file.ts';
import { LinkedObjects } from './git/objects.ts';
import type { Tracked } from './git/tracked.ts';
import { load, namesIn, save } from './records.ts';
import { readFromPack } from './store.ts';
import type { FileItem, Known } from './types.ts';

/** The path is as git's index has it, or is not there if the index does not name it. */
export const AS_INDEXED = 'indexed';
/** `null` says that nothing is at the path. */
type JournalEntry = Known | null | typeof AS_INDEXED;

/** A larger copy gets a file of its own, whose space is free as soon as it is replaced. */
const MAX_PACKED_BYTES = 256 * 1024;
/** Stale bytes that a mirror may hold beyond twice its live ones, before it is made anew. */
const SLACK = 16 * 2 ** 20;
const ENTRY_BYTES = 200;
const PATHS_A_LINE = 1000;

/**
 * The workspace as it was before a command: git's index, and a journal of all that differs from it, with copies. It is
 * on disk so that a killed call can be undone. It is a cache, since checkpoints copy what they need from it.
 */
export class Mirror implements Before {
  readonly folder: string;
  /** The bytes that it holds in copies of the files in output folders, of other ignored files, and of the rest. */
  readonly copied = { output: 0, ignored: 0, other: 0 };
  readonly #entries = new Map<string, Known | null>();
  readonly #objects: LinkedObjects;
  #index: IndexFile | undefined;
  #unsaved: [string, JournalEntry][] = [];
  #replaced: string[] = [];
  #pack: { file: number; size: number } | undefined;
  #packedBytes = 0;
  #largeFiles = 0;

  private constructor(folder: string, scope: Scope) {
    this.folder = folder;
    this.#objects = new LinkedObjects(join(folder, 'git'), scope);
  }

  /** Opens it as a killed call left it. Undefined if it cannot be read. */
  static async reopen(folder: string, scope: Scope): Promise<Mirror | undefined> {
    const mirror = new Mirror(folder, scope);
    try {
      await mirror.#replay();
      if (!existsSync(join(folder, 'tracked.json'))) return mirror;
      const facts = load<IndexFacts>(join(folder, 'tracked.json'));
      mirror.#index = await IndexFile.parse(await readFile(join(folder, 'tracked')), facts);
      return mirror;
    } catch {
      return undefined;
    }
  }

  /** Opens it to be brought up to date, with whatever copies an earlier run left. The caller holds its lock. */
  static async open(folder: string, scope: Scope): Promise<Mirror> {
    const mirror = new Mirror(folder, scope);
    await mirror.#replay().catch(() => mirror.clear());
    mirror.#dropIndex();
    const used = new Set([...mirror.#entries.values()].map((entry) => entry?.kind === 'file' && entry.pack));
    for (const name of namesIn(folder)) if (name.startsWith('large-') && !used.has(name)) rmSync(join(folder, name));
    return mirror;
  }

  /** From now on git's objects stand in for copies. False if they cannot be kept safe. */
  async borrowFrom(tracked: Tracked): Promise<boolean> {
    if (!(await this.#objects.link(tracked))) return false;
    await writeFile(join(this.folder, 'tracked'), tracked.index.bytes, { mode: 0o600 });
    save(join(this.folder, 'tracked.json'), tracked.index.facts);
    this.#index = tracked.index;
    // Git starts meanwhile, rather than when the first command has ended.
    this.#objects.startReading().catch(() => this.#objects.stopReading());
    return true;
  }

  get(path: string): Known | undefined {
    const entry = this.#entries.get(path);
    const at = entry === undefined ? this.#index?.entries.get(path) : undefined;
    return at === undefined ? (entry ?? undefined) : this.#index?.itemAt(at);
  }

  /** Every path that it has an entry for, some of them twice. */
  *paths(): Generator<string> {
    yield* this.#index?.entries.keys() ?? [];
    yield* this.ownPaths();
  }

  /** The paths that are not simply as git's index has them. */
  ownPaths(): Iterable<string> {
    return this.#entries.keys();
  }

  ownEntry(path: string): Known | undefined {
    return this.#entries.get(path) ?? undefined;
  }

  set(path: string, given: JournalEntry): void {
    const entry = given === null && !this.#index?.entries.has(path) ? AS_INDEXED : given;
    const earlier = this.#entries.get(path);
    if (entry === AS_INDEXED ? earlier === undefined : JSON.stringify(entry) === JSON.stringify(earlier)) return;
    const pack = earlier?.kind === 'file' && earlier.pack;
    if (pack && !(typeof entry === 'object' && entry?.kind === 'file' && entry.pack === pack))
      this.#replaced.push(pack);
    this.#apply(path, entry);
    this.#unsaved.push([path, entry]);
  }

  /** Keeps a copy, and says where. */
  add(bytes: Buffer): Pick<FileItem, 'pack' | 'at'> {
    if (bytes.length > MAX_PACKED_BYTES) {
      const pack = `large-${Date.now()}-${this.#largeFiles++}`;
      writeFileSync(join(this.folder, pack), bytes, { mode: 0o600 });
      return { pack, at: 0 };
    }
    if (!this.#pack) {
      const file = openSync(join(this.folder, 'pack'), 'a', 0o600);
      this.#pack = { file, size: fstatSync(file).size };
    }
    writeFileSync(this.#pack.file, bytes);
    this.#pack.size += bytes.length;
    return { at: this.#pack.size - bytes.length };
  }

  async read(item: FileItem): Promise<Buffer | undefined> {
    if (item.blob) return this.#objects.read(item.blob);
    const pack = join(this.folder, item.pack ?? 'pack');
    return item.size === 0 || existsSync(pack) ? readFromPack(pack, item) : undefined;
  }

  /** Writes down what was `set`. */
  async save(): Promise<void> {
    this.#closePack();
    const unsaved = this.#unsaved.splice(0);
    const starts = Array.from({ length: Math.ceil(unsaved.length / PATHS_A_LINE) }, (_, line) => line * PATHS_A_LINE);
    await inSlices(starts, (start) =>
      appendFileSync(
        join(this.folder, 'index.jsonl'),
        `${JSON.stringify(unsaved.slice(start, start + PATHS_A_LINE))}\n`,
      ),
    );
    for (const name of this.#replaced.splice(0)) rmSync(join(this.folder, name), { force: true });
  }

  isBloated(): boolean {
    const sizeOf = (name: string): number => fileStatus(join(this.folder, name))?.size ?? 0;
    return sizeOf('pack') + sizeOf('index.jsonl') > 2 * (this.#packedBytes + ENTRY_BYTES * this.#entries.size) + SLACK;
  }

  /** Forgets every entry, and frees the space of every copy. */
  clear(): void {
    this.#closePack();
    for (const name of namesIn(this.folder))
      if (/^(index\.jsonl|pack|large-.*)$/.test(name)) rmSync(join(this.folder, name));
    for (const path of this.#entries.keys()) this.#apply(path, AS_INDEXED);
    this.#unsaved = [];
    this.#replaced = [];
    writeFileSync(join(this.folder, 'index.jsonl'), '', { mode: 0o600 });
  }

  /** A killed call needs `all` of it to stay on disk. A sweep needs git's `index`, and finds the packs in the repository. */
  close(keep?: 'all' | 'index'): void {
    this.#closePack();
    this.#objects.stopReading();
    if (!keep) this.#dropIndex();
    else if (keep === 'index') this.#objects.unlinkPacks();
  }

  #dropIndex(): void {
    for (const name of ['tracked.json', 'tracked']) rmSync(join(this.folder, name), { force: true });
    this.#objects.unlinkPacks();
  }

  #closePack(): void {
    if (this.#pack) closeSync(this.#pack.file);
    this.#pack = undefined;
  }

  async #replay(): Promise<void> {
    const journal = await readFile(join(this.folder, 'index.jsonl'));
    function* lines(): Generator<string> {
      for (let start = 0; start < journal.length; ) {
        const end = journal.indexOf('\n', start);
        if (end < 0) throw new Error('the journal is cut short');
        yield journal.toString('utf8', start, end);
        start = end + 1;
      }
    }
    await inSlices(lines(), (line) => {
      for (const [path, entry] of JSON.parse(line)) this.#apply(path, entry);
    });
  }

  #apply(path: string, entry: JournalEntry): void {
    this.#tally(this.#entries.get(path), -1);
    if (entry === AS_INDEXED) this.#entries.delete(path);
    else this.#entries.set(path, entry);
    this.#tally(this.#entries.get(path), 1);
  }

  #tally(entry: Known | null | undefined, sign: number): void {
    if (entry?.kind !== 'file' || entry.blob) return;
    this.copied[entry.output ? 'output' : entry.ignored ? 'ignored' : 'other'] += sign * entry.size;
    if (!entry.pack) this.#packedBytes += sign * entry.size;
  }
}
