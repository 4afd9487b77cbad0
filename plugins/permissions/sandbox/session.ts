import { type Effect, messageOf, type Release, type Scope } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { Env } from 'tenon-agent/plugins/processes';
import type { Confined } from 'tenon-agent/plugins/shell';
import type { TreeView } from 'tenon-agent/plugins/tree';
import type { PathLimits, Workspace } from 'tenon-agent/plugins/workspace';
import { AccessMap } from './access.ts';
import { openBackend } from './backend.ts';
import { programFolders } from './installed.ts';
import { isEnvFile, narrowLimits, ownPathFolders, type WorkspaceSurvey, wideLimits } from './limits.ts';
import { commandsFit, filesFit } from './needs.ts';
import { NewFiles, type SetAsideReport } from './new-files.ts';
import {
  type CommandLimits,
  maskedFiles,
  mayBeInTheWay,
  namedIn,
  obstaclesIn,
  PRIVATE_TMP,
  privateServer,
  privateServerForUser,
} from './notes.ts';
import { OwnFiles } from './own-files.ts';
import { findProgram } from './programs.ts';
import { hides, ProtectedPaths } from './protected.ts';
import { systemAndToolchains } from './toolchains.ts';
import type { Backend, SandboxLimits, SandboxOptions } from './types.ts';
import { uncoveredFor } from './uncovered.ts';
import { withoutSecrets } from './variables.ts';

/** Bubblewrap takes 9,000 arguments at most, and a time that grows with the square of its mounts. */
const MAX_MOUNTS = 500;
/** Sub-agents and personas bring rules of their own, and each approval that is remembered makes new ones. */
const MAX_RULE_SETS = 8;
const LEFT_IN_PLACE = 'It stays, since an unconfined program ran too and may have done that. Check it';

/** The sandbox of one session and its sub-agents. */
export class SessionSandbox {
  /** Whether the user has let this session's confined programs load `.env` files. */
  loadsEnvFiles = false;
  /** Whether the model has been told that one is hidden. */
  hidesEnvFiles = false;
  readonly #scope: Scope;
  readonly #options: SandboxOptions;
  readonly #protected = new Map<PathLimits, ProtectedPaths[]>();
  readonly #newFiles = new Map<TreeView, NewFiles>();
  readonly #onPath = new WeakMap<Workspace, string[]>();
  /** The effects of the calls that ran confined. */
  readonly #confined = new WeakSet<Effect>();
  readonly #said = new Set<string>();
  /** Notes for the model that wait for the next result of a confined command. */
  readonly #pending: string[] = [];
  #backend: Promise<Backend> | undefined;
  #toolchains: string[] | undefined;

