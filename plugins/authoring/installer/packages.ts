import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { didYouMean, messageOf, UsageError } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { Fetcher } from './fetch.ts';
import { collect, hashOf, isClutter, readFolder, writeFolder } from './files.ts';
import type { Json } from './json.ts';
import { lookUp } from './marketplace.ts';
import { narrow, type PackageSource, spell } from './source.ts';
import type { PackageFile, PackageInfo, PackageKind, SkippedFile } from './types.ts';

const MAX_DEPTH = 5;
/** A valid name is a single path segment on every system, and cannot be mistaken for a flag. */
export const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,127}$/u;

/**
 * `pinned` is a source that fetches exactly these files again. `manifest` is the marketplace entry that was added to
 * them.
 */
export type FetchedPackage = PackageInfo & {
  files: PackageFile[];
  hash: string;
  pinned: PackageSource;
  manifest?: Json;
  leftOut?: SkippedFile[];
};

export function inside(folder: string, path = ''): string {
  if (!existsSync(join(folder, path))) throw new Error(`it has no folder ${path}`);
  const real = realpathSync(join(folder, path));
  if (!contains(folder, real)) throw new Error(`${path} is a link that leads out of its folder`);
  if (!statSync(real).isDirectory()) throw new Error(`${path} is a file; name its folder`);
  return real;
}

/** Hidden folders, such as `.claude`, hold a repository's own tools, so they count only if nothing else does. */
function search(kind: PackageKind, folder: string, hidden: boolean, depth = 0): string[] {
  if (kind.holds(folder)) return [folder];
  if (depth === MAX_DEPTH) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !isClutter(entry.name) && (hidden || !entry.name.startsWith('.')))
    .flatMap(({ name }) => search(kind, join(folder, name), hidden, depth + 1))
    .sort();
}

/** The folders of a kind's packages in the fetched `folder`, where `source` or its marketplace `entry` says to look. */
export function foldersIn(kind: PackageKind, folder: string, source: PackageSource, entry?: Json): string[] {
  const paths = [entry?.[`${kind.name}s`] ?? '.'].flat();
  const tops = paths.map((path) => inside(folder, narrow(source, { path: String(path) }).path));
  const found = (hidden: boolean): string[] => tops.flatMap((top) => search(kind, top, hidden));
  const plain = found(false);
  return plain.length > 0 ? plain : found(true);
}

async function read(
  fetcher: Fetcher,
  kind: PackageKind,
  pinned: PackageSource,
  manifest?: Json,
): Promise<FetchedPackage> {
  const { scope } = fetcher;
  const folder = inside((await fetcher.tree(pinned)).folder, pinned.path);
  // A published package is taken whole, but a local working folder may hold its author's secrets.
  const unpublished = pinned.type === 'file' && statSync(pinned.location).isDirectory();
  const { files, leftOut } = unpublished ? collect(scope, folder) : { files: readFolder(folder), leftOut: [] };
  for (const { path, cause } of leftOut) scope.warn(`${join(folder, path)} is left out: ${cause}`);
  const lacking = manifest && !files.some(({ path }) => path === kind.manifest) ? kind.manifest : undefined;
  if (lacking) files.push({ path: lacking, bytes: Buffer.from(JSON.stringify(manifest, null, 2)), executable: false });
  files.sort((a, b) => (a.path < b.path ? -1 : 1));
  // What is inspected is what would be installed, so a folder that may differ from that is copied.
  const inspected = unpublished || lacking ? join(fetcher.folder(), basename(folder)) : folder;
  if (inspected !== folder) writeFolder(inspected, files);
  const about = await kind.inspect(scope, inspected);
  const name = about.name.replace(/[^\p{L}\p{N}_.-]+/gu, '-').replace(/^[_.-]+/, '');
  if (!NAME.test(name)) throw new Error(`"${about.name}" cannot be the name of a folder`);
  const version = about.version ?? (pinned.type === 'npm' ? pinned.ref : undefined);
  return { ...about, name, version, files, hash: hashOf(files), pinned, manifest: lacking ? manifest : undefined };
}

