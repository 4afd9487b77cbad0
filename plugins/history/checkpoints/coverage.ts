import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type FileStatus, inSlices } from 'tenon-agent/lib';
import type { TreeView } from 'tenon-agent/plugins/tree';
import type { Tracked } from './git/tracked.ts';
import {
  CREDENTIALS,
  GENERATED,
  isUnreadable,
  isUntouched,
  itemWithoutContent,
  MAX_BYTES,
  MAX_FILE_BYTES,
  MISNAMED,
  NO_ROOM,
  REPOSITORY,
  SMALL_FILE_BYTES,
  skippedItem,
  stampOf,
  whyNotCopied,
} from './items.ts';
import { AS_INDEXED, type Mirror } from './mirror.ts';
import type { FileItem, Known, Skipped } from './types.ts';

const MAX_IGNORED_BYTES = { ignored: 32 * 2 ** 20, output: 512 * 2 ** 20 };
/** A program removes these when it is done, and one that came back could do harm. */
const TRANSIENT = /-(wal|shm|journal)$|\.(pid|lock|sw[op])$/;
/** Until then, these hold a database's last transactions or an editor's unsaved text. */
const UNSAVED = /-(wal|journal)$|\.sw[op]$/;

type Marks = { ignored?: true; output?: true };

/** Decides what undo covers in a workspace, and brings a mirror in line with the view. */
export class Coverage {
  /** The topmost paths that are not covered. */
  readonly uncovered = new Map<string, Pick<Skipped, 'why' | 'spare'>>();
  readonly #view: TreeView;
  readonly #mirror: Mirror;
  readonly #tracked: Tracked | undefined;
  readonly #toCopy = new Map<string, FileStatus>();

  constructor(view: TreeView, mirror: Mirror, tracked: Tracked | undefined) {
    this.#view = view;
    this.#mirror = mirror;
    this.#tracked = tracked;
  }

