import type { Usage } from './messages.ts';
import type { Model, Price } from './types.ts';

const tierOf = (price: Price, tokens: number): Price =>
  price.above && tokens > price.above.tokens ? tierOf(price.above, tokens) : price;

/** Anything else in the accounts would keep every limit on cost from being reached. */
export const isAmount = (given: unknown): given is number => Number.isFinite(given) && Number(given) >= 0;

/** Hosts also send a count as null or as text, and -1 for one that they do not know. */
export const countOf = (given: unknown): number => (isAmount(Number(given)) ? Number(given) : 0);

export function usageOf(model: Model, reported: Partial<Usage> = {}): Usage {
  const [inputTokens, outputTokens] = [countOf(reported.inputTokens), countOf(reported.outputTokens)];
  const [cacheReadTokens, cacheWriteTokens] = [countOf(reported.cacheReadTokens), countOf(reported.cacheWriteTokens)];
  const counts = { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens };
  if (model.subscription) return { ...counts, cost: 0 };
  if (isAmount(reported.cost)) return { ...counts, cost: reported.cost };
  if (!model.price) return { ...counts, cost: null };
  const {
    input,
    output,
    cacheRead = input,
    cacheWrite = input,
    cacheWriteLong = cacheWrite,
  } = tierOf(model.price, inputTokens);
  const cost =
    Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens) * input +
    cacheReadTokens * cacheRead +
    cacheWriteTokens * (model.cache === 'long' ? cacheWriteLong : cacheWrite) +
    outputTokens * output;
  return { ...counts, cost: cost / 1e6 };
}
