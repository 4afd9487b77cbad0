import type { ToolOutput } from 'tenon-agent/kernel';
import type { Searched } from './ripgrep.ts';

const MAX_CHARACTERS = 30_000;

/** A line of a result. Lines of context are not among the things that were found. */
export type ResultLine = { text: string; isContext?: boolean };

export interface SearchResults extends Searched {
  /** What was found, in the plural. */
  what: string;
  /** The page to show, and how many were found before it and in all. */
  lines: ResultLine[];
  offset?: number;
  total: number;
  /** The note on files that were left out. */
  withheld?: string | undefined;
  /** Said in place of the usual hint when nothing was found. */
  whyNone?: string;
}

/**
 * Formats the results. Throws if the search failed and found nothing, because that does not prove that there is no
 * match.
 */
export function report(findings: SearchResults): ToolOutput {
  const { what, lines, offset, total, stopped, failure, withheld } = findings;
  if (failure && total === 0) throw new Error(`The search failed, in whole or in part: ${failure}`);
  let room = MAX_CHARACTERS;
  const shown = lines.filter(({ text }) => {
    room -= text.length + 1;
    return room >= 0;
  });
  const count = shown.filter(({ isContext }) => !isContext).length;
  const next = (offset ?? 0) + count;
  // A search that was stopped finds other files each time, so it cannot be paged.
  const paging = offset === undefined || stopped || next >= total ? '' : `, or give offset: ${next},`;
  const { whyNone = 'Ignored files are searched only if path names them or their folder.' } = findings;
  const notes = [
    total === 0 && `No ${what}. ${whyNone}`,
    count < total &&
      `[${count} of ${stopped ? 'over ' : ''}${total} ${what}; narrow the pattern or the path${paging} to see the rest]`,
    withheld,
    failure && `[Part of the search failed: ${failure}]`,
  ];
  const content = [...shown.map(({ text }) => text), ...notes.filter(Boolean)].join('\n');
  return { content, isError: false, details: { total } };
}
