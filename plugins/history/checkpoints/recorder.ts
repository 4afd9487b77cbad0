import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Effect, messageOf, type Release, type Scope } from 'tenon-agent/kernel';
import { contains, explainFullDisk, fileStatus } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/permissions';
import type { Session } from 'tenon-agent/plugins/sessions';
import type { Checkpoints, Workspace } from 'tenon-agent/plugins/workspace';
import { Baseline, type Job } from './baseline.ts';
import { capture } from './capture.ts';
import { salvageAll } from './finish.ts';
import { CREDENTIALS, REPOSITORY } from './items.ts';
import { type NamedScan, scanNamed, TOO_MUCH } from './named.ts';
import { baseOf, folderOf } from './records.ts';
import { sizeNotice } from './size.ts';
import type { Heading, Left, Reach } from './types.ts';
import { Unswept } from './unswept.ts';

/** How long a session that is closing waits for its sweep. A longer one is left to whoever next needs the result. */
const CLOSING_MS = 30;
const MAX_NAMED = 5;

function reachOf(effects: readonly Effect[], workspace: Workspace): Reach {
  const [deep, shallow, mentioned] = [new Set<string>(), new Set<string>(), new Set<string>()];
  let whole = false;
  for (const { kind, target, via, listing, scripted } of effects) {
    if (kind === 'opaque' || (kind === 'write' && !listing && contains(target, workspace.root))) whole = true;
    // What a script may write is a guess, and the call is opaque anyway.
    else if (kind === 'read' || (kind === 'write' && scripted)) mentioned.add(target);
    else if (kind === 'write') {
      (listing ? shallow : deep).add(target);
      // `rm` and `mv` act on a link itself, not on where it leads.
      const link = via && join(workspace.real(dirname(via)), basename(via));
      if (link && link !== target) deep.add(link);
      for (let up = dirname(target); !fileStatus(up) && up !== dirname(up); up = dirname(up)) shallow.add(up);
    }
  }
  return { deep: [...deep], shallow: [...shallow], workspace: whole, mentioned: [...mentioned] };
}

/** What is not covered, whatever it holds. A home folder is never copied, since it is vast and holds keys. */
function neverCovered(scope: Scope): Left[] {
  const { root, real } = scope.get('workspace');
  const { addDirs, userHome } = scope.get('settings');
  const added = addDirs.map((path) => ({ path, why: 'an added folder' }));
  if (CREDENTIALS.test(root)) return [{ path: root, why: 'credentials' }, ...added];
  return contains(root, real(userHome)) ? [{ path: root, why: 'it holds your home folder' }, ...added] : added;
}

/** Makes the checkpoints of one agent's calls. */
export class Recorder implements Checkpoints {
  readonly #scope: Scope;
  readonly #baselines = new Map<string, Baseline>();
  /** A session's killed calls are dealt with before anything else is changed. */
  readonly #salvaged = new WeakMap<Session, Promise<void>>();
  /** The sweeps that earlier processes have left undone. */
  #left: Unswept[] | undefined;
  /** The commands whose calls are running, and that become jobs if they outlast them. */
  readonly #launched = new Map<Job, Baseline>();
  readonly #said = new Set<string>();
  #hasWritten = false;

