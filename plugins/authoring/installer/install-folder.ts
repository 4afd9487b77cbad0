import {
  chmodSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { check, describeIssues, messageOf, type Scope, UsageError } from 'tenon-agent/kernel';
import { asMap, contains } from 'tenon-agent/lib';
import type { Document } from 'tenon-agent/plugins/state';
import * as z from 'zod/mini';
import { hashOf, readFolder, writeFolder } from './files.ts';
import { parseJson } from './json.ts';
import { NAME } from './packages.ts';
import type { PackageFile } from './types.ts';

const VERSION = 1;
const locked = z.object({
  /** The source as the user gave it, which `update` fetches. */
  source: z.string(),
  /** The source with its commit or version, which a restore fetches. */
  resolved: z.string(),
  hash: z.string(),
  version: z.optional(z.string()),
  manifest: z.optional(z.record(z.string(), z.unknown())),
  /** The files that its kind left out. A package that has no such list is taken whole. */
  leftOut: z.optional(z.array(z.string())),
});
const lockFile = z.object({ version: z.literal(VERSION), packages: z.record(z.string().check(z.regex(NAME)), locked) });

export type LockEntry = z.infer<typeof locked>;
/**
 * One change to an install folder. Without `files` the package is deleted, and without `entry` so is its line in the
 * lock file. `seen` is the package's `stamp` when the change was planned.
 */
export type InstallMove = {
  name: string;
  files?: PackageFile[];
  entry?: LockEntry;
  seen?: string;
  backUp: boolean;
  /** Works on the new folder before it takes its place. */
  prepare?(folder: string): Promise<void> | undefined;
};

/** A folder of installed packages, and the lock file beside it. */
export class InstallFolder {
  readonly folder: string;
  readonly lockFile: string;
  /** The workspace, if this is the project's install folder. */
  readonly root?: string;
  readonly #scope: Scope;
  #entries?: Promise<Map<string, LockEntry>>;

  constructor(scope: Scope, folder: string, root?: string) {
    this.folder = folder;
    this.lockFile = `${folder}.lock.json`;
    this.root = root;
    this.#scope = scope;
  }

  async #parse(text: string | undefined): Promise<Map<string, LockEntry>> {
    try {
      if (!text?.trim()) return new Map();
      const json = await parseJson(text);
      if (Number(asMap(json).version) > VERSION) throw new Error('it is from a newer Tenon');
      const checked = await check(lockFile, json);
      if (checked.issues) throw new Error(describeIssues(checked.issues));
      return new Map(Object.entries(checked.value.packages));
    } catch (error) {
      throw new UsageError(`Cannot read ${this.lockFile}: ${messageOf(error)}. Mend it, or update Tenon.`);
    }
  }

  /** The lock file's entries, cached from the first call. `apply` reads the file again, under its lock. */
  entries(): Promise<Map<string, LockEntry>> {
    this.#entries ??= this.#parse(
      existsSync(this.lockFile) ? new TextDecoder().decode(readFileSync(this.lockFile)) : undefined,
    );
    return this.#entries;
  }

  /**
   * Inspects an installed package. `stamp` is its hash, or `own` for a link, a clone or anything else that an install
   * never creates.
   */
  look(name: string): { stamp: string; files: PackageFile[] } | undefined {
    const path = join(this.folder, name);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    try {
      const files = readFolder(path);
      return { stamp: stats.isDirectory() && !existsSync(join(path, '.git')) ? hashOf(files) : 'own', files };
    } catch {
      return { stamp: 'own', files: [] };
    }
  }

  /**
   * The hashes that this machine last installed, by path. The lock file cannot tell that, because a pull may have
   * changed it.
   */
  #receipts(): Document<{ hashes: Record<string, string | undefined> }> {
    return this.#scope.get('state').document({ name: 'installed.json', version: 1, empty: { hashes: {} } });
  }

  /** Whether replacing what is there would lose the user's own work. */
  isEdited(name: string, stamp: string | undefined, entry: LockEntry | undefined): boolean {
    if (!stamp || stamp === entry?.hash) return false;
    return stamp !== this.#receipts().read().hashes[join(this.folder, name)];
  }

  /** A cloned repository must not be able to steer an install to somewhere else. */
  #checkLinks(): void {
    for (const path of [dirname(this.folder), this.folder, this.lockFile].filter(existsSync))
      if (this.root && !contains(realpathSync(this.root), realpathSync(path)))
        throw new Error(`${path} is a link that leads out of the project. Remove it, or leave out --project.`);
  }

  #backUp(path: string): string {
    const backups = join(this.#scope.get('state').home, 'backups', basename(this.folder));
    mkdirSync(backups, { recursive: true, mode: 0o700 });
    const kept = join(mkdtempSync(join(backups, `${new Date().toISOString().slice(0, 10)}-`)), basename(path));
    cpSync(path, kept, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
    return kept;
  }

  /** Makes all the moves or none, under the lock file's lock. Returns where folders were backed up, by name. */
  async apply(moves: readonly InstallMove[]): Promise<Map<string, string>> {
    this.#checkLinks();
    mkdirSync(this.folder, { recursive: true });
    const stage = mkdtempSync(join(this.folder, '.installing-'));
    const [backups, isNew] = [new Map<string, string>(), !existsSync(this.lockFile)];
    const renamed: [from: string, to: string][] = [];
    const rename = (from: string, to: string): void => {
      renameSync(from, to);
      renamed.unshift([from, to]);
    };
    const carryOut = async (text: string | undefined): Promise<string> => {
      const entries = await this.#parse(text);
      const before = JSON.stringify([...entries]);
      for (const { name, files, entry, seen, backUp } of moves) {
        const path = join(this.folder, name);
        if (this.look(name)?.stamp !== seen) throw new Error(`${path} has changed meanwhile. Try again.`);
        if (backUp) backups.set(name, this.#backUp(path));
        if (seen && (files || !entry)) rename(path, join(stage, `old-${name}`));
        if (files) rename(join(stage, `new-${name}`), path);
        if (entry) entries.set(name, entry);
        else entries.delete(name);
      }
      if (text && JSON.stringify([...entries]) === before) return text;
      const packages = Object.fromEntries([...entries].sort(([a], [b]) => (a < b ? -1 : 1)));
      return `${JSON.stringify({ version: VERSION, packages }, null, 2)}\n`;
    };
    // No lock file is created only to remove something that was never installed.
    const recorded = !isNew || moves.some(({ entry }) => entry);
    try {
      for (const { name, files, prepare } of moves) {
        if (!files) continue;
        writeFolder(join(stage, `new-${name}`), files);
        await prepare?.(join(stage, `new-${name}`));
      }
      await (recorded ? this.#scope.get('state').edit(this.lockFile, carryOut) : carryOut(undefined));
    } catch (error) {
      // If the rollback fails too, the staging folder is kept, with the old folders in it.
      for (const [from, to] of renamed) renameSync(to, from);
      rmSync(stage, { recursive: true, force: true });
      throw error;
    }
    rmSync(stage, { recursive: true, force: true });
    if (isNew && recorded && this.root) chmodSync(this.lockFile, 0o644);
    const placed = moves.map(({ name, entry }) => [join(this.folder, name), entry?.hash]);
    await this.#receipts().update(({ hashes }) => ({ hashes: { ...hashes, ...Object.fromEntries(placed) } }));
    return backups;
  }
}
