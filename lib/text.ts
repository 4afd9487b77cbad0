import { asMap } from './values.ts';

/**
 * The text if it has at most `max` characters, and else its start followed by `mark`. It never cuts an emoji in half.
 *
 * @example
 * shorten('abcdef', 3); // 'abc…'
 */
export const shorten = (text: string, max: number, mark = '…'): string =>
  text.length > max ? text.slice(0, max).replace(/[\ud800-\udbff]$/, '') + mark : text;

/**
 * The start of a text as one line of at most `max` characters, followed by `mark` if there was more.
 *
 * @example
 * oneLine('Fix\n  the failing test', 7); // 'Fix the…'
 */
export function oneLine(text: string, max: number, mark = '…'): string {
  const whole = text.trim();
  // Only the start is looked at, so that a huge text costs no more than a short one.
  const start = whole.slice(0, max * 10);
  const line = start.replace(/\s+/g, ' ');
  return shorten(line, max, '').trimEnd() + (line.length > max || start !== whole ? mark : '');
}

/**
 * The text of a file that a person wrote, without its byte order mark. It throws unless the bytes are UTF-8, so that
 * nothing goes on garbled.
 *
 * @example
 * const text = decodeUtf8(readFileSync(path));
 */
export function decodeUtf8(bytes: Uint8Array): string {
  try {
    if (!bytes.includes(0)) return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {}
  throw new Error('it is not UTF-8 text; save it as UTF-8');
}

/**
 * The encoding of a text file, going by its byte order mark.
 *
 * @example
 * new TextDecoder(encodingOf(bytes)).decode(bytes);
 */
export function encodingOf(start: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if (start[0] === 0xff && start[1] === 0xfe) return 'utf-16le';
  return start[0] === 0xfe && start[1] === 0xff ? 'utf-16be' : 'utf-8';
}

/**
 * The start and the end of a text, as one line. A command's error and exit status come last.
 *
 * @example
 * inBrief('one\ntwo\nthree\nfour', 12); // 'one … ree four'
 */
export function inBrief(text: string, max: number): string {
  const flat = (part: string): string => part.replace(/\s+/g, ' ').trim();
  if (text.length <= max) return flat(text);
  const end = text.slice(-Math.ceil((max * 2) / 3)).replace(/^[\udc00-\udfff]/, '');
  return `${flat(shorten(text, Math.floor(max / 3), ''))} … ${flat(end)}`;
}

/**
 * What a tool call is about: its command, pattern and path, or else its first text argument. It is not yet safe for a
 * terminal.
 *
 * @example
 * subjectOf({ pattern: 'TODO', path: 'src' }); // 'TODO src'
 */
export function subjectOf(input: unknown): string {
  const { command, path, pattern, ...others } = asMap(input);
  const known = [command, pattern, path].filter((value) => typeof value === 'string');
  return known.join(' ') || (Object.values(others).find((value) => typeof value === 'string') ?? '');
}

/**
 * The text as a Markdown code block. The fence is longer than any inside it, so nothing in the text can close it.
 *
 * @example
 * codeBlock('npm test', 'sh'); // '```sh\nnpm test\n```'
 */
export function codeBlock(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((max, run) => Math.max(max, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

/**
 * A text as the part of a regular expression that matches exactly that text.
 *
 * @example
 * new RegExp(`^${escapeRegExp('a.ts')}$`).test('abts'); // false
 */
export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/**
 * Whether the message of a failed run is about what its sender attached, and so is theirs to read.
 *
 * @example
 * isAboutAttachment('Cannot attach a.pdf: it is over 20 MiB; attach a part of it'); // true
 */
export const isAboutAttachment = (message: string): boolean => /^(Cannot attach|An attachment)/.test(message);

/**
 * Whether bytes start as a PDF does.
 *
 * @example
 * isPdf(Buffer.from('%PDF-1.7')); // true
 */
export const isPdf = (bytes: Buffer): boolean =>
  /^\s*%PDF-\d/.test(bytes.toString('latin1', 0, 1024).replace(/^\xef\xbb\xbf/, ''));
