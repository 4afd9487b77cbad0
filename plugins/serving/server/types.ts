import type { PromptOptions, StopReason } from 'tenon-agent/plugins/loop';
import type { Usage } from 'tenon-agent/plugins/models';
import type { PendingCall } from 'tenon-agent/plugins/sessions';

/** Who sent a request. A caller without a tenant is the owner, who works in the host's own workspace. */
export interface Caller {
  tenant?: string;
  /** When its token runs out, in ms since 1970. */
  expires?: number;
  /** What its JWT says, once that has been verified. */
  claims?: Record<string, unknown>;
}

/** The input of a `turn` job. */
export interface ServerTurn extends Pick<Caller, 'tenant' | 'claims'> {
  sessionId: string;
  turnId: string;
  message: string;
  attachments?: PromptOptions['attachments'];
  /** Present if there are filters on input. The message is then what they let through. */
  screening?: PromptOptions['screening'];
  /** Stored with the session, if this turn starts it. */
  metadata?: Record<string, unknown>;
  /** Whether a call that needs approval waits for it. */
  approvals?: boolean;
  /**
   * Present if the turn has an idempotency key. It distinguishes a repeat from a different request with the same key.
   */
  digest?: string;
  /** Its caller follows its events. */
  streamed?: boolean;
  /** In place of a message: the job goes on with a suspended turn, or ends it. */
  answer?: TurnAnswer | 'withdraw';
  /** Its caller does not wait for the answer. */
  detached?: boolean;
  /** When it was taken in, in ms since 1970. */
  submittedAt?: number;
}

/** The output of a `turn` job. */
export interface TurnResult {
  sessionId: string;
  turnId: string;
  text: string;
  stopReason: StopReason;
  usage: Usage;
  /** The calls that wait, if the turn is `awaiting_approval`. */
  pending?: WaitingApproval[];
  error?: string;
  /** The HTTP status that the error calls for. */
  status?: 422 | 429 | 500 | 502 | 507;
}

/** A call that waits for an answer. */
export interface WaitingApproval
  extends Pick<ServerTurn, 'tenant' | 'sessionId' | 'turnId'>,
    Omit<PendingCall, 'verdict'> {
  /** Who is asked. The owner may answer a tenant's question too. */
  approver: 'owner' | 'tenant';
  reason?: string;
  /** When it may stop waiting, in ms since 1970. Only a call that a tool or a sub-agent made has this. */
  expires?: number;
}

/** An answer for a call that waits. */
export type TurnAnswer = { approvalId: string; approved: boolean; reason?: string; by: string };

/** What a turn can be sent while it runs. */
export type TurnSignal = { type: 'abort' } | ({ type: 'approve' } & TurnAnswer);

/** The `server` service, which offers the agent over HTTP and WebSocket. */
export interface Server {
  /** The whole HTTP API, to mount in any app. The first request starts it. */
  fetch(request: Request): Promise<Response>;
  /** Serves the API, WebSocket included. The result has a `token` if one had to be generated. */
  listen(where?: { host?: string; port?: number }): Promise<{ url: string; token?: string }>;
  /** Refuses new turns, lets those under way end, and stops listening. */
  drain(): Promise<void>;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    server: Server;
  }
}

declare module 'tenon-agent/plugins/sessions' {
  interface Entries {
    /** A turn that came through the server has begun. Its message follows. */
    turn_start: Pick<ServerTurn, 'turnId' | 'digest' | 'claims'>;
    /** Stored unless the caller has been given all there is to know. A turn that is resumed has several. */
    turn_end: { result: TurnResult };
    /** A sub-agent's or a tool's call waits in a running turn, until `inner_answer`. */
    inner_question: { call: PendingCall; expires: number };
    inner_answer: { approvalId: string };
  }
}
