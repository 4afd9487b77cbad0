// The secret values in git's history, which any program can print although the files themselves are closed. Each commit
// is looked at once. A cache keeps how far that has got, and the ids of the few files to read, but no value.
import { delimiter, isAbsolute, join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { fileStatus, gitFolders, safeName } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/processes';
import { mayHoldValues } from './places.ts';
import { MAX_FILE_BYTES, valuesInText } from './secret-files.ts';

const LIMITS = { timeoutMs: 120_000, maxBytes: 400 * 2 ** 20 };
const AT_A_TIME = { commits: 2000, files: 100 };
/** Commands that only list and print objects start no program of the repository's, once fetching is off. */
const ENV = { GIT_ALLOW_PROTOCOL: 'none', GIT_NO_LAZY_FETCH: '1' };
const NEW_COMMITS = 'rev-list --all --reflog --parents --topo-order --reverse --ignore-missing --stdin';
const CHANGES = 'diff-tree --stdin -r -c -z --root --no-commit-id --no-renames';
const STAGED = 'diff-index --cached -z --no-renames HEAD --';
/** Before the first commit, all of the index is staged. */
const INDEX = 'ls-files --stage -z';
const AT_HAND = 'rev-list --objects --missing=allow-any --ignore-missing --stdin';
/** The object and the path in a change, or in an entry of the index. */
const FILE = / ((?!0{40})[\da-f]{40,64}) (?:[A-Z]+\0|\d\t)([^\0\n]+)\0/g;
const PRINTED = /^([\da-f]{40,64}) blob \d+\n/m;

/** A version of a file. Its path is from the top of the repository. */
type Version = { id: string; path: string };

/** `tips` are the commits that have been looked at with all before them, and `stamp` is the state of the repository then. */
type Progress = { stamp?: string; shallow: string; tips: string[]; versions: Version[] };

const stampOf = (...paths: string[]): string => paths.map((path) => fileStatus(path)?.ctimeMs).join();

/** One of these changes when git gains a commit or stages a file. */
function stateOf(top: string): string {
  const { own, common } = gitFolders(top);
  return stampOf(
    ...['index', 'logs/HEAD', 'FETCH_HEAD'].map((name) => join(own, name)),
    ...['objects/pack', 'refs/heads', 'logs/refs/stash', 'reftable'].map((name) => join(common, name)),
  );
}

function* batches<Item>(items: readonly Item[], size: number): Generator<Item[]> {
  for (let at = 0; at < items.length; at += size) yield items.slice(at, at + size);
}

/** The history of the repository at `top`. */
export class History {
  readonly #scope: Scope;
  readonly #top: string;
  /** The values found so far, by the path of their file. */
  readonly #values = new Map<string, Set<string>>();
  #stamp: string | undefined;

  constructor(scope: Scope, top: string) {
    this.#scope = scope;
    this.#top = top;
  }

  /** The values in every commit, stash and staged file, by path. Undefined if nothing has changed since the last time. */
  async news(): Promise<ReadonlyMap<string, Set<string>> | undefined> {
    const stamp = stateOf(this.#top);
    if (stamp === this.#stamp) return undefined;
    const { common } = gitFolders(this.#top);
    const cache = this.#scope.get('state').cache<Progress>(`secret-files/${safeName(common)}`);
    // A shallow clone gains commits behind those that have been looked at.
    const shallow = stampOf(join(common, 'shallow'));
    const kept = cache.read();
    const progress = kept?.shallow === shallow ? kept : { shallow, tips: [], versions: [] };
    await this.#read(progress.versions);
    if (progress.stamp !== stamp) await this.#catchUp(progress, stamp, () => cache.write(progress));
    this.#stamp = stamp;
    return this.#values;
  }

  async #catchUp(progress: Progress, stamp: string, save: () => void): Promise<void> {
    const take = async (listing = ''): Promise<void> => {
      const files = [...listing.matchAll(FILE)].filter(([, , path]) => mayHoldValues(`/${path}`));
      progress.versions.push(...(await this.#read(files.map(([, id = '', path = '']) => ({ id, path })))));
    };
    const tips = new Set(progress.tips);
    const known = progress.tips.map((tip) => `^${tip}`);
    const [commits, staged] = await Promise.all([this.#git(NEW_COMMITS, known), this.#git(STAGED)]);
    await take(staged ?? (await this.#git(INDEX)));
    for (const batch of batches(commits?.match(/.+/g) ?? [], AT_A_TIME.commits)) {
      await take(await this.#git(CHANGES, batch));
      for (const [commit = '', ...parents] of batch.map((line) => line.split(' '))) {
        tips.add(commit);
        for (const parent of parents) tips.delete(parent);
      }
      progress.tips = [...tips];
      save();
    }
    if (commits !== undefined) progress.stamp = stamp;
    save();
  }

  /** Learns these versions. Returns those that hold a new value, or that a partial clone has yet to fetch. */
  async #read(versions: Version[]): Promise<Version[]> {
    const worthKeeping: Version[] = [];
    for (const batch of batches(versions, AT_A_TIME.files)) {
      const ids = await this.#git(
        AT_HAND,
        batch.map(({ id }) => id),
      );
      const parts = (await this.#git('cat-file --batch', ids?.match(/^\w+/gm) ?? []))?.split(PRINTED) ?? [];
      for (const version of batch) {
        const at = parts.indexOf(version.id);
        if (at < 0 || this.#learn(version.path, parts[at + 1] ?? '')) worthKeeping.push(version);
      }
    }
    return worthKeeping;
  }

  #learn(path: string, text: string): boolean {
    const file = join(this.#top, path);
    const values = this.#values.get(file) ?? new Set();
    const before = values.size;
    if (text.length < MAX_FILE_BYTES) for (const value of valuesInText(text, path)) values.add(value);
    this.#values.set(file, values);
    return values.size > before;
  }

  /** What git prints. Undefined if it cannot read the repository, and then no program can. */
  async #git(command: string, lines: readonly string[] = []): Promise<string | undefined> {
    const scope = this.#scope;
    const args = ['-c', 'core.fsmonitor=', ...command.split(' ')];
    const input = lines.map((line) => `${line}\n`).join('');
    // A relative folder would find a program of the project's.
    const env = { ...ENV, PATH: scope.get('settings').env.PATH?.split(delimiter).filter(isAbsolute).join(delimiter) };
    const result = await (await scope.tryLoad('processes'))
      ?.run(scope, { command: 'git', args, cwd: this.#top, env, input, ...LIMITS })
      .catch(() => undefined);
    if (result && (result.cut || result.status === null))
      throw new Error(`git did not finish looking for secrets in the history of ${this.#top}.`);
    return result?.stdout || (result?.status === 0 ? '' : undefined);
  }
}
