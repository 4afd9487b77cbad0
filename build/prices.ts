import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProvider, type ModelPrice } from '@pydantic/genai-prices';
import type { ModelTraits, Price } from 'tenon-agent/plugins/models';
import { THINKING_LEVELS } from '../lib/models.ts';
import { unpacked } from './package-data.ts';
import { ROOT } from './sources.ts';

/** The catalogue of today's models. To update it, change the version and its checksum. */
const PI_AI = {
  name: '@earendil-works/pi-ai',
  version: '1.11.0',
  integrity: 'sha512-6quCF6jSNXafeD/zgE7rZR8dahTE31w+UQ4WRCzCxqi3Yuzv3dZrtDbmuwV/QfgCWxUJktvwAGWCRYfvbClyjQ==',
};
const HOSTS =
  'openai anthropic azure openrouter google groq deepseek mistral x-ai together cerebras amazon-bedrock google-vertex'.split(
    ' ',
  );

type Rates = { input: number; output: number; cacheRead: number; cacheWrite: number };
/** A model as pi-ai describes it. */
interface PiModel {
  id: string;
  type: string;
  input: string[];
  contextWindow: number;
  maxTokens: number;
  cost: Rates & { tiers?: (Rates & { inputTokensAbove: number })[] };
  reasoning: boolean;
  /** `null` marks a level that is refused. One that is left out is taken, except for `xhigh`. */
  thinkingLevelMap?: Record<string, string | null>;
  inputLimits?: { maxRequestBytes?: number; images?: { maxPerRequest?: number; maxPerMessage?: number } };
}

/** A cache price of 0 there means that none is known. Claude's hour-long cache costs twice the input. */
function currentPrice(id: string, { tiers: [next, ...later] = [], ...rates }: PiModel['cost']): Price {
  return {
    input: rates.input,
    output: rates.output,
    cacheRead: rates.cacheRead || undefined,
    cacheWrite: rates.cacheWrite || undefined,
    cacheWriteLong: id.includes('claude') ? rates.input * 2 : undefined,
    above: next && { ...currentPrice(id, { ...next, tiers: later }), tokens: next.inputTokensAbove },
  };
}

function traitsOf({ id, cost, thinkingLevelMap: levels = {}, inputLimits, ...model }: PiModel): ModelTraits {
  const takes = (level: string): boolean => (level === 'xhigh' ? Boolean(levels.xhigh) : levels[level] !== null);
  // A gateway's own router is listed at 0, but costs what the model that it picks does.
  const priced = cost.input > 0 || id.endsWith('free');
  return {
    contextWindow: model.contextWindow,
    maxOutput: model.maxTokens,
    price: priced ? currentPrice(id, cost) : undefined,
    images: model.input.includes('image'),
    maxImages: inputLimits?.images?.maxPerRequest ?? inputLimits?.images?.maxPerMessage,
    // From Anthropic's guide to vision, which pi-ai has no field for.
    maxImagesIfLarge: id.includes('claude') ? 20 : undefined,
    maxRequestBytes: inputLimits?.maxRequestBytes,
    thinkingLevels: model.reasoning ? THINKING_LEVELS.filter(takes) : [],
  };
}

function currentModels(folder: string, host: string): [string, ModelTraits][] {
  const file = join(folder, 'dist/providers/data', `${host === 'x-ai' ? 'xai' : host}.json`);
  const byApi: Record<string, Record<string, PiModel>> = JSON.parse(readFileSync(file, 'utf8'));
  return Object.values(byApi)
    .flatMap((models) => Object.values(models))
    .filter(({ type }) => type === 'chat')
    .map((model) => [model.id.toLowerCase(), traitsOf(model)]);
}

const FIELDS = Object.entries({
  input: 'input_mtok',
  output: 'output_mtok',
  cacheRead: 'cache_read_mtok',
  cacheWrite: 'cache_write_mtok',
  cacheWriteLong: 'cache_write_1h_mtok',
});

/** The price of a request whose prompt is just over `tokens`, with those of longer ones under `above`. */
function olderPrice(prices: ModelPrice, tokens = 0): Price | undefined {
  const given = FIELDS.map(([ours, theirs]) => [ours, prices[theirs]] as const);
  const tiers = given.flatMap(([, one]) => (typeof one === 'object' ? one.tiers : []));
  const next = Math.min(...tiers.map(({ start }) => start).filter((start) => start > tokens));
  const { input, output, ...cached } = Object.fromEntries(
    given.map(([field, one]) => [
      field,
      typeof one === 'object' ? (one.tiers.findLast(({ start }) => start <= tokens)?.price ?? one.base) : one,
    ]),
  );
  if (input === undefined || output === undefined) return undefined;
  const above = Number.isFinite(next) && olderPrice(prices, next);
  return { input, output, ...cached, ...(above && { above: { ...above, tokens: next } }) };
}

/** Gateways and Azure serve a model long after its maker has retired it, and Pydantic's list keeps its price. */
function olderModels(host: string): [string, ModelTraits][] {
  if (/^(openrouter|amazon-bedrock|google-vertex)$/.test(host)) return [];
  const { models = [] } = findProvider({ providerId: host }) ?? {};
  const own = models.flatMap(({ id, context_window, prices }): [string, ModelTraits][] => {
    const latest = Array.isArray(prices)
      ? prices.findLast((one) => one.constraint?.type !== 'time_of_date')?.prices
      : prices;
    const price = latest && olderPrice(latest);
    return price ? [[id.toLowerCase(), { contextWindow: context_window, price }]] : [];
  });
  return host === 'azure' ? [...olderModels('openai'), ...own] : own;
}

/** Writes a text for each host with one model a line, so that a run parses only its own. Returns the sources. */
export function writePrices(): string[] {
  const folder = unpacked(PI_AI);
  const hosts = HOSTS.map((host) => {
    const models = new Map([...olderModels(host), ...currentModels(folder, host)]);
    return [host, `\n${[...models].map(([name, traits]) => `${name}\t${JSON.stringify(traits)}\n`).join('')}`];
  });
  writeFileSync(
    join(ROOT, 'plugins/core/models/prices.generated.ts'),
    `// Written by build/prices.ts.\nexport const hosts: Record<string, string> = ${JSON.stringify(Object.fromEntries(hosts))};\n`,
  );
  return [folder, join(ROOT, 'node_modules/@pydantic/genai-prices')];
}
