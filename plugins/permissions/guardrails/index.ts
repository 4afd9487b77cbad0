import { definePlugin } from 'tenon-agent/kernel';
import * as z from 'zod/mini';
import { filterOf } from './filter.ts';
import { Judge } from './judge.ts';
import type { Guardrails } from './types.ts';

export type * from './types.ts';

const EXPECTED = 'expected a function or the path of a module';
const one = z.union([z.string(), z.custom((given) => typeof given === 'function')], EXPECTED);
const list = z.optional(z.union([one, z.array(one)], EXPECTED));

/** Passes, rewrites or blocks what users send and what models say, before anything else sees it. */
export default definePlugin({
  name: 'guardrails',
  guard: true,
  tenants: true,
  topLevel: true,
  options: z.object({
    /** Checks users' messages and the text of attachments. */
    input: list,
    /** Checks all that a model says or thinks. */
    output: list,
    /** Checks the arguments of each tool call, as JSON. */
    calls: list,
    /** Seconds that a guardrail may take. */
    timeout: z._default(z.number().check(z.positive(), z.lte(3600)), 10),
  }) as z.ZodMiniType<Guardrails & { timeout: number }>,
  additive: ['input', 'output', 'calls'],
  moduleOptions: ['input', 'output', 'calls'],
  uses: ['config', 'loader', 'session', 'runOptions'],
  setup(scope, options) {
    scope.registry('messageFilters').add(filterOf(new Judge(scope, options)));
  },
});
