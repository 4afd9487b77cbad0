import { didYouMean, type Scope } from 'tenon-agent/kernel';
import type { Model } from 'tenon-agent/plugins/models';
import type { RouterOptions, Tier } from './types.ts';

/** Without a list, `auto` chooses among the recommended models of those of these providers that have a key. */
export const USUAL_PROVIDERS = ['anthropic', 'openai', 'gemini', 'deepseek', 'openrouter'];

const usualAt = (scope: Scope, provider: string): string[] =>
  USUAL_PROVIDERS.includes(provider)
    ? (scope.get('models').recommended[provider] ?? []).map((name) => `${provider}/${name}`)
    : [];

const SMALL = /^(ollama|local|lmstudio|llamacpp)\/|haiku|\b(mini|nano|luna|flash|lite|small|[12]?\d(\.\d)?b)\b/i;
const FRONTIER = /opus|fable|\b(astra|sol|pro)\b/i;

export function tierOf({ id, name }: Model, { tiers }: RouterOptions): Tier {
  const given = (key: string): Tier | undefined =>
    Object.entries(tiers).find(([one]) => one.toLowerCase() === key.toLowerCase())?.[1];
  return given(id) ?? given(name) ?? (SMALL.test(id) ? 'small' : FRONTIER.test(id) ? 'frontier' : 'mid');
}

export const isAuto = (name: unknown): boolean => typeof name === 'string' && name.trim().toLowerCase() === 'auto';

export const resolveAll = (scope: Scope, names: readonly (string | undefined)[]): Promise<Model[]> =>
  Promise.all(
    names
      .filter((name) => name && name !== 'helper' && !isAuto(name))
      .map((name) => scope.get('models').resolve(scope, name)),
  );

/** It asks no host, so a start with `auto` waits for none. */
export async function usualModels(scope: Scope): Promise<Model[]> {
  const models = scope.get('models');
  const ids: string[] = [];
  for (const provider of await models.providers(scope)) {
    const usual = usualAt(scope, provider.name);
    const endpoint = usual.length > 0 && provider.endpoint?.(scope);
    if (endpoint && (await models.credential(scope, { ...endpoint, peek: true }))) ids.push(...usual);
  }
  // A provider that has been pointed at another server has no prices, and none of these models.
  return (await resolveAll(scope, ids)).filter(({ price }) => price);
}

/** A tier for a model that is never in the running does nothing, so its key is likely misspelled. */
export async function warnOfIdleTiers(scope: Scope, { tiers, models }: RouterOptions): Promise<void> {
  if (Object.keys(tiers).length === 0) return;
  const { model, helper } = scope.get('settings');
  const usual = models ? [] : USUAL_PROVIDERS.flatMap((provider) => usualAt(scope, provider));
  const ids = [...(await resolveAll(scope, [model, helper, ...(models ?? [])])).map(({ id }) => id), ...usual];
  const known = ids.flatMap((id) => [id, id.slice(id.indexOf('/') + 1)]).map((one) => one.toLowerCase());
  for (const key of Object.keys(tiers).filter((one) => !known.includes(one.toLowerCase())))
    scope.warn(`plugins.router.tiers: "${key}" is not among the models to choose from.${didYouMean(key, known)}`);
}
