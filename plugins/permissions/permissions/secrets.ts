import { join } from 'node:path';
import type { Effect, Scope } from 'tenon-agent/kernel';
import { contains, MASK } from 'tenon-agent/lib';
import { keysIn } from './key-shapes.ts';
import { pathLimits } from './path-limits.ts';
import { longestFirst, redact } from './redact.ts';
import { secretValues, valuesInFile, valuesInText } from './secret-values.ts';
import type { RuleStore } from './store.ts';
import { atOnce, type Walk, walk, withoutBlocking } from './tree.ts';

/** Masking a shorter value would garble all text, and give the value away by doing so. */
const MIN_SECRET_LENGTH = 4;

/** Files of names and values, secret or not. */
const SETTINGS_FILE =
  /(^|[\\/])(\.env[^\\/]*|\.dev\.vars[^\\/]*|\.npmrc|\.?secrets?(\.[\w.]+)?)$|\.(env|tfvars(\.json)?)$/i;
const NOT_SEARCHED = /[\\/](\.git|\.?venv|target|vendor|dist|\.next|\.cache)$/;
const NEVER_SEARCHED = /[\\/]\.git$/;
/** A line as a `.env` file has it, perhaps in a diff or after the name of its file. */
const VARIABLE = /(?:^[-+ ]?|:)(?:export )?([A-Z][A-Z\d_]{1,80})=["']?([^\s"']{8,})/gm;
/** A path as git takes it after a revision, or shows it in a diff. */
const IN_GIT = /(?<=[\w}^~]:|^--- a\/|^\+\+\+ b\/)[\w./-]+/gm;
/** So many folders take no time that a user would notice. */
const NEAR_FOLDERS = 1000;
const SEARCH_AGAIN_MS = 60_000;

/** The files of settings in a workspace, nearest to its root first, in at most `folders` folders below that. */
function* settingsFiles(scope: Scope, folders: number, leftOut = NOT_SEARCHED): Walk<string[]> {
  const { root, cwd } = scope.get('workspace');
  const files = new Set<string>();
  for (const top of new Set([root, cwd])) {
    let left = folders;
    const visit = (path: string, isFile?: boolean, name = path): boolean => {
      if (SETTINGS_FILE.test(name)) files.add(path);
      return !isFile && !leftOut.test(path) && left-- > 0;
    };
    // A link is seen by its own name, and is not followed into a folder.
    yield* walk(top, { links: true }, { real: () => top, tree: scope.find('tree') }, visit);
  }
  return [...files];
}

type Search = { at: number; done: Promise<unknown> };

/** The files of settings that have been found in one workspace. */
interface WorkspaceFiles {
  paths: Set<string>;
  /** The latest search of each extent. */
  searches: Map<number, Search>;
  /** Rises when a file is found or changes. */
  version: number;
  /** The values in git's history. */
  committed: Set<string>;
  /** The search that each sign of an unknown secret has led to. */
  traced: Map<string, Search>;
  isWatched?: boolean;
}
/** `version` and `concealed` say how things stood when the values were read. */
type KnownSecrets = { values: string[]; version: number; concealed: number };

function storedSecrets(scope: Scope): string[] {
  return scope
    .registry('secretStores')
    .list()
    .flatMap((store) => {
      try {
        return store.values(scope);
      } catch {
        return []; // A damaged store is reported to whoever needs a key from it.
      }
    });
}

const conversationOf = (scope: Scope): object => scope.find('session')?.top ?? scope;

/** Output is redacted line by line, so each long line of a secret, such as a private key, is a secret too. */
const withItsLines = (value: string): string[] => [value, ...(value.match(/^[\w+/=]{20,}$/gm) ?? [])];

/** The files that are closed, and the values that must not be shown. */
export class Secrets {
  readonly #store: RuleStore;
  readonly #concealed = new Set<string>();
  readonly #redactedFor = new WeakSet<object>();
  readonly #writers = new WeakSet<Scope>();
  readonly #known = new WeakMap<object, KnownSecrets>();
  /** By workspace, so that they outlast a change of the rules and are shared with sub-agents. */
  readonly #files = new WeakMap<object, WorkspaceFiles>();

