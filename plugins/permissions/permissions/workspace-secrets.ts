import { basename, dirname, join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { contains, repositoryRoot } from 'tenon-agent/lib';
import { mayHoldValues } from './places.ts';
import { smallFileText, valuesInText } from './secret-files.ts';
import { atOnce, type Walk, walk, withoutBlocking } from './tree.ts';

/** Folders that are searched apart from the rest, and only for a call that may show what they hold. */
const APART = /[\\/](\.git|node_modules|site-packages|\.?venv|target|vendor|dist|\.next|\.cache)$/;
const SEARCH_AGAIN_MS = 60_000;
/** Enough for some ten thousand commits. A million take many minutes, and no test run should wait for that. */
const FIRST_SEARCH_MS = 5000;

/** `values` are those that the file holds now, and `ever` has its earlier ones too. */
type SecretFile = { text: string; values: string[]; ever: Set<string> };

/**
 * A repository or a generated folder. `update` takes in its news, once its last look has ended. `overdue` resolves if
 * the first look is still going on after its time, and is removed when that look ends.
 */
type Apart = { update?: () => Promise<void>; looking?: Promise<void>; overdue?: Promise<void> };

/** Where a call may have looked. `showsHistory` says that it plainly did so in git's history. */
type Reach = { history: boolean; generated: boolean; showsHistory?: boolean };

/** The files of one workspace that may hold secret values, and what they hold. The rules say which of them count. */
export class WorkspaceSecrets {
  readonly files = new Map<string, SecretFile>();
  /** Rises when a file is found or changes. */
  version = 0;
  readonly #owner: Scope;
  readonly #tops: Set<string>;
  /** The latest search of each extent. */
  readonly #searches = new Map<number, { at: number; done: Promise<unknown> }>();
  readonly #apart = new Map<string, Apart>();
  #isWatched = false;

  /** Searches run in `owner`, so that they outlast the session that began them. */
  constructor(owner: Scope, { root, cwd }: { root: string; cwd: string }) {
    this.#owner = owner;
    this.#tops = new Set([root, cwd]);
  }

  /** A job that is running can print a secret as soon as it is saved. */
  watch(scope: Scope): void {
    const tree = this.#isWatched ? undefined : scope.find('tree');
    if (!tree) return;
    this.#isWatched = true;
    const { root } = scope.get('workspace');
    tree.onChange((path, name) => {
      if (!mayHoldValues(`/${name}`) || !contains(root, path)) return;
      this.#fileAt(path);
      this.version++;
    });
  }

  add(paths: readonly string[]): void {
    for (const path of paths) if (mayHoldValues(`/${basename(path)}`)) this.#fileAt(path);
  }

  /** Reads these files again. */
  read(paths: readonly string[]): void {
    for (const path of paths) {
      const [file, text] = [this.#fileAt(path), smallFileText(path)];
      if (text === file.text) continue;
      Object.assign(file, { text, values: valuesInText(text, path) });
      for (const value of file.values) file.ever.add(value);
    }
  }

  hasSearched(folders: number): boolean {
    return this.#searches.has(folders);
  }

  /** Looks at once in the root, and in at most `folders` folders below it, nearest first. */
  searchNow(scope: Scope, folders: number): void {
    atOnce(this.#walk(scope, folders));
  }

  /** The same in slices, unless that was done lately. `then` follows each new search. */
  search(scope: Scope, folders: number, then: () => unknown): Promise<unknown> {
    const last = this.#searches.get(folders);
    if (last && Date.now() - last.at <= SEARCH_AGAIN_MS) return last.done;
    // A view that is being made reads every folder anyway.
    const done = Promise.resolve(folders === Infinity && scope.find('tree')?.settled(scope.get('workspace').root))
      .then(() => withoutBlocking(this.#walk(scope, folders)))
      .then(then);
    this.#searches.set(folders, { at: Date.now(), done });
    done.catch(() => this.#searches.delete(folders));
    return done;
  }

  /**
   * Takes in what is new in git's history, in installed packages and build output, or in both. Only a call that shows
   * history waits for the whole first search of a very long one, which goes on meanwhile.
   */
  async searchApart(scope: Scope, wanted: Reach): Promise<void> {
    const top = wanted.history && repositoryRoot(scope.get('workspace').root, scope.get('settings').userHome);
    if (top) this.#setApart(join(top, '.git'));
    const looks = [...this.#apart].flatMap(([folder, apart]) => {
      const isHistory = basename(folder) === '.git';
      if (!(isHistory ? wanted.history : wanted.generated)) return [];
      const look = async (): Promise<void> => {
        apart.update ??= await this.#updaterOf(folder);
        await apart.update();
        apart.overdue = undefined;
      };
      if (isHistory && !apart.looking) apart.overdue = new Promise((done) => setTimeout(done, FIRST_SEARCH_MS).unref());
      apart.looking = apart.looking?.then(look, look) ?? look();
      return apart.overdue && !wanted.showsHistory ? Promise.race([apart.looking, apart.overdue]) : apart.looking;
    });
    await Promise.all(looks);
  }

  async #updaterOf(folder: string): Promise<() => Promise<void>> {
    if (basename(folder) !== '.git') {
      const generated = new (await import('./generated.ts')).GeneratedFolder(this.#owner, folder);
      // A folder that cannot be read shows nothing.
      return async () => this.add((await generated.news().catch(() => undefined)) ?? []);
    }
    const history = new (await import('./committed.ts')).History(this.#owner, dirname(folder));
    return async () => {
      for (const [path, values] of (await history.news()) ?? []) {
        for (const value of values) this.#fileAt(path).ever.add(value);
        this.version++;
      }
    };
  }

  #fileAt(path: string): SecretFile {
    const file = this.files.get(path) ?? { text: '', values: [], ever: new Set() };
    if (!this.files.has(path)) this.version++;
    this.files.set(path, file);
    return file;
  }

  #setApart(folder: string): void {
    if (!this.#apart.has(folder)) this.#apart.set(folder, {});
  }

  *#walk(scope: Scope, folders: number): Walk<void> {
    for (const top of this.#tops) {
      let left = folders;
      const visit = (path: string, isFile?: boolean, name = basename(path)): boolean => {
        if (mayHoldValues(`/${name}`)) this.#fileAt(path);
        if (isFile && name !== '.git') return false;
        if (!APART.test(path) || path === top) return left-- > 0;
        this.#setApart(path);
        return false;
      };
      // A link is seen by its own name, and is not followed into a folder.
      yield* walk(top, { links: true }, { real: () => top, tree: scope.find('tree') }, visit);
    }
  }
}
