import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { type FileStatus, fileStatus, inSlices } from 'tenon-agent/lib';
import { MOVED_IN } from './doubts.ts';
import {
  hasContent,
  identityOf,
  isUnreadable,
  isUntouched,
  limitFor,
  MAX_BYTES,
  NO_ROOM,
  someFolderAbove,
  whyNotCopied,
} from './items.ts';
import type { ChunkStore } from './store.ts';
import type { Change, FileItem, Heading, Item, Known, Skipped } from './types.ts';

/** Other ignored files, such as logs and databases, belong to programs that may still be using them. */
const WRITTEN_BY_HAND = /[\\/]\.env[^\\/]*$|\.env$/;

/** Paths as they were before a call. */
export interface Before {
  get(path: string): Known | undefined;
  /** Undefined if the bytes are not to be had any more. */
  read(item: FileItem): Promise<Buffer | undefined>;
}

/** Paths as they are after it. */
export interface After {
  statusOf(path: string): FileStatus | undefined;
  /** Whether a folder was not looked into. */
  isUnread(folder: string): boolean;
  /** Whether a path that has appeared is none of undo's business. */
  passesOver(path: string): boolean;
}

function isToCompare(path: string, was: Exclude<Known, Skipped> | undefined, is: FileStatus | undefined): boolean {
  if (!was || !is) return Boolean(was ?? is);
  const isLost = is.kind !== was.kind || is.size === 0 || WRITTEN_BY_HAND.test(path);
  return (!was.ignored || isLost) && !isUntouched(path, is, was);
}

/** Works out what one call changed, and puts both sides of each change into the store. */
export class Comparison {
  readonly changes = new Map<string, Change>();
  /** Why each is not covered. */
  readonly uncovered = new Map<string, string>();
  readonly lost = new Set<string>();
  readonly #store: ChunkStore;
  readonly #heading: Heading;
  #room = MAX_BYTES;

  constructor(store: ChunkStore, heading: Heading) {
    this.#store = store;
    this.#heading = heading;
  }

  async add(paths: Iterable<string>, before: Before, after: After): Promise<void> {
    const differing: { path: string; was?: Item; is?: FileStatus }[] = [];
    const skipped: { path: string; was: Skipped; is?: FileStatus }[] = [];
    const files = new Map<string | undefined, string>();
    await this.#each(paths, (path) => {
      const was = before.get(path);
      const is = after.statusOf(path) ?? (someFolderAbove(path, after.isUnread) ? fileStatus(path) : undefined);
      if (is?.kind === 'file') files.set(identityOf(is), path);
      if (was?.kind === 'skipped') skipped.push({ path, was, is });
      else if (isToCompare(path, was, is)) {
        // A file that has only come into view is not new, and an undo must not remove it.
        const hidden = (): boolean => someFolderAbove(path, (folder) => before.get(folder)?.kind === 'skipped');
        if (was || (!hidden() && !after.passesOver(path))) differing.push({ path, was, is });
      }
    });
    // If there is not room for all, source files have it first.
    const byPath = new Map(
      differing.sort((a, b) => (a.is?.size ?? 0) - (b.is?.size ?? 0)).map((one) => [one.path, one]),
    );
    await this.#each(byPath.keys(), (path) => this.#compare(path, byPath.get(path)?.was, byPath.get(path)?.is, before));
    for (const { path, was, is } of skipped) this.#noteFate(path, was, is, files.get(was.identity));
  }

  #each(paths: Iterable<string>, step: (path: string) => unknown): Promise<void> {
    return inSlices(paths, async (path) => {
      try {
        if (!this.changes.has(path)) await step(path);
      } catch (error) {
        if (!isUnreadable(error, path)) throw error;
        this.uncovered.set(path, 'unreadable');
      }
    });
  }

  /** Notes the move or the loss of what had no copy. `foundAt` is where the same file is now. */
  #noteFate(path: string, was: Skipped, is: FileStatus | undefined, foundAt: string | undefined): void {
    if (was.spare || (is && was.identity === identityOf(is))) return;
    if (foundAt) {
      this.lost.delete(path);
      this.uncovered.set(path, `${was.why}; it was moved to ${relative(this.#heading.root, foundAt)}`);
      const arrival = this.changes.get(foundAt);
      if (arrival?.after) arrival.doubt = MOVED_IN;
    } else if (!is || (is.size === 0 && was.size)) {
      this.lost.add(path);
      this.uncovered.set(path, `${was.why}; it was ${is ? 'emptied' : 'deleted'}, and there is no copy`);
    }
  }

  async #compare(path: string, was: Item | undefined, is: FileStatus | undefined, source: Before): Promise<void> {
    const size = is?.kind === 'file' ? is.size : 0;
    const why = is && (whyNotCopied(is, limitFor(this.#heading)) ?? (size > this.#room ? NO_ROOM : undefined));
    if (why && !hasContent(was)) return void this.uncovered.set(path, why);
    const old = was?.kind === 'file' && !was.chunks ? await source.read(was) : null;
    if (old === undefined) {
      this.lost.add(path);
      return void this.uncovered.set(path, 'its copy is gone');
    }
    // A file that was only touched is not stored.
    if (!why && old && was?.kind === 'file' && is?.kind === 'file' && was.mode === is.mode && was.size === size) {
      if (old.equals(readFileSync(path))) return;
    }
    const after = is && !why ? await this.#store.copy(path, is) : undefined;
    if (after) this.#room -= size;
    const before: Item | undefined =
      old && was?.kind === 'file'
        ? {
            kind: 'file',
            mode: was.mode,
            size: was.size,
            stamp: was.stamp,
            output: was.output,
            chunks: await this.#store.add(old),
          }
        : was;
    if (!this.#store.same(before, after)) this.changes.set(path, { path, before, after, uncopied: why });
  }
}
