import { createHash } from 'node:crypto';
import { closeSync, mkdirSync, openSync, readFileSync, readSync, rmSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type FileStatus, fileStatus, inSlices, writeAtomically } from 'tenon-agent/lib';
import { chunksOf } from './chunks.ts';
import { isUntouched, itemWithoutContent, stampOf } from './items.ts';
import type { FileItem, Item } from './types.ts';

const hashOf = (chunk: Buffer): string => createHash('sha256').update(chunk).digest('hex').slice(0, 32);

export function readFromPack(pack: string, { at = 0, size }: FileItem): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  if (size === 0) return bytes;
  const file = openSync(pack, 'r');
  try {
    if (readSync(file, bytes, 0, size, at) < size) throw new Error(`${pack} is cut short`);
    return bytes;
  } finally {
    closeSync(file);
  }
}

/** The contents that checkpoints refer to, in chunks that are named by their hash and so are kept once. */
export class ChunkStore {
  readonly #folder: string;
  readonly #added: { path: string; mtimeMs?: number }[] = [];

  constructor(base: string) {
    this.#folder = join(base, 'chunks');
  }

  async add(bytes: Buffer): Promise<string[]> {
    const hashes: string[] = [];
    await inSlices(chunksOf(bytes), (chunk) => hashes.push(this.#addChunk(chunk)));
    return hashes;
  }

  /** Copies what is at a path. */
  async copy(path: string, status: FileStatus): Promise<Item> {
    if (status.kind !== 'file') return itemWithoutContent(path, status);
    const bytes = readFileSync(path);
    const chunks = await this.add(bytes);
    return { kind: 'file', mode: status.mode, size: bytes.length, stamp: stampOf(status), chunks };
  }

  /** The bytes of a checkpoint's file. Those of version 1 lie in a pack. */
  read(item: FileItem): Buffer {
    if (item.pack) return readFromPack(item.pack, item);
    const chunks = (item.chunks ?? []).map((hash) => {
      const chunk = readFileSync(this.#pathOf(hash));
      if (hashOf(chunk) !== hash) throw new Error(`its copy in ${this.#pathOf(hash)} is damaged`);
      return chunk;
    });
    return Buffer.concat(chunks);
  }

  /** Whether the path is now as the item has it. */
  isAt(path: string, item: Item | undefined): boolean {
    const status = fileStatus(path);
    if (!status || !item) return !status && !item;
    if (isUntouched(path, status, item)) return true;
    if (item.kind !== 'file' || status.kind !== 'file') return false;
    if (item.mode !== status.mode || item.size !== status.size) return false;
    const bytes = readFileSync(path);
    if (!item.chunks) return this.read(item).equals(bytes);
    return Array.from(chunksOf(bytes), hashOf).join() === item.chunks.join();
  }

  same(a: Item | undefined, b: Item | undefined): boolean {
    if (a?.kind === 'link') return b?.kind === 'link' && a.target === b.target;
    if (a?.kind === 'folder') return b?.kind === 'folder' && a.mode === b.mode;
    if (a?.kind !== 'file' || b?.kind !== 'file') return a === b;
    if (a.mode !== b.mode || a.size !== b.size) return false;
    return a.chunks && b.chunks ? a.chunks.join() === b.chunks.join() : this.read(a).equals(this.read(b));
  }

  /** Runs `work`. If it fails, the chunks that it added go again, but for those that somebody else has used since. */
  async transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      for (const { path, mtimeMs } of this.#added)
        if (fileStatus(path)?.mtimeMs === mtimeMs) rmSync(path, { force: true });
      throw error;
    } finally {
      this.#added.length = 0;
    }
  }

  #addChunk(chunk: Buffer): string {
    const hash = hashOf(chunk);
    const path = this.#pathOf(hash);
    // Its time tells `prune` that a checkpoint which is not yet written needs it.
    if (fileStatus(path)?.size === chunk.length) utimesSync(path, new Date(), new Date());
    else {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeAtomically(path, chunk, { mode: 0o600 });
      this.#added.push({ path, mtimeMs: fileStatus(path)?.mtimeMs });
    }
    return hash;
  }

  #pathOf(hash: string): string {
    return join(this.#folder, hash.slice(0, 2), hash.slice(2));
  }
}