  /** Takes note of every path, for a mirror that knows none or is from an earlier run. */
  async noteAll(): Promise<void> {
    const entries = this.#tracked?.index.entries;
    const unvisited = new Set(this.#mirror.ownPaths());
    let indexed = 0;
    await inSlices(this.#view.folders(), ([folder, statuses]) => {
      const inIndex = entries?.inFolder(folder);
      return inSlices(statuses, ([name, status]) => {
        const at = inIndex?.get(name);
        if (at !== undefined) indexed++;
        if (this.#isAsIndexed(at, status)) return;
        const path = join(folder, name);
        unvisited.delete(path);
        this.note(path, status);
      });
    });
    await inSlices(unvisited, (path) => this.note(path, this.#view.statusOf(path)));
    // A count shows that no tracked file is missing, at a fraction of the cost of asking for each.
    if (entries && indexed !== entries.size)
      await inSlices(entries.keys(), (path) => this.#view.statusOf(path) ?? this.note(path, undefined));
  }

  /** Takes note of a path that may have changed, and leaves any copying for later. */
  note(path: string, status: FileStatus | undefined): void {
    this.#toCopy.delete(path);
    this.uncovered.delete(path);
    if (!status) this.#mirror.set(path, null);
    else if (this.#isAsIndexed(this.#tracked?.index.entries.get(path), status)) this.#mirror.set(path, AS_INDEXED);
    else this.#ifReadable(path, () => this.#noteUntracked(path, status));
  }

  /** Copies the files that need it, the smallest first. */
  async copy(signal: AbortSignal): Promise<void> {
    const files = [...this.#toCopy].sort(([, a], [, b]) => a.size - b.size);
    this.#toCopy.clear();
    const { copied } = this.#mirror;
    let wanted = copied.other;
    for (const [path, { size }] of files) if (!this.#tracked?.blobFor(path)) wanted += size;

    await inSlices(files, ([path, status]) =>
      this.#ifReadable(path, () => {
        signal.throwIfAborted();
        const marks = this.#marksOf(path);
        const ignored = marks.ignored ?? marks.output;
        const budget = marks.output ? 'output' : 'ignored';
        const fits = ignored
          ? copied[budget] + status.size <= MAX_IGNORED_BYTES[budget]
          : copied.other + status.size <= MAX_BYTES && (wanted <= MAX_BYTES || status.size <= SMALL_FILE_BYTES);
        const item = this.#copyFile(path, status, fits);
        if (item) this.#set(path, { ...item, ...marks });
        else this.#skip(path, status, { why: ignored ? 'ignored' : NO_ROOM });
      }),
    );
  }

  #isAsIndexed(at: number | undefined, status: FileStatus): boolean {
    return status.kind === 'file' && status.size <= MAX_FILE_BYTES && this.#tracked?.describes(at, status) === true;
  }

  #noteUntracked(path: string, status: FileStatus): void {
    const marks = this.#marksOf(path);
    const skipped = this.#whySkipped(path, status, marks);
    const known = this.#mirror.ownEntry(path);
    if (skipped) this.#skip(path, status, skipped);
    else if (status.kind !== 'file') this.#set(path, { ...itemWithoutContent(path, status), ...marks });
    else if (known?.kind === 'file' && isUntouched(path, status, known) && this.#stillHas(path, known))
      this.#set(path, { ...known, ignored: marks.ignored, output: marks.output });
    else {
      this.#mirror.set(path, null);
      this.#toCopy.set(path, status);
    }
  }

  /** Confined commands may write a build's output, so it is covered against any change, as source is. */
  #marksOf(path: string): Marks {
    if (!this.#isIgnored(path)) return {};
    return this.#view.isOutput(path) ? { output: true } : { ignored: true };
  }

  #skip(path: string, status: FileStatus, { why, spare }: Pick<Skipped, 'why' | 'spare'>): void {
    this.#set(path, { ...skippedItem(why, status), spare });
  }

  /** As in git, no rule holds for a file that is tracked. */
  #isIgnored(path: string): boolean {
    return !this.#tracked?.index.entries.has(path) && this.#view.isIgnored(path);
  }

  #stillHas(path: string, { blob }: FileItem): boolean {
    return !blob || blob === this.#tracked?.blobFor(path);
  }

  #whySkipped(path: string, status: FileStatus, marks: Marks): Pick<Skipped, 'why' | 'spare'> | undefined {
    const unread = this.#view.unread.get(path);
    if (unread === 'repository' || basename(path) === '.git') return { why: REPOSITORY };
    if (unread === 'own') return { why: "Tenon's own" };
    if (CREDENTIALS.test(path.slice(this.#view.root.length))) return { why: 'credentials' };
    if (status.kind === 'other' && path.includes('\ufffd')) return { why: MISNAMED };
    const why = unread ?? whyNotCopied(status);
    if (!marks.ignored && !marks.output) return why ? { why, spare: status.kind === 'other' } : undefined;

    // Where git tracks a file, people edit it, whatever the folder is called.
    if (this.#view.isGenerated(path) && !this.#tracked?.index.entries.inFolder(path))
      return { why: GENERATED, spare: true };
    if (status.kind !== 'folder' && TRANSIENT.test(path)) return { why: 'ignored', spare: true };
    const isLarge = status.kind === 'file' && status.size > SMALL_FILE_BYTES;
    if (isLarge && marks.output && this.#view.isCompiled(path)) return { why: GENERATED, spare: true };
    return why || (isLarge && !marks.output) ? { why: 'ignored' } : undefined;
  }

  /** A file whose status git does not know, as in a repository that was copied, may still have the bytes of its blob. */
  #copyFile(path: string, status: FileStatus, fits: boolean): FileItem | undefined {
    const blob = this.#tracked?.blobFor(path);
    if (!blob && !fits) return undefined;
    const bytes = readFileSync(path);
    const item: FileItem = { kind: 'file', mode: status.mode, size: bytes.length, stamp: stampOf(status) };
    if (blob && blob === this.#tracked?.index.blobOf(bytes)) return { ...item, blob };
    return fits ? { ...item, ...this.#mirror.add(bytes) } : undefined;
  }

  #set(path: string, known: Known): void {
    this.#mirror.set(path, known);
    const isLeftOut = (entry?: Known): boolean => entry?.kind === 'skipped' || entry?.ignored === true;
    if (!isLeftOut(known) || isLeftOut(this.#mirror.ownEntry(dirname(path)))) return;
    this.uncovered.set(path, known.kind === 'skipped' && !UNSAVED.test(path) ? known : { why: 'ignored' });
  }

  #ifReadable(path: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!isUnreadable(error, path)) throw error;
      this.#set(path, { kind: 'skipped', why: 'unreadable' });
    }
  }
}