  constructor(store: RuleStore) {
    this.#store = store;
  }

  paths(scope: Scope): string[] {
    const view = this.#store.view(scope);
    const { workspace } = view.places;
    const closed = (path: string): boolean => this.#store.unreadable(scope, path);
    const real = (path: string): string => workspace.real(path);
    const found = pathLimits(view).closedElsewhere();
    for (const folder of [workspace.root, ...scope.get('settings').addDirs])
      atOnce(walk(folder, {}, { real, tree: scope.find('tree') }, (path) => !(closed(path) && found.push(path))));
    return [...new Set(found)];
  }

  conceal(value: string): void {
    this.#concealed.add(value);
  }

  redact(text: string, scope: Scope): string {
    const safe = redact(text, this.#candidates(text, scope));
    if (safe !== text) this.#redactedFor.add(conversationOf(scope));
    return safe;
  }

  /** Whether a secret has been replaced in any text for this session or its sub-agents, since it was opened. */
  hasRedacted(scope: Scope): boolean {
    return this.#redactedFor.has(conversationOf(scope));
  }

  within(content: Buffer, scope: Scope): string[] {
    const text = content.toString();
    return this.#candidates(text, scope).filter((value) => text.includes(value));
  }

  /**
   * Comes before a call. A program may load any file's secrets, so only that waits for all of a large workspace. The
   * start of a run pays for the root's own files alone.
   */
  search(scope: Scope, effects: readonly Effect[] = []): Promise<unknown> {
    if (effects.some(({ kind }) => kind === 'write')) this.#writers.add(scope);
    return this.#search(scope, effects.some(({ kind }) => kind === 'opaque') ? Infinity : NEAR_FOLDERS);
  }

  /** Does what the next call would wait for. An agent that has changed a file usually runs a program next. */
  async searchAhead(scope: Scope): Promise<void> {
    await this.#search(scope, NEAR_FOLDERS);
    if (this.#writers.has(scope) && !this.#filesOf(scope).searches.has(Infinity)) await this.#search(scope, Infinity);
  }

  /** Reads the files again after a call that may have changed them, and those that it has written. */
  refresh(scope: Scope, written: readonly string[] = []): KnownSecrets {
    const files = this.#filesOf(scope);
    const before = files.paths.size;
    for (const path of [...atOnce(settingsFiles(scope, 0)), ...written])
      if (SETTINGS_FILE.test(path)) files.paths.add(path);
    if (files.paths.size > before) files.version++;
    return this.#learn(scope, [...files.paths]);
  }

  /**
   * Git's history and build output take too long to search before every program. So they are searched once a program's
   * output looks like an unknown secret, or once it or its command names a closed file as git does.
   */
  async trace(output: string, effects: readonly Effect[], scope: Scope): Promise<void> {
    const commands = effects.flatMap(({ kind, target }) => (kind === 'exec' ? target : []));
    const named = [...commands, output].flatMap((text) => text.match(IN_GIT) ?? []);
    const variables = [...output.matchAll(VARIABLE)].flatMap(([, name = '', text = '']) =>
      text.includes(MASK) ? [] : secretValues({ [name]: text }, true).map((value) => ({ name, value })),
    );
    const signs = [
      ...variables.map(({ name }) => name),
      ...named.filter((path) => this.#isClosedSettings(path, scope)),
    ];
    const { traced } = this.#filesOf(scope);
    const fresh = signs.filter((sign) => Date.now() - (traced.get(sign)?.at ?? 0) > SEARCH_AGAIN_MS);
    if (fresh.length > 0) {
      const suspects = variables.map(({ value }) => value);
      const search = { at: Date.now(), done: this.#searchEverywhere(scope, suspects) };
      for (const sign of fresh) traced.set(sign, search);
    }
    await Promise.all(signs.map((sign) => traced.get(sign)?.done));
  }

  #isClosedSettings(path: string, scope: Scope): boolean {
    return SETTINGS_FILE.test(path) && this.#store.unreadable(scope, join(scope.get('workspace').root, path));
  }

  /** If the history is too large to search, the `suspects` count as secret. */
  async #searchEverywhere(scope: Scope, suspects: string[]): Promise<void> {
    const { committedFiles } = await import('./committed.ts');
    const [versions, paths] = await Promise.all([
      committedFiles(scope, (path) => path.endsWith('.npmrc') || this.#isClosedSettings(path, scope)),
      withoutBlocking(settingsFiles(scope, Infinity, NEVER_SEARCHED)),
    ]);
    const files = this.#filesOf(scope);
    for (const value of versions?.flatMap(({ path, text }) => valuesInText(text, path)) ?? suspects)
      files.committed.add(value);
    files.version++;
    this.refresh(scope, paths);
  }

  #search(scope: Scope, folders: number): Promise<unknown> {
    const { searches } = this.#filesOf(scope);
    const last = searches.get(folders);
    if (last && Date.now() - last.at <= SEARCH_AGAIN_MS) return last.done;
    // A view that is being made reads every folder anyway.
    const done = Promise.resolve(folders === Infinity && scope.find('tree')?.settled(scope.get('workspace').root))
      .then(() => withoutBlocking(settingsFiles(scope, folders)))
      .then((files) => this.refresh(scope, files));
    searches.set(folders, { at: Date.now(), done });
    done.catch(() => searches.delete(folders));
    return done;
  }

  #filesOf(scope: Scope): WorkspaceFiles {
    const workspace = scope.get('workspace');
    const files: WorkspaceFiles = this.#files.get(workspace) ?? {
      paths: new Set(),
      searches: new Map(),
      version: 0,
      committed: new Set(),
      traced: new Map(),
    };
    this.#files.set(workspace, files);
    const tree = files.isWatched ? undefined : scope.find('tree');
    if (!tree) return files;
    files.isWatched = true;
    // A job that is running can print a secret as soon as it is saved.
    tree.onChange((path, name) => {
      if (!SETTINGS_FILE.test(name) || !contains(workspace.root, path)) return;
      files.paths.add(path);
      files.version++;
    });
    return files;
  }

