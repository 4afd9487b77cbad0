import type { Usage } from './messages.ts';
import { tokens } from './tokens.ts';
import type { ModelRequest } from './types.ts';

/** What a request is likely to be billed for, where its host has not said. `said` is all that came back. */
export function estimate(
  model: string,
  { system = '', tools = [], messages }: ModelRequest,
  said: string,
): Partial<Usage> {
  const inputTokens = messages.reduce((sum, one) => sum + tokens(one), tokens(system + JSON.stringify(tools)));
  const last = messages.findLast((message) => message.type === 'assistant');
  const cached = last?.model === model ? last.usage.cacheReadTokens + last.usage.cacheWriteTokens : 0;
  return { inputTokens, outputTokens: tokens(said), cacheReadTokens: Math.min(cached, inputTokens) };
}
