import { type Scope, within } from 'tenon-agent/kernel';
import { isUnreachable } from './failures.ts';
import type { ModelFailure } from './hooks.ts';
import type { Model, ProviderError } from './types.ts';

const NO_SUCH_MODEL =
  /model_not_found|model_decommissioned|not a valid model|invalid model|model.{0,80} (does not|not) exist/i;
const LIST_MS = 3000;
const MAX_SUGGESTED = 4;

/** The host's own list is asked, since it is newer than Tenon's. */
async function currentModels(scope: Scope, { provider, name }: Model): Promise<string> {
  const { isForChat, rank, recommended } = scope.get('models');
  const [listing] = await Promise.allSettled([
    within(LIST_MS, scope.registry('providers').get(provider)?.list?.(scope)),
  ]);
  const listed = (listing.status === 'fulfilled' && listing.value) || [];
  if (listed.includes(name)) return '';
  const names = listed.length > 0 ? rank(listed) : (recommended[provider] ?? []);
  const ids = names
    .filter((one) => one !== name && isForChat(one))
    .slice(0, MAX_SUGGESTED)
    .map((one) => `${provider}/${one}`);
  const others = ids.length > 0 ? ` Current models include ${ids.join(', ')}.` : '';
  return `Check the model's name, which may be retired, and the host's address.${others} To see them all, run: tenon models`;
}

async function adviceFor(scope: Scope, { kind, model, attempt, ...failure }: ModelFailure): Promise<string> {
  const error: ProviderError = failure.error;
  const { status, code, message, retryAfterMs, badReply, shown } = error;
  if (kind === 'auth') return `Check the API key for ${model.provider}.`;
  if (kind === 'overflow')
    return "The conversation no longer fits the model's context window. Start a new session, or use a larger model.";
  if (kind === 'transient') {
    const tried = attempt > 1 ? `Tried ${attempt} times. ` : '';
    if (badReply) return `${tried}Try again, or use another model.`;
    const asked = retryAfterMs ? `The host asks to wait ${Math.ceil(retryAfterMs / 1000)} s. ` : '';
    return `${tried}${asked}Try again later, or raise retryFor in plugins.models.`;
  }
  if (code === 'EPROXY') return 'Check the proxy, or list the host in NO_PROXY.';
  if (isUnreachable(error)) return 'Check that the server is running, and at that address.';
  // An error that stands in for another is for a caller who has no say in the model.
  return !shown && (status === 404 || NO_SUCH_MODEL.test(`${code} ${message}`)) ? currentModels(scope, model) : '';
}

/** The failure in words for the user: which model, what it said, and what to do. */
export async function explain(scope: Scope, failure: ModelFailure): Promise<Error> {
  const { kind, error, model } = failure;
  const message = `${model.id}: ${error.message}\n${await adviceFor(scope, failure)}`.trim();
  return Object.assign(new Error(message, { cause: error }), { kind });
}
