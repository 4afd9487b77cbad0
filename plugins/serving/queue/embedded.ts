import { messageOf, within } from 'tenon-agent/kernel';
import { JobFeed } from './feed.ts';
import type { Journal } from './journal.ts';
import type { JobOutcome, JobState, PublishedEvent, Queue, QueueJob, Submission, Worker } from './types.ts';

/**
 * Ended jobs are forgotten, oldest first, past `size` characters of input and events. Each job adds `each` as overhead.
 */
const KEPT = { size: 8 * 2 ** 20, each: 4096 };

/** Limits reruns, because a job that kills its process would otherwise do so at every start. */
const MAX_RUNS = 20;
const MAX_UNHEARD = 100;

type JobHandler = (job: QueueJob) => Promise<unknown>;
type EndedJob = { state: JobState & { outcome: JobOutcome }; feed: JobFeed; size: number };

/** A job that has not ended. */
class LiveJob {
  readonly state: Submission;
  readonly rerun: boolean;
  readonly feed: JobFeed;
  readonly outcome: Promise<JobOutcome>;
  /** The messages that no listener has received yet. */
  readonly messages: unknown[];
  listener = (message: unknown): void => void this.messages.push(message);
  settle!: (outcome: JobOutcome | Promise<JobOutcome>) => void;
  /** Resolves once the job would outlast a power cut. Nobody is told of it before. */
  synced: Promise<void> | undefined;
  running?: { controller: AbortController; done: Promise<void> };

  constructor(state: Submission, rerun: boolean, messages: unknown[]) {
    this.state = state;
    this.rerun = rerun;
    this.messages = [...messages];
    // The events of the run that died are lost, so new offsets start above any that its followers may hold.
    this.feed = new JobFeed(rerun ? Date.now() * 1000 : 0);
    this.outcome = new Promise((resolve) => (this.settle = resolve));
    this.outcome.catch(() => {});
  }
}

export class EmbeddedQueue implements Queue {
  readonly #journal: Journal;
  readonly #handlers = new Map<string, JobHandler>();
  readonly #live = new Map<string, LiveJob>();
  readonly #lines = new Map<string, LiveJob[]>();
  readonly #ended = new Map<string, EndedJob>();
  #endedSize = 0;

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  async work<Input>(name: string, handler: (job: QueueJob<Input>) => Promise<unknown>): Promise<Worker> {
    for (const { job, messages } of await this.#journal.adopt())
      if (!this.#known(job.id)) this.#enqueue(new LiveJob(job, true, messages));
    this.#handlers.set(name, handler as JobHandler);
    for (const key of this.#lines.keys()) this.#advance(key);
    return { drain: (graceMs) => this.#drain(name, graceMs) };
  }

  async submit(job: Submission): Promise<JobState> {
    if (this.#known(job.id)) return (await this.find(job.id)) ?? job;
    this.#journal.add(job);
    const added = new LiveJob(job, false, []);
    added.synced = this.#journal.sync();
    // It begins while the disk works.
    this.#enqueue(added);
    await added.synced;
    return job;
  }

  async find(id: string): Promise<JobState | undefined> {
    await this.#live.get(id)?.synced;
    return this.#known(id)?.state;
  }

  async pending(key: string): Promise<string[]> {
    return (this.#lines.get(key) ?? []).map(({ state }) => state.id);
  }

  async outcome(id: string): Promise<JobOutcome> {
    const outcome = this.#live.get(id)?.outcome ?? this.#ended.get(id)?.state.outcome;
    if (!outcome) throw new Error(`There is no job ${id}.`);
    return outcome;
  }

  follow(id: string, after: number, signal: AbortSignal): AsyncIterable<PublishedEvent[]> {
    const feed = this.#known(id)?.feed;
    return feed ? feed.follow(after, signal) : new JobFeed(0).follow(0, AbortSignal.abort());
  }

  async send(id: string, message: unknown): Promise<boolean> {
    const job = this.#live.get(id);
    if (!job || job.messages.length >= MAX_UNHEARD) return false;
    try {
      if (!this.#journal.send(id, message)) return false;
    } catch {
      // If the disk is full, the message is still delivered, because it may be the one that stops the job.
    }
    job.listener(message);
    await this.#journal.sync().catch(() => {});
    return true;
  }

  async forget(key: string): Promise<void> {
    for (const [id, { state }] of this.#ended) if (state.key === key) this.#drop(id);
    await this.#journal.forget(key);
  }

  #drop(id: string): void {
    const job = this.#ended.get(id);
    this.#ended.delete(id);
    this.#endedSize -= job?.size ?? 0;
    job?.feed.clear();
  }

  #known(id: string): LiveJob | EndedJob | undefined {
    return this.#live.get(id) ?? this.#ended.get(id);
  }

  #enqueue(job: LiveJob): void {
    const { state } = job;
    this.#live.set(state.id, job);
    this.#lines.set(state.key, [...(this.#lines.get(state.key) ?? []), job]);
    this.#advance(state.key);
  }

  #advance(key: string): void {
    const job = this.#lines.get(key)?.[0];
    const handler = job && this.#handlers.get(job.state.name);
    if (!job || !handler || job.running) return;
    const controller = new AbortController();
    job.running = { controller, done: this.#run(job, handler, controller.signal) };
  }

  async #run(job: LiveJob, handler: JobHandler, signal: AbortSignal): Promise<void> {
    const { state, feed, rerun } = job;
    const listen: QueueJob['listen'] = (listener) => {
      job.listener = listener;
      for (const message of job.messages.splice(0)) listener(message);
    };
    const outcome = await Promise.resolve({ ...state, rerun, signal, listen, publish: feed.publish.bind(feed) })
      .then((given) => {
        if (rerun && this.#journal.rerun(state.id) >= MAX_RUNS)
          throw new Error(`The job was cut short ${MAX_RUNS} times, and is given up.`);
        return handler(given);
      })
      .then(
        (output): JobOutcome => ({ output }),
        (error): JobOutcome => ({ error: messageOf(error) }),
      );
    if (signal.aborted) return;
    try {
      this.#journal.end(state.id);
    } catch {
      // On a full disk the job is run again after a restart, which its handler is ready for.
    }
    this.#remove(job);
    this.#remember({ state: { ...state, outcome }, feed, size: 0 });
    job.settle(outcome);
    this.#advance(state.key);
  }

  #remove(job: LiveJob): void {
    const { id, key } = job.state;
    const rest = this.#lines.get(key)?.filter((other) => other !== job) ?? [];
    if (rest.length > 0) this.#lines.set(key, rest);
    else this.#lines.delete(key);
    this.#live.delete(id);
    job.feed.end();
  }

  #remember(job: EndedJob): void {
    job.size = job.feed.size + JSON.stringify(job.state).length + KEPT.each;
    this.#endedSize += job.size;
    for (const id of this.#ended.keys()) {
      if (this.#endedSize <= KEPT.size) break;
      this.#drop(id);
    }
    this.#ended.set(job.state.id, job);
  }

  /** No other process would run the waiting jobs, so draining runs them too. */
  async #drain(name: string, graceMs: number): Promise<void> {
    const left = (): LiveJob[] => [...this.#live.values()].filter(({ state }) => state.name === name);
    await Promise.allSettled([within(graceMs, Promise.all(left().map(({ outcome }) => outcome)))]);
    this.#handlers.delete(name);
    const jobs = left();
    for (const { running } of jobs) running?.controller.abort();
    await Promise.all(jobs.map(({ running }) => running?.done));
    for (const job of jobs) {
      this.#remove(job);
      job.settle(Promise.reject(new Error('The job was left for the next start.')));
    }
  }
}
