/**
 * Text that is safe to put on a terminal: control and direction characters are spelled out instead of obeyed.
 *
 * @example
 * process.stderr.write(printable(textFromModel));
 */
export const printable = (text: string): string =>
  text.replace(/\r\n|[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu, (found) =>
    found === '\r\n' ? '\n' : `\\u{${found.charCodeAt(0).toString(16)}}`,
  );
