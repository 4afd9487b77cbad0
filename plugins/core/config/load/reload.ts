import { AsyncLocalStorage } from 'node:async_hooks';
import { isDeepStrictEqual } from 'node:util';
import { didYouMean, messageOf, type Registries, type Scope, UsageError, within } from 'tenon-agent/kernel';
import { type ResolvedConfig, resolveConfig } from '../read/resolve.ts';
import { skippedNotice } from '../service.ts';
import type { PlannedPlugin, ReloadResult, StartedPlugin } from '../types.ts';
import type { Modules } from './modules.ts';
import { presentIn } from './plan.ts';
import { createPlanner, type OnFailure, type Planner } from './planner.ts';
import type { RunningPlugins } from './running.ts';
import { nameOf, swap } from './swap.ts';

/** The config that is in force, and the plugins that run under it. */
export interface LiveConfig {
  readonly scope: Scope;
  readonly modules: Modules;
  readonly running: RunningPlugins;
  /** The keys of the built-ins that were loaded on first use. */
  readonly required: Set<string>;
  /** Settles once they are all set up. */
  loading: Promise<unknown>;
  /** Is set while plugins are swapped. It resolves once its caller may load one on first use. */
  swapping?(): Promise<unknown> | undefined;
  planner: Planner;
  /** Makes the services answer from this reading of the config. */
  adopt(resolved: ResolvedConfig): void;
  afterLoad(): Promise<void>;
}

/** Which of the user's code is read again: all of it, all of it if any has changed, or one plugin's. */
export type Reread = 'all' | 'changed' | { name: string };

/** A plugin that is being stopped may itself wait for work that waits for the swap. */
const MAX_WAIT_MS = 10_000;

/** A reading of the config, and the plugins that make it up. */
type PluginSet = { planner: Planner; plugins: PlannedPlugin[] };

function fileOf(name: string, started: StartedPlugin[]): string {
  const own = started.filter(({ file }) => file);
  const file = own.find((one) => name === one.key || name === nameOf(one))?.file;
  if (file) return file;
  throw new UsageError(`"${name}" is no plugin from a file or package.${didYouMean(name, own.map(nameOf))}`);
}

/** Reads the config and imports its plugins. Nothing that is in force changes. */
async function read({ scope, modules, running, required, planner: old }: LiveConfig, onFailure: OnFailure) {
  const launch = scope.get('launch');
  const resolved = await resolveConfig(launch, scope.get('state'), modules);
  // The agent may have made the change, and a reload must not trust more than a new start would.
  if (old.resolved.settings.trusted && resolved.changed?.length)
    throw new Error(
      `${resolved.changed.join(', ')} changed since this project was trusted. To allow it, run: tenon trust`,
    );

  const planner = createPlanner(launch, resolved, modules);
  const started = [...running.started.values()];
  const kept = [
    ...[...required].filter((key) => !planner.removes(key)),
    ...started.filter(({ plugin }) => plugin?.needsRestart).map(({ key }) => key),
  ];
  const keys = [...new Set([...planner.enabled(), ...kept])];
  const plugins = await planner.plan(keys, presentIn(scope, started), onFailure);
  planner.checkRemoved();
  for (const one of plugins) if (!running.started.get(one.key)?.problem) await planner.optionsFor(one);
  return { planner, plugins };
}

export async function optionsOnDisk({ scope, modules, running }: LiveConfig, key: string): Promise<unknown> {
  const [launch, plugin] = [scope.get('launch'), running.started.get(key)?.plugin];
  if (!plugin) throw new Error(`The plugin "${key}" is not loaded.`);
  const resolved = await resolveConfig(launch, scope.get('state'), modules);
  const options = resolved.plugins[key] || true;
  return createPlanner(launch, resolved, modules).optionsFor({ key, plugin, options, importMs: 0 });
}

/**
 * Halfway through, a service may be missing only because its plugin is being replaced. So a load on first use waits
 * for the end, unless it comes from one of the swap's own steps.
 */
