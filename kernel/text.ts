import { closest, distance } from 'fastest-levenshtein';

/**
 * ` Did you mean "x"?` when one of `known` is close to `name`, else the empty string.
 *
 * @example
 * didYouMean('raed', ['read', 'write']); // ' Did you mean "read"?'
 */
export function didYouMean(name: string, known: readonly string[], edits = Math.max(2, name.length / 2)): string {
  if (known.length === 0 || name.length > 200) return '';
  const lowered = known.map((candidate) => candidate.toLowerCase());
  const best = closest(name.toLowerCase(), lowered);
  const close = distance(name.toLowerCase(), best) <= edits;
  return close ? ` Did you mean "${known[lowered.indexOf(best)]}"?` : '';
}
