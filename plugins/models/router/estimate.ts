import { type Scope, textOf } from 'tenon-agent/kernel';
import type { Message, Model, ModelRequest } from 'tenon-agent/plugins/models';
import type { Tier } from './types.ts';

export type RoutedPrompt = Pick<ModelRequest, 'system' | 'tools' | 'messages'>;

/** A reply of the usual length, for pricing a turn and for the room that it needs. */
const REPLY_TOKENS = 1000;
const CACHE_MS = { none: 0, short: 5 * 60_000, long: 60 * 60_000 };

const HARD =
  /\b(architect|design|debug|refactor|migrat|investigat|optimi[sz]|root cause|race\b|deadlock|secur|prove\b)/i;
const EASY = /^\s*(hi|hello|thanks|what is|where is|which|list|show|rename|fix (a|the) typo)\b/i;

const sizes = new WeakMap<Message, number>();

/** The tier that a request's words call for, when no decision model says. */
export function tierFor(request: string): Tier {
  if (request.length > 2000 || HARD.test(request)) return 'frontier';
  return request.length < 120 && EASY.test(request) ? 'small' : 'mid';
}

/** One request, as it bears on the choice of a model. */
export class Estimate {
  readonly tokens: number;
  readonly #scope: Scope;
  readonly #prompt: RoutedPrompt;
  /** The last reply, if this request extends the one that it answered. */
  readonly #last: { model: string; time: number; tokens: number } | undefined;

  constructor(scope: Scope, prompt: RoutedPrompt) {
    const { system = '', tools = [], messages } = prompt;
    this.#scope = scope;
    this.#prompt = prompt;
    const { tokens } = scope.get('models');
    function sizeOf(message: Message): number {
      const size = sizes.get(message) ?? tokens(message);
      sizes.set(message, size);
      return size;
    }
    this.tokens = messages.reduce((sum, message) => sum + sizeOf(message), tokens(system + JSON.stringify(tools)));
    const session = scope.find('session');
    const entries = session?.transcript.messages === messages ? session.entries : [];
    const last = entries.findLast(({ type }) => type === 'assistant' || type === 'rebuild' || type === 'branch');
    if (last?.type !== 'assistant') return;
    const since = messages.slice(messages.findLastIndex(({ type }) => type === 'assistant'));
    this.#last = { ...last, tokens: since.reduce((sum, message) => sum - sizeOf(message), this.tokens) };
  }

  isCached({ id, cache = 'short' }: Model): boolean {
    return this.#last?.model === id && Date.now() - this.#last.time < CACHE_MS[cache];
  }

  /** Any model but the one that holds the cache is paid to take in the whole prompt again. */
  cost(model: Model): number | null {
    const cacheReadTokens = this.isCached(model) ? (this.#last?.tokens ?? 0) : 0;
    const cacheWriteTokens = model.cache === 'none' ? 0 : this.tokens - cacheReadTokens;
    const usage = { inputTokens: this.tokens, outputTokens: REPLY_TOKENS, cacheReadTokens, cacheWriteTokens };
    return this.#scope.get('models').cost(model, usage);
  }

  /** Why the model could not take it, if it could not. */
  misfit({ contextWindow = Number.POSITIVE_INFINITY, images }: Model): string | undefined {
    if (this.tokens + Math.min(REPLY_TOKENS, contextWindow / 10) > contextWindow)
      return `about ${this.tokens} tokens do not fit its window of ${contextWindow}`;
    const last = this.#prompt.messages.at(-1);
    const shows = last?.type !== 'assistant' && last?.content.some(({ type }) => type === 'image');
    return images === false && shows && !this.#scope.registry('modelWrappers').get('vision')
      ? 'it cannot see images'
      : undefined;
  }
}

/** The user's last message in the calling session. */
export function requestIn(scope: Scope): { id: number; text: string } {
  const entry = scope.find('session')?.entries.findLast(({ type }) => type === 'user');
  return entry?.type === 'user' ? { id: entry.id, text: textOf(entry.content.slice(0, 1)) } : { id: 0, text: '' };
}

/** The next request as far as it is known. A side job's is not, so it counts as empty. */
export const estimateNext = (scope: Scope, job: 'turn' | 'helper'): Estimate =>
  new Estimate(scope, (job === 'turn' && scope.find('session')?.transcript) || { messages: [] });
