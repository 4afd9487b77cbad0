// The secret files among installed packages and build output. Such a folder is large, so a cache keeps their paths for
// as long as neither it nor anything directly in it changes.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { fileStatus, safeName } from 'tenon-agent/lib';
import { mayHoldValues } from './places.ts';
import { walk, withoutBlocking } from './tree.ts';

/** How long a folder that has not changed itself is taken to hold the same. */
const TRUSTED_MS = 60_000;

export class GeneratedFolder {
  readonly #scope: Scope;
  readonly #folder: string;
  #last = { changed: 0, at: 0 };

  constructor(scope: Scope, folder: string) {
    this.#scope = scope;
    this.#folder = folder;
  }

  /** The files that may hold secret values. Undefined if they are as they were the last time. */
  async news(): Promise<string[] | undefined> {
    const folder = this.#folder;
    const found = statSync(folder, { throwIfNoEntry: false });
    const now = { changed: found?.ctimeMs ?? 0, at: Date.now() };
    if (!found?.isDirectory() || (now.changed === this.#last.changed && now.at - this.#last.at < TRUSTED_MS)) return;

    const times = readdirSync(folder).map((name) => fileStatus(join(folder, name))?.ctimeMs ?? 0);
    const stamp = times.reduce((latest, time) => Math.max(latest, time), now.changed);
    const cache = this.#scope
      .get('state')
      .cache<{ stamp: number; paths: string[] }>(`secret-files/${safeName(folder)}`);
    const kept = cache.read();
    const paths = kept?.stamp === stamp ? kept.paths : await this.#search();
    if (kept?.stamp !== stamp) cache.write({ stamp, paths });
    this.#last = now;
    return paths;
  }

  async #search(): Promise<string[]> {
    const paths: string[] = [];
    const visit = (path: string, isFile?: boolean, name?: string): boolean => {
      if (isFile && mayHoldValues(`/${name}`)) paths.push(path);
      return !path.endsWith('.git');
    };
    await withoutBlocking(walk(this.#folder, {}, { real: (path) => path, whole: true }, visit));
    return paths;
  }
}
