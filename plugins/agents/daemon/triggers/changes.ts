// Turns changed files into goals. Nobody can tell a command's writes from a person's, so both count. To end a loop,
// a trigger adds only so many goals until a file changes while no such goal is under way.
import { messageOf } from 'tenon-agent/kernel';
import type { Daemon } from '../types.ts';
import { fire, type Trigger } from './read.ts';

const MAX_IN_A_ROW = 4;
const MAX_NAMED = 200;
const POLL_MS = 500;

/** What a trigger has yet to act on. */
type Backlog = { paths: Set<string>; inARow: number; timer?: NodeJS.Timeout };

function named(paths: Set<string>, separator: string): string {
  const more = paths.size > MAX_NAMED ? [`and ${paths.size - MAX_NAMED} more`] : [];
  return [...[...paths].sort().slice(0, MAX_NAMED), ...more].join(separator);
}

/** The changes of all the watching triggers, since the goal of one can set off another. */
export class Changes {
  readonly #daemon: Daemon;
  readonly #backlogs = new Map<Trigger, Backlog>();
  /** The triggers whose goals are under way, each with whether its goal had ended at the last look. */
  readonly #working = new Map<Trigger, boolean>();
  #poll: NodeJS.Timeout | undefined;

  constructor(daemon: Daemon) {
    this.#daemon = daemon;
  }

  /** Whether a goal that changes have set off is under way. */
  get isWorking(): boolean {
    return this.#working.size > 0;
  }

  add(trigger: Trigger, path: string): void {
    const backlog = this.#backlogs.get(trigger) ?? { paths: new Set(), inARow: 0 };
    this.#backlogs.set(trigger, backlog);
    backlog.paths.add(path);
    this.#flushIn(trigger.debounce * 1000, trigger, backlog);
    if (this.isWorking) return;
    // No goal made this change, so the count starts again.
    for (const [other, waiting] of this.#backlogs) {
      if (waiting.inARow >= MAX_IN_A_ROW) this.#flushIn(other.debounce * 1000, other, waiting);
      waiting.inARow = 0;
    }
  }

  /** What still waits is stored as goals, for the next start. */
  async close(): Promise<void> {
    const backlogs = [...this.#backlogs];
    this.#backlogs.clear();
    for (const [, { timer }] of backlogs) clearTimeout(timer);
    clearInterval(this.#poll);
    for (const [trigger, backlog] of backlogs) await this.#fire(trigger, backlog);
  }

  #flushIn(ms: number, trigger: Trigger, backlog: Backlog): void {
    clearTimeout(backlog.timer);
    backlog.timer = setTimeout(() => this.#flush(trigger, backlog).catch((error) => this.#report(trigger, error)), ms);
  }

  async #flush(trigger: Trigger, backlog: Backlog): Promise<void> {
    const isBusy = await this.#daemon.board.busy(trigger.name);
    if (!this.#backlogs.has(trigger) || backlog.paths.size === 0) return;
    const isLooping = backlog.inARow >= MAX_IN_A_ROW;
    if (isBusy || (isLooping && this.#working.has(trigger))) return this.#flushIn(POLL_MS, trigger, backlog);
    if (isLooping)
      return this.#daemon.log(
        'warn',
        `Trigger ${trigger.name} may be setting itself off, so these files wait for your next change: ${named(backlog.paths, ', ')}. If its goal writes them, leave them out of "watch".`,
      );
    backlog.inARow++;
    this.#working.set(trigger, false);
    this.#poll ??= setInterval(() => this.#lookAtGoals(), POLL_MS);
    await this.#fire(trigger, backlog);
  }

  async #fire(trigger: Trigger, backlog: Backlog): Promise<void> {
    const { board, log } = this.#daemon;
    const { paths } = backlog;
    if (paths.size === 0) return;
    backlog.paths = new Set();
    const goal = await fire(board, trigger, `These files changed:\n${named(paths, '\n')}`).catch((error) => {
      backlog.paths = new Set([...paths, ...backlog.paths]);
      throw error;
    });
    log('info', `Trigger ${trigger.name} added goal ${goal}.`);
  }

  /** A goal counts until it has been seen ended twice, since the news of its last writes takes a moment. */
  async #lookAtGoals(): Promise<void> {
    for (const trigger of this.#working.keys()) {
      const hasEnded = !(await this.#daemon.board.busy(trigger.name).catch(() => true));
      if (hasEnded && this.#working.get(trigger)) this.#working.delete(trigger);
      else this.#working.set(trigger, hasEnded);
    }
  }

  #report({ name }: Trigger, error: unknown): void {
    this.#daemon.log('error', `Trigger ${name}: ${messageOf(error)}`);
  }
}
