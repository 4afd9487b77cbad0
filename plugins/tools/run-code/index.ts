import { definePlugin } from 'tenon-agent/kernel';
import * as z from 'zod/mini';
import type { CodeRunner } from './run.ts';

const limit = (usual: number, min = 0, max = 86_400) => z._default(z.number().check(z.gt(min), z.lte(max)), usual);

const options = z.object({
  /** Seconds that a script may compute. Time spent waiting for tools does not count. */
  cpu: limit(5),
  /** The memory limit in megabytes. */
  memory: limit(128, 16, 2048),
  /** How many tool calls a script may make. */
  calls: limit(500),
});

/** Lets the model call tools from a script, so that only what matters comes back into the conversation. */
export default definePlugin({
  name: 'run-code',
  tenants: true,
  options,
  setup(scope, limits) {
    let runner: Promise<CodeRunner> | undefined;
    scope.tools.add({
      name: 'run_code',
      summary: 'script many tool calls',
      description:
        'Run a JavaScript script that makes many tool calls and returns only what matters. ' +
        '`await tools.NAME(args)` gives the result as text, or throws. Use `return` or console.log. No Node APIs or imports.',
      input: z.object({ code: z.string() }),
      // A script can touch nothing but through tools, and each of those calls is judged by itself.
      effects: () => [],
      delegates: true,
      async run({ code }, context) {
        runner ??= import('./run.ts').then(({ createRunner }) => createRunner(scope, limits));
        return (await runner)(code, context);
      },
    });
  },
});
