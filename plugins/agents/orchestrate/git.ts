import { lstatSync, readlinkSync, type Stats } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { type FileStatus, fileStatus, inSlices, isUnchanged } from 'tenon-agent/lib';
import type { Env } from 'tenon-agent/plugins/processes';

export const [LINK, EXECUTABLE, PLAIN] = ['120000', '100755', '100644'];

/** A file as git stores it. */
export type GitObject = { mode: string; id: string };

const OPTIONS = [`core.hooksPath=${devNull}`, 'core.fsmonitor=false', 'core.splitIndex=false'].flatMap((one) => [
  '-c',
  one,
]);
const ENV: Env = {
  // Tenon may itself run in a git hook, where these variables point to the user's repository and index.
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_OPTIONAL_LOCKS: '0',
  GIT_AUTHOR_NAME: 'Tenon',
  GIT_AUTHOR_EMAIL: 'tenon@localhost',
  GIT_COMMITTER_NAME: 'Tenon',
  GIT_COMMITTER_EMAIL: 'tenon@localhost',
};

/** Returns undefined if the path is missing, also when one of its parent folders is a file. */
export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch (error) {
    if (/^ENO(ENT|TDIR)$/.test(String((error as NodeJS.ErrnoException).code))) return undefined;
    throw error;
  }
}

/** Runs git in one folder. It uses only plumbing commands on raw bytes, so no hook or filter ever runs. */
export class Git {
  readonly folder: string;
  readonly #scope: Scope;
  /** The files that `store` has read. It reads one again only if it may have changed. */
  readonly #read = new Map<string, { status: FileStatus; object: GitObject }>();

  constructor(scope: Scope, folder: string) {
    this.#scope = scope;
    this.folder = folder;
  }

  async run(args: string[], input?: string): Promise<string> {
    const program = { ...this.#program(args), input, maxBytes: Number.POSITIVE_INFINITY };
    const { status, stdout, stderr } = await this.#scope.get('processes').run(this.#scope, program);
    if (status !== 0) throw new Error(`git ${args[0]} failed: ${stderr.trim()}`);
    return stdout.replace(/\n$/, '');
  }

  /** Splits the output of a command that is run with `-z`. */
  async list(args: string[]): Promise<string[]> {
    return (await this.run(args)).split('\0').filter(Boolean);
  }

  async updateIndex(args: string[], lines: readonly string[]): Promise<void> {
    if (lines.length > 0) await this.run(['update-index', '-z', ...args], lines.map((line) => `${line}\0`).join(''));
  }

  /** The commit that a name stands for, if any. */
  commit(name: string): Promise<string | undefined> {
    return this.run(['rev-parse', '--verify', '-q', `${name}^{commit}`]).catch(() => undefined);
  }

  /** Tracked files, and untracked ones that are not ignored. */
  async files(): Promise<string[]> {
    return [...new Set(await this.list(['ls-files', '-z', '--cached', '--others', '--exclude-standard']))];
  }

  async read(id: string): Promise<Buffer> {
    const program = { ...this.#program(['cat-file', 'blob', id]), ignore: ['stdin', 'stderr'] as const };
    const child = await this.#scope.get('processes').start(this.#scope, program);
    const [bytes, { status }] = await Promise.all([buffer(child.stdout), child.exited]);
    if (status !== 0) throw new Error(`git cannot read the object ${id}`);
    return bytes;
  }

  /** Stores those of these paths that are files or links. */
  async store(paths: readonly string[]): Promise<Map<string, GitObject>> {
    const [stored, files] = [new Map<string, GitObject>(), [] as { path: string; status: FileStatus }[]];
    const links: string[] = [];
    await inSlices(paths, (path) => {
      const [status, read] = [fileStatus(join(this.folder, path)), this.#read.get(path)];
      if (read && isUnchanged(read.status, status)) stored.set(path, read.object);
      else if (status?.kind === 'file') files.push({ path, status });
      else if (status?.kind === 'link') links.push(path);
    });
    for (const path of links) {
      stored.set(path, {
        mode: LINK,
        id: await this.run(['hash-object', '-w', '--stdin'], readlinkSync(join(this.folder, path))),
      });
    }
    if (files.length === 0) return stored;
    const quoted = files.map(({ path }) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`).join('');
    const ids = (await this.run(['hash-object', '-w', '--no-filters', '--stdin-paths'], quoted)).split('\n');
    for (const [at, { path, status }] of files.entries()) {
      const object = { mode: status.mode & 0o100 ? EXECUTABLE : PLAIN, id: ids[at] ?? '' };
      stored.set(path, object);
      this.#read.set(path, { status, object });
    }
    return stored;
  }

  #program(args: string[]) {
    return { command: 'git', args: [...OPTIONS, ...args], cwd: this.folder, env: ENV };
  }
}

export async function requireRepository(scope: Scope): Promise<Git> {
  const { root, real } = scope.get('workspace');
  const git = new Git(scope, root);
  const refuse = (why: string): never => {
    throw new UsageError(`--worktree needs a workspace that is the top of a git repository. ${why}`);
  };
  const top = await git.run(['rev-parse', '--show-toplevel']).catch((error) => refuse(error.message));
  return real(top) === root ? git : refuse(`Pass --workspace ${top}`);
}
