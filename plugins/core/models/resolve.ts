import { didYouMean, type Scope, UsageError } from 'tenon-agent/kernel';
import { isSubscribed } from './credential.ts';
import { RECOMMENDED } from './recommended.ts';
import type { Model, ModelAlias, ModelTraits, Provider } from './types.ts';

const NO_MODEL = `No model is configured. To choose one, run: tenon setup
Or name one with -m, TENON_MODEL or "model" in your config:
  OPENAI_API_KEY=… tenon -m openai/${RECOMMENDED.openai[0]} "…"
  ANTHROPIC_API_KEY=… tenon -m anthropic/${RECOMMENDED.anthropic[0]} "…"
  tenon -m ollama/qwen3 "…"
  OPENAI_BASE_URL=http://localhost:8080/v1 tenon -m openai/NAME "…"    (any compatible server)
To watch Tenon work without a model, run: tenon demo`;

/** Names that only one maker uses, and the variable that shows the user has an account there. */
const FAMILIES = [
  [/^(gpt-\d|o\d|chatgpt-)[^:]*$/, 'openai', 'OPENAI_API_KEY'],
  [/^claude-[^:]*$/, 'anthropic', 'ANTHROPIC_API_KEY'],
  [/^gemini-[^:]*$/, 'gemini', 'GEMINI_API_KEY'],
  [/^grok-[^:]*$/, 'xai', 'XAI_API_KEY'],
  [/^deepseek-(chat|reasoner|flash|v\d[^:]*)$/, 'deepseek', 'DEEPSEEK_API_KEY'],
  [/^\w+stral-.*latest$/, 'mistral', 'MISTRAL_API_KEY'],
] as const;

export type TraitsByModel = Record<string, ModelTraits>;

const builtIns = (scope: Scope): string[] =>
  Object.values(scope.find('launch')?.catalog ?? {}).flatMap(({ adds }) => adds.providers ?? []);

/** The built-in plugin that adds this name to a registry, whether or not the config keeps that plugin. */
export const builtInAdding = (scope: Scope, table: string, name: string): string | undefined =>
  Object.entries(scope.find('launch')?.catalog ?? {}).find(([, { adds }]) => adds[table]?.includes(name))?.[0];

export async function providers(scope: Scope): Promise<Provider[]> {
  for (const name of builtIns(scope)) await scope.registry('providers').load(name);
  return scope.registry('providers').list();
}

/** A build that lacks `tenon setup`, as a trimmed one does, has only some of the providers too. */
async function noModel(scope: Scope): Promise<string> {
  if (builtInAdding(scope, 'commands', 'setup')) return NO_MODEL;
  const known = (await providers(scope)).map(({ name }) => name);
  return `No model is configured. Set "model" in the config that this agent is built from, and build it again.
Or name one with -m or TENON_MODEL, as provider/name. The providers in this build are: ${known.join(', ') || 'none'}.`;
}

/** The id that a name without a provider stands for, if only one thing can be meant. */
function idOfBare(scope: Scope, name: string, configured: TraitsByModel): string {
  const { env, keys } = scope.get('settings');
  const [, maker, variable = ''] = FAMILIES.find(([family]) => family.test(name)) ?? [];
  const added = scope
    .registry('providers')
    .list()
    .filter((one) => !builtIns(scope).includes(one.name));
  const candidates = [
    Object.keys(configured).flatMap((id) => (id.slice(id.indexOf('/')) === `/${name}` ? id.split('/', 1) : [])),
    maker && (env[variable] || keys[maker]) ? [maker] : [],
    [...added.map((one) => one.name), ...(env.OPENAI_BASE_URL ? ['openai'] : [])],
    maker ? [maker] : [],
    name.includes(':') ? ['ollama'] : [],
  ].find((some) => some.length > 0);
  if (candidates?.length === 1) return `${candidates[0]}/${name}`;
  const examples = (candidates ?? ['openai', 'ollama']).map((provider) => `${provider}/${name}`);
  throw new UsageError(`Name the provider of ${name} too, as in ${examples.join(' or ')}.`);
}

/** The name that a request asks for, with the settings filled in. */
function nameOf(scope: Scope, named: string | undefined): string | undefined {
  const { model, helper } = scope.get('settings');
  return (named === 'helper' ? (helper ?? model) : (named ?? scope.find('runOptions')?.model ?? model))?.trim();
}

/** The alias that a request names, if it names one that is loaded. */
export const aliasOf = (scope: Scope, named: string | Model | undefined): ModelAlias | undefined =>
  typeof named === 'object' ? undefined : scope.registry('modelAliases').get(nameOf(scope, named)?.toLowerCase() ?? '');

async function loadAlias(scope: Scope, name: string): Promise<ModelAlias | undefined> {
  const alias = await scope.registry('modelAliases').load(name);
  const removed = !alias && builtInAdding(scope, 'modelAliases', name);
  if (removed) throw new UsageError(`The model "${name}" needs the ${removed} plugin. Add it, or name a model.`);
  return alias;
}

export async function resolve(scope: Scope, configured: TraitsByModel, named?: string): Promise<Model> {
  const { thinking, cache } = scope.get('settings');
  const wanted = nameOf(scope, named);
  if (cache && !['none', 'short', 'long'].includes(cache))
    throw new UsageError('TENON_CACHE must be none, short or long.');
  if (!wanted) throw new UsageError(await noModel(scope));
  const alias = !wanted.includes('/') && (await loadAlias(scope, wanted.toLowerCase()));
  if (alias) return alias.resolve(scope, named === 'helper' ? 'helper' : 'turn');
  const [head = '', ...rest] = (wanted.includes('/') ? wanted : idOfBare(scope, wanted, configured)).split('/');
  const provider =
    (await scope.registry('providers').load(head)) ?? (await scope.registry('providers').load(head.toLowerCase()));
  if (!provider) {
    const known = (await providers(scope)).map(({ name }) => name);
    const how =
      builtIns(scope).length > 0 ? '' : " Import its plugin from 'tenon-agent/plugins/NAME', and pass that in.";
    throw new UsageError(
      `There is no provider "${head}".${didYouMean(head, known)} There are: ${known.join(', ') || 'none'}.${how}`,
    );
  }
  const name = rest.join('/');
  if (!name) throw new UsageError(`Name a model after ${wanted}`);
  const id = `${provider.name}/${name}`;
  return {
    id,
    provider: provider.name,
    name,
    ...((await isSubscribed(scope, provider)) && { subscription: true, price: { input: 0, output: 0 } }),
    ...(await provider.describe?.(name, scope)),
    ...configured['*'],
    ...configured[`${provider.name}/*`],
    ...configured[name],
    ...configured[id],
    ...(thinking && named !== 'helper' && { thinking }),
    ...(cache && { cache }),
  };
}
