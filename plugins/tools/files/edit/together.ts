// A list of edits works on an excerpt of the file, so that each costs no pass over all of it.
import { escapeRegExp, MASK } from 'tenon-agent/lib';
import { type Edit, splice } from './edit.ts';
import { exactMatches } from './exact.ts';
import { type Match, type Raw, rawOf } from './text.ts';

/** Stands in an excerpt for text that is left out. It is no byte, so nothing matches it. */
const GAP = '\u0100';
/** A regular expression has a limit on its size. */
export const MAX_TOGETHER = 500;
const MAX_CLUE = 100;

/** What an edit needs the whole file for, or is refused for. */
const SPECIAL = [MASK, '\r', '\0', '\ufeff', '\ufffd'];

const isPlain = ({ old_string: old, new_string: now }: Edit): boolean =>
  old.trim() !== '' &&
  old !== now &&
  [old, now].every((text) => text.isWellFormed() && !SPECIAL.some((mark) => text.includes(mark)));

/** A part of `old_string` that each match holds, whatever the file's line ends. */
const clueOf = ({ old_string: old }: Edit): Raw =>
  rawOf(old.split('\n').reduce((a, b) => (b.trim().length > a.trim().length ? b : a)))
    .replace(/^[ \t]+/, '')
    .slice(0, MAX_CLUE);

/** The whole lines within `reach` of any clue, with a `GAP` for each of the `gaps` between them. */
function excerptOf(file: Raw, clues: Raw[], reach: number): { excerpt: Raw; gaps: Raw[] } {
  const gaps: Raw[] = [];
  let [excerpt, taken] = ['', 0];
  const leaveOutUpTo = (start: number): void => {
    if (start <= taken) return;
    gaps.push(file.slice(taken, start));
    [excerpt, taken] = [excerpt + GAP, start];
  };
  for (const { index } of file.matchAll(new RegExp(clues.map(escapeRegExp).join('|'), 'g'))) {
    if (index + reach < taken) continue;
    // The line end before comes along, since a last line that has none takes it for its own.
    if (index - reach > taken) leaveOutUpTo(file.lastIndexOf('\n', index - reach) - 1);
    const end = file.indexOf('\n', index + reach) + 1 || file.length;
    [excerpt, taken] = [excerpt + file.slice(taken, end), end];
  }
  leaveOutUpTo(file.length);
  return { excerpt, gaps };
}

/**
 * Makes the first of these edits, with the result that `edit` would give for one after another, and counts the places
 * of each. It stops before one that is not an exact match, or that comes near a secret or the end of its excerpt.
 */
export function editTogether(bytes: Buffer, edits: Edit[], secrets: string[]): { bytes: Buffer; counts: number[] } {
  const special = edits.findIndex((one) => !isPlain(one));
  const plain = special < 0 ? edits : edits.slice(0, special);
  if (plain.length < 2) return { bytes, counts: [] };
  const hidden = secrets.map(rawOf);
  const sought = [...plain.map(({ old_string }) => rawOf(old_string)), ...hidden];
  // No match is longer than this, even with CRLF. So one that a change creates lies in the excerpt too.
  const margin = 2 * sought.reduce((longest, { length }) => Math.max(longest, length), 1);
  let { excerpt, gaps } = excerptOf(bytes.toString('latin1'), plain.map(clueOf), 3 * margin);
  const barriers = [GAP, ...hidden];
  function isClear({ start, end }: Match): boolean {
    const around = excerpt.slice(Math.max(0, start - margin), end + margin);
    return !barriers.some((barrier) => around.includes(barrier));
  }

  const counts: number[] = [];
  for (const { old_string: old, new_string: now, replace_all: all } of plain) {
    const matches = [...exactMatches(excerpt, { old, now })];
    if (matches.length === 0 || (matches.length > 1 && !all) || !matches.every(isClear)) break;
    const { text, count } = splice(excerpt, [undefined, matches], true);
    excerpt = text;
    counts.push(count);
  }
  const whole = excerpt.split(GAP).map((part, at) => part + (gaps[at] ?? ''));
  return { bytes: Buffer.from(whole.join(''), 'latin1'), counts };
}
