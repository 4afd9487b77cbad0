import type { ToolSpec } from 'tenon-agent/kernel';
import type { Message } from './messages.ts';
import type { Model } from './types.ts';

/** One call to a model, as `route` and `modelError` see it. `purpose` is `turn` for the loop's own. */
export type ModelCall = { purpose: string; messages: readonly Message[]; signal: AbortSignal };
/** A call to a model as `route` sees it, with all that would be sent. */
export type RouteCall = ModelCall & {
  system: string;
  tools: readonly ToolSpec[];
  /** The alias that the caller named in place of a model, such as `auto`. */
  alias?: string;
  /** The caller wants this very model, and would rather fail than have another. */
  once: boolean;
};
/** A call to a model that failed, as `modelError` is given it. */
export type ModelFailure = ModelCall & {
  error: Error;
  kind: 'transient' | 'overflow' | 'auth' | 'other';
  model: Model;
  /** How many times this model has now failed this call. */
  attempt: number;
  /** The ids of the models that have failed this call, in order. */
  tried: readonly string[];
};
/** Ask again: after a wait, another model, or with another request. */
export type Recovery = {
  waitMs?: number;
  model?: string;
  system?: string;
  tools?: ToolSpec[];
  messages?: readonly Message[];
};

declare module 'tenon-agent/kernel' {
  interface Hooks {
    route(models: Model[], call: RouteCall): Model[];
    modelError(failure: ModelFailure): Recovery;
  }
}
