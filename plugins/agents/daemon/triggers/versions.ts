import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { CheckedCall } from 'tenon-agent/kernel';
import { fileStatus } from 'tenon-agent/lib';

const MAX_HASHED_BYTES = 16 * 2 ** 20;

/** It differs when a file's content does. A file that cannot be read always counts as changed. */
function versionOf(path: string): string {
  try {
    const status = fileStatus(path);
    if (status?.kind !== 'file' || status.size > MAX_HASHED_BYTES) return `${status?.ctimeMs}`;
    return createHash('sha256').update(readFileSync(path)).digest('base64');
  } catch {
    return `${Date.now()}`;
  }
}

/** Tells `onChange` of each new version of a file, apart from those that a file tool is known to have written. */
export class Versions {
  readonly #onChange: (path: string) => void;
  readonly #since = Date.now();
  readonly #last = new Map<string, string>();
  readonly #beingWritten = new Set<string>();

  constructor(onChange: (path: string) => void) {
    this.#onChange = onChange;
  }

  look(path: string): void {
    if (this.#beingWritten.has(path)) return;
    const version = versionOf(path);
    if (version !== this.#last.get(path)) this.#onChange(path);
    this.#last.set(path, version);
  }

  /** A tap for `hold`. A command may run for long, and so may not be the only writer even of the files that it names. */
  around({ effects }: CheckedCall): (() => void) | undefined {
    if (effects.some(({ kind }) => kind !== 'read' && kind !== 'write')) return undefined;
    const paths = effects.filter(({ kind }) => kind === 'write').map(({ target }) => target);
    for (const path of paths) {
      // The news of an earlier change may still be on its way.
      if (this.#last.has(path) || Number(fileStatus(path)?.ctimeMs) > this.#since) this.look(path);
      this.#beingWritten.add(path);
    }
    return () => {
      for (const path of paths) {
        this.#beingWritten.delete(path);
        this.#last.set(path, versionOf(path));
      }
    };
  }
}
