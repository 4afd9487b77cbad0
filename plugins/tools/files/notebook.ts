import { stripVTControlCharacters } from 'node:util';
import { nestingFault } from 'tenon-agent/kernel';
import { asList, asMap, tryJson } from 'tenon-agent/lib';
import type { Edit } from './edit/edit.ts';

/** A deeper file is shown as the text that it is. */
const MAX_NESTING = 1000;
/** With `{100,}`, a picture of some megabytes would overflow the stack. */
const INLINE_DATA = /(data:[\w/+.-]+;base64,)[\w+/=]{100}[\w+/=]*/g;

export const isNotebook = (path: string): boolean => /\.ipynb$/i.test(path);

const parsed = (bytes: Buffer): unknown => tryJson(new TextDecoder().decode(bytes));

/** The cells of a Jupyter notebook, or undefined if this is none. */
export function parseNotebook(bytes: Buffer): unknown[] | undefined {
  const { cells } = asMap(parsed(bytes));
  return Array.isArray(cells) && !nestingFault(cells, MAX_NESTING) ? cells : undefined;
}

/** A notebook stores text as one string, or as a list of lines. */
const joined = (text: unknown): string => asList(text).join('').replace(/\n$/, '');

function outputText(output: unknown): string {
  const { text, data, traceback, ename, evalue } = asMap(output);
  if (ename) return Array.isArray(traceback) && traceback.length > 0 ? traceback.join('\n') : `${ename}: ${evalue}`;
  if (!data) return joined(text);
  const { 'text/plain': plain, ...others } = asMap(data);
  const leftOut = Object.keys(others).map((type) => `[${type} is left out; it is in the file's JSON]`);
  return [...(plain ? [joined(plain)] : []), ...leftOut].join('\n');
}

/** Each cell's source and outputs, without encoded images. */
export function notebookText(cells: readonly unknown[]): string {
  const blocks = cells
    .map(asMap)
    .flatMap(({ cell_type: type, source, outputs }, at) => [
      `[cell ${at + 1}: ${type}]`,
      joined(source),
      ...(Array.isArray(outputs) && outputs.length > 0
        ? [`[output of cell ${at + 1}]`, ...outputs.map((output) => stripVTControlCharacters(outputText(output)))]
        : []),
    ]);
  return blocks.join('\n').replace(INLINE_DATA, '$1[left out]');
}

/** An edit of a cell's source as `read` shows it, spelled as the notebook's JSON has it. Undefined if it is none. */
export function inCellSource(file: Buffer, asked: Edit): Edit | undefined {
  const holds = (cell: unknown): boolean => joined(asMap(cell).source).includes(asked.old_string);
  const cell = parseNotebook(file)?.find(holds);
  if (!cell) return undefined;
  const json = file.toString();
  const [, gap] = /\\n",(\s*)"/.exec(json) ?? /"source":\s*\[(\s*)"/.exec(json) ?? [];
  const lineBreak = Array.isArray(asMap(cell).source) ? `\\n",${gap?.replace('\r', '') ?? ''}"` : '\\n';
  const spelled = (text: string): string =>
    text
      .split('\n')
      .map((line) => JSON.stringify(line).slice(1, -1))
      .join(lineBreak);
  return { ...asked, old_string: spelled(asked.old_string), new_string: spelled(asked.new_string) };
}

/** Throws unless `asked` changed only the sources of cells. Its text may also occur in keys, outputs and images. */
export function assertOnlySourcesEdited(before: Buffer, after: Buffer, asked: Edit): void {
  const meaningOf = (file: Buffer, change: (source: string) => string): string =>
    JSON.stringify(parsed(file), (key, value) => (key === 'source' ? change([value].flat().join('')) : value));
  const expected = meaningOf(before, (source) => source.replaceAll(asked.old_string, () => asked.new_string));
  if (meaningOf(after, String) !== expected)
    throw new Error("it would also change the notebook's outputs or structure. Make old_string more exact.");
}
