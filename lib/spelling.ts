import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** A name with none of these has only one spelling. */
const VARIES = /[ '"\u0080-\uffff]/;

const plain = (name: string): string =>
  name
    .normalize('NFC')
    .replace(/\p{Zs}/gu, ' ')
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"');

/**
 * The names in a folder, or none if it is missing or cannot be read.
 *
 * @example
 * const programs = namesIn('/usr/local/bin');
 */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/**
 * An absolute path as the disk spells it. Each part that does not exist gives way to the one name beside it that
 * differs only in its Unicode form, its kind of space or its kind of quote. Other parts stay as they are.
 *
 * @example
 * spelledOnDisk('/shots/9.41 AM.png'); // '/shots/9.41\u202fAM.png', as macOS names it
 */
export function spelledOnDisk(path: string): string {
  if (!VARIES.test(path) || existsSync(path) || dirname(path) === path) return path;
  const folder = spelledOnDisk(dirname(path));
  const name = basename(path);
  const [only, another] = VARIES.test(name) ? namesIn(folder).filter((one) => plain(one) === plain(name)) : [];
  return join(folder, only !== undefined && another === undefined ? only : name);
}
