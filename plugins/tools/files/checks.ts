import { readdirSync, type Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import { didYouMean, messageOf } from 'tenon-agent/kernel';

/** As in git, a NUL this early marks a file as binary. */
const SNIFFED_BYTES = 8000;

export function missing(path: string): Error {
  let siblings: string[] = [];
  try {
    siblings = readdirSync(dirname(path));
  } catch {
    return new Error('there is no such file, nor the folder it would be in.');
  }
  return new Error(`there is no such file.${didYouMean(basename(path), siblings)}`);
}

/** Opening a pipe or a device can block for ever, or set something off. */
export function assertRegular(found: Stats): void {
  if (found.isFile()) return;
  const kind = found.isDirectory() ? 'folder' : found.isFIFO() ? 'named pipe' : found.isSocket() ? 'socket' : 'device';
  throw new Error(`it is a ${kind}, not a regular file.`);
}

export const isBinary = (start: Buffer): boolean => start.subarray(0, SNIFFED_BYTES).includes(0);

export function assertText(start: Buffer): void {
  if (isBinary(start)) throw new Error('it is a binary file. Use a program that knows its format.');
}

/** Runs `work`, and prefixes any error's message with what failed. */
export function explaining<Result>(what: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Error(`${what}: ${messageOf(error)}`, { cause: error });
  }
}
