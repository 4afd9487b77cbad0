import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { type FileStatus, inSlices } from 'tenon-agent/lib';
import type { Lock } from 'tenon-agent/plugins/state';
import type { Follower, TreeView } from 'tenon-agent/plugins/tree';
import { claimFolder } from './claim.ts';
import { Coverage } from './coverage.ts';
import { type Period, recordJobGap } from './gaps.ts';
import { readTracked, type Tracked } from './git/tracked.ts';
import { isUntouched, MISNAMED } from './items.ts';
import { Mirror } from './mirror.ts';
import type { Heading, Left } from './types.ts';
import { Unswept } from './unswept.ts';

/** If taking in changes took longer than this, more may have come meanwhile. */
const SLOW_REFRESH_MS = 20;
const MANY_FILES = 100;

/** A mirror that this process holds, and the changes that it has yet to take in. */
interface Claim {
  lock: Lock;
  mirror: Mirror;
  /** When the mirror was last brought up to date. */
  mirroredAt: number;
  coverage: Coverage;
  follower: Follower;
  behind: Set<string>;
  /** Those of `behind` that were found while no command ran, and have yet to be checked for an agent's work. */
  unsorted: Set<string>;
  unswept: Unswept;
}

/** A command that goes on after its call has returned. */
export type Job = { folder: string; heading(): Heading; ended?: boolean };

