import type { Usage } from 'tenon-agent/plugins/models';

/** One thing that happened. All text is redacted and short. */
export interface TraceStep {
  /**
   * `agent` spans a sub-agent's whole run. `stop` ends a run without an answer. `event` is anything else in the log,
   * such as a compaction.
   */
  kind: 'prompt' | 'model' | 'tool' | 'agent' | 'decision' | 'stop' | 'event';
  name: string;
  /** In ms since 1970. */
  start: number;
  ms: number;
  /** The request to the model that it belongs to, from 1 in each task. */
  turn: number;
  /** The sub-agent that it happened in. */
  agent?: string;
  /** `unfinished`: it is still running, or the process was killed first. */
  status?: string;
  detail?: string;
  /** Who allowed a call, chose a model or answered a question. */
  why?: string;
  usage?: Usage;
}

/**
 * Usage and counts. `cost` is in US dollars, for the model calls whose price is known. The others are counted in
 * `unpriced`.
 */
export type RunTotals = Usage & { cost: number } & Record<
    'unpriced' | 'models' | 'tools' | 'failures' | 'agents' | 'ms',
    number
  >;

/** A prompt, and all that was done until the next. */
export interface TracedRun extends RunTotals {
  id: string;
  session: string;
  title: string;
  start: number;
  status: string;
  /** In the order that they were logged. */
  steps: TraceStep[];
}

/** One attempt at a benchmark's task, as Harbor scored it. The totals are of the sessions in its folder. */
export interface Trial extends RunTotals {
  /** The folder of the run that it was part of. */
  job: string;
  task: string;
  /** `error`: it ended without a score. */
  verdict: 'passed' | 'failed' | 'error';
  sessions: string[];
}

/** One benchmark run, with the totals of its trials. */
export type BenchmarkJob = RunTotals & { name: string; trials: number; passed: number };

/** Everything that the telemetry page shows. */
export interface TelemetryReport {
  version: 1;
  created: number;
  totals: RunTotals;
  /** Latest first. */
  tasks: TracedRun[];
  /** Both are empty unless the report is on Harbor's folders. */
  jobs: BenchmarkJob[];
  trials: Trial[];
}
