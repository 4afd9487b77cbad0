import { definePlugin, type Scope, Stage } from 'tenon-agent/kernel';
import type { Model, ProviderError } from 'tenon-agent/plugins/models';
import * as z from 'zod/mini';

/** How long a model that failed is passed over, so that not every turn waits for it to fail again. */
const REST_MS = 5 * 60_000;

/** Turns to other models when one fails. */
export default definePlugin({
  name: 'fallback',
  tenants: true,
  options: z.object({
    /** The models that take over, in order. */
    models: z._default(z.array(z.string()), []),
  }),
  needs: ['models'],
  setup(scope, { models }) {
    const failedAt = new Map<string, number>();
    const rests = (id: string): boolean => Date.now() - (failedAt.get(id) ?? 0) < REST_MS;

    async function first(caller: Scope, fits: (id: string) => boolean): Promise<Model | undefined> {
      for (const named of models) {
        const model = await caller.get('models').resolve(caller, named);
        if (fits(model.id) && !caller.get('models').objection(caller, model)) return model;
      }
      return undefined;
    }

    // Early, so that taps which check a model or its price see the one that will be asked.
    scope.on(
      'route',
      async ([wanted, ...spares], { once }, caller) => {
        const other = wanted && !once && rests(wanted.id) && (await first(caller, (id) => !rests(id)));
        return other ? [other, ...spares] : undefined;
      },
      { stage: Stage.early },
    );

    // Only the failed request is made again. Results already in the history go with it, so no tool runs twice.
    // Late, so that a plugin that can mend the request is asked before the model is given up.
    scope.on(
      'modelError',
      async ({ kind, error, model, attempt, tried }, caller) => {
        const silent = 'code' in error && error.code === 'ETIMEDOUT';
        if (kind === 'overflow' || (kind === 'transient' && attempt === 1 && !silent && !asksToWait(error))) return;
        const next = await first(caller, (id) => !tried.includes(id));
        // Also when none is left, or the `route` tap would put this model in place of one that has recovered.
        if (next || tried.some((id) => id !== model.id)) failedAt.set(model.id, Date.now());
        if (!next) return;
        caller.warn(`${model.id} failed (${error.message}). Going on with ${next.id}.`);
        return { model: next.id };
      },
      { stage: Stage.late },
    );
  },
});

const asksToWait = ({ retryAfterMs }: ProviderError): boolean => retryAfterMs !== undefined;
