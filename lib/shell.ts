/**
 * A text as one word of a shell line, with nothing in it that the shell would expand.
 *
 * @example
 * shellQuoted('a $b'); // "'a $b'"
 */
export const shellQuoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * The same, but with quotes only where they are needed, as a person would type it.
 *
 * @example
 * ['a.txt', 'auth0|ann'].map(shellWord).join(' '); // "a.txt 'auth0|ann'"
 */
export const shellWord = (text: string): string => (/^[\w.,@%/:+-]+$/.test(text) ? text : shellQuoted(text));
