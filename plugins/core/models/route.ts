import { type Scope, UsageError } from 'tenon-agent/kernel';
import type { RouteCall } from './hooks.ts';
import { builtInAdding } from './resolve.ts';
import type { Model, ModelJob } from './types.ts';

/** A limit that is written in the session holds whatever config it is resumed with. */
async function loadGuards(scope: Scope): Promise<void> {
  const session = scope.find('session');
  for (const [type, reason] of session ? [...session.bindings(), ...session.top.bindings()] : []) {
    if (await scope.registry('modelGuards').load(type)) continue;
    const owner = builtInAdding(scope, 'modelGuards', type);
    const plugin = owner ? `the ${owner} plugin` : `the plugin that enforces its "${type}" entries`;
    throw new UsageError(`This session needs ${plugin}, because ${reason}. Add it, or start a new session.`);
  }
}

export function objection(scope: Scope, model: Model): string | undefined {
  const guards = scope.registry('modelGuards').list();
  return guards.map((guard) => guard.objection(scope, model)).find(Boolean);
}

/** The first of these models that no guard objects to. Throws, saying why for each, if there is none. */
export function admit(scope: Scope, models: readonly Model[]): Model {
  const admitted = models.find((model) => !objection(scope, model));
  if (admitted) return admitted;
  const reasons = models.map((model) => `  ${model.id}: ${objection(scope, model)}`);
  throw Object.assign(new Error(['No model may take this request.', ...reasons].join('\n')), { exitCode: 1 });
}

/** The guards come after every tap, so no tap can put back what they rule out. */
export async function route(scope: Scope, wanted: Model, call: RouteCall): Promise<Model> {
  await loadGuards(scope);
  const ranked = await scope.waterfall('route', [wanted], call);
  if (ranked.length === 0) throw new Error(`No model may take this request: routing ruled out ${wanted.id}.`);
  return admit(scope, ranked);
}

/** The model, or the one that a guard that objects to it expects in its place. */
export async function substituted(scope: Scope, model: Model, job: ModelJob): Promise<Model> {
  const guards = scope.registry('modelGuards').list();
  const objector = guards.find((guard) => guard.objection(scope, model));
  return (await objector?.substitute?.(scope, model, job)) ?? model;
}
