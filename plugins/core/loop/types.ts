import type { Approval, Awaitable, Events, Part, RunOptions, Schema, Scope } from 'tenon-agent/kernel';
import type { ModelObject } from 'tenon-agent/plugins/config';
import type { AssistantMessage, ModelSettings, Usage, UserMessage } from 'tenon-agent/plugins/models';
import type { PendingCall, Session } from 'tenon-agent/plugins/sessions';

/** The limits at which a run is stopped. */
export interface RunLimits {
  /** The maximum number of requests to the model in one run. */
  maxTurns?: number;
  /** The maximum cost of one run, in US dollars. */
  maxCost?: number;
  /** The maximum duration of one run, in seconds. */
  timeout?: number;
}

/** A message of a conversation that the caller has kept. */
export interface InputMessage {
  role: 'user' | 'assistant';
  content: string | readonly Part[];
}

/** Answers for the calls that wait, by `callId` or `approvalId`. */
export type Answers = Record<string, boolean | Pick<Approval, 'approved' | 'reason' | 'by'>>;

/** The options of one prompt. */
export interface PromptOptions<Output = unknown> extends RunLimits, ModelSettings, Pick<RunOptions, 'context'> {
  signal?: AbortSignal;
  /** Paths of files to send along, or parts that are ready. */
  attachments?: readonly (string | Part)[];
  /** The answer must be JSON that fits this, and is given as `output`. */
  schema?: Schema<Output>;
  /** Earlier messages, which are added to the session before this one. */
  messages?: readonly InputMessage[];
  /** The model for this run, in place of the agent's. */
  model?: string | ModelObject;
  /** Added to the agent's instructions for this run. */
  instructions?: string;
  /** Told this run's events, and no other run's. */
  onEvent?: Parameters<Session['subscribe']>[0];
  /**
   * The message is stored already, by a run that was cut short. This one goes on from there. A call that had started
   * is not run again: the model is told that it may have run. One that had not is made now.
   */
  resume?: boolean;
  /** With `resume`. A waiting call that these leave out goes on waiting. Without them, each is asked about again. */
  answers?: Answers;
  /** Whether the run may suspend. Default: unless it is a sub-agent's, whose caller must then pass on what is `pending`. */
  canWait?: boolean;
  /** What `screen` found. The message and the attachments must be those that it gave. */
  screening?: Screening;
  /** For a run that is prepared while still queued. `timeout` counts from when this resolves. */
  timedFrom?: Promise<unknown>;
}

/** What the filters found in a message ahead of its run. It is JSON, and holds nothing of the message. */
export interface Screening extends Partial<Block> {
  /** The names of the filters, which the run does not ask about it again. */
  by: string[];
  decisions: Events['decision'][];
}

/** Ends the run as `blocked`, with this text for an answer. */
export type Block = { block: string };
/** Has the model try again, and tells it this. */
export type Retry = { retry: string };

/**
 * Sees each message before any hook, listener or store does. It returns nothing to pass the message, or another to take
 * its place. While a filter has `reply`, replies are sent whole once they have passed, and not streamed.
 */
export interface MessageFilter {
  name: string;
  input?(message: UserMessage, signal: AbortSignal, scope: Scope): Awaitable<UserMessage | Block | undefined>;
  reply?(
    message: AssistantMessage,
    signal: AbortSignal,
    scope: Scope,
  ): Awaitable<AssistantMessage | Block | Retry | undefined>;
}

/**
 * Why a run ended. `stuck` means that calls kept repeating or failing, and `length` that the output limit cut the
 * answer.
 */
export type StopReason =
  | 'done'
  | 'awaiting_approval'
  | 'aborted'
  | 'max_turns'
  | 'max_cost'
  | 'timeout'
  | 'stuck'
  | 'length'
  | 'refusal'
  | 'blocked'
  | 'error';

/** The answer of a run, why it stopped, and what it used. */
export interface RunResult<Output = unknown> {
  /** The text of the model's last message. */
  text: string;
  /** Present if a schema was given and the run is `done`. */
  output?: Output;
  sessionId: string;
  stopReason: StopReason;
  /** The calls that wait. Empty unless the run is `awaiting_approval`. */
  pending: PendingCall[];
  /** The usage of every model call made for this run, by any plugin. */
  usage: Usage;
}

/** The `loop` service, which asks the model and runs its tool calls until it answers. */
export interface Loop {
  /**
   * Works until the model answers. A session's runs go one at a time. It rejects only if the stop reason is `error`.
   */
  run<Output>(session: Session, message: string, options?: PromptOptions<Output>): Promise<RunResult<Output>>;
  /**
   * Puts a message to the filters now, for a caller that stores it before its run. It gives what may be stored, or
   * undefined if there is no filter. A file that is named by its path is read and judged by the run.
   */
  screen(
    scope: Scope,
    message: string,
    options: Pick<PromptOptions, 'attachments' | 'context'>,
  ): Promise<({ message: string } & Pick<PromptOptions, 'attachments' | 'screening'>) | undefined>;
  /** Applies a run's limits on cost and time to other work, such as a team. Reaching one aborts the work's signal. */
  limited<Value>(
    scope: Scope,
    signal: AbortSignal,
    work: (signal: AbortSignal) => Promise<Value>,
  ): Promise<{ value: Value } & Pick<RunResult, 'stopReason' | 'usage'>>;
  /** Hands a message to the run in progress, for its next turn. False when there is no run to take it. */
  steer(session: Session, message: string): boolean;
  /** The messages that the run has yet to take. One that is removed from this list never reaches it. */
  inbox?(session: Session): string[];
}

declare module 'tenon-agent/plugins/models' {
  interface AssistantMessage {
    /** A filter blocked the model's reply, and this text stands in for it. */
    blocked?: true;
  }
}

declare module 'tenon-agent/kernel' {
  interface Services {
    loop: Loop;
  }

  interface Registries {
    messageFilters: MessageFilter;
  }

  interface RunOptions {
    /** Takes the place of the `model` setting. */
    model?: string;
    schema?: Schema;
  }

  interface Tool<Input> {
    /** What the call would change, as a unified diff for a person to approve. It changes nothing, and may throw. */
    preview?(input: Input, scope: Scope): Awaitable<string>;
    /**
     * Gets ready for a call that the model is still writing, as by loading code or starting a server. Nothing has been
     * approved yet, nobody waits for it, and its errors are dropped, so `run` must work without it.
     */
    prepare?(scope: Scope): Promise<unknown>;
  }

  interface Events {
    agent_start: { sessionId: string };
    text_delta: { delta: string };
    thinking_delta: { delta: string };
    /** Fires when a whole reply has been stored, before its calls run. */
    reply: { message: AssistantMessage };
    /** The run stops early because something other than a call, such as a plan, needs a person's approval. */
    unapproved: { message: string };
    agent_end: RunResult & { error?: string };
  }
}
