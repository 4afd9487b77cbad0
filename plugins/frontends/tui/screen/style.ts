import { printable } from 'tenon-agent/lib';
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from './kit.ts';
import { type Paint, unpainted } from './paint.ts';

/** Makes untrusted text safe to measure and show. */
export const safe = (text: string): string => printable(text).replaceAll('\t', '    ');

/** Measuring a line takes time in the square of its length, so a huge one is broken up first, at spaces if it has any. */
export const withShortLines = (text: string): string =>
  text.replace(/^.{2000,}/gm, (line) => line.match(/.{1,1000}(?: |$)|.{1,1000}/gu)?.join('\n') ?? line);

export const clip = (line: string, width: number): string =>
  visibleWidth(line) > width ? truncateToWidth(line, width, '…') : line;

export const wrap = (text: string, width: number): string[] => wrapTextWithAnsi(text, Math.max(2, width));

/** Wraps an indented line, or the last column of a table, under itself. */
function hang(line: string, width: number): string[] {
  const lead = line.length > width && /^(.*\S {2,}| +)(?=\S)/.exec(line.slice(0, width / 2))?.[0];
  if (!lead) return wrap(line, width);
  const indent = ' '.repeat(visibleWidth(lead));
  return wrap(line.slice(lead.length), width - indent.length).map((part, at) => (at === 0 ? lead : indent) + part);
}

/** Puts a one-column mark before the first line, and indents the others to match. */
export const marked = (mark: string, lines: readonly string[]): string[] =>
  lines.map((line, at) => `${at === 0 ? mark : ' '} ${line}`);

/** The lines of untrusted text, safe to lay out. */
export const cleanLines = (text: string): string[] => withShortLines(safe(text)).trimEnd().split('\n');

/** Wraps untrusted text into lines. */
export const textLines = (text: string, width: number, paint: Paint = unpainted): string[] =>
  cleanLines(text).flatMap((line) => hang(line, width).map(paint));
