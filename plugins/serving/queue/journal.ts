import { closeSync, existsSync, openSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { asMap, eraseRecords, logsIn, tryJson } from 'tenon-agent/lib';
import type { Lock, State } from 'tenon-agent/plugins/state';
import type { Submission } from './types.ts';

const VERSION = 2;
const SLACK = 4 * 2 ** 20;
const MAX_MESSAGES = 2000;

/** A job that has not ended, with what it was sent and how often it has been begun again. */
export type OpenJob = { job: Submission; messages: unknown[]; reruns: number };

type JournalHeader = { version: number; workspace: string };
type JournalLine = { add: OpenJob } | { id: string; event: 'message' | 'rerun' | 'end'; message?: unknown };

function apply(open: Map<string, OpenJob>, line: JournalLine): void {
  if ('add' in line) return void open.set(line.add.job.id, line.add);
  const known = open.get(line.id);
  if (!known) return;
  if (line.event === 'message') known.messages.push(line.message);
  else if (line.event === 'rerun') known.reruns++;
  else open.delete(line.id);
}

/** A line that is not JSON was cut short by a crash, and so was never acknowledged. */
function linesOf(path: string): unknown[] {
  return readFileSync(path, 'utf8')
    .split('\n')
    .map(tryJson)
    .filter((record) => record !== undefined);
}

/** The jobs that this process has taken and not ended, in a file of its own: a header, then an event a line. */
export class Journal {
  readonly #state: State;
  readonly #workspace: string;
  readonly #folder: string;
  readonly #path: string;
  readonly #open = new Map<string, OpenJob>();
  #lock: Lock | undefined;
  #fd: number | undefined;
  /** How much more may be written before the ended jobs are cleared out. */
  #room = 0;
  /** How often the file has been replaced, and up to which time its name is on disk. */
  #rewrites = { made: 0, synced: 0 };

  constructor(state: State, workspace: string) {
    this.#state = state;
    this.#workspace = workspace;
    this.#folder = join(state.home, 'queue');
    this.#path = join(this.#folder, `${Date.now()}-${Math.random().toString(36).slice(2)}.jsonl`);
  }

  add(job: Submission): void {
    this.#write({ add: { job, messages: [], reruns: 0 } });
  }

  /** Keeps a message for the job's next run. False if it has as many as can be kept. */
  send(id: string, message: unknown): boolean {
    if (Number(this.#open.get(id)?.messages.length) >= MAX_MESSAGES) return false;
    this.#write({ id, event: 'message', message });
    return true;
  }

  /** Records that the job is being run again, and returns the number of this rerun. */
  rerun(id: string): number {
    this.#write({ id, event: 'rerun' });
    return this.#open.get(id)?.reruns ?? 0;
  }

  end(id: string): void {
    // It has ended even if that cannot be written.
    this.#open.delete(id);
    this.#write({ id, event: 'end' });
  }

  /** Resolves once what has been recorded would outlast a power cut. */
  async sync(): Promise<void> {
    const { made, synced } = this.#rewrites;
    await this.#state.sync(this.#path, made > synced);
    this.#rewrites.synced = made;
  }

  /** Takes over the jobs that dead processes left in this workspace, oldest first. */
  async adopt(): Promise<OpenJob[]> {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder).sort() : [];
    const paths = names.filter((name) => name.endsWith('.jsonl')).map((name) => join(this.#folder, name));
    return (await Promise.all(paths.map((path) => this.#adopt(path)))).flat();
  }

  /** Erases a key's jobs from every journal of this workspace, except those that this process has yet to end. */
  async forget(key: string): Promise<void> {
    if (this.#fd !== undefined) {
      this.#rewrite();
      await this.sync();
    }
    for (const path of await logsIn(this.#folder)) {
      if (path === this.#path) continue;
      const jobs = new Set<unknown>();
      let isOurs: boolean | undefined;
      await eraseRecords(path, (record) => {
        const { workspace, add, id } = asMap(record);
        const job = asMap(asMap(add).job);
        isOurs ??= workspace === this.#workspace;
        if (isOurs && job.key === key) jobs.add(job.id);
        return jobs.has(job.id ?? id);
      });
    }
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    if (this.#lock && this.#open.size === 0) rmSync(this.#path, { force: true });
    this.#lock?.release();
    [this.#fd, this.#lock, this.#room] = [undefined, undefined, 0];
  }

  async #adopt(path: string): Promise<OpenJob[]> {
    const lock = this.#state.tryLock(`${path}.lock`);
    if ('owner' in lock) return [];
    try {
      const [header, ...lines] = (existsSync(path) ? linesOf(path) : []) as [JournalHeader?, ...JournalLine[]];
      if (header?.version !== VERSION || header.workspace !== this.#workspace) return [];
      const left = new Map<string, OpenJob>();
      for (const line of lines) apply(left, line);
      const jobs = [...left.values()].filter(({ job }) => !this.#open.has(job.id));
      for (const add of jobs) this.#write({ add });
      if (jobs.length > 0) await this.sync();
      rmSync(path);
      return jobs;
    } finally {
      lock.release();
    }
  }

  #write(line: JournalLine): void {
    const fd = this.#fd !== undefined && this.#room > 0 ? this.#fd : this.#rewrite();
    const text = `\n${JSON.stringify(line)}`;
    writeFileSync(fd, text);
    this.#room -= text.length;
    apply(this.#open, line);
  }

  #rewrite(): number {
    const lock = this.#lock ?? this.#state.tryLock(`${this.#path}.lock`);
    if ('owner' in lock) throw new Error(`${this.#path} is locked by ${lock.owner}.`);
    this.#lock = lock;
    const lines = [
      { version: VERSION, workspace: this.#workspace },
      ...[...this.#open.values()].map((add) => ({ add })),
    ];
    const text = lines.map((line) => JSON.stringify(line)).join('\n');
    // Acknowledged jobs must be on disk in the new file before it replaces the old one.
    writeFileSync(`${this.#path}.tmp`, text, { mode: 0o600, flush: this.#open.size > 0 });
    renameSync(`${this.#path}.tmp`, this.#path);
    this.#rewrites.made++;
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = openSync(this.#path, 'a');
    this.#room = text.length + SLACK;
    return this.#fd;
  }
}
