import { oneLine, printable } from 'tenon-agent/lib';
import type { Entry } from 'tenon-agent/plugins/sessions';

/** The start of any text as one line that is safe to show. */
export const safeLine = (text: string, max = 300): string => printable(oneLine(text, max));

/** What the user typed, without what was attached. */
export function typedIn(entry: Entry | undefined): string {
  if (entry?.type !== 'user') return '';
  const [first] = entry.content;
  return entry.typed ?? (first?.type === 'text' ? first.text : '');
}

export const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

export function compact(number: number): string {
  if (number < 1000) return String(number);
  const [size, unit] = number < 999_500 ? [number / 1000, 'k'] : [number / 1e6, 'M'];
  return `${Number(size.toFixed(size < 10 ? 1 : 0))}${unit}`;
}

export const dollars = (cost: number): string => `$${cost.toFixed(cost < 1 ? 3 : 2)}`;

export function ago(time: number): string {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)} h ago` : `${count(Math.floor(minutes / 1440), 'day')} ago`;
}

/** Two columns, the first padded. */
export function columns(rows: readonly (readonly [string, string])[]): string {
  const width = rows.reduce((max, [left]) => Math.max(max, left.length), 0);
  return rows.map(([left, right]) => `${left.padEnd(width)}  ${right}`.trimEnd()).join('\n');
}
