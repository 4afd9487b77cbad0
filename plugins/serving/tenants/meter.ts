import { lstatSync, readdirSync } from 'node:fs';
import { sep } from 'node:path';
import { asMap, inSlices } from 'tenon-agent/lib';

/** What the smallest file takes on most disks. Counting it keeps a flood of empty ones within a limit too. */
const BLOCK = 4096;
/** A count is reused for this many times as long as it took, so that counting gets a small share of the time. */
const CACHE_FACTOR = 10;

export const onDisk = (bytes: number): number => Math.max(bytes, BLOCK);

/** Measures a path's size without following links. An unreadable folder is assumed to be of any size. */
async function sizeOf(top: string): Promise<number> {
  const waiting = [top];
  function* paths(): Generator<string> {
    for (let path = waiting.pop(); path !== undefined; path = waiting.pop()) yield path;
  }
  let size = 0;
  await inSlices(paths(), (path) => {
    try {
      const stats = lstatSync(path);
      size += onDisk(Math.max(stats.size, stats.blocks * 512));
      if (stats.isDirectory()) for (const name of readdirSync(path)) waiting.push(path + sep + name);
    } catch (error) {
      if (!/^(ENOENT|ENOTDIR)$/.test(String(asMap(error).code))) size = Number.POSITIVE_INFINITY;
    }
  });
  return size;
}

/** Says whether some folders hold more than a limit, without counting them each time it is asked. */
export class Meter {
  readonly folders: Set<string>;
  readonly #max: number;
  readonly #minValidMs: number;
  #used = 0;
  #validUntil = 0;
  #counting: Promise<void> | undefined;

  /** A count is reused for at least `minValidMs`. */
  constructor(folder: string, max: number, minValidMs = 0) {
    this.folders = new Set([folder]);
    this.#max = max;
    this.#minValidMs = minValidMs;
  }

  /** A true result always comes from a fresh count, so freed space can be used at once. */
  async isOver(more = 0): Promise<boolean> {
    if (this.#used + more > this.#max || performance.now() >= this.#validUntil) {
      this.#counting ??= this.#count();
      await this.#counting;
    }
    return this.#used + more > this.#max;
  }

  add(bytes: number): void {
    this.#used += bytes;
  }

  async #count(): Promise<void> {
    const began = performance.now();
    let used = 0;
    for (const folder of this.folders) {
      const size = await sizeOf(folder);
      // A command's temporary folder goes with its session.
      if (size === 0 && this.folders.size > 1) this.folders.delete(folder);
      used += size;
    }
    const now = performance.now();
    this.#used = used;
    this.#validUntil = now + Math.max(this.#minValidMs, CACHE_FACTOR * (now - began));
    this.#counting = undefined;
  }
}