async function change(live: LiveConfig, to: PluginSet, from: string[], onFailure: OnFailure): Promise<ReloadResult[]> {
  const inSwap = new AsyncLocalStorage<true>();
  const results = inSwap.run(true, async () => {
    await Promise.allSettled([live.loading]);
    live.planner = to.planner;
    live.adopt(to.planner.resolved);
    return swap(live, to.plugins, from, onFailure);
  });
  live.swapping = () => (inSwap.getStore() ? undefined : Promise.allSettled([within(MAX_WAIT_MS, results)]));
  try {
    return await results;
  } finally {
    live.swapping = undefined;
    inSwap.disable();
  }
}

/** Calls each of the `onReload` steps, and only warns of one that fails. */
async function tellAll({ scope }: LiveConfig, tell: (step: Registries['onReload']) => unknown): Promise<void> {
  for (const step of scope.registry('onReload').list()) {
    try {
      await tell(step);
    } catch (error) {
      scope.warn(`${step.name} may not have followed the reload: ${messageOf(error)}`, error);
    }
  }
}

/** Changes to the plugins that the config now asks for. If any step fails, it changes back. */
async function replaceAll(live: LiveConfig): Promise<ReloadResult[]> {
  const { scope, running, required } = live;
  const requiredBefore = required.size;
  await Promise.allSettled([live.loading]);
  const started = [...running.started.values()];
  const old = { planner: live.planner, plugins: started.filter(({ plugin }) => plugin) as PlannedPlugin[] };
  const stillBroken: ReloadResult[] = [];
  const onFailure: OnFailure = async (failed, error) => {
    const wasBroken = started.some(({ key, problem }) => key === failed.key && problem);
    if (!wasBroken) throw new Error(`Plugin ${failed.key} cannot be loaded: ${messageOf(error)}`, { cause: error });
    await running.setAside(failed, error);
    stillBroken.push({ name: failed.key, problem: `${failed.key} is still not loaded: ${messageOf(error)}` });
  };
  const next = await read(live, onFailure);
  // A plugin was loaded on first use meanwhile, under the old config, and the plan does not know it.
  if (required.size > requiredBefore) return replaceAll(live);

  // Other sessions may be running, and a plugin that is being replaced may be their guard.
  const open = scope.on('permission', () => ({ vote: 'deny', reason: 'plugins are being reloaded; try again' }));
  try {
    const leaving = started.map(({ key }) => key).filter((key) => !stillBroken.some(({ name }) => name === key));
    const results = await change(live, next, leaving, onFailure);
    await live.afterLoad();
    for (const step of scope.registry('onReload').list()) await step.run?.(scope, { undoing: false });
    await tellAll(live, (step) => step.commit?.(scope));
    const [problem, known] = [next, old].map(({ planner }) => skippedNotice(planner.resolved));
    if (problem && problem !== known) results.push({ name: 'config', problem });
    return [...results, ...stillBroken];
  } catch (error) {
    // What was loaded on first use meanwhile may have the options that are being given up.
    const [was, is] = [old, next].map(({ planner }) => planner.resolved.plugins);
    const misconfigured = [...required].filter((key) => !isDeepStrictEqual(was?.[key], is?.[key]));
    const added = [...next.plugins.map(({ key }) => key), ...misconfigured].filter(
      (key) => running.started.get(key)?.scope,
    );
    await change(live, old, added, running.setAside);
    // A guard that was broken must keep the tools shut.
    for (const one of started)
      if (one.problem && !running.started.has(one.key)) await running.setAside(one, one.problem);
    await live.afterLoad().catch((failure) => scope.warn(messageOf(failure), failure));
    await tellAll(live, (step) => step.run?.(scope, { undoing: true }));
    throw error;
  } finally {
    open();
  }
}

export async function reload(live: LiveConfig, reread: Reread): Promise<ReloadResult[]> {
  const name = typeof reread === 'object' ? reread.name : undefined;
  if (name) live.modules.forget(fileOf(name, [...live.running.started.values()]));
  else if (reread === 'all' || (await live.modules.haveChanged())) live.modules.forget();
  return replaceAll(live).catch((error) => [
    { name: name ?? 'config', problem: `Nothing was reloaded. ${messageOf(error)}` },
  ]);
}
