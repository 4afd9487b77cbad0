import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { CheckedCall } from 'tenon-agent/kernel';
import { fileStatus } from 'tenon-agent/lib';

const MAX_HASHED_BYTES = 16 * 2 ** 20;

type Version = { content: string; modified?: number };
/** A file that was `touched` has a new time and its old content. */
type OnChange = (path: string, touched: boolean) => void;

/** A file that cannot be read always counts as changed. */
function versionOf(path: string): Version {
  try {
    const status = fileStatus(path);
    if (status?.kind !== 'file' || status.size > MAX_HASHED_BYTES) return { content: `${status?.ctimeMs}` };
    return { content: createHash('sha256').update(readFileSync(path)).digest('base64'), modified: status.mtimeMs };
  } catch {
    return { content: `${Date.now()}` };
  }
}

/** Tells `onChange` of each new version of a file, apart from those that a file tool is known to have written. */
export class Versions {
  readonly #onChange: OnChange;
  readonly #since = Date.now();
  readonly #last = new Map<string, Version>();
  readonly #beingWritten = new Set<string>();

  constructor(onChange: OnChange) {
    this.#onChange = onChange;
  }

  look(path: string): void {
    if (this.#beingWritten.has(path)) return;
    const [last, version] = [this.#last.get(path), versionOf(path)];
    const isSame = version.content === last?.content;
    if (!isSame || version.modified !== last?.modified) this.#onChange(path, isSame);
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
