import { vi } from 'vitest';

/** Tries `check` until it stops throwing. `vi.waitFor` alone gives up after a second, which a busy machine exceeds. */
export const soon = <T>(check: () => T | Promise<T>): Promise<T> =>
  vi.waitFor(check, { timeout: 40_000, interval: 20 });