/** Where the packages of a source are. */
async function locate(
  fetcher: Fetcher,
  kind: PackageKind,
  given: PackageSource,
): Promise<{ all: PackageSource[]; manifest?: Json }> {
  const listed = given.entry ? await lookUp(given, inside((await fetcher.tree(given)).folder, given.path)) : undefined;
  const source = listed?.source ?? given;
  // An entry may name folders outside its own.
  const { folder, ref, sha256 } = await fetcher.tree(listed ? { ...source, path: undefined } : source);
  if (listed?.sha256 && listed.sha256.toLowerCase() !== sha256)
    throw new Error('its archive does not have the hash that the marketplace gives');
  const pinned = narrow(source, { ref });
  if (listed && kind.manifest) {
    const { source: _, ...manifest } = listed.entry;
    return { all: [pinned], manifest };
  }
  const folders = foldersIn(kind, folder, source, listed?.entry);
  if (folders.length === 0) {
    const isPersona = listed || existsSync(join(folder, source.path ?? '', '.claude-plugin/plugin.json'));
    const hint = `. A Claude plugin is a persona here: tenon persona install ${spell(given)}`;
    throw new Error(`it holds no ${kind.name}${isPersona ? hint : ''}`);
  }
  return { all: folders.map((one) => narrow({ ...pinned, path: undefined }, { path: relative(folder, one) })) };
}

export const failure = (source: PackageSource, cause: unknown): Error =>
  cause instanceof UsageError ? cause : new Error(`Cannot install ${spell(source)}: ${messageOf(cause)}`, { cause });

/** One of the packages in a source: what it holds, or why it cannot be used. */
type PackageCandidate = { pinned: PackageSource; folder: string; found?: FetchedPackage; error?: unknown };

/** Finds packages of one kind. A source is read once, however many of its packages are asked for in turn. */
export class Finder {
  readonly kind: PackageKind;
  readonly #fetcher: Fetcher;
  readonly #sources = new Map<string, PackageCandidate[]>();

  constructor(fetcher: Fetcher, kind: PackageKind) {
    this.#fetcher = fetcher;
    this.kind = kind;
  }

  /** The one package that a lock file points at. */
  packageAt(pinned: PackageSource, manifest?: Json): Promise<FetchedPackage> {
    return read(this.#fetcher, this.kind, pinned, manifest).catch((error) => Promise.reject(failure(pinned, error)));
  }

  async #candidates(source: PackageSource): Promise<PackageCandidate[]> {
    const { all, manifest } = await locate(this.#fetcher, this.kind, source).catch((error) =>
      Promise.reject(failure(source, error)),
    );
    const candidates: PackageCandidate[] = [];
    for (const pinned of all) {
      const outcome = await this.packageAt(pinned, manifest).then(
        (found) => ({ found }),
        (error) => ({ error }),
      );
      candidates.push({ pinned, folder: basename(pinned.path ?? ''), ...outcome });
    }
    return candidates;
  }

  /** Lists the packages in a source, or only the named ones. A broken package that was not asked for is ignored. */
  async packagesIn(source: PackageSource, names: readonly string[] = []): Promise<FetchedPackage[]> {
    const key = JSON.stringify(source);
    const all = this.#sources.get(key) ?? (await this.#candidates(source));
    this.#sources.set(key, all);
    const answersTo = ({ folder, found }: PackageCandidate, name: string): boolean =>
      folder === name || found?.name === name;
    const packages = new Map<string, FetchedPackage>();
    for (const candidate of all) {
      const { pinned, found, error } = candidate;
      const wanted = names.length === 0 || names.some((name) => answersTo(candidate, name));
      if (!found && (wanted || all.length === 1)) throw error;
      if (!found || !wanted) continue;
      const twin = packages.get(found.name);
      if (twin && twin.hash !== found.hash)
        throw failure(
          source,
          `${twin.pinned.path} and ${pinned.path} are both "${found.name}". Choose one with --path.`,
        );
      if (!twin) packages.set(found.name, found);
    }
    const missing = names.find((name) => !all.some((candidate) => answersTo(candidate, name)));
    if (missing === undefined) return [...packages.values()];
    const known = all.flatMap(({ found }) => found?.name ?? []);
    throw failure(source, `it has no ${this.kind.name} "${missing}".${didYouMean(missing, known)}`);
  }
}