  constructor(scope: Scope) {
    this.#scope = scope;
    scope.onDispose(() => Promise.all([...this.#baselines.values()].map((baseline) => baseline.close())));
  }

  /** Uses the wait for the model to spare the next command a wait. Nothing is written until the agent has written. */
  async getReady(scope: Scope): Promise<void> {
    const baseline = await this.#baselineOf(scope);
    await baseline?.[this.#hasWritten ? 'prepare' : 'look']();
  }

  beginRun(scope: Scope): void {
    this.#baselines.get(scope.get('workspace').root)?.lookAgain();
  }

  /** Completes the checkpoints of the commands that have ended. */
  async sweep(): Promise<void> {
    await Promise.all([...this.#baselines.values()].map((baseline) => baseline.sweep()));
  }

  /** Covers one call. Its checkpoint goes to the top session, whichever sub-agent made it and wherever. */
  async cover(effects: readonly Effect[], top: Session, scope: Scope): Promise<Release> {
    const folder = folderOf(scope, top.id);
    const workspace = scope.get('workspace');
    const explain = (error: unknown): string => messageOf(explainFullDisk(error, baseOf(scope))).replace(/\.?$/, '.');
    try {
      if (!this.#salvaged.has(top)) this.#salvaged.set(top, this.#takeUp(top, scope));
      await this.#salvaged.get(top);
      this.#hasWritten = true;
      const reach = reachOf(effects, workspace);
      const program = effects.some(({ kind }) => kind === 'exec' || kind === 'opaque');
      const heading = { root: workspace.root, entry: top.entries.length, program };
      const named = reach.workspace ? undefined : await this.#lookAtNamed(reach, heading, scope);
      if (!named) reach.workspace = true;
      const baseline = reach.workspace ? await this.#baselineOf(scope) : undefined;
      const uncovered = reach.workspace ? neverCovered(scope) : [];
      const finish = await capture(scope, { folder, heading, reach, baseline, named, uncovered });
      if (reach.workspace) this.#warnOfGaps(await this.uncovered(scope), scope);
      return () => {
        for (const [job, watching] of this.#launched) watching.addJob(job);
        this.#launched.clear();
        return finish().catch((error) =>
          scope.warn(`What a call changed is not yet stored for undo: ${explain(error)}`),
        );
      };
    } catch (error) {
      throw new Error(
        `Not run, since it could not be undone: ${explain(error)} To go without undo, set plugins.checkpoints to false.`,
      );
    }
  }

  async uncovered(scope: Scope): Promise<Left[]> {
    const always = neverCovered(scope);
    if (scope.find('session')?.top.ephemeral !== false)
      return [{ path: scope.get('workspace').root, why: 'this session keeps nothing on disk' }, ...always];
    return [...always, ...((await (await this.#baselineOf(scope))?.uncovered()) ?? [])];
  }

  async coverJob(scope: Scope): Promise<Release> {
    const top = scope.find('session')?.top;
    const baseline = scope.find('delegation')?.place ? undefined : await this.#baselineOf(scope);
    if (!baseline || !top || top.ephemeral) return () => {};
    const heading = (): Heading => ({ root: baseline.view.root, entry: top.entries.length, program: true, job: true });
    const job = { folder: folderOf(scope, top.id), heading };
    this.#launched.set(job, baseline);
    return () => (this.#launched.delete(job) ? undefined : baseline.endJob(job));
  }

  /** Undefined if a folder is too large to copy. The mirror then has the part of it that is worth keeping. */
  async #lookAtNamed(reach: Reach, heading: Heading, scope: Scope): Promise<NamedScan | undefined> {
    const named = await scanNamed(reach, heading, scope);
    const statuses = [...named.found.values()];
    this.#left ??= Unswept.all(scope);
    for (const left of this.#left) if (statuses.some((one) => left.authorOf(one))) await left.sweepIfLeft(this.#scope);
    await this.#baselines.get(heading.root)?.beforeWriting(named.found);
    const isTooLarge = (top: string): boolean => named.skipped.get(top) === TOO_MUCH && contains(heading.root, top);
    return reach.deep.some(isTooLarge) ? undefined : named;
  }

  async #takeUp(top: Session, scope: Scope): Promise<void> {
    top.scope.onDispose(() => Promise.race([this.sweep().catch(() => {}), sleep(CLOSING_MS, null, { ref: false })]));
    await salvageAll(folderOf(scope, top.id), scope).catch((error) => scope.warn(messageOf(error)));
    const notice = this.#hasWritten ? undefined : sizeNotice(scope);
    if (notice) scope.warn(notice);
  }

  async #baselineOf(scope: Scope): Promise<Baseline | undefined> {
    const { root } = scope.get('workspace');
    if (neverCovered(scope).some(({ path }) => path === root)) return undefined;
    const view = (await this.#scope.load('tree')).view(root);
    const known = this.#baselines.get(root);
    if (known?.view === view) return known;
    // Sub-agents' worktrees come and go.
    for (const [other, baseline] of this.#baselines)
      if ((other === root || !existsSync(other)) && this.#baselines.delete(other)) baseline.close().catch(() => {});
    const baseline = new Baseline(view, this.#scope);
    this.#baselines.set(root, baseline);
    return baseline;
  }

  /** Says once, before a command runs, what users would expect to be covered and is not. */
  #warnOfGaps(uncovered: readonly Left[], scope: Scope): void {
    const expected = ['ignored', 'an added folder', REPOSITORY, "Tenon's own"];
    const gaps = uncovered.filter(({ path, why }) => !expected.includes(why) && !this.#said.has(path));
    if (gaps.length === 0) return;
    for (const { path } of gaps) this.#said.add(path);
    const named = gaps.slice(0, MAX_NAMED).map(({ path, why }) => `${scope.get('workspace').shown(path)} (${why})`);
    const more = gaps.length > MAX_NAMED ? `, and ${gaps.length - MAX_NAMED} more` : '';
    scope.warn(`Undo does not cover what commands do to: ${named.join(', ')}${more}.`);
  }
}