/** Keeps a mirror of one workspace up to date between commands, and still while one runs. */
export class Baseline {
  readonly view: TreeView;
  readonly #scope: Scope;
  readonly #closing = new AbortController();
  #tracked: Promise<Tracked | undefined> | undefined;
  #looking: Promise<void> | undefined;
  #claim: Claim | undefined;
  /** The record of the command that is running. */
  #pending: string | undefined;
  readonly #jobs = new Set<Job>();
  /** When it last asked the view for changes. */
  #askedAt = Date.now();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(view: TreeView, scope: Scope) {
    this.view = view;
    this.#scope = scope;
  }

  /** What the user has written through a memory map until now must be in the mirror before the next command runs. */
  lookAgain(): void {
    this.view.suspectFiles(Date.now());
    this.#looking = undefined;
  }

  /** Looks at the workspace and at git's index, if that is due. It writes nothing. */
  async look(): Promise<Tracked | undefined> {
    this.#tracked ??= readTracked(this.view.root, this.#scope, this.#closing.signal);
    this.#looking ??= this.view.sync();
    await this.#looking;
    return this.#tracked;
  }

  /** Does ahead what the next command would wait for. It copies files only after a command has changed many, as builds do. */
  async prepare(): Promise<void> {
    if (await this.look()) await this.#inTurn(() => this.#claimed());
    if ((this.#claim?.behind.size ?? 0) > MANY_FILES) await this.#inTurn(() => this.#refresh([]));
  }

  /** What a command could destroy for good. */
  async uncovered(): Promise<Left[]> {
    const { coverage } = await this.#inTurn(() => this.#refresh([]));
    const { root, unread } = this.view;
    const why = unread.get(root);
    if (why) return [{ path: root, why }];
    return [...coverage.uncovered].flatMap(([path, { why, spare }]) => {
      if (why === MISNAMED) return { path: dirname(path), why: 'it holds a name that is not UTF-8' };
      return spare ? [] : { path, why };
    });
  }

  /** Brings the mirror up to date, and keeps it so until `end`. `stem` names the record of the command. */
  begin(stem: string, mentioned: readonly string[]): Promise<Pick<Claim, 'mirror' | 'coverage'>> {
    return this.#inTurn(async () => {
      const began = Date.now();
      const claim = await this.#refresh(mentioned);
      if (Date.now() - began > SLOW_REFRESH_MS) await this.#refresh([]);
      const user = join(claim.mirror.folder, 'user');
      // Writing over a file makes ext4 flush it.
      rmSync(user, { force: true });
      writeFileSync(user, stem, { mode: 0o600 });
      this.#pending = `${stem}.pending`;
      return claim;
    });
  }

  /** The paths that may differ from the mirror, now that a command has ended. A sweep finds the rest. */
  async changed(command: Omit<Period, 'ended'>, mentioned: readonly string[]): Promise<ReadonlySet<string>> {
    const claim = this.#claim;
    if (!claim) throw new Error('the agent has ended');
    claim.unswept.add({ ...command, ended: Date.now() + 1 });
    await this.#ask(claim, mentioned);
    return claim.behind;
  }

  /** Before a call overwrites these files, records what a command or a job did to them unseen. */
  async beforeWriting(files: ReadonlyMap<string, FileStatus>): Promise<void> {
    if (!this.#claim) return;
    const { unswept, behind, mirror } = this.#claim;
    const suspects = [...files].flatMap(([path, status]) => {
      const known = unswept.authorOf(status) && !behind.has(path) ? mirror.get(path) : undefined;
      return known?.kind === 'file' && !isUntouched(path, status, known) ? path : [];
    });
    if (suspects.length > 0 || this.#jobs.size > 0) await this.#inTurn(() => this.#takeIn(suspects));
  }

  /** Completes the checkpoints of the commands that have ended, and brings those of jobs up to date. */
  sweep(): Promise<void> {
    return this.#inTurn(() => this.#sweep());
  }

  /** From now on, what changes between calls is recorded too. */
  addJob(job: Job): void {
    this.#jobs.add(job);
  }

  endJob(job: Job): Promise<void> {
    job.ended = true;
    return this.#inTurn(() => this.#takeIn([]));
  }

  /** If the checkpoint could not be finished, the mirror is left as it is for whoever finishes it later. */
  end(): void {
    if (this.#pending && existsSync(this.#pending)) this.#release();
    this.#pending = undefined;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#queue;
    this.#release();
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(work).catch(async (error) => {
      if (this.#closing.signal.aborted) throw error;
      await this.#sweep().catch(() => {});
      // A copy that failed must not leave the disk full.
      if (!this.#pending) this.#release({ clear: true });
      throw error;
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  async #ask(claim: Claim, also: readonly string[]): Promise<string[]> {
    this.#askedAt = Date.now();
    await this.view.sync(also);
    const paths = [...claim.follower.take().keys()];
    for (const path of paths) claim.behind.add(path);
    return paths;
  }

  /** Between commands, finds what has changed. What may be an agent's work is recorded while the mirror has its old state. */
  async #takeIn(also: readonly string[]): Promise<void> {
    const claim = this.#claim;
    if (!claim || this.#pending) return;
    const { mirror, unsorted, unswept } = claim;
    const [scope, view, began, job] = [this.#scope, this.view, this.#askedAt, [...this.#jobs].at(-1)];
    const endedJobs = [...this.#jobs].filter(({ ended }) => ended);
    for (const path of await this.#ask(claim, also)) unsorted.add(path);
    await unswept.record(unsorted, view, async () => mirror, scope);
    if (job) {
      const period = { folder: job.folder, heading: job.heading(), began, ended: Date.now() };
      await recordJobGap(period, { before: mirror, view, paths: unsorted }, claim.mirroredAt, scope);
    }
    unsorted.clear();
    for (const ended of endedJobs) this.#jobs.delete(ended);
  }

  async #sweep(): Promise<void> {
    const unswept = this.#claim?.unswept;
    const last = unswept?.commands.at(-1);
    if (this.#pending || (!last && this.#jobs.size === 0)) return;
    this.view.suspectFiles(last?.ended ?? Date.now());
    await this.#takeIn([]);
    unswept?.clear();
  }

  async #refresh(mentioned: readonly string[]): Promise<Claim> {
    const claim = await this.#claimed();
    const { mirror, coverage, behind } = claim;
    if (this.#pending) return claim;
    await this.#takeIn(mentioned);
    if (mirror.isBloated()) {
      await this.#sweep();
      mirror.clear();
      await coverage.noteAll();
    }
    // Folders come before what they hold.
    await inSlices([...behind].sort(), (path) => coverage.note(path, this.view.statusOf(path)));
    behind.clear();
    claim.mirroredAt = Date.now();
    await coverage.copy(this.#closing.signal);
    await mirror.save();
    return claim;
  }

  async #claimed(): Promise<Claim> {
    if (this.#claim) return this.#claim;
    this.#closing.signal.throwIfAborted();
    let tracked = await this.look();
    const { folder, lock } = await claimFolder(this.#scope, this.view.root);
    try {
      const mirror = await Mirror.open(folder, this.#scope);
      if (!tracked?.isCurrent()) tracked = await readTracked(this.view.root, this.#scope, this.#closing.signal);
      if (tracked && !(tracked.isCurrent() && (await mirror.borrowFrom(tracked)))) tracked = undefined;
      tracked?.remember(this.#scope);
      const coverage = new Coverage(this.view, mirror, tracked);
      const claim: Claim = {
        lock,
        mirror,
        mirroredAt: Date.now(),
        coverage,
        follower: this.view.follow(),
        behind: new Set(),
        unsorted: new Set(),
        unswept: new Unswept(folder),
      };
      this.#claim = claim;
      await coverage.noteAll();
      await mirror.save();
      return claim;
    } finally {
      if (!this.#claim) lock.release();
    }
  }

  #release({ clear = false } = {}): void {
    const claim = this.#claim;
    this.#claim = undefined;
    try {
      claim?.follower.stop();
      const keep = this.#pending && existsSync(this.#pending) ? 'all' : claim?.unswept.commands[0] && 'index';
      claim?.mirror.close(keep);
      if (clear && !keep) claim?.mirror.clear();
    } finally {
      claim?.lock.release();
    }
  }
}
