import type { Context } from 'tenon-agent/kernel';
import type { AssistantMessage, UserMessage } from 'tenon-agent/plugins/models';
import type { RunResult } from './types.ts';

/** Text that a plugin adds to the next request. */
export interface Note {
  text: string;
  /** A keyed note stands: it is part of the system prompt, and is appended again only when its text changes. */
  key?: string;
  /** When this keyed note changes or goes, the system prompt is rebuilt instead, at the price of the cache. */
  rebuilds?: boolean;
}

/** A run of the loop: one prompt, and every turn until the answer. */
export interface Run {
  input: UserMessage;
  signal: AbortSignal;
  context: Context;
  /** It goes on from the log, so `input` is not new. */
  resumed?: boolean;
  /** The result that the run and `agent_end` will give. A plugin may set fields that it has added to `RunResult`. */
  result: RunResult;
}

/** The request about to be made. `input` is there when it is the first since a user's message. */
export type Turn = { input?: UserMessage; signal: AbortSignal };

declare module 'tenon-agent/kernel' {
  interface Hooks {
    input(message: UserMessage, signal: AbortSignal): UserMessage;
    start(run: Run): void;
    context(notes: Note[], turn: Turn): Note[];
    /** Text returned here is sent to the model, and the run goes on. */
    stop(reply: AssistantMessage, run: Run): string;
  }
}
