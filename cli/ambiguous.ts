import { didYouMean, messageOf, UsageError } from 'tenon-agent/kernel';
import { asMap } from 'tenon-agent/lib';
import { product } from '../host/edition.ts';
import type { Flags } from './flags.ts';

/** The error for words that look like a command but run none. It says how to send them as a prompt. */
export const noCommand = (words: string[], cause: string): UsageError =>
  new UsageError(`${cause}\nTo send it as a prompt, use: ${product.command} -p ${JSON.stringify(words.join(' '))}`);

/**
 * Suggests a command if the words look like a mistyped one. Sent as a prompt, they would cost money and might change
 * files.
 */
export function typoHint(words: string[], flags: Flags, names: string[]): string {
  const [first = '', second] = words;
  if (flags.print || flags.continue || flags.resume || !/^[a-z]+$/i.test(first)) return '';
  if (second !== undefined)
    return didYouMean(
      `${first} ${second}`,
      names.filter((name) => name.includes(' ')),
      2,
    );
  return first.length > 4
    ? didYouMean(
        first,
        names.map((name) => name.replace(/ .*/, '')),
        1,
      )
    : '';
}

/** Whether the first word is part of the prompt, as in `tenon run the tests` but not in `tenon run "the tests"`. */
export const isSentence = ([first, ...others]: string[]): boolean =>
  first === 'run' &&
  others.filter((word) => !word.startsWith('@')).length > 1 &&
  !others.some((word) => /\s/.test(word));

/**
 * Adds a hint to a command's usage error: the words may have been meant as a prompt that starts with the command's
 * name.
 */
export function orAPrompt(error: unknown, words: string[], name: string): unknown {
  const { code } = asMap(error);
  if (name !== words[0] && code === 'commander.excessArguments')
    return new UsageError(
      `Those are too many arguments. Put text with spaces in quotes. See: ${product.command} ${name} --help`,
    );
  if (name !== words[0] || words.length === 1 || (code && code !== 'commander.excessArguments')) return error;
  const cause = code
    ? `"${name}" is a command, and those are too many arguments. See: ${product.command} ${name} --help`
    : messageOf(error);
  return noCommand(words, cause);
}
