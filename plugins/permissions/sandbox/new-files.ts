import { realpathSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Effect } from 'tenon-agent/kernel';
import { contains, type FileStatus, fileStatus } from 'tenon-agent/lib';
import type { Follower, TreeView } from 'tenon-agent/plugins/tree';
import type { PathLimits } from 'tenon-agent/plugins/workspace';
import { gitFolderOf } from './git.ts';
import { isCheckedOut } from './git-index.ts';
import { isManifest, Manifests } from './manifests.ts';
import type { OwnFiles } from './own-files.ts';

/** What the command that is watched may leave behind. */
export type CreationRules = Pick<PathLimits, 'mayCreate' | 'maySetScript'>;
/** Is told why a file must go, and its new name or why it has none. Without `to`, it stays for the user to judge. */
export type SetAsideReport = (from: string, why: string, to?: string | Error) => void;

const APPEARED = 'appeared while a confined command ran, and it would run later or a rule protects it';
const GOT_SCRIPT = 'got an install script while a confined command ran, and is put back without that change';
const MAY_HAVE_GOT_SCRIPT = 'got an install script while a confined command ran';

/** A link is new if it was replaced, since only the file that it leads to could be made read-only. */
const isNew = (earlier: FileStatus | undefined, now: FileStatus): boolean =>
  !earlier || (earlier.kind === 'link' && earlier.ctimeMs !== now.ctimeMs);

function freeName(path: string): string {
  for (let count = 1; ; count++) {
    const name = `${path}.set-aside${count > 1 ? `-${count}` : ''}`;
    if (!fileStatus(name)) return name;
  }
}

/** Watches what confined commands create in one workspace. Mounts can protect only the paths that exist. */
export class NewFiles {
  readonly own: OwnFiles;
  readonly #view: TreeView;
  readonly #report: SetAsideReport;
  readonly #manifests: Manifests;
  readonly #git: string | undefined;
  /** One for each command that still has a process running. */
  readonly #running = new Set<{ rules: CreationRules; missing: Set<string> }>();
  /** The names under which files were set aside. */
  readonly #setAsideAs: string[] = [];
  #follower: Follower | undefined;

  /** `git` is that program's path. It is used only on a repository that no confined command can have made. */
  constructor(view: TreeView, own: OwnFiles, report: SetAsideReport, git?: string) {
    this.own = own;
    this.#view = view;
    this.#report = report;
    this.#manifests = new Manifests(view);
    this.#git = gitFolderOf(view.root) && git;
  }

  close(): void {
    this.#manifests.close();
  }

  /** Watches until what it gives is called. The paths in `unseen` are looked at although the view may leave them out. */
  async watch(rules: CreationRules, unseen: readonly string[]): Promise<() => Promise<void>> {
    await this.#view.sync();
    if (this.#running.size === 0) await this.#manifests.acceptAll();
    const command = { rules, missing: new Set(unseen.filter((path) => !fileStatus(path))) };
    this.#running.add(command);
    this.#follower ??= this.#view.follow();
    return () =>
      this.review().finally(() => {
        this.#running.delete(command);
        if (this.#running.size > 0) return;
        this.#follower?.stop();
        this.#follower = undefined;
      });
  }

  /**
   * Sets aside what has been created and must not be. What `others` may have written stays, since the system does not
   * say who wrote a file. It is reported, unless they named it.
   */
  async review(others: readonly Effect[] = []): Promise<void> {
    if (!this.#follower) return;
    // The system does not report a write through a memory map.
    await this.#view.sync(this.#manifests.paths());
    const commands = [...this.#running];
    const changed = this.#follower?.take() ?? new Map<string, undefined>();
    for (const { missing } of commands)
      for (const path of missing) if (fileStatus(path) && !changed.has(path)) changed.set(path, undefined);
    const isOthers = (path: string): boolean =>
      others.some(
        ({ kind, target }) =>
          kind === 'opaque' || (kind === 'write' && (contains(target, path) || contains(path, target))),
      );
    const isNamed = (path: string): boolean =>
      others.some(({ kind, target }) => kind === 'write' && contains(path, target));

    const breaksRule = (path: string): boolean => commands.some(({ rules }) => !rules.mayCreate(path));
    // A rule such as `migrations/*` covers the new name too.
    const setAside = this.#setAsideAs.filter(breaksRule);
    const reported: string[] = [];

    for (const path of [...changed.keys()].sort()) {
      if (setAside.some((name) => contains(name, path))) continue;
      const status = fileStatus(path);
      const isForbidden = (): boolean => breaksRule(path) || (isManifest(path) && status?.kind === 'link');
      // A build copies files of any name into its output.
      const isOutput = this.#view.outputFolderOf(dirname(path)) !== undefined;
      if (status && isOthers(path) && !isOutput && !isNamed(path) && !reported.some((top) => contains(top, path))) {
        const appeared = isNew(changed.get(path), status) && isForbidden();
        const why = appeared ? APPEARED : this.#withoutNewScripts(path) && MAY_HAVE_GOT_SCRIPT;
        if (why && !this.#isCheckedOut(path)) {
          this.#report(path, why);
          reported.push(path);
        }
      }
      if (isOthers(path) || isOutput) this.#manifests.accept(path);
      else this.#reviewScripts(path);
      if (!status) this.own.delete(path);
      else if (isOthers(path)) {
        for (const { missing } of commands) missing.delete(path);
        this.own.check(path);
      } else if (!isNew(changed.get(path), status)) this.own.touch(path);
      else if (!isOutput && isForbidden()) this.#setAside(path, APPEARED);
      else this.own.add(path);
      if (!isOthers(path)) this.own.touch(dirname(path));
    }
  }

  #withoutNewScripts(path: string): string | undefined {
    const isForbidden = (name: string): boolean =>
      [...this.#running].some(({ rules }) => !rules.maySetScript(path, name));
    return this.#manifests.withoutNewScripts(path, isForbidden);
  }

  #isCheckedOut(path: string): boolean {
    return this.#git !== undefined && isCheckedOut(path, this.#view.root, this.#git);
  }

  #reviewScripts(path: string): void {
    const text = this.#withoutNewScripts(path);
    if (text) this.#setAside(path, GOT_SCRIPT, text);
  }

  #setAside(path: string, why: string, replacement?: string): void {
    if (this.#isCheckedOut(path)) return void this.#manifests.accept(path);
    try {
      // A folder above it may have been swapped for a link that leads out of the workspace.
      if (realpathSync.native(dirname(path)) !== dirname(path)) return;
      const name = freeName(path);
      renameSync(path, name);
      this.#setAsideAs.push(name);
      if (replacement) writeFileSync(path, replacement, { flag: 'wx' });
      this.#report(path, why, name);
    } catch (error) {
      this.#report(path, why, error as Error);
    }
  }
}
