import { didYouMean, type Scope, UsageError } from 'tenon-agent/kernel';
import type { Model } from 'tenon-agent/plugins/models';
import type { ModelLimit } from './types.ts';

/** Each lab, by the other names it goes by and by the names of its models. */
const LABS = Object.entries({
  openai: /openai|gpt|codex|(^|\/)o\d/,
  anthropic: /anthropic|claude/,
  google: /google|vertex|gemini|gemma/,
  xai: /\bx-?ai\b|grok/,
  deepseek: /deepseek/,
  mistral: /[sx]tral/,
  meta: /\bmeta\b|(?<!o)llama(?!cpp)/,
  alibaba: /alibaba|qwen|qwq/,
  moonshot: /moonshot|kimi/,
  zai: /\bz-?ai\b|zhipu|glm/,
  minimax: /minimax/,
  cohere: /cohere|\bcommand-[ar]/,
  amazon: /amazon|bedrock|\bnova-/,
  microsoft: /microsoft|\bphi-?\d/,
  nvidia: /nvidia|nemotron/,
  typesafe: /typesafe|\bjev\b/,
});
/** A gateway's own router, or a preset kept there, may pass a request to any lab. */
const ANY_LAB = /^(openrouter\/|@preset\/|auto\b|model-router$)/;
/** Ollama passes these on to its own servers. */
const OLLAMA_CLOUD = /^ollama\/.*[:-]cloud$/;

const labsIn = (text: string): string[] => LABS.flatMap(([lab, pattern]) => (pattern.test(text) ? lab : []));

function hostOf(scope: Scope, { provider }: Model): string {
  try {
    return new URL(scope.registry('providers').get(provider)?.endpoint?.(scope).baseUrl ?? '').hostname;
  } catch {
    return '';
  }
}

/** Whether the vendor is the model's provider, the host that its requests go to, or the lab that made it. */
function involves(vendor: string, id: string, host: string): boolean {
  if (`.${host}.`.includes(`.${vendor}.`) || id.split(/[/~:]/).includes(vendor)) return true;
  const labs = labsIn(`${id} ${host}`);
  return labsIn(vendor).some((lab) => labs.includes(lab));
}

/** Only the provider counts here: allowing a lab does not allow each gateway that sells its models. */
function covers(allowed: string, id: string): boolean {
  if (!allowed.includes('/')) return id.startsWith(`${allowed}/`) && !OLLAMA_CLOUD.test(id);
  return new RegExp(`^${allowed.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`).test(id);
}

/** How the model breaks the limit, if it does. */
export function breach(scope: Scope, model: Model, { only, excludeVendors = [] }: ModelLimit): string | undefined {
  const id = model.id.toLowerCase();
  if (only && !only.some((allowed) => covers(allowed.toLowerCase(), id)))
    return `only ${only.join(', ') || 'nobody'} may be asked`;
  if (excludeVendors.length === 0) return undefined;
  if (ANY_LAB.test(model.name.toLowerCase())) return `it may pass the request on to ${excludeVendors.join(', ')}`;
  const host = hostOf(scope, model);
  const vendor = excludeVendors.find((one) => involves(one.toLowerCase(), id, host));
  return vendor && `${vendor} is excluded`;
}

/** A misspelled vendor would exclude nobody. A name that is like no other may be a lab that is not listed here. */
export function checkVendors(scope: Scope, vendors: readonly string[]): void {
  const known = [
    ...LABS.map(([lab]) => lab),
    ...scope
      .registry('providers')
      .list()
      .map(({ name }) => name),
    ...Object.values(scope.find('launch')?.catalog ?? {}).flatMap(({ adds }) => adds.providers ?? []),
  ];
  for (const vendor of new Set(vendors.map((one) => one.toLowerCase()))) {
    if (known.includes(vendor) || vendor.includes('.') || labsIn(vendor).length > 0) continue;
    const [problem, hint] = [
      `plugins.router: "${vendor}" is no known provider or lab.`,
      didYouMean(vendor, known, vendor.length > 4 ? 2 : 1),
    ];
    if (hint) throw new UsageError(problem + hint);
    scope.warn(problem);
  }
}
