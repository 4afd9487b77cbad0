import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { contains, type FileStatus, inSlices } from 'tenon-agent/lib';
import type { FileItem } from '../types.ts';
import { IndexEntries } from './entries.ts';

/** What it takes to understand an index, besides its bytes. */
export interface IndexFacts {
  top: string;
  /** Only the entries below this folder count. */
  root: string;
  hash: 'sha1' | 'sha256';
  /** The index file's own status. */
  status: FileStatus;
}

/** Where each field of an entry starts, as in gitformat-index(5). */
const FIELD = { ctime: 0, mtime: 8, ino: 20, mode: 24, size: 36, blob: 40 };
const FLAG = { extended: 0x4000, stage: 0x3000 };
const SKIP_WORKTREE_OR_INTENT_TO_ADD = 0x6000;
const REGULAR_FILE = 0o10;

/**
 * Git's index, read for one fact: which blob git made of a file when that file had a certain status. The status is
 * compared here and in full, so `assume-unchanged` and git's settings on what to trust make no difference.
 */
export class IndexFile {
  readonly bytes: Buffer;
  readonly facts: IndexFacts;
  /** Only those of regular files. */
  readonly entries = new IndexEntries();
  readonly #hashBytes: number;

  private constructor(bytes: Buffer, facts: IndexFacts) {
    this.bytes = bytes;
    this.facts = facts;
    this.#hashBytes = facts.hash === 'sha1' ? 20 : 32;
  }

  /** Throws if it is no index of version 2, 3 or 4. */
  static async parse(bytes: Buffer, facts: IndexFacts, signal?: AbortSignal): Promise<IndexFile> {
    const index = new IndexFile(bytes, facts);
    let prefix: string | undefined;
    let names: Map<string, number> | undefined;
    await inSlices(index.#files(), ([name, at]) => {
      const start = name.lastIndexOf('/') + 1;
      // The index is sorted, so most entries are in the folder of the one before.
      if (start !== prefix?.length || !name.startsWith(prefix)) {
        signal?.throwIfAborted();
        prefix = name.slice(0, start);
        const folder = resolve(facts.top, prefix);
        names = contains(facts.root, folder) ? index.entries.addFolder(folder) : undefined;
      }
      names?.set(name.slice(start), at);
    });
    return index;
  }

  blobAt(at: number): string {
    return this.bytes.toString('hex', at + FIELD.blob, at + FIELD.blob + this.#hashBytes);
  }

  sizeAt(at: number): number {
    return this.bytes.readUInt32BE(at + FIELD.size);
  }

  /** The name that git would give these very bytes. */
  blobOf(bytes: Buffer): string {
    return createHash(this.facts.hash).update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
  }

  /** Whether the file has not changed since git read it. One that changed as late as the index was written may have. */
  describes(at: number, { size, ino, mtimeMs, ctimeMs }: FileStatus): boolean {
    return (
      ctimeMs < this.facts.status.mtimeMs &&
      ctimeMs === this.#timeAt(at + FIELD.ctime) &&
      mtimeMs === this.#timeAt(at + FIELD.mtime) &&
      size === this.sizeAt(at) &&
      ino % 2 ** 32 === this.bytes.readUInt32BE(at + FIELD.ino)
    );
  }

  /** The mode that a checkout gives the file. The index was made under the same umask. */
  modeAt(at: number): number {
    const plain = this.facts.status.mode & 0o666;
    return this.bytes.readUInt32BE(at + FIELD.mode) & 0o100 ? plain | ((plain & 0o444) >> 2) : plain;
  }

  itemAt(at: number): FileItem {
    const times = [Math.trunc(this.#timeAt(at + FIELD.mtime)), Math.trunc(this.#timeAt(at + FIELD.ctime))] as const;
    const stamp = [this.bytes.readUInt32BE(at + FIELD.ino), ...times] as const;
    return { kind: 'file', mode: this.modeAt(at), size: this.sizeAt(at), stamp, blob: this.blobAt(at) };
  }

  #timeAt(at: number): number {
    return this.bytes.readUInt32BE(at) * 1000 + this.bytes.readUInt32BE(at + 4) / 1e6;
  }

  *#files(): Generator<[name: string, at: number]> {
    const { bytes } = this;
    const version = bytes.readUInt32BE(4);
    if (bytes.toString('latin1', 0, 4) !== 'DIRC' || version < 2 || version > 4) throw new Error('not an index');
    let previous: Buffer = Buffer.alloc(0);
    for (let [left, at] = [bytes.readUInt32BE(8), 12]; left > 0; left--) {
      let start = at + FIELD.blob + this.#hashBytes + 2;
      const flags = bytes.readUInt16BE(start - 2);
      const moreFlags = flags & FLAG.extended ? bytes.readUInt16BE(start) : 0;
      if (flags & FLAG.extended) start += 2;
      // Version 4 says how much to drop from the end of the name before, and gives only what to add.
      let dropped = -1;
      for (let more = version === 4; more; more = bytes.readUInt8(start++) >= 0x80)
        dropped = (dropped + 1) * 0x80 + (bytes.readUInt8(start) & 0x7f);
      const end = bytes.indexOf(0, start);
      if (end < 0) throw new Error('the index is cut short');
      if (version === 4)
        previous = Buffer.concat([previous.subarray(0, previous.length - dropped), bytes.subarray(start, end)]);
      const name = version === 4 ? previous.toString() : bytes.toString('utf8', start, end);
      const isFile = bytes.readUInt32BE(at + FIELD.mode) >>> 12 === REGULAR_FILE;
      if (name && isFile && !(flags & FLAG.stage) && !(moreFlags & SKIP_WORKTREE_OR_INTENT_TO_ADD)) yield [name, at];
      at = version === 4 ? end + 1 : at + ((end - at + 8) & ~7);
    }
  }
}
