import { exactMatches, offsetsOf } from './exact.ts';
import { Lines, withoutIndent, withoutSpacing, withoutTrailing } from './loose.ts';
import { nearest } from './nearest.ts';
import { otherReadings } from './readings.ts';
import { BOM, type Match, type Raw, type Replacement, rawOf } from './text.ts';

export type Edit = { old_string: string; new_string: string; replace_all?: boolean };
/** `forgiven` names what was wrong with `old_string`, if it did not match exactly. */
export type Edited = { bytes: Buffer; count: number; forgiven?: string };

type MatchAttempt = [forgiven: string | undefined, matches: Iterable<Match>];

/** A larger file is matched exactly or not at all. */
const MAX_LOOSE_BYTES = 16 * 2 ** 20;
const LISTED_PLACES = 10;

const withLf = (text: string): string => text.replaceAll('\r\n', '\n');

/** Only an edit that is about line ends spells them out and has them taken literally. */
function* literalMatches(file: Raw, old: Raw, now: Raw): Generator<Match> {
  for (const start of offsetsOf(file, old)) yield { start, end: start + old.length, replacement: () => now };
}

/** The ways to match, strictest first. The first that finds anything decides. */
function* attempts(file: Raw, wanted: Replacement, lines: () => Lines, all: boolean): Generator<MatchAttempt> {
  yield [undefined, exactMatches(file, wanted)];
  if (file.length > MAX_LOOSE_BYTES) return;
  const others = otherReadings(wanted);
  for (const [mistake, reading] of [[undefined, wanted] as const, ...others]) {
    if (mistake) yield [mistake, exactMatches(file, reading)];
    yield [mistake ?? 'trailing space or blank lines', lines().whole(reading, withoutTrailing)];
    yield [mistake ?? 'indentation', lines().whole(reading, withoutIndent)];
    yield [mistake ?? 'spacing', lines().whole(reading, withoutSpacing)];
    yield [mistake ?? 'spacing', lines().fragments(reading)];
  }
  if (!all) yield ['one line that differs; read it to check', lines().drifted(wanted)];
}

function ambiguous(file: Raw, matches: Match[], forgiven: string | undefined): Error {
  let [line, next] = [1, file.indexOf('\n')];
  const numbers = matches.slice(0, LISTED_PLACES).map(({ start }) => {
    for (; next >= 0 && next < start; next = file.indexOf('\n', next + 1)) line++;
    return line;
  });
  const count = matches.length > LISTED_PLACES ? `over ${LISTED_PLACES}` : matches.length;
  return new Error(
    `old_string matches ${count} places${forgiven ? ` despite ${forgiven}` : ''}, at lines ${numbers.join(', ')}. ` +
      'Add lines around it to make it unique, or set replace_all.',
  );
}

export function splice(file: Raw, [forgiven, found]: MatchAttempt, all: boolean): { text: Raw; count: number } {
  let matches = found;
  if (!all) {
    const first: Match[] = [];
    for (const match of found) if (first.push(match) > LISTED_PLACES) break;
    if (first.length > 1) throw ambiguous(file, first, forgiven);
    matches = first;
  }
  const pieces: Raw[] = [];
  let at = 0;
  for (const { start, end, replacement } of matches) {
    if (start < at) continue;
    pieces.push(file.slice(at, start) + replacement());
    at = end;
  }
  return { text: pieces.join('') + file.slice(at), count: pieces.length };
}

/** Changes the matched bytes and no others, or throws with what to try next. `quote` lets a miss show the file. */
export function edit(bytes: Buffer, asked: Edit, { quote = true } = {}): Edited {
  const bom = bytes.toString('latin1', 0, 3) === BOM ? BOM : '';
  const file = bytes.toString('latin1', bom.length);
  const unmarked = (text: string): string => (bom ? text.replace(/^\ufeff/, '') : text);
  const [old, now, all] = [unmarked(asked.old_string), unmarked(asked.new_string), asked.replace_all === true];
  if (old === '') throw new Error('old_string is empty. Give the text to replace, or use write.');
  if (old === now) throw new Error('old_string and new_string are the same, so there is nothing to change.');
  if (!old.isWellFormed() || !now.isWellFormed()) throw new Error('the text has half a character (a lone surrogate).');

  let split: Lines | undefined;
  const lines = (): Lines => (split ??= new Lines(file));
  const wanted = { old: withLf(old), now: old.includes('\r\n') ? withLf(now) : now };
  const aboutLineEnds = old.includes('\r') && (wanted.old === wanted.now || wanted.old.includes('\r'));
  const tries: Iterable<MatchAttempt> = aboutLineEnds
    ? [[undefined, literalMatches(file, rawOf(old), rawOf(now))]]
    : attempts(file, wanted, lines, all);
  for (const attempt of tries) {
    const { text, count } = splice(file, attempt, all);
    if (count === 0) continue;
    if (text === file) throw new Error('the file already reads that way, so there is nothing to change.');
    return { bytes: Buffer.from(bom + text, 'latin1'), count, forgiven: attempt[0] };
  }

  const place = quote && file.length <= MAX_LOOSE_BYTES ? nearest(lines(), wanted.old) : undefined;
  const lossy = old.includes('\ufffd')
    ? ' \ufffd stands for bytes that are not UTF-8: match only the text beside it.'
    : '';
  throw new Error(
    `old_string was not found.${lossy} ${place ? `The nearest place is:\n${place}` : 'Read the file again.'}`,
  );
}
