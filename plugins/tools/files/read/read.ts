import { closeSync, constants, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { messageOf, type ToolContext, type ToolOutput } from 'tenon-agent/kernel';
import { encodingOf, isPdf } from 'tenon-agent/lib';
import { assertRegular, assertText, missing } from '../checks.ts';
import { isNotebook, notebookText, parseNotebook } from '../notebook.ts';
import { seenIn, stampOf } from '../seen.ts';
import { Page } from './page.ts';

type ReadInput = { path: string; offset?: number; limit?: number };
type PageRange = { first: number; limit: number; characters: number };
type OpenFile = { fd: number; path: string; size: number };

const DEFAULT_LINES = 2000;
const CHUNK_BYTES = 2 ** 20;
const SNIFFED_BYTES = 16;
/** A larger file is not read to its end just to count its lines. */
const COUNTED_BYTES = 8 * 2 ** 20;
const COUNTED_PAGES = 50;
/** The most that is loaded whole, as an image, a PDF or a notebook must be. */
const WHOLE_BYTES = 128 * 2 ** 20;
/** Leaves room below the limit on results for the note that says how to go on. */
const NOTE_MARGIN = 200;

/** Shared by all calls: each chunk is used up before anything else can run. */
const buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES);

/** The size of a file that one page could not hold. */
function sizeNote(size: number, { characters }: PageRange): string {
  if (size <= characters) return '';
  const rounded = size < 2 ** 20 ? `${Math.round(size / 2 ** 10)} KiB` : `${(size / 2 ** 20).toFixed(1)} MiB`;
  return ` (the file has ${size} bytes, ${rounded})`;
}

/** The page as text, with what it leaves out. `total` is undefined when the end was not reached. */
function framed(lines: string[], { first }: PageRange, total: number | undefined, unit: string, note = ''): string {
  if (total === 0) return '[empty]';
  if (lines.length === 0) throw new Error(`offset ${first} is past its end: it has ${total} ${unit}.`);
  const last = first + lines.length - 1;
  if (last === total) return lines.join('\n');
  const of = total === undefined ? '' : ` of ${total}`;
  return `${lines.join('\n')}\n[${unit} ${first}-${last}${of}${note}; read on with offset ${last + 1}]`;
}

function readFolder(path: string, range: PageRange): ToolOutput {
  const names = readdirSync(path, { withFileTypes: true }).map((one) => one.name + (one.isDirectory() ? '/' : ''));
  let room = range.characters;
  const shown = names
    .sort()
    .slice(range.first - 1, range.first - 1 + range.limit)
    .filter((name) => {
      room -= name.length + 1;
      return room >= 0;
    });
  return { content: framed(shown, range, names.length, 'entries') };
}

async function readText({ fd, size }: OpenFile, start: Buffer, range: PageRange, signal: AbortSignal): Promise<string> {
  const page = new Page(range.first, range.limit, range.characters);
  const wide = encodingOf(start) === 'utf-8' ? undefined : new TextDecoder(encodingOf(start));
  const note = sizeNote(size, range);
  for (let position = 0, chunks = 1; ; chunks++) {
    const chunk = buffer.subarray(0, readSync(fd, buffer, 0, CHUNK_BYTES, position));
    const isLast = chunk.length === 0 || position + chunk.length === size;
    const utf8 = wide ? Buffer.from(wide.decode(chunk, { stream: !isLast })) : chunk;
    if (position === 0) assertText(utf8);
    page.add(utf8);
    position += chunk.length;
    if (isLast) break;
    if (page.full && Math.max(size, position) > COUNTED_BYTES)
      return framed(page.lines, range, undefined, 'lines', note);
    if (chunks % 8 > 0) continue;
    await new Promise(setImmediate);
    signal.throwIfAborted();
  }
  page.end();
  return framed(page.lines, range, page.total, 'lines', note);
}

/** A page of the text that stands for a file of another format. */
function pageOf(text: string, { size }: OpenFile, range: PageRange): string {
  const page = new Page(range.first, range.limit, range.characters);
  page.add(Buffer.from(text));
  page.end();
  return framed(page.lines, range, page.total, 'lines', sizeNote(size, range));
}

async function readPdf(
  pdf: AsyncIterable<{ text: string; pages: number }>,
  { size }: OpenFile,
  range: PageRange,
): Promise<string> {
  const page = new Page(range.first, range.limit, range.characters);
  const note = sizeNote(size, range);
  let read = 0;
  for await (const { text, pages } of pdf) {
    page.add(Buffer.from(`${text}\n`));
    if (++read < pages && page.full && pages > COUNTED_PAGES)
      return framed(page.lines, range, undefined, 'lines', note);
  }
  return framed(page.lines, range, page.total, 'lines', note);
}

async function readFile(
  file: OpenFile,
  range: PageRange,
  { scope, signal }: ToolContext,
): Promise<ToolOutput['content']> {
  const intake = scope.get('intake');
  const start = Buffer.from(buffer.subarray(0, readSync(file.fd, buffer, 0, SNIFFED_BYTES, 0)));
  const whole = (): Buffer => {
    if (file.size > WHOLE_BYTES) throw new Error('it is over 128 MiB. Use a program that knows its format.');
    return readFileSync(file.fd);
  };
  if (intake.isImage(start)) return intake.image(whole());
  if (isPdf(start)) return readPdf((await scope.load('pdf')).pages(whole(), signal), file, range);
  const cells = isNotebook(file.path) ? parseNotebook(whole()) : undefined;
  return cells?.length ? pageOf(notebookText(cells), file, range) : readText(file, start, range, signal);
}

export async function read(input: ReadInput, context: ToolContext): Promise<ToolOutput> {
  const { scope, effects } = context;
  const path = effects[0]?.target ?? input.path;
  const { offset = 1, limit = DEFAULT_LINES } = input;
  try {
    if (offset < 0 || limit < 1) throw new Error('offset and limit count lines, and must be 1 or more.');
    const characters = scope.get('intake').maxResult - NOTE_MARGIN;
    const range = { first: Math.max(1, Math.floor(offset)), limit: Math.floor(limit), characters };
    const found = statSync(path, { throwIfNoEntry: false });
    if (!found) throw missing(path);
    if (found.isDirectory()) return readFolder(path, range);
    if (effects[0]?.listing) throw new Error('it was a folder a moment ago. Read it again.');
    assertRegular(found);

    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    const content = await readFile({ fd, path, size: found.size }, range, context).finally(() => closeSync(fd));
    const stamp = stampOf(found);
    seenIn(scope).set(path, stamp);
    return { content, isError: false, details: { stamp } };
  } catch (error) {
    throw new Error(`Cannot read ${input.path}: ${messageOf(error)}`, { cause: error });
  }
}
