import { messageOf } from 'tenon-agent/kernel';
import { asMap } from 'tenon-agent/lib';
import { product } from '../host/edition.ts';
import { withStack } from '../host/stack.ts';

/** Looks for `--debug` in the raw arguments, because the error may have come from parsing them. */
export const wantsDebug = (argv: readonly string[]): boolean =>
  argv.find((word) => word === '--debug' || word === '--') === '--debug';

/**
 * The text to print for an error, and the exit status. The stack is included for a programming error, or with
 * `--debug`.
 */
export function describeFailure(error: unknown, argv: readonly string[]): { text: string; status: number } {
  const { exitCode, code } = asMap(error);
  const wrongFlag = String(code).startsWith('commander.');
  const message = wrongFlag
    ? `${messageOf(error).replace(/^error: /, '')}\nSee: ${product.command} --help --all`
    : messageOf(error);
  return { text: withStack(message, error, wantsDebug(argv)), status: wrongFlag ? 2 : Number(exitCode ?? 1) };
}
