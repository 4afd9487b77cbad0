import { isUtf8 } from 'node:buffer';
import { readFileSync, type Stats, statSync } from 'node:fs';
import type { Scope } from 'tenon-agent/kernel';
import { MASK } from 'tenon-agent/lib';
import { assertRegular, assertText, isBinary, missing } from '../checks.ts';
import { isStale } from '../seen.ts';
import { unifiedDiff } from './diff.ts';
import { encodedLike, toUtf8 } from './encoding.ts';
import { MISPLACED_MASK } from './masks.ts';

const MAX_BYTES = 128 * 2 ** 20;
const NOTHING = Buffer.alloc(0);

function countOf(mark: string, bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(mark); at >= 0; at = bytes.indexOf(mark, at + 1)) count++;
  return count;
}

/** One file while a call works out what it is to hold. Nothing here touches the disk but to read it. */
export class FileDraft {
  /** The real path. */
  readonly path: string;
  /** The path as it is shown. */
  readonly name: string;
  readonly found: Stats | undefined;
  /** Undefined if there is no such file, or it is too large to hold. */
  readonly before: Buffer | undefined;
  /** Whether the file holds changes that the agent has not seen. */
  readonly stale: boolean;
  /** Whether its content must not be shown. */
  readonly closed: boolean;
  /** What it is to hold. Undefined once it is removed. */
  after: Buffer | undefined;
  /** The mode to give a new file, when it is another one moved. */
  mode: number | undefined;
  readonly #scope: Scope;
  /** What the last update left, so that a list of edits searches the file for secrets only once. */
  #updated: { bytes: Buffer; secrets: string[] } | undefined;

  constructor(path: string, scope: Scope) {
    this.path = path;
    this.name = scope.get('workspace').shown(path);
    this.found = statSync(path, { throwIfNoEntry: false });
    if (this.found) assertRegular(this.found);
    this.before = this.found && this.found.size <= MAX_BYTES ? readFileSync(path) : undefined;
    this.stale = this.found !== undefined && isStale(path, this.found, scope);
    this.closed = scope.find('policy')?.unreadable(path, scope) === true;
    this.after = this.before;
    this.#scope = scope;
  }

  /** Throws if replacing the whole file would lose what the agent has not seen, or what undo has no copy of. */
  assertSeen(): void {
    if (this.found && !this.before) throw new Error('it is over 128 MiB, which undo cannot bring back. Use rm.');
    if (this.stale)
      throw new Error('it has changed on disk since you last saw it. Read it again, so that nothing is lost.');
  }

  /** Throws unless the file can be edited. Call it before changing a part of the file. */
  assertEditable(): void {
    if (this.found && !this.before) throw new Error('it is over 128 MiB. Use a stream editor such as sed.');
    if (!this.after) throw missing(this.path);
    assertText(toUtf8(this.after));
  }

  /** Changes the text, which `change` gets and returns as UTF-8. It throws if a stand-in would reach the disk. */
  update(change: (text: Buffer, secrets: string[]) => Buffer): void {
    const policy = this.#scope.find('policy');
    const original = this.after ?? this.before ?? NOTHING;
    const old = toUtf8(original);
    if (old !== original && !encodedLike(original, old).equals(original))
      throw new Error('it is damaged UTF-16, and a part of it would be lost. Convert it with iconv first.');
    const secrets =
      this.#updated?.bytes === original
        ? this.#updated.secrets.filter((secret) => old.includes(secret))
        : (policy?.secretsIn(old, this.#scope) ?? []);
    const now = change(old, secrets);

    const gained = (mark: string): boolean => now.includes(mark) && countOf(mark, now) > countOf(mark, old);
    if (gained(MASK) && (secrets.length > 0 || (!old.includes(MASK) && policy?.hasShownMask(this.#scope))))
      throw new Error(MISPLACED_MASK);
    if (gained('\ufffd') && !isUtf8(old))
      throw new Error(
        '\ufffd is shown in place of bytes that are not UTF-8, which would be lost. Edit the text beside it.',
      );
    this.after = encodedLike(original, now);
    this.#updated = { bytes: this.after, secrets };
  }

  /** A unified diff of about `limit` characters at most, unless the old content may not or cannot be shown. */
  diff(limit: number): string | undefined {
    const old = this.before && toUtf8(this.before);
    if (this.found && (this.closed || !old || isBinary(old))) return undefined;
    return unifiedDiff(this.name, old, toUtf8(this.after ?? NOTHING), limit);
  }
}
