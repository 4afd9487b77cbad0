import type { LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { ClaudeLimits } from 'tenon-agent/plugins/anthropic';
import type { ModelObject } from 'tenon-agent/plugins/config';
import type { Model } from 'tenon-agent/plugins/models';
import type { PromptRules } from './prompt.ts';
import type { ProviderOptions } from './types.ts';

/** Before Gemini 3, thinking is set in tokens. */
const GEMINI_BUDGETS = { off: 0, minimal: 512, low: 2048, medium: 8192, high: 24_576, xhigh: 24_576 };

export type CallSettings = Pick<LanguageModelV4CallOptions, 'maxOutputTokens' | 'temperature' | 'reasoning'> &
  Pick<PromptRules, 'cacheMarker'> & { providerOptions?: ProviderOptions };

export const isBedrock = ({ provider }: ModelObject): boolean => provider === 'amazon-bedrock';

/** Whether the package speaks to Claude in Claude's own terms, as a gateway's does not. */
export const isClaude = (object: ModelObject): boolean =>
  /claude/i.test(object.modelId) && (isBedrock(object) || /anthropic/i.test(object.provider));

/** A schema is to go as the host's own output format. Left to themselves, both packages may add a tool for it. */
export function claudeSettings(object: ModelObject, { cache }: Model, limits: ClaudeLimits): CallSettings {
  const { max_tokens, temperature, thinking, output_config } = limits;
  const structuredOutputMode = 'outputFormat';
  const ttl = cache === 'long' ? '1h' : undefined;
  const cached = cache !== 'none' || undefined;
  const { type, budget_tokens, display } = thinking ?? {};
  if (isBedrock(object)) {
    const additionalModelRequestFields = thinking && { thinking: { type, budget_tokens, display }, output_config };
    return {
      maxOutputTokens: max_tokens,
      temperature,
      providerOptions: { bedrock: { structuredOutputMode, additionalModelRequestFields } },
      cacheMarker: cached && { bedrock: { cachePoint: { type: 'default', ttl } } },
    };
  }
  const anthropic = {
    structuredOutputMode,
    thinking: type && { type, budgetTokens: budget_tokens, display },
    effort: output_config?.effort,
  };
  return {
    // The package adds the budget to the cap.
    maxOutputTokens: max_tokens - (budget_tokens ?? 0),
    temperature,
    providerOptions: { anthropic },
    cacheMarker: cached && { anthropic: { cacheControl: { type: 'ephemeral', ttl } } },
  };
}

function geminiThinking({ modelId }: ModelObject, { thinking }: Model): object {
  const includeThoughts = thinking !== 'off';
  if (!thinking) return { includeThoughts };
  if (/gemini-2/.test(modelId)) return { includeThoughts, thinkingBudget: GEMINI_BUDGETS[thinking] };
  return { includeThoughts, thinkingLevel: thinking === 'off' ? 'low' : thinking === 'xhigh' ? 'high' : thinking };
}

/** v4 has a setting for the thinking level. In v3 each package has an option of its own. */
export function otherSettings(object: ModelObject, model: Model): CallSettings {
  const { provider, modelId, specificationVersion } = object;
  const { maxTokens: maxOutputTokens, temperature, thinking, thinkingLevels } = model;
  const common = { maxOutputTokens, temperature };
  const effort = thinking === 'off' ? 'none' : thinking;
  if (provider.startsWith('google') && /gemini-(2\.5|[3-9])/.test(modelId) && thinkingLevels?.length !== 0)
    return { ...common, providerOptions: { google: { thinkingConfig: geminiThinking(object, model) } } };
  if (!effort || specificationVersion !== 'v3') return { ...common, reasoning: effort };
  if (!isBedrock(object))
    return { ...common, providerOptions: { [provider.replace(/\..*/, '')]: { reasoningEffort: effort } } };
  const reasoningConfig = { type: 'enabled', maxReasoningEffort: effort === 'minimal' ? 'low' : effort };
  return { ...common, providerOptions: effort === 'none' ? {} : { bedrock: { reasoningConfig } } };
}
