/** A job to add to the queue. */
export interface Submission<Input = unknown> {
  /** The caller chooses the id, which is also the idempotency key: a job with a known id is not added again. */
  id: string;
  /** Which handler runs it. */
  name: string;
  /** Jobs of one key run one at a time, in the order they were acknowledged. */
  key: string;
  /** The input, which must be JSON data. */
  input: Input;
}

/** A job as its handler sees it. */
export interface QueueJob<Input = unknown> extends Submission<Input> {
  /** It may have begun before, in a process that died. Go on from what was stored then. */
  rerun: boolean;
  /** Aborted when this process must let go of the job. It then runs again elsewhere, whatever the handler returns. */
  signal: AbortSignal;
  /** Tells followers, in order. It does not wait, so a crash may lose the last few events. */
  publish(event: string): void;
  /** Gives `listener` each message for this job, those sent before it began or to an earlier run too. */
  listen(listener: (message: unknown) => void): void;
}

/** What the handler returned, as JSON, or the message of what it threw. A job that throws is not run again. */
export type JobOutcome = { output: unknown } | { error: string };

/** A job, with its `outcome` once it has ended. */
export type JobState = Submission & { outcome?: JobOutcome };

/** An event of a job. Offsets are above 0 and always increase, across reruns too, but need not be consecutive. */
export type PublishedEvent = { offset: number; event: string };

/**
 * Durable jobs, in order by key. Any process that shares the queue can answer for any job. An ended job, and the older
 * events of a long one, may be forgotten. `queueConformance` in `tenon-agent/testing` checks a provider.
 */
export interface Queue {
  /** Starts running jobs of this name here, those that a dead process left first. */
  work<Input>(name: string, handler: (job: QueueJob<Input>) => Promise<unknown>): Promise<Worker>;
  /** Resolves once the job would survive a power cut. If the id is known, it gives that job instead, and adds none. */
  submit(job: Submission): Promise<JobState>;
  find(id: string): Promise<JobState | undefined>;
  /** The ids of a key's jobs that have not ended, in order. */
  pending(key: string): Promise<string[]>;
  /** Waits for the job to end. Rejects if it is unknown, or this process lets go of the queue first. */
  outcome(id: string): Promise<JobOutcome>;
  /** The events after an offset, in batches, until the job ends or `signal` aborts. It reads only when asked. */
  follow(id: string, after: number, signal: AbortSignal): AsyncIterable<PublishedEvent[]>;
  /** Hands JSON to the job's listener. False if the job has ended, is unknown, or has too many messages to keep. */
  send(id: string, message: unknown): Promise<boolean>;
  /** Erases the ended jobs of a key, with their inputs, events and outcomes. */
  forget?(key: string): Promise<void>;
}

/** Runs the jobs of one name in this process, until it is drained. */
export interface Worker {
  /**
   * Resolves once this process runs none of these jobs. A queue that others share takes no more meanwhile. After
   * `graceMs` it aborts the `signal` of those that are left, and leaves them to run again.
   */
  drain(graceMs: number): Promise<void>;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    queue: Queue;
  }
}
