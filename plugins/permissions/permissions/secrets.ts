import { existsSync } from 'node:fs';
import type { Effect, Scope } from 'tenon-agent/kernel';
import { contains, pathBelow } from 'tenon-agent/lib';
import { keysIn } from './key-shapes.ts';
import { pathLimits } from './path-limits.ts';
import { isFolder } from './paths.ts';
import { isInstalled, isSecretKind } from './places.ts';
import { longestFirst, redact } from './redact.ts';
import { givenSecrets } from './secret-values.ts';
import type { RuleStore } from './store.ts';
import { atOnce, walk } from './tree.ts';
import { WorkspaceSecrets } from './workspace-secrets.ts';

/** Masking a shorter value would garble all text, and give the value away by doing so. */
const MIN_SECRET_LENGTH = 4;
/** So many folders take no time that a user would notice. */
const NEAR_FOLDERS = 1000;
const LONG_WAIT_MS = 3000;
const EVERYWHERE = { history: true, generated: true };
/** A read-only command that prints old versions of open files, where a secret may have stood before it was moved. */
const SHOWS_HISTORY = /^git\b.* (show|blame|cat-file|-p|--patch)\b/;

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

export const mayReadAnything = (effects: readonly Effect[]): boolean => effects.some(({ kind }) => kind === 'opaque');

/** Whether a call has looked into installed packages. A search tool names the file of each line that it shows. */
const showsPackages = (effects: readonly Effect[], output: string): boolean =>
  effects.some(
    ({ kind, target, listing, filtered }) =>
      kind === 'read' && !listing && (!filtered || /node_modules|site-packages/.test(output)) && isFolder(target),
  );

/** The files that are closed, and the values that must not be shown. */
export class Secrets {
  readonly #store: RuleStore;
  readonly #owner: Scope;
  readonly #concealed = new Set<string>();
  readonly #redactedFor = new WeakSet<object>();
  readonly #writers = new WeakSet<Scope>();
  readonly #known = new WeakMap<object, KnownSecrets>();
  /** By workspace, so that they outlast a change of the rules and are shared with sub-agents. */
  readonly #found = new WeakMap<object, WorkspaceSecrets>();

  constructor(store: RuleStore, owner: Scope) {
    this.#store = store;
    this.#owner = owner;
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

  /** The closed files in a folder that the searches so far have found. */
  knownIn(folder: string, scope: Scope): string[] {
    const found = [...this.#foundIn(scope).files.keys()];
    return found.filter((path) => contains(folder, path) && this.#store.unreadable(scope, path) && existsSync(path));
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
    const { includes } = scope.get('workspace');
    this.#foundIn(scope).add(
      effects.flatMap(({ kind, target }) => (kind === 'read' && includes(target) ? target : [])),
    );
    return this.#search(scope, mayReadAnything(effects) ? Infinity : NEAR_FOLDERS);
  }

  /** Does what the next call would wait for. An agent that has changed a file usually runs a program next. */
  async searchAhead(scope: Scope): Promise<void> {
    await this.#search(scope, NEAR_FOLDERS);
    if (this.#writers.has(scope) && !this.#foundIn(scope).hasSearched(Infinity)) await this.#search(scope, Infinity);
  }

  /** Begins, while a program runs, the searches that its result will wait for. */
  searchMeanwhile(scope: Scope): void {
    this.#foundIn(scope)
      .searchApart(scope, EVERYWHERE)
      .catch(() => {});
  }

  /** Comes before a call's result is masked. It reads again what the call may have changed, and all that it may show. */
  async catchUp(scope: Scope, effects: readonly Effect[], output: string, isJob: boolean): Promise<void> {
    const found = this.#foundIn(scope);
    const written = effects.filter(({ kind }) => kind === 'write').map(({ target }) => target);
    const isProgram = isJob || mayReadAnything(effects);
    found.add(written);
    if (isProgram || written.length > 0) this.#refresh(scope);
    const showsHistory = effects.some(({ kind, target }) => kind === 'exec' && SHOWS_HISTORY.test(target));
    const history = isProgram || showsHistory;
    const generated = isProgram || showsPackages(effects, output);
    if (!history && !generated) return;
    const note = "Looking for secrets in git's history and installed packages. This is slow only the first time.";
    const timer = setTimeout(() => scope.warn(note), LONG_WAIT_MS);
    await found.searchApart(scope, { history, generated, showsHistory }).finally(() => clearTimeout(timer));
  }

  #search(scope: Scope, folders: number): Promise<unknown> {
    return this.#foundIn(scope).search(scope, folders, () => this.#refresh(scope));
  }

  #foundIn(scope: Scope): WorkspaceSecrets {
    const workspace = scope.get('workspace');
    const found = this.#found.get(workspace) ?? new WorkspaceSecrets(this.#owner, workspace);
    this.#found.set(workspace, found);
    found.watch(scope);
    return found;
  }

  /** The known values, and the keys that the text holds. Longest first. */
  #candidates(text: string, scope: Scope): string[] {
    const found = this.#foundIn(scope);
    const known = this.#known.get(this.#store.view(scope));
    // A command, such as an export, makes no call first.
    if (!known && !scope.find('session')) found.searchNow(scope, NEAR_FOLDERS);
    const isCurrent = known?.concealed === this.#concealed.size && known.version === found.version;
    const { values } = isCurrent ? known : this.#refresh(scope);
    const keys = keysIn(text);
    return keys.length > 0 ? longestFirst([...values, ...keys]) : values;
  }

  /** The values in the workspace's files that the rules close, or that would be closed if they were not in a package. */
  #inFiles(scope: Scope, found: WorkspaceSecrets): string[] {
    const { root } = scope.get('workspace');
    const [secret, examples]: [string[], string[]] = [[], []];
    for (const path of found.files.keys()) {
      const staysOpen = isInstalled(pathBelow(root, path) ?? path) || path.endsWith('.npmrc');
      if ((staysOpen && isSecretKind(path)) || this.#store.unreadable(scope, path)) secret.push(path);
      else if (!staysOpen && /\.env|\.vars/.test(path)) examples.push(path);
    }
    found.read([...secret, ...examples]);
    // What an open file, such as an example, shows anyway is no secret.
    const shown = new Set(examples.flatMap((path) => found.files.get(path)?.values ?? []));
    return secret.flatMap((path) => [...(found.files.get(path)?.ever ?? [])]).filter((value) => !shown.has(value));
  }

  #refresh(scope: Scope): KnownSecrets {
    const found = this.#foundIn(scope);
    found.searchNow(scope, 0);
    const options = (scope.find('config')?.layers ?? []).map(({ config }) => config.plugins);
    const values = [
      ...this.#concealed,
      ...storedSecrets(scope),
      ...givenSecrets(scope, options),
      ...this.#inFiles(scope, found),
    ];
    const known = {
      values: longestFirst(values.filter(({ length }) => length >= MIN_SECRET_LENGTH).flatMap(withItsLines)),
      version: found.version,
      concealed: this.#concealed.size,
    };
    this.#known.set(this.#store.view(scope), known);
    return known;
  }
}
