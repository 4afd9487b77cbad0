import { estimate } from './estimate.ts';
import type { ModelFailure } from './hooks.ts';
import { tokens } from './tokens.ts';
import type { Model, ModelRequest, ProviderError } from './types.ts';

const RATE_LIMIT = /rate.?limit|too many requests|throttl|per minute/i;
const SPENT = /insufficient_quota|usage_limit_exceeded|PerDay|credit balance|insufficient (balance|credits)/i;
/** A passing limit often comes with these words too, so they count only where nothing says that it will pass. */
const BILLING = /billing|plan limit|usage limit|out of budget/i;
const OVERFLOW = [
  /(prompt|input) (is )?too long|request_too_large|reduce the length of the messages/i,
  /exceed(s|ed)?[ _](the |model's |available )*context[ _](window|length|limit|size)/i,
  /context[ _]?(length|window)[ _]?exceed|maximum (allowed )?(context|prompt|input) length/i,
  /input token count.*exceeds|(greater|longer) than the (model's )?context length/i,
  /exceeded model token limit|range of input length should be|prompt exceeds max length|too many (input )?tokens/i,
  /prompt token count of \d+ exceeds/i,
];
/** The request alone is over the account's tokens per minute, so no wait helps, and a shorter request does. */
const OVER_ALLOWANCE = /request too large for .* per min/i;
/** Gemini and xAI say this with a 400. */
const WRONG_KEY = /API key (not valid|expired)|(incorrect|invalid) API key/i;
const PASSING =
  /ECONNRESET|ECONNABORTED|EPIPE|ETIMEDOUT|overloaded|api_error|server_error|rate_limit_e|tool_use_failed/;
/** An error inside a stream has no status, so its words are all there is to go by. */
const PASSING_IN_STREAM =
  /overload|unavailable|internal|capacity|busy|rate.?limit|slow_down|time(d )?out|upstream|try again/i;
const UNREACHABLE = /ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ENETUNREACH|ENETDOWN|EHOSTUNREACH|EHOSTDOWN|EADDRNOTAVAIL|EPROXY/;
/** Below this, a refusal that gives no reason is not put down to length. */
const LONG_TOKENS = 8000;
const UNIT_MS: Record<string, number> = { ms: 1, mil: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const WAIT =
  /(?:(?:try again|retry|reset)\w*[ -](?:in|after):?|wait(?: for)?) (?:about )?((?:[\d.]{1,20} ?[a-z]{1,12},? ?(?:and )?){1,3})/i;

export const isUnreachable = ({ code }: ProviderError): boolean => UNREACHABLE.test(code ?? '');

/** The wait in words such as "try again in 1m2.5s" or "retry after 20 seconds". */
function waitIn(message: string): number | undefined {
  const [, span] = WAIT.exec(message) ?? [];
  const parts = [...(span ?? '').toLowerCase().matchAll(/([\d.]+) ?(ms|mil|s|m|h|d)/g)];
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0) || undefined;
}

function askedWaitMs({ retryAfterMs, headers, message }: ProviderError): number | undefined {
  const after = headers?.get('retry-after') ?? '';
  return [
    Number.parseFloat(headers?.get('retry-after-ms') ?? ''),
    Number(after || Number.NaN) * 1000,
    Math.max(0, Date.parse(after) - Date.now()),
    retryAfterMs,
    waitIn(message),
  ].find((ms) => ms !== undefined && ms >= 0);
}

/** The kind of failure, as far as the error itself tells. */
export function kindOf(error: ProviderError): ModelFailure['kind'] {
  const { kind, status = 0, headers, code, message } = error;
  if (kind) return kind;
  const words = `${code} ${message}`;
  if (OVER_ALLOWANCE.test(message)) return 'overflow';
  const limited = status === 429 || RATE_LIMIT.test(words);
  if (!limited && (status === 413 || OVERFLOW.some((pattern) => pattern.test(words)))) return 'overflow';
  // OpenRouter's moderation refuses with a 403.
  if (status === 403 && /flagged/i.test(message)) return 'other';
  if (status === 401 || status === 403 || (status === 400 && WRONG_KEY.test(message))) return 'auth';
  if (SPENT.test(words)) return 'other';
  if (status === 429 && BILLING.test(words) && !RATE_LIMIT.test(message) && !(error.retryAfterMs ?? waitIn(message)))
    return 'other';
  const told = headers?.get('x-should-retry');
  if (told) return told === 'true' ? 'transient' : 'other';
  if (status === 402) return headers?.get('retry-after') ? 'transient' : 'other';
  const passes = PASSING.test(words) || (error.status === 0 && PASSING_IN_STREAM.test(words));
  return passes || [408, 409, 429].includes(status) || (status >= 500 && status !== 501) ? 'transient' : 'other';
}

/** Whether a request that was refused in unknown words is likely too long, going by its size. */
export function looksTooLong({ status, message }: ProviderError, model: Model, request: ModelRequest): boolean {
  if (status !== 400 && status !== 422 && status !== 0) return false;
  // The estimate errs on the large side, so it is past the window by the time that the real count is.
  const { inputTokens = 0 } = estimate(model.id, request, '');
  if (inputTokens >= (model.contextWindow ?? Number.POSITIVE_INFINITY) * 0.9) return true;
  if (/max_\w*tokens|parameter|schema|tool|credit|quota|billing|filter|policy/i.test(message)) return false;
  const numbers = /token|length|context/i.test(message)
    ? (message.replace(/(?<=\d),(?=\d{3})/g, '').match(/\b\d{4,8}\b/g) ?? [])
    : [];
  if (numbers.some((limit) => inputTokens > Number(limit) * 0.9 && inputTokens < Number(limit) * 2.5)) return true;
  // With no window to go by: the model took this conversation when it was shorter.
  const tookIt = request.messages.findLast((one) => one.type === 'assistant')?.model === model.id;
  return !model.contextWindow && tookIt && request.messages.reduce((sum, one) => sum + tokens(one), 0) >= LONG_TOKENS;
}

/** What was thrown, as hooks, events and the caller get it. */
export function tellable(thrown: unknown): ProviderError {
  const error: ProviderError = thrown instanceof Error ? thrown : new Error(String(thrown));
  const retryAfterMs = askedWaitMs(error);
  if (error.shown)
    return Object.assign(new Error(), error, { message: error.shown, kind: kindOf(error), retryAfterMs });
  return retryAfterMs === undefined ? error : Object.assign(error, { kind: kindOf(error), retryAfterMs });
}
