import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { messageOf, type Scope } from 'tenon-agent/kernel';
import type {} from 'tenon-agent/plugins/peers';
import { type FetchedCommit, fetchCommit } from './repository.ts';
import { ARCHIVE, type PackageSource, withoutLogin } from './source.ts';

const MAX = { ms: 600_000, downloaded: 100 * 2 ** 20 };

/** `ref` is the commit or the version that it turned out to be, and `sha256` is an archive's. */
export type FetchedFolder = { folder: string; ref?: string; sha256?: string };

/** Fetches sources into a temporary folder, each once, with the user's own git and npm and their credentials. */
export class Fetcher {
  readonly #scratch = realpathSync(mkdtempSync(join(tmpdir(), 'tenon-install-')));
  readonly #fetched = new Map<string, Promise<FetchedFolder | FetchedCommit>>();
  readonly scope: Scope;
  readonly #signal?: AbortSignal;

  constructor(scope: Scope, signal?: AbortSignal) {
    this.scope = scope;
    this.#signal = signal;
  }

  /** A new, empty folder. */
  folder(): string {
    return mkdtempSync(join(this.#scratch, 'x'));
  }

  dispose(): void {
    rmSync(this.#scratch, { recursive: true, force: true });
  }

  /** The source's top folder. Of a repository, only what is under the source's `path` is sure to be there. */
  async tree({ type, location, ref, path }: PackageSource): Promise<FetchedFolder> {
    const keyOf = (version: string | undefined): string => JSON.stringify([type, location, version]);
    const ways = {
      file: async () => (statSync(location).isDirectory() ? { folder: realpathSync(location) } : this.#open(location)),
      git: () => fetchCommit(this.scope, { url: location, ref, cwd: this.folder() }, this.#signal),
      npm: () => this.#npm(location, ref),
      download: () => this.#download(location),
    };
    const fetching = this.#fetched.get(keyOf(ref)) ?? ways[type]();
    this.#fetched.set(keyOf(ref), fetching);
    const fetched: FetchedFolder | FetchedCommit = await fetching;
    // It is asked for again by the commit or the version that it turned out to be.
    if (fetched.ref) this.#fetched.set(keyOf(fetched.ref), fetching);
    return 'folder' in fetched ? fetched : { folder: await fetched.folderWith(path), ref: fetched.ref };
  }

  async #open(file: string): Promise<FetchedFolder> {
    const folder = join(this.folder(), basename(file).replace(ARCHIVE, '') || 'package');
    if (/\.(tgz|tar\.gz|tar)$/i.test(file)) (await import('./untar.ts')).untar(file, folder);
    else {
      await (await this.scope.load('skills'))[/\.skill$/i.test(file) ? 'unpack' : 'unzip'](file, folder);
    }
    const [only, ...others] = readdirSync(folder, { withFileTypes: true });
    const sha256 = createHash('sha256').update(readFileSync(file)).digest('hex');
    return { folder: only?.isDirectory() && others.length === 0 ? join(folder, only.name) : folder, sha256 };
  }

  /** Runs an npm command that only asks the registry, and returns its output. */
  npm([verb, ...words]: [string, ...string[]]): Promise<string> {
    const { trusted, root } = this.scope.get('settings');
    const empty = this.folder();
    writeFileSync(join(empty, 'package.json'), '{}');
    // A project's .npmrc names endpoints, so it counts only once the project is trusted.
    if (!trusted && existsSync(join(root, '.npmrc')))
      this.scope.warn('This project is not trusted, so its .npmrc is skipped. To use it, run: tenon trust');
    const flags = ['--loglevel=error', '--prefer-online', '--workspaces=false'];
    return this.scope
      .get('peers')
      .npm(this.scope, [verb, ...flags, ...words], { cwd: trusted ? root : empty, signal: this.#signal })
      .catch((error) => Promise.reject(new Error(withoutLogin(messageOf(error)))));
  }

  /** Only the tarball is fetched: no dependency, and no script runs. */
  async #npm(name: string, version = 'latest'): Promise<FetchedFolder> {
    const into = this.folder();
    await this.npm(['pack', `--pack-destination=${into}`, '--', `${name}@${version}`]);
    const tarball = readdirSync(into).find((file) => file.endsWith('.tgz'));
    if (!tarball) throw new Error('npm fetched nothing');
    const { folder } = await this.#open(join(into, tarball));
    const named = join(into, 'tree', basename(name));
    mkdirSync(join(into, 'tree'));
    renameSync(folder, named);
    const manifest = new TextDecoder().decode(readFileSync(join(named, 'package.json')));
    return { folder: named, ref: String(JSON.parse(manifest).version) };
  }

  async #download(url: string): Promise<FetchedFolder> {
    const signal = AbortSignal.any([AbortSignal.timeout(MAX.ms), ...(this.#signal ? [this.#signal] : [])]);
    const response = await (await this.scope.load('http')).fetch(this.scope, url, { signal });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body) {
      size += chunk.length;
      if (size > MAX.downloaded) throw new Error('it is over 100 MiB');
      chunks.push(chunk);
    }
    const file = join(this.folder(), basename(new URL(url).pathname));
    writeFileSync(file, Buffer.concat(chunks));
    return this.#open(file);
  }
}
