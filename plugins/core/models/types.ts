import type { Awaitable, JsonSchema, Scope, ToolSpec } from 'tenon-agent/kernel';
import type { Thinking } from 'tenon-agent/plugins/config';
import type { ModelCall, ModelFailure } from './hooks.ts';
import type { AssistantMessage, Message, Usage } from './messages.ts';

/** US dollars for a million tokens. Cached tokens cost what input does unless they have a price. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** For a write to the `long` cache. */
  cacheWriteLong?: number;
  /** What the whole request costs instead, once its prompt is over `tokens`. */
  above?: Price & { tokens: number };
}

/** What a model can do and how it is asked. These are the keys of `plugins.models`. */
export interface ModelTraits {
  contextWindow?: number;
  /** The cap on one reply. */
  maxTokens?: number;
  /** The highest cap that the model takes. */
  maxOutput?: number;
  temperature?: number;
  thinking?: Thinking;
  /** The levels that it takes, where that is known. None: it does not think. */
  thinkingLevels?: readonly Thinking[];
  price?: Price;
  /** How long the host is asked to keep the prompt. Default: `short`. */
  cache?: 'none' | 'short' | 'long';
  /** Seconds of silence after which a request fails. */
  timeout?: number;
  /** Seconds for which a failure that may pass is tried again. */
  retryFor?: number;
  /** Whether it can see images, where that is known. */
  images?: boolean;
  /** Whether it is sent PDFs as files, and not as their text. Default: by its name. */
  pdf?: boolean;
  /** The most images in one request. The oldest are left out. */
  maxImages?: number;
  /** The most images in a request in which one is over 2,000 pixels a side. */
  maxImagesIfLarge?: number;
  /** The largest request that its host takes. */
  maxRequestBytes?: number;
  /** Whether its host takes tools and returns calls, where that is known. */
  toolCalling?: boolean;
  /** Whether an answer's schema is sent for the host to enforce. Default: where that is known to leave tools usable. */
  structuredOutput?: boolean;
  /** A subscription pays for it, so it costs nothing at the margin whatever its `price`. */
  subscription?: boolean;
}

/** A model that can be asked. */
export interface Model extends ModelTraits {
  /** `provider/name` */
  id: string;
  provider: string;
  name: string;
}

/** How a model is asked, where one request differs from the config. */
export type ModelSettings = Pick<ModelTraits, 'thinking' | 'temperature' | 'maxTokens'>;

/** What a caller gives `models.complete`. */
export interface ModelRequest extends ModelCall {
  /** `provider/name`, an alias, or `helper` for the cheap model that side jobs use. Default: the `model` setting. */
  model?: string | Model;
  system?: string;
  tools?: readonly ToolSpec[];
  /** What the answer is to fit. Not every host enforces it, so ask for it in words too, and check the answer. */
  schema?: JsonSchema;
  /** These hold for whichever model answers. */
  settings?: ModelSettings;
  /** One attempt at this very model: no retry, and no other in its place. */
  once?: boolean;
  /** Makes the attempt in the provider's place, for an API that is not chat. */
  send?: Attempt;
  onText?(delta: string): void;
  onThinking?(delta: string): void;
  onCall?(name: string): void;
}

/** A schema whose objects are all closed. `strict`: it has no optional property either. */
export type OutputFormat = { schema: JsonSchema; strict: boolean };

/** Messages, `system` and `tools` are never changed once sent, so what is made of them can be cached by identity. */
export interface ProviderRequest {
  model: Model;
  purpose?: string;
  system: string;
  tools: readonly ToolSpec[];
  messages: readonly Message[];
  /** For the host's own structured output. */
  output?: OutputFormat;
  /** Added to the HTTP request, over the provider's own. A wrapper sets them. */
  headers?: Record<string, string | undefined>;
  signal: AbortSignal;
  onText(delta: string): void;
  onThinking(delta: string): void;
  /** The model has named a tool, and is about to write the arguments. A provider that cannot tell need not say. */
  onCall?(name: string): void;
}

/** `usage.cost` is for hosts that say what they billed. A call's id may be missing or taken: it is then made up. */
export type Reply = Omit<AssistantMessage, 'type' | 'model' | 'usage'> & { usage?: Partial<Usage> };

/** Throw an error with these fields, and `models` decides whether to ask again. */
export interface ProviderError extends Error {
  status?: number;
  headers?: { get(name: string): string | null | undefined };
  /** The host's or the system's code, such as `insufficient_quota` or `ECONNRESET`. */
  code?: string | null;
  /** Says so outright, as for a stream that was cut. */
  kind?: ModelFailure['kind'];
  /** How long the host asks to wait. `models` also finds that in the headers and the message. */
  retryAfterMs?: number;
  /** The model answered, but with nothing usable. That is tried a few times, not for minutes. */
  badReply?: boolean;
  /** Stands in for a message that is not for the caller, once the kind of failure has been read from it. */
  shown?: string;
}

/** Talks to one host, or to one kind of host. */
export interface Provider {
  /** The part of a model's id before the slash. */
  name: string;
  /** Makes one attempt. Retries are not its job. */
  stream(request: ProviderRequest, scope: Scope): Promise<Reply>;
  /** What it knows of a model. The user's config wins. */
  describe?(name: string, scope: Scope): ModelTraits | undefined | Promise<ModelTraits | undefined>;
  /** The names of the models that it offers now. */
  list?(scope: Scope): Promise<string[]>;
  /** The environment variable that holds its key, if it takes one. */
  keyVariable?: string;
  /** The variable that gives its address. Default: `keyVariable`, with `_BASE_URL` in place of `_API_KEY`. */
  baseUrlVariable?: string;
  /** `false`: its models cannot hold a conversation, so none is offered for one. */
  chats?: boolean;
  /** Where its requests go, if to a server. It throws if it has yet to be told. */
  endpoint?(scope: Scope): KeyRequest & { needsKey?: boolean };
}

