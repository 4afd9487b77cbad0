import type { Scope } from 'tenon-agent/kernel';

/**
 * What a model is shown in place of a secret value.
 *
 * @example
 * const safe = text.replaceAll(token, MASK); // 'Bearer [redacted]'
 */
export const MASK = '[redacted]';

/**
 * Masks known secrets in an error, its stack and its causes, since whoever catches it is likely to log them all.
 *
 * @example
 * maskError(error, scope); // error.message is now 'Bad key [redacted]'
 */
export function maskError(thrown: unknown, scope: Scope): void {
  const chain = new Set([thrown]);
  for (const error of chain) {
    if (!(error instanceof Error)) return;
    for (const key of ['stack', 'message'] as const) Reflect.set(error, key, scope.redact(error[key]));
    chain.add(error.cause);
  }
}
