import type { Scope } from 'tenon-agent/kernel';
import type { Settings } from 'tenon-agent/plugins/config';
import type { Message } from 'tenon-agent/plugins/models';

/** Runs `work` as if these settings had been saved. */
export async function supposing<Result>(
  scope: Scope,
  changes: Partial<Settings>,
  work: (scope: Scope) => Promise<Result>,
): Promise<Result> {
  const trial = scope.child('setup');
  trial.provide('settings', { ...scope.get('settings'), ...changes });
  return work(trial).finally(() => trial.dispose());
}

/** The environment in which a provider is at `baseUrl`. */
export function movedTo(scope: Scope, provider: string, baseUrl: string | undefined): Settings['env'] {
  const { env } = scope.get('settings');
  const { keyVariable = `${provider.toUpperCase()}_API_KEY`, baseUrlVariable } =
    scope.registry('providers').get(provider) ?? {};
  const variable = baseUrlVariable ?? keyVariable.replace(/(_API_KEY)?$/, '_BASE_URL');
  return baseUrl ? { ...env, [variable]: baseUrl } : env;
}

export async function test(scope: Scope, model: string, signal: AbortSignal): Promise<number> {
  const messages: Message[] = [{ type: 'user', content: [{ type: 'text', text: 'Reply with the word OK.' }] }];
  const startedAt = Date.now();
  await scope.get('models').complete(scope, { purpose: 'test', model, messages, signal, once: true });
  signal.throwIfAborted();
  return Date.now() - startedAt;
}
