import { basename, dirname, join } from 'node:path';

/**
 * Where each entry of an index starts, by its absolute path. They are kept by folder, as a view keeps its files, so that
 * the two can be compared without making and hashing a path for every file.
 */
export class IndexEntries {
  readonly #folders = new Map<string, Map<string, number>>();

  get size(): number {
    return [...this.#folders.values()].reduce((sum, names) => sum + names.size, 0);
  }

  /** The entries of a folder by name, for the reader of the index to fill. */
  addFolder(folder: string): Map<string, number> {
    const known = this.#folders.get(folder);
    if (known) return known;
    const names = new Map<string, number>();
    this.#folders.set(folder, names);
    this.addFolder(dirname(folder));
    return names;
  }

  /** Undefined if there is no entry anywhere below the folder. */
  inFolder(folder: string): ReadonlyMap<string, number> | undefined {
    return this.#folders.get(folder);
  }

  get(path: string): number | undefined {
    return this.#folders.get(dirname(path))?.get(basename(path));
  }

  has(path: string): boolean {
    return this.get(path) !== undefined;
  }

  *keys(): Generator<string> {
    for (const [folder, names] of this.#folders) for (const name of names.keys()) yield join(folder, name);
  }

  *values(): Generator<number> {
    for (const names of this.#folders.values()) yield* names.values();
  }
}
