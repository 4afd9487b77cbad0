import type { Scope, ToolSpec } from 'tenon-agent/kernel';
import type { Credential, Message, ProviderError, ProviderRequest, Reply } from 'tenon-agent/plugins/models';

/** Where a provider's server is, and how it takes a key. */
export interface Endpoint {
  provider: string;
  /** As the user gave it: it may end in `/chat/completions` or the like, and carry a query. */
  baseUrl: string;
  /** The environment variable that holds the key. */
  keyVariable?: string;
  /** A key from the provider's own options. */
  apiKey?: string;
  /** Refuses to ask without a key. */
  needsKey?: boolean;
  /** Default: `authorization`, with a bearer token. */
  keyHeader?: string;
  headers?: Record<string, string | undefined>;
}

/** Builds a reply from the events of one stream. A call's `input` may be left as JSON text. */
export interface Reader<Event> {
  /** True if the event is the stream's last. */
  take(event: Event): boolean | undefined;
  /** Undefined if the stream was cut short. `closed`: the host ended it with `[DONE]`. */
  reply(closed?: boolean): Reply | undefined;
}

/** How one request is written and its answer read. Tool names, call ids and schemas reach it already fitted. */
export interface Format<Event> {
  path: string;
  /** One JSON value a line, instead of server-sent events. */
  lines?: boolean;
  /** Call ids must be nine letters and digits. */
  shortIds?: boolean;
  /** Schemas may use only the most common keywords. */
  plainSchemas?: boolean;
  /** Whatever `opening` and `encode` depend on besides the model, so that stale bytes are not reused. */
  variant?: string;
  /** The fields that hold the prompt and the tools. The last must be the history's list, with any items that lead it. */
  opening(system: string, tools: readonly ToolSpec[], subscription: boolean): object;
  /** The history comes in stretches that end with an assistant's message, each once. What follows them is `last`. */
  encode(messages: readonly Message[], last: boolean): object[];
  /** The other fields of the body. */
  fields(credential: Credential | undefined): object;
  reader: Reader<Event>;
}

/** One attempt, for a provider whose requests a library makes. */
export interface LibraryCall {
  /** With tool names, call ids and schemas fitted. Its signal also aborts when the host has been silent for too long. */
  request: ProviderRequest;
  /** Says that the host has sent something. */
  heard(): void;
  /** Follows the agent's proxy settings. A key that is sent with it is kept out of errors. */
  fetch: typeof fetch;
  /** The error that a host's body stands for, with what `models` needs to judge it. */
  errorFrom(body: unknown, response?: { status: number; headers: ReadonlyMap<string, string> }): ProviderError;
}

/** What every streaming HTTP provider needs, so that each has only its format to describe. */
export interface Wire {
  exchange<Event>(scope: Scope, endpoint: Endpoint, request: ProviderRequest, format: Format<Event>): Promise<Reply>;
  /** Does all that `exchange` does around a request, and leaves the request itself to `send`. */
  delegate(scope: Scope, request: ProviderRequest, send: (call: LibraryCall) => Promise<Reply>): Promise<Reply>;
  /** The standard `fetch` for a library, with the agent's proxy settings. It fails after `idleMs` of silence. */
  fetch(scope: Scope, idleMs: number): typeof fetch;
  /** A small JSON request, such as for the list of models. With a body it is a POST. */
  ask<Answer>(scope: Scope, endpoint: Endpoint, path: string, body?: object, signal?: AbortSignal): Promise<Answer>;
  /**
   * A GET whose answer is kept, for what a host says of its models. It gives `undefined` if the host does not answer
   * quickly, and then does not ask again for some minutes.
   */
  askOnce<Answer>(scope: Scope, endpoint: Endpoint, path: string): Promise<Answer | undefined>;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    wire: Wire;
  }
}
