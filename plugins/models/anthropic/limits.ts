import type { Model } from 'tenon-agent/plugins/models';

const BUDGETS = { minimal: 1024, low: 4096, medium: 10_000, high: 20_000, xhigh: 30_000 };
/** Room that a thinking budget must leave for the answer. */
const ANSWER_TOKENS = 1024;
/** Reasoning is signed together with all that came before it. After a rebuild it is to be dropped, not refused. */
const BINDING = { prefix_mismatch_behavior: 'drop_block' };
export const BINDING_BETA = 'thinking-binding-controls-2026-08-01';

export interface ClaudeLimits {
  max_tokens: number;
  temperature?: number;
  thinking?: { type: string; budget_tokens?: number; display?: 'summarized'; block_binding?: object };
  output_config?: { effort: string };
}

/** 4.5 for `claude-haiku-4-5-20251001`. A Claude without a number is taken to be new, and any other model is 0. */
function versionOf(name: string): number {
  const [claude, major = '99', minor = '0'] = /claude-(?:(?:[a-z]+-)?(\d+)(?:[-.](\d)(?!\d))?)?/i.exec(name) ?? [];
  return claude ? Number(`${major}.${minor}`) : 0;
}

/** Thinking counts against the cap, so the highest levels get a higher one. */
function capOf({ maxOutput, thinking }: Model, version: number): number {
  const most = maxOutput ?? (version >= 4.5 ? 64_000 : version >= 3.7 ? 32_000 : version === 3 ? 4096 : 8192);
  return Math.min(most, thinking === 'xhigh' ? 128_000 : thinking === 'high' ? 64_000 : 32_000);
}

/** The cap, sampling and thinking fields that this model takes. `hasThought`: its signed reasoning is in the history. */
export function limitsOf(model: Model, hasThought: () => boolean): ClaudeLimits {
  const { name, maxTokens, temperature, thinking, thinkingLevels } = model;
  const version = versionOf(name);
  const max_tokens = maxTokens ?? capOf(model, version);
  if (version >= 4.7) {
    const canStop = thinkingLevels?.includes('off') ?? version < 5.5;
    if (thinking === 'off' && canStop) return { max_tokens, thinking: { type: 'disabled' } };
    // From Claude 5 on it thinks unasked, and shows none of that unless told to.
    if (!thinking && version < 5 && !hasThought()) return { max_tokens };
    const output_config = thinking && { effort: thinking === 'off' || thinking === 'minimal' ? 'low' : thinking };
    return { max_tokens, thinking: { type: 'adaptive', display: 'summarized', block_binding: BINDING }, output_config };
  }
  const thinks = thinking && thinking !== 'off' && (version === 0 || version >= 3.7);
  const budget_tokens = thinks ? Math.min(BUDGETS[thinking], max_tokens - ANSWER_TOKENS) : 0;
  return budget_tokens >= BUDGETS.minimal
    ? { max_tokens, thinking: { type: 'enabled', budget_tokens } }
    : { max_tokens, temperature };
}
