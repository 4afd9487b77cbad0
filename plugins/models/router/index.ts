import { definePlugin, Stage } from 'tenon-agent/kernel';
import type {} from 'tenon-agent/plugins/sessions';
import * as z from 'zod/mini';
import { explain } from './explain.ts';
import { createRouting } from './router.ts';
import { Sensitivity } from './sensitivity.ts';
import { LEVELS, TIERS } from './types.ts';

export type * from './types.ts';

const name = z.string().check(z.trim(), z.minLength(1));
const names = z.pipe(
  z.union([name, z.array(name)]),
  z.transform((given) => [given].flat()),
);

const rule = z
  .strictObject({
    paths: z.optional(names),
    level: z.optional(z.enum(LEVELS.slice(1))),
    only: z.optional(names),
    excludeVendors: z.optional(names),
    trustPrograms: z.optional(z.boolean()),
  })
  .check(
    z.refine(({ paths, level }) => paths ?? level, 'say what is sensitive, with "paths" or "level"'),
    z.refine(
      ({ only, excludeVendors }) => only ?? excludeVendors,
      'say who may see it, with "only" or "excludeVendors"',
    ),
  );

/** Chooses a model for `auto`, and keeps what is sensitive from the hosts that may not see it. */
export default definePlugin({
  name: 'router',
  tenants: true,
  guard: true,
  harmless: ['sensitive', 'excludeVendors'],
  options: z.object({
    /** The models that `auto` chooses among. */
    models: z.optional(names),
    /** Each model's tier. Default: guessed from its name. */
    tiers: z._default(z.record(z.string(), z.enum(TIERS)), {}),
    /** Providers, labs and hosts that are never asked. */
    excludeVendors: z._default(z.array(name), []),
    /** Rules that keep what is sensitive, by `paths` or `level`, from some models. */
    sensitive: z.optional(z.array(rule)),
  }),
  needs: ['models', 'settings', 'workspace', 'policy'],
  uses: ['launch', 'session'],
  provides: ['router'],
  additive: ['sensitive', 'excludeVendors'],
  setup(scope, given) {
    // A default in the schema would make every run with a router load zod.
    const options = { ...given, sensitive: given.sensitive ?? [] };
    const sensitivity = new Sensitivity(options.sensitive);
    const routing = createRouting(options, sensitivity);
    scope.provide('router', {
      sensitiveAmong: (caller, paths) => sensitivity.among(caller, paths),
      noteRead: (caller, paths) => sensitivity.noteRead(caller, paths),
    });
    scope.registry('modelAliases').add({ name: 'auto', resolve: routing.auto });
    scope
      .registry('modelGuards')
      .add({ name: 'sensitive', objection: routing.objection, substitute: routing.substitute });
    scope.on('route', routing.propose, { stage: Stage.first });
    scope.on('route', routing.settle, { stage: Stage.last });
    // Before the call runs, since the tool itself or a `toolResult` tap may show a model what it read.
    if (options.sensitive.length > 0) scope.on('hold', (call, caller) => sensitivity.noteCall(caller, call));
    for (const type of ['route', 'sensitive']) scope.registry('explainers').add({ name: type, explain });
  },
});