  /** The known values, and the keys that the text holds. Longest first. */
  #candidates(text: string, scope: Scope): string[] {
    const view = this.#store.view(scope);
    // A command, such as an export, makes no call first.
    if (!this.#known.has(view) && !scope.find('session'))
      this.refresh(scope, atOnce(settingsFiles(scope, NEAR_FOLDERS)));
    const known = this.#known.get(view);
    const isCurrent = known?.concealed === this.#concealed.size && known.version === this.#filesOf(scope).version;
    const { values } = isCurrent ? known : this.refresh(scope);
    const keys = keysIn(text);
    return keys.length > 0 ? longestFirst([...values, ...keys]) : values;
  }

  #learn(scope: Scope, files: string[]): KnownSecrets {
    const { env, keys } = scope.get('settings');
    const { committed, version } = this.#filesOf(scope);
    const options = (scope.find('config')?.layers ?? []).map(({ config }) => config.plugins);
    const closed = files.filter((path) => this.#store.unreadable(scope, path));
    // What an open file, such as an example, shows anyway is no secret.
    const shown = new Set(
      files.filter((path) => /\.env|\.vars/.test(path) && !closed.includes(path)).flatMap(valuesInFile),
    );
    const found = [
      ...this.#concealed,
      ...storedSecrets(scope),
      ...Object.values(keys).flatMap((apiKey) => secretValues({ apiKey })),
      ...[env, ...options].flatMap((named) => secretValues(named)),
      ...[...closed.flatMap(valuesInFile), ...committed].filter((value) => !shown.has(value)),
    ];
    const known = {
      values: longestFirst(found.filter(({ length }) => length >= MIN_SECRET_LENGTH).flatMap(withItsLines)),
      version,
      concealed: this.#concealed.size,
    };
    this.#known.set(this.#store.view(scope), known);
    return known;
  }
}