  constructor(scope: Scope, options: SandboxOptions) {
    this.#scope = scope;
    this.#options = options;
    scope.onDispose(() => {
      this.#forgetRuleSets(0);
      for (const files of this.#newFiles.values()) files.close();
    });
  }

  /** Rejects if there is no sandbox that works, and tries again the next time. */
  open(signal?: AbortSignal): Promise<Backend> {
    this.#backend ??= openBackend(this.#scope, this.#options.network, signal).catch((error) => {
      this.#backend = undefined;
      throw error;
    });
    return this.#backend;
  }

  /** Does the slow part of a first command ahead. Each command still brings the survey up to date. */
  async prepare(caller: Scope): Promise<void> {
    await this.open();
    await this.#survey(caller);
  }

  /** Whether a call could do its work within the narrow limits. */
  async fits(effects: readonly Effect[], readOnly: boolean, caller: Scope): Promise<boolean> {
    const { root, includes } = caller.get('workspace');
    const uncovered = readOnly ? [] : await uncoveredFor(caller);
    if (uncovered.includes(root)) return false;

    const rules = caller.get('policy').pathLimits(caller);
    const { view, protectedPaths } = await this.#survey(caller);
    if (protectedPaths.length + uncovered.length > MAX_MOUNTS) {
      const message = `Commands are asked about, since the sandbox would have to protect over ${MAX_MOUNTS} separate paths here.`;
      if (this.#isNews(message)) caller.warn(message);
      return false;
    }
    if (hides(rules.of(root)) || !commandsFit(effects)) return false;
    // Most lines name no file but those that any command can read, and then the limits need not be worked out.
    const isPlain = ({ kind, target }: Effect): boolean => kind === 'read' && includes(target) && !rules.of(target);
    const onFiles = effects.filter((effect) => /read|write/.test(effect.kind) && !effect.scripted && !isPlain(effect));
    if (onFiles.length === 0) return true;
    const access = new AccessMap((await this.#narrow(effects, readOnly, caller)).limits);
    return filesFit(onFiles, { access, rules, view });
  }

  /** Confines a command that nobody has approved. */
  async confineUnasked(line: string, env: Env, effects: readonly Effect[], caller: Scope): Promise<Confined> {
    const readOnly = effects.some((effect) => effect.readOnly);
    for (const effect of effects) this.#confined.add(effect);
    const backend = await this.open();
    const { view, limits } = await this.#narrow(effects, readOnly, caller);
    const { cwd, includes } = caller.get('workspace');
    const confined = await backend.confine({ line, cwd, env: withoutSecrets(env, caller) }, limits);

    const rules = caller.get('policy').pathLimits(caller);
    const onPath = this.#onPathFor(caller);
    const creation = { ...rules, mayCreate: (path: string) => !onPath.includes(path) && rules.mayCreate(path) };
    const newFiles = this.#newFilesIn(view);
    const stopWatching = readOnly ? undefined : await newFiles.watch(creation, [...onPath, ...programFolders(view)]);
    const endJob = readOnly ? undefined : await caller.find('checkpoints')?.coverJob(caller);
    const writesTmp = effects.some(
      ({ kind, target }) => kind === 'write' && contains('/tmp', target) && !includes(target),
    );
    const kept = this.#describe(limits, caller, '/tmp', this.#remedy(readOnly));
    const namesHidden = namedIn(line, kept.hidden).length > 0;
    return {
      ...confined,
      release: () => Promise.all([confined.release(), stopWatching?.(), endJob?.()]),
      notes: async (output, failed) => {
        await newFiles.review();
        await newFiles.own.save(rules);
        const obstacles = this.#obstacles(output, kept, caller);
        const masked = maskedFiles(kept, caller);
        this.hidesEnvFiles ||= kept.hidden.some(isEnvFile);
        const isUnexplained = failed && obstacles.length === 0 && this.#isNews('a failure');
        return [
          ...obstacles,
          ...(isUnexplained ? [mayBeInTheWay(kept)] : []),
          ...(masked && (this.#isNews(masked) || failed || namesHidden) ? [masked] : []),
          ...(writesTmp && this.#isNews(PRIVATE_TMP) ? [PRIVATE_TMP] : []),
          ...this.#servers(backend, kept),
          ...this.#pending.splice(0),
        ];
      },
    };
  }

  /** Confines a command that was allowed or approved. */
  async confineAllowed(line: string, env: Env, caller: Scope): Promise<Confined> {
    const backend = await this.open();
    const limits = wideLimits(await this.#survey(caller), this.#options, caller);
    const confined = await backend.confine({ line, cwd: caller.get('workspace').cwd, env }, limits);
    const kept = this.#describe(limits, caller, '$TMPDIR', 'The user has every command confined.');
    return {
      ...confined,
      notes: async (output) => [...this.#obstacles(output, kept, caller), ...this.#servers(backend, kept)],
    };
  }

  /** Tells what a call changes from what confined commands create in the background meanwhile. */
  async around(effects: readonly Effect[]): Promise<Release> {
    const review = (others?: readonly Effect[]): Promise<unknown> =>
      Promise.all([...this.#newFiles.values()].map((files) => files.review(others)));
    await review();
    return async () => void (await review(effects.filter((effect) => !this.#confined.has(effect))));
  }

  async #survey(caller: Scope): Promise<WorkspaceSurvey> {
    const tree = await caller.load('tree');
    const { root, real } = caller.get('workspace');
    const rules = caller.get('policy').pathLimits(caller);
    const folders = [root, ...caller.get('settings').addDirs.map(real)];
    const lists = this.#protected.get(rules) ?? folders.map((folder) => new ProtectedPaths(tree.view(folder), rules));
    this.#protected.delete(rules);
    this.#protected.set(rules, lists);
    this.#forgetRuleSets(MAX_RULE_SETS);
    const found = await Promise.all(lists.map((list) => list.current()));
    return { view: tree.view(root), protectedPaths: found.flatMap((paths) => [...paths]) };
  }

  async #narrow(
    effects: readonly Effect[],
    readOnly: boolean,
    caller: Scope,
  ): Promise<{ view: TreeView; limits: SandboxLimits }> {
    const survey = await this.#survey(caller);
    const newFiles = this.#newFilesIn(survey.view);
    const uncovered = readOnly ? [] : await uncoveredFor(caller);
    const loading = { name: 'load_env', input: {}, effects: [{ kind: 'opaque', target: 'load_env' } as const] };
    this.#toolchains ??= systemAndToolchains(this.#scope);
    const facts = {
      ...survey,
      effects,
      readOnly,
      toolchains: this.#toolchains,
      onPath: this.#onPathFor(caller),
      uncovered,
      isOwn: (path: string) => newFiles.own.hasAll(path),
      loadsEnvFiles: this.loadsEnvFiles || caller.get('policy').judge(loading, caller).vote === 'allow',
    };
    return { view: survey.view, limits: narrowLimits(facts, this.#options, caller) };
  }

  #onPathFor(caller: Scope): string[] {
    const folders = this.#onPath.get(caller.get('workspace')) ?? ownPathFolders(caller);
    this.#onPath.set(caller.get('workspace'), folders);
    return folders;
  }

  #forgetRuleSets(keep: number): void {
    for (const [rules, lists] of this.#protected) {
      if (this.#protected.size <= keep) return;
      for (const list of lists) list.close();
      this.#protected.delete(rules);
    }
  }

  #newFilesIn(view: TreeView): NewFiles {
    const { shown } = this.#scope.get('workspace');
    const report: SetAsideReport = (from, why, to) => {
      const outcome =
        typeof to === 'string' ? `It was set aside as ${shown(to)}` : `It could not be set aside: ${messageOf(to)}`;
      const message = `${shown(from)} ${why}. ${to ? outcome : LEFT_IN_PLACE}.`;
      this.#scope.warn(message);
      this.#pending.push(message);
    };
    const files =
      this.#newFiles.get(view) ??
      new NewFiles(view, new OwnFiles(view, this.#scope.find('session')), report, findProgram(this.#scope, 'git'));
    this.#newFiles.set(view, files);
    return files;
  }

  #remedy(readOnly: boolean): string {
    if (readOnly) return 'Commands may only read for now.';
    return this.#options.confine === true
      ? 'To widen its limits, the user can add an allow rule for the command.'
      : 'To ask to run a command unconfined, give sandbox: false.';
  }

  #describe({ hidden, readOnly, writable }: SandboxLimits, caller: Scope, tmp: string, remedy: string): CommandLimits {
    const { root, includes } = caller.get('workspace');
    return {
      hidden: [...new Set(hidden.filter(includes))],
      readOnly: [...new Set(readOnly.filter(includes))],
      writes: writable.includes(root) && !readOnly.includes(root) ? `the workspace and ${tmp}` : tmp,
      remedy,
    };
  }

  #obstacles(output: string, kept: CommandLimits, caller: Scope): string[] {
    const obstacles = obstaclesIn(output, kept, caller);
    return obstacles.length > 0 ? [`This ran in the sandbox: ${obstacles.join('; ')}. ${kept.remedy}`] : [];
  }

  #servers(backend: Backend, { remedy }: CommandLimits): string[] {
    const ports = backend.ports?.().filter((port) => this.#isNews(`port ${port}`)) ?? [];
    if (ports.length === 0) return [];
    if (this.#options.confine === 'auto') this.#scope.warn(privateServerForUser(ports));
    return [`${privateServer(ports)} ${remedy}`];
  }

  #isNews(subject: string): boolean {
    return !this.#said.has(subject) && Boolean(this.#said.add(subject));
  }
}
