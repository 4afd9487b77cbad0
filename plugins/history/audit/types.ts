import type { CastVote, Effect, ToolOutcome } from 'tenon-agent/kernel';

/** One call, as the session's log tells it. */
export interface AuditedCall {
  /** Its place among the session's calls, from 1. */
  number: number;
  id: string;
  /** The call that made this one. */
  parentId?: string;
  /** The sub-agent's session, if it was made there. */
  session?: string;
  name: string;
  input: unknown;
  /** When it was asked for, as ISO 8601. */
  time: string;
  /** `unfinished` means that no outcome is stored, because the call is still running or the process was killed. */
  status: ToolOutcome['status'] | 'unstarted' | 'unfinished';
  verdict?: 'allow' | 'ask' | 'deny';
  reason?: string;
  /** Who answered, if it was asked. */
  approval?: ToolOutcome['approval'];
  /** How long it ran, and how long it waited for an answer before that. */
  ms?: number;
  waitMs?: number;
  effects: readonly Effect[];
  votes: CastVote[];
}

/** One thing that happened, and why. `call` is there for a call. */
export type Explanation = { type: string; time: string; text: string; call?: AuditedCall };
