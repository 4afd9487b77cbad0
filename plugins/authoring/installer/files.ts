import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { PackageFile, SkipFilter, SkippedFile } from './types.ts';

const MAX = { bytes: 100 * 2 ** 20, files: 10_000 };
/** Files that tools leave behind. They are not part of a package, and do not count as an edit to one. */
const CLUTTER =
  /^(\.(git|hg|svn|venv|DS_Store|(pytest|mypy|ruff)_cache)|node_modules|__pycache__|__MACOSX|Thumbs\.db|desktop\.ini|\._.*|.*\.(pyc|sw[op]))$/i;
const SECRET =
  /^(\.env(rc|[._-].*)?|.*\.(env|pem|key|p12|pfx|jks|keystore|ppk|kdbx)|id_(rsa|dsa|ecdsa|ed25519)[^.]*|\.(npmrc|pypirc|netrc|pgpass|git-credentials|ssh|aws|gnupg)|\.?(credentials|secrets?)(\.(json|ya?ml|toml|txt))?|service[-_]?account.*\.json)$/i;
const SAMPLE = /[._-](example|sample|template)(\.env)?$/i;

export const isClutter = (name: string): boolean => CLUTTER.test(name);
const isSecret = (path: string): boolean =>
  path.split(/[\\/]/).some((name) => name === '.git' || (SECRET.test(name) && !SAMPLE.test(name)));

/**
 * Reads a folder's files, sorted by path. Links within the folder are followed. `skips` gets each path and its real
 * path.
 */
export function readFolder(folder: string, skips?: (path: string, real: string) => boolean): PackageFile[] {
  const top = realpathSync(folder);
  const files: PackageFile[] = [];
  let [bytes, folders] = [0, 0];
  const walk = (at: string, prefix: string, above: string[]): void => {
    for (const name of readdirSync(at).filter((one) => !isClutter(one))) {
      const path = prefix + name;
      const real = existsSync(join(at, name)) ? realpathSync(join(at, name)) : undefined;
      if (skips?.(path, real ?? join(at, name))) continue;
      if (!real || !contains(top, real)) throw new Error(`${path} is a link that leads out of its folder`);
      if (above.includes(real)) throw new Error(`${path} is a link to a folder that holds it`);
      const stats = statSync(real);
      bytes += stats.isFile() ? stats.size : 0;
      if (bytes > MAX.bytes) throw new Error('it holds over 100 MiB');
      if (Math.max(files.length, folders) >= MAX.files) throw new Error(`it holds over ${MAX.files} files`);
      if (stats.isFile()) files.push({ path, bytes: readFileSync(real), executable: (stats.mode & 0o100) !== 0 });
      else if (stats.isDirectory() && ++folders) walk(real, `${path}/`, [...above, real]);
    }
  };
  walk(top, '', [top]);
  return files.sort((a, b) => (a.path < b.path ? -1 : 1));
}

export function collect(
  scope: Scope,
  folder: string,
  skips?: SkipFilter,
): { files: PackageFile[]; leftOut: SkippedFile[] } {
  const leftOut: SkippedFile[] = [];
  const top = realpathSync(folder);
  const files = readFolder(top, (path, real) => {
    if (skips?.(path, existsSync(real) && statSync(real).isDirectory())) return true;
    const named = isSecret(path) || (contains(top, real) && isSecret(relative(top, real)));
    const closed = named || (contains(top, real) && scope.find('policy')?.unreadable(real, scope) === true);
    if (closed) leftOut.push({ path, cause: named ? 'it is named like a secret' : 'your permissions keep it private' });
    return closed;
  });
  return { files, leftOut };
}

export function writeFolder(folder: string, files: readonly PackageFile[]): void {
  mkdirSync(folder, { recursive: true });
  for (const { path, bytes, executable } of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes, { mode: executable ? 0o755 : 0o644, flag: 'wx' });
  }
}

/** Hashes the files' names and contents. Modes are left out, because Windows has none. */
export function hashOf(files: readonly PackageFile[]): string {
  const hash = createHash('sha256');
  for (const { path, bytes } of files) hash.update(`${path}\0${bytes.length}\0`).update(bytes);
  return `sha256-${hash.digest('hex')}`;
}

/** Decodes a file as text, or returns undefined if it is binary. */
export const textIn = ({ bytes }: PackageFile): string | undefined =>
  bytes.includes(0) ? undefined : new TextDecoder().decode(bytes);
