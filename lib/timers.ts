/**
 * A delay that a timer can take. One of more than 24 days would make it fire at once.
 *
 * @example
 * const timer = setTimeout(stop, timerDelay(seconds * 1000));
 */
export const timerDelay = (ms: number): number => Math.min(ms, 2 ** 31 - 1);
