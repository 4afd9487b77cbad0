import { explaining } from '../checks.ts';
import { type Key, Lines, withoutIndent, withoutSpacing, withoutTrailing } from '../edit/loose.ts';
import { nearest } from '../edit/nearest.ts';
import { rawOf } from '../edit/text.ts';
import type { Hunk } from './parse.ts';

const LOOSE_READINGS = [withoutTrailing, withoutIndent, withoutSpacing];

const asItIs: Key = (line) => line;

/** A file's lines, indexed by each reading when it is first needed, so that a hunk costs no pass over the file. */
class LineIndex {
  readonly lines: readonly string[];
  readonly #byKey = new Map<Key, Map<string, number[]>>();

  constructor(lines: readonly string[]) {
    this.lines = lines;
  }

  /** The first `max` places, at `from` or later, where the lines read as `sought` does under `key`. */
  places(sought: readonly string[], key: Key, from: number, max: number): number[] {
    const [index, keys] = [this.#indexBy(key), sought.map(key)];
    const rarest = keys
      .map((wanted, step) => ({ step, found: index.get(wanted) ?? [] }))
      .reduce((a, b) => (b.found.length < a.found.length ? b : a));
    const places: number[] = [];
    for (const at of rarest.found) {
      const start = at - rarest.step;
      if (start < from || start + keys.length > this.lines.length) continue;
      const fits = keys.every((wanted, step) => key(this.lines[start + step] as string) === wanted);
      if (fits && places.push(start) === max) break;
    }
    return places;
  }

  #indexBy(key: Key): Map<string, number[]> {
    const known = this.#byKey.get(key);
    if (known) return known;
    const index = new Map<string, number[]>();
    for (const [at, read] of this.lines.map(key).entries()) {
      const found = index.get(read);
      if (found) found.push(at);
      else index.set(read, [at]);
    }
    this.#byKey.set(key, index);
    return index;
  }
}

/** Where `sought` starts, at `from` or later. The format takes the first exact place. A loose one must be the only one. */
function locate(file: LineIndex, sought: readonly string[], from: number): number | undefined {
  const [exact] = file.places(sought, asItIs, from, 1);
  if (exact !== undefined) return exact;
  for (const reading of LOOSE_READINGS) {
    const [only, another] = file.places(sought, reading, from, 2);
    if (only === undefined) continue;
    if (another === undefined) return only;
    throw new Error(
      `it matches only despite spacing, at lines ${only + 1} and ${another + 1}. Copy the lines exactly.`,
    );
  }
  return undefined;
}

/** An anchor may be only the start of its line, as `def total` is. */
function locateAnchor(file: LineIndex, anchor: string, from: number): number {
  const wanted = anchor.trim();
  const [whole] = file.places([wanted], withoutIndent, from, 1);
  if (whole !== undefined) return whole;
  for (let at = from; at < file.lines.length; at++) if (file.lines[at]?.includes(wanted)) return at;
  return -1;
}

function startOf(file: LineIndex, hunk: Hunk, cursor: number, quote: boolean): number {
  const { lines } = file;
  let anchored: number | undefined;
  for (const anchor of hunk.anchors) {
    const at = locateAnchor(file, anchor, anchored === undefined ? cursor : anchored + 1);
    // A later hunk may name the same function as the one before it, which is then already passed.
    if (at >= 0) anchored = at;
    else if (locateAnchor(file, anchor, 0) < 0) throw new Error(`no line reads "${anchor.trim()}".`);
  }
  const sought = hunk.lines.filter(({ sign }) => sign !== '+').map(({ text }) => text);
  if (sought.length === 0) return anchored === undefined || hunk.endsFile ? lines.length : anchored + 1;
  const from = anchored ?? cursor;
  const start = locate(file, sought, hunk.endsFile ? Math.max(from, lines.length - sought.length) : from);
  if (start !== undefined) return start;
  const place = quote ? nearest(new Lines(rawOf(lines.join('\n'))), sought.join('\n')) : undefined;
  const where = from > 0 ? ` at or after line ${from + 1}, and hunks must come in the file's order` : '';
  throw new Error(
    `its lines were not found${where}. ${place ? `The nearest place is:\n${place}` : 'Read the file again.'}`,
  );
}

/** Applies hunks to a text with LF line ends. Context keeps the file's own text. `quote` lets a miss show the file. */
export function applyHunks(text: string, hunks: readonly Hunk[], quote: boolean): string {
  const endsLine = text === '' || text.endsWith('\n');
  const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
  const file = new LineIndex(lines);
  const pieces: string[][] = [];
  let cursor = 0;
  for (const [index, hunk] of hunks.entries()) {
    const start = explaining(`hunk ${index + 1}`, () => startOf(file, hunk, cursor, quote));
    pieces.push(lines.slice(cursor, start));
    cursor = start;
    for (const { sign, text: line } of hunk.lines) {
      if (sign !== '-') pieces.push([sign === '+' ? line : (lines[cursor] as string)]);
      if (sign !== '+') cursor++;
    }
  }
  const result = [...pieces, lines.slice(cursor)].flat();
  return result.join('\n') + (endsLine && result.length > 0 ? '\n' : '');
}
