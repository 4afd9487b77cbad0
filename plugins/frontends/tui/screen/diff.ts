import { type DiffRow, diffRows } from 'tenon-agent/lib';
import { bold, danger, inverse, type Paint, quiet, success, unpainted } from './paint.ts';
import { cleanLines, textLines, wrap } from './style.ts';

const PAINTS = { '+': success, '-': danger, ' ': quiet };

const isHeader = (row: DiffRow | undefined, mark: string): boolean =>
  row?.number === undefined && row?.text.startsWith(mark) === true;

/** Each file's two header lines become its name, which is left out if it is the only one. */
function withNames(rows: readonly DiffRow[]): DiffRow[] {
  const several = rows.filter((row) => isHeader(row, '+++ ')).length > 1;
  return rows.flatMap((row, at) => {
    if (isHeader(row, '--- ') && isHeader(rows[at + 1], '+++ ')) return [];
    if (!isHeader(row, '+++ ') || !isHeader(rows[at - 1], '--- ')) return [row];
    const named = row.text === '+++ /dev/null' ? rows[at - 1] : row;
    return several ? [{ text: named?.text.replace(/^... ([ab]\/)?/, '') ?? '' }] : [];
  });
}

/** The line that took this one's place, or whose place it took, if the change is of that one line alone. */
function counterpart(rows: readonly DiffRow[], at: number): DiffRow | undefined {
  const first = rows[at]?.sign === '-' ? at : at - 1;
  const [before, old, now, after] = [-1, 0, 1, 2].map((step) => rows[first + step]?.sign);
  return old === '-' && now === '+' && before !== '-' && after !== '+'
    ? rows[first === at ? at + 1 : first]
    : undefined;
}

/** Marks the words between what two lines share at their start and their end, unless they share little. */
function emphasised(line: string, other: string): string {
  const [own = [], others = []] = [line, other].map((text) => text.match(/[\p{L}\p{N}\p{M}_]+|./gu) ?? []);
  const most = Math.min(own.length, others.length);
  let [start, end] = [0, 0];
  while (start < most && own[start] === others[start]) start++;
  while (start + end < most && own.at(-1 - end) === others.at(-1 - end)) end++;
  const [head, tail] = [own.slice(0, start).join(''), own.slice(own.length - end).join('')];
  if ((head + tail).trim().length < line.trim().length / 3) return line;
  return head + inverse(line.slice(head.length, line.length - tail.length)) + tail;
}

function layOut(rows: readonly DiffRow[], width: number, paintOthers: Paint): string[] {
  const digits = rows.reduce((most, { number = 0 }) => Math.max(most, String(number).length), 1);
  return rows.flatMap(({ text, sign, number, opensHunk }, at) => {
    if (!sign) {
      if (opensHunk) return rows[at - 1]?.number === undefined ? [] : [quiet('⋮'.padStart(digits))];
      return wrap(text, width).map(/^(--- |\+\+\+ |@@|\\|\[)/.test(text) ? quiet : paintOthers);
    }
    const paint = PAINTS[sign];
    const other = counterpart(rows, at);
    const line = other ? emphasised(text.slice(1), other.text.slice(1)) : text.slice(1);
    return wrap(line, width - digits - 2).map(
      (part, row) =>
        `${quiet((row === 0 ? String(number) : '').padStart(digits))} ${paint((row === 0 ? sign : ' ') + part)}`,
    );
  });
}

/** A unified diff, with the number of each line. */
export const diffLines = (text: string, width: number): string[] =>
  layOut(withNames(diffRows(cleanLines(text))), width, bold);

/** Text that may hold a diff among other things, such as what is to be approved. None of its words are left out. */
export const detailLines = (text: string, width: number, paint: Paint = unpainted): string[] =>
  /^--- .*\n\+\+\+ /m.test(text) ? layOut(diffRows(cleanLines(text)), width, paint) : textLines(text, width, paint);