/** Sends a request once, and gives the reply. */
export type Attempt = (request: ProviderRequest) => Promise<Reply>;

/** Stands around each attempt, and may change the request and the reply. */
export interface ModelWrapper {
  name: string;
  /** As for a tap. The lowest is the outermost, and the default is 0. */
  stage?: number;
  /** It means to change what earlier requests held, at the cost of the provider's cache, so no warning is given. */
  rebuilds?: boolean;
  /** Rewrite a message to the same object each time, or the provider must serialise the whole history again. */
  wrap(request: ProviderRequest, next: Attempt, scope: Scope): Promise<Reply>;
}

/** A subscription costs nothing at the margin. */
export type Credential = { key: string; subscription?: boolean };

/** Whose key is wanted, and where it will be sent. `apiKey` is one from the provider's own options. */
export interface KeyRequest {
  provider: string;
  baseUrl: string;
  keyVariable?: string;
  apiKey?: string;
  /** The key will not be sent, so a token need not be refreshed. */
  peek?: boolean;
}

/**
 * Stored keys and logins. It is asked before each request that has no other key, so it can refresh a token. It must
 * not hand out a key for an address other than the one it was stored for.
 */
export interface Credentials {
  get(scope: Scope, wanted: KeyRequest): Promise<Credential | undefined>;
}

/** The agent's next turn, or a side job such as a title. */
export type ModelJob = 'turn' | 'helper';

/** A name that stands for a model that a plugin chooses, as `auto` does. Write it in lower case. */
export interface ModelAlias {
  name: string;
  /** The model that it stands for just now. It is asked often, so it must not ask a model itself. */
  resolve(scope: Scope, job: ModelJob): Awaitable<Model>;
}

/** Keeps requests from models that may not see them. It is asked after every `route` tap and every wrapper. */
export interface ModelGuard {
  name: string;
  /** Why this model may not be sent anything from this scope, if it may not. */
  objection(scope: Scope, model: Model): string | undefined;
  /** The model that is likely to be asked in place of one that it objects to, so that a request can be sized for it. */
  substitute?(scope: Scope, model: Model, job: ModelJob): Awaitable<Model | undefined>;
}

/** What a host has refused in a session, by the ids of entries. It is left out of that model's requests. */
export type LeftOut = { imagesUpTo?: number; filesUpTo?: number; reasoningUpTo?: number; contentOf?: number[] };

/** What the `models` plugin remembers from one call to the next. */
export interface Experience {
  /** The providers whose host has answered. */
  reached: Set<string>;
  /** By model and level: the thinking level that a host took, after it had refused that one. */
  levels: Map<string, Thinking | undefined>;
  /** The models whose host has refused a schema. */
  schemaless: Set<string>;
  warnings: Set<string>;
}

/** About how many tokens a text or a message takes. It errs on the large side. */
export type Measure = (what: string | Message) => number;

/** Finds models by name and calls them. Every call passes `route`, the budget and the accounts. */
export interface Models {
  tokens: Measure;
  resolve(scope: Scope, id?: string): Promise<Model>;
  /** What the next turn, or a side job, is expected to be put to: `resolve`, unless a guard rules that out. */
  expected(scope: Scope, job: ModelJob): Promise<Model>;
  /** Why a guard keeps this scope's requests from the model, if one does. */
  objection(scope: Scope, model: Model): string | undefined;
  /** Every provider, with the built-in ones loaded. */
  providers(scope: Scope): Promise<Provider[]>;
  /** The program's key, else the environment's, else the config's, else a stored one. */
  credential(scope: Scope, wanted: KeyRequest): Promise<Credential | undefined>;
  /** What a call that used this much would cost, in US dollars. Null if the price is unknown. */
  cost(model: Model, usage: Partial<Usage>): number | null;
  /** The names of the models that Tenon recommends at each provider, with the one for everyday work first. */
  recommended: Readonly<Record<string, readonly string[]>>;
  /** Sorts names or ids of models, with the likeliest choice for an agent first. */
  rank(names: readonly string[]): string[];
  /** False for a name in a host's list that shows the model to be for embeddings, speech or the like. */
  isForChat(name: string): boolean;
  /** A model's price, limits and abilities, from the catalogue that was current when Tenon was built. */
  lookUp(host: string, name: string): Promise<ModelTraits | undefined>;
  /**
   * The one door for models: route, ask, recover, account. If `signal` aborts in mid-reply, it resolves with what was
   * said so far and `finish: 'aborted'`.
   */
  complete(scope: Scope, request: ModelRequest): Promise<AssistantMessage>;
}

declare module 'tenon-agent/plugins/sessions' {
  interface Entries {
    /** By model. The last such entry holds all of it. */
    left_out: { models: Record<string, LeftOut> };
  }
}

declare module 'tenon-agent/kernel' {
  interface Services {
    models: Models;
    credentials: Credentials;
    /** How long calls from a scope ride out an outage, where the config gives no `retryFor`. A queue provides it. */
    patience: { seconds: number };
  }

  interface Registries {
    providers: Provider;
    modelWrappers: ModelWrapper;
    modelAliases: ModelAlias;
    modelGuards: ModelGuard;
  }

  interface Events {
    /** A request failed and will be made again. Text streamed since the last `reply` is void. */
    model_retry: { model: string; error: string; waitMs: number; next?: string };
    model_end: { model: string; purpose: string; usage: Usage; ms: number };
  }
}
