import {
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { messageOf, type Scope } from 'tenon-agent/kernel';
import { contains, type FileStatus, fileStatus, inSlices } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/permissions';
import type { OpenPlacement } from 'tenon-agent/plugins/subagents';
import { Git, requireRepository, statOf } from './git.ts';
import { mergeBack } from './merge.ts';

/**
 * A queue for each repository. Worktrees are created and merged one at a time, so that none starts from a partial
 * merge.
 */
const queues = new Map<string, Promise<unknown>>();

function inTurn<Result>(root: string, work: () => Promise<Result>): Promise<Result> {
  const result = (queues.get(root) ?? Promise.resolve()).then(work, work);
  queues.set(root, result);
  return result.finally(() => queues.get(root) === result && queues.delete(root));
}

/**
 * A worktree's folder is outside the repository, whose tools would find it, and outside Tenon's home, which is secret.
 */
function folderFor(scope: Scope, name: string): string {
  const { env, userHome } = scope.get('settings');
  const { root, real } = scope.get('workspace');
  const usual = real(join(env.XDG_STATE_HOME || join(userHome, '.local/state'), 'tenon-worktrees', name));
  const unfit = [root, real(scope.get('state').home)].some((folder) => contains(folder, usual));
  return unfit ? real(join(tmpdir(), `tenon-worktree-${name}`)) : usual;
}

/** `copyFile` truncates its target, upon which ext4 writes that to disk at once. It pays only for a large file. */
function copyFile(source: string, target: string, { size, mode }: FileStatus): void {
  if (size > 2 ** 18) copyFileSync(source, target, constants.COPYFILE_FICLONE);
  else writeFileSync(target, readFileSync(source), { mode });
}

/** Copies these paths from one folder to another, and lets other work go on meanwhile. */
async function copy(scope: Scope, paths: readonly string[], from: string, to: string): Promise<void> {
  const { real } = scope.get('workspace');
  const [plain, made] = [new Map<string, boolean>(), new Set<string>()];
  await inSlices(paths, (path) => {
    const [source, target] = [join(from, path), join(to, path)];
    // Git still lists what was below a folder that is now a link.
    const above = dirname(source);
    if (!plain.has(above)) plain.set(above, real(above) === above);
    const status = plain.get(above) && fileStatus(source);
    if (!status) return;
    const { kind } = status;
    const folder = kind === 'folder' ? target : dirname(target);
    if (!made.has(folder)) mkdirSync(folder, { recursive: true });
    made.add(folder);
    if (kind === 'link') symlinkSync(readlinkSync(source), target);
    if (kind === 'file') copyFile(source, target, status);
  });
}

/** Deleting a large tree can take longer than all the rest, so it is moved aside and nobody waits for it to go. */
async function discard(scope: Scope, folder: string): Promise<void> {
  const spent = `${folder}.spent-${Date.now()}`;
  renameSync(folder, spent);
  if (process.platform === 'win32') rmSync(spent, { recursive: true, force: true });
  else await scope.get('processes').detach(scope, { command: 'rm', args: ['-rf', spent], cwd: dirname(spent) });
}

/** A copy of the user's tree on a branch of its own. All its state is in git, so a later process can go on with it. */
class Worktree {
  readonly #scope: Scope;
  readonly #user: Git;
  readonly #own: Git;
  readonly #branch: string;
  /**
   * The ref of the last commit that is fully merged into the user's tree. While it is missing, the worktree holds no
   * work.
   */
  readonly #base: string;

  constructor(scope: Scope, user: Git, name: string) {
    this.#scope = scope;
    this.#user = user;
    this.#own = new Git(scope, folderFor(scope, name));
    this.#branch = `tenon/${name}`;
    this.#base = `refs/tenon-base/${name}`;
  }

  async open(): Promise<string> {
    const { folder } = this.#own;
    if (!(await this.#user.commit(this.#base))) await this.#make();
    else if (!existsSync(folder))
      throw new Error(`its worktree ${folder} is gone. The branch ${this.#branch} has what was saved.`);
    return folder;
  }

  async close(succeeded: boolean, signal: AbortSignal): Promise<string | undefined> {
    const kept = `Its work is kept on the branch ${this.#branch}, in ${this.#own.folder}`;
    try {
      const base = await this.#user.run(['rev-parse', this.#base]);
      const tip = await this.#commit("A sub-agent's work");
      const changed = (await this.#user.run(['diff-tree', '--name-only', base, tip])) !== '';
      if (changed && !succeeded) return this.#told(kept, signal);
      const merged =
        changed && (await mergeBack(this.#scope, this.#user, { base, tip, folder: this.#own.folder }, signal));
      await this.#user.run(['update-ref', this.#base, tip]);
      return [merged, await this.#removeIfSpent()].filter(Boolean).join('\n');
    } catch (error) {
      throw new Error(`${messageOf(error)}\n${this.#told(kept, signal)}`);
    }
  }

  /** Warns the user as well if the task was stopped, because it then has no result to carry the message. */
  #told(message: string, signal: AbortSignal): string {
    if (signal.aborted) this.#scope.warn(`A sub-agent was stopped. ${message}`);
    return message;
  }

  async #make(): Promise<void> {
    const [user, own] = [this.#user, this.#own];
    const head =
      (await user.commit('HEAD')) ?? (await user.run(['commit-tree', '-m', 'Nothing', await user.run(['mktree'], '')]));
    rmSync(own.folder, { recursive: true, force: true });
    mkdirSync(own.folder, { recursive: true, mode: 0o700 });
    await user.run(['worktree', 'add', '-ff', '--no-checkout', '--detach', own.folder, head]);
    await own.run(['read-tree', head]);
    const policy = this.#scope.find('policy');
    const [committed, present] = await Promise.all([own.files(), user.files()]);
    const secrets = new Set(
      [...new Set([...committed, ...present])].filter((path) =>
        policy?.unreadable(join(user.folder, path), this.#scope),
      ),
    );
    // A secret that is tracked stays out of the folder without counting as deleted.
    await own.updateIndex(
      ['--skip-worktree', '--stdin'],
      committed.filter((path) => secrets.has(path)),
    );
    const paths = present.filter((path) => !secrets.has(path));
    await copy(this.#scope, paths, user.folder, own.folder);
    const base = await this.#commit('The working tree, as a sub-agent found it', paths);
    await user.run(['update-ref', this.#base, base]);
  }

  /** Commits the folder's current content to the branch. Paths in `tracked` are included even if they are ignored. */
  async #commit(message: string, tracked: readonly string[] = []): Promise<string> {
    const own = this.#own;
    const paths = [...new Set([...(await own.files()), ...tracked])];
    const stored = await own.store(paths);
    const tagged = await own.list(['ls-files', '-z', '-t', '--stage']);
    const spared = new Set(
      tagged.filter((line) => /^(S|. 160000) /.test(line)).map((line) => line.replace(/^.*?\t/, '')),
    );
    const gone = paths.filter((path) => !stored.has(path) && !spared.has(path) && !path.endsWith('/'));
    await own.updateIndex(['--force-remove', '--stdin'], gone);
    await own.updateIndex(
      ['--index-info'],
      [...stored].map(([path, { mode, id }]) => `${mode} ${id}\t${path}`),
    );
    const commit = await own.run([
      'commit-tree',
      '--no-gpg-sign',
      '-p',
      'HEAD',
      '-m',
      message,
      await own.run(['write-tree']),
    ]);
    await own.run(['update-ref', `refs/heads/${this.#branch}`, commit]);
    await own.run(['symbolic-ref', 'HEAD', `refs/heads/${this.#branch}`]);
    return commit;
  }

  /**
   * Removes the worktree unless it may hold work that git did not commit, such as ignored files or a nested repository.
   */
  async #removeIfSpent(): Promise<string | undefined> {
    const [user, own] = [this.#user, this.#own];
    const left = await own.list(['ls-files', '-z', '--others', '--directory', '--no-empty-directory']);
    for (const line of await own.list(['ls-files', '-z', '--stage'])) {
      const submodule = /^160000 .*?\t(.*)/s.exec(line)?.[1];
      const folder = submodule && join(own.folder, submodule);
      if (folder && statOf(folder)?.isDirectory() && readdirSync(folder).length > 0) left.push(`${submodule}/`);
    }
    if (left.length > 0)
      return `What git ignores was not merged, and is kept in ${own.folder}: ${left.slice(0, 10).join(', ')}`;
    await user.run(['update-ref', '-d', this.#base]);
    await discard(this.#scope, own.folder);
    await user.run(['worktree', 'remove', '--force', own.folder]);
    await user.run(['update-ref', '-d', `refs/heads/${this.#branch}`]);
    return undefined;
  }
}

export async function openWorktree(scope: Scope, key: string, signal: AbortSignal): Promise<OpenPlacement> {
  const user = await requireRepository(scope);
  const worktree = new Worktree(scope, user, key.replace(/[^\w-]/g, '_'));
  const root = await inTurn(user.folder, () => {
    signal.throwIfAborted();
    return worktree.open();
  });
  return { root, close: (succeeded) => inTurn(user.folder, () => worktree.close(succeeded, signal)) };
}
