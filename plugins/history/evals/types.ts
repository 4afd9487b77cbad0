import type { StopReason } from 'tenon-agent/plugins/loop';
import type { Usage } from 'tenon-agent/plugins/models';

/** What a second model said to the request of the final turn, or why it said nothing. */
export type Shadow = { model: string } & (
  | { error: string }
  | {
      answer: string;
      /** The tools that it would have called instead of answering. They are never run. */
      calls: string[];
      usage: Usage;
      /** What the real final turn cost, to set beside `usage.cost`. */
      against: number | null;
      /** The probability that the two answers are equivalent, and the plugin (or `rule`) that judged it. */
      equivalent: number;
      judge: string;
    }
);

/** One line of a file in the home folder's `evals`: one prompt and how it ended. */
export interface EvalRecord {
  /** The format's version, which is always the first field of the line. */
  version: 1;
  /** ISO 8601. */
  time: string;
  workspace: string;
  session: string;
  request: string;
  model: string;
  answer: string;
  stopReason: StopReason;
  turns: number;
  ms: number;
  /** The run's usage, without the shadow model's. */
  usage: Usage;
  shadow?: Shadow;
}
