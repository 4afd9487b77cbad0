import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';
import { ALIASES, ROOT } from './build/sources.ts';

/** The limits are for a busy machine. A test that passes never waits for them. */
const shared = {
  testTimeout: 60_000,
  hookTimeout: 120_000,
  expect: { poll: { timeout: 20_000, interval: 20 } },
  setupFiles: ['test/support/setup.ts'],
};
const built = { ...shared, globalSetup: ['test/support/build.ts'] };

/**
 * A worker keeps its modules from one file to the next, because importing the source again takes longer than most
 * files' tests. Tests often wait for a process or a timer, so there is one more worker than there are cores.
 */
const quick = { isolate: false, maxWorkers: availableParallelism() + 1 };

export default defineConfig({
  resolve: { alias: { ...ALIASES, '#widgets': join(ROOT, 'widgets') } },
  test: {
    projects: [
      {
        extends: true,
        test: {
          ...shared,
          ...quick,
          name: 'unit',
          exclude: ['**/node_modules', 'dist', 'test/{e2e,services}', '**/fixtures'],
        },
      },
      { extends: true, test: { ...built, ...quick, name: 'e2e', include: ['test/e2e/**/*.test.ts'] } },
      {
        extends: true,
        test: {
          ...built,
          name: 'services',
          maxWorkers: availableParallelism(),
          include: ['test/services/**/*.test.ts'],
        },
      },
    ],
  },
});
