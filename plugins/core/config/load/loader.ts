import { messageOf, type Scope, type Services, UsageError } from 'tenon-agent/kernel';
import { asMap } from 'tenon-agent/lib';
import type { Changes } from '../changes.ts';
import { declaredKeys } from '../read/keys.ts';
import type { ResolvedConfig } from '../read/resolve.ts';
import { provideConfig } from '../service.ts';
import { checkTrustFiles } from '../trust/files.ts';
import type { Loader, PlannedPlugin, ReloadResult } from '../types.ts';
import type { Modules } from './modules.ts';
import { presentIn } from './plan.ts';
import { createPlanner } from './planner.ts';
import type { LiveConfig, Reread } from './reload.ts';
import { RunningPlugins } from './running.ts';

/** Loads the plugins that declare a top-level key which the config sets. */
async function loadKeyOwners(scope: Scope): Promise<void> {
  const { catalog } = scope.get('launch');
  for (const { name, plugin } of declaredKeys(catalog)) {
    const value = asMap(scope.get('settings'))[name];
    const replaced = catalog[plugin]?.adds.services?.some((service) => scope.find(service as keyof Services));
    if (value && !replaced && !(await scope.registry('plugins').load(plugin)))
      scope.warn(`The ${name} "${value}" is not used, because the config removes the ${plugin} plugin.`);
  }
}

export function createLoader(scope: Scope, first: ResolvedConfig, modules: Modules, changes: Changes): Loader {
  const launch = scope.get('launch');
  const running = new RunningPlugins(scope);
  const stepsDone = new WeakSet<object>();
  const live: LiveConfig = {
    scope,
    modules,
    running,
    planner: createPlanner(launch, first, modules),
    required: new Set(),
    loading: Promise.resolve(),
    adopt: provideConfig(scope, first, changes),
    async afterLoad() {
      await loadKeyOwners(scope);
      for (const step of scope.registry('afterLoad').list()) {
        if (!stepsDone.has(step)) await step.run(scope);
        stepsDone.add(step);
      }
    },
  };

  async function start(one: PlannedPlugin): Promise<void> {
    try {
      // A built-in's files were checked along with the project's config.
      if (!Object.hasOwn(launch.catalog, one.key)) await checkTrustFiles(scope, one.plugin);
    } catch (error) {
      return running.setAside(one, error);
    }
    await running.start(one, await live.planner.optionsFor(one)).catch((error) => {
      if (!one.file || error instanceof UsageError) throw error;
      return running.setAside(one, error);
    });
  }

  async function load(keys: string[]): Promise<void> {
    for (const one of await live.planner.plan(keys, presentIn(scope), running.setAside)) await start(one);
  }

  let reloading: Promise<unknown> = Promise.resolve();
  function reload(reread: Reread): Promise<ReloadResult[]> {
    const results = reloading.then(async () => (await import('./reload.ts')).reload(live, reread));
    reloading = results.catch(() => {});
    return results;
  }

  return {
    plan(extra) {
      const { planner } = live;
      const builtIns = extra.filter((key) => !planner.removes(key) && Object.hasOwn(launch.catalog, key));
      return planner.plan([...new Set([...planner.enabled(), ...builtIns])], undefined, ({ key }, error) => {
        throw new Error(`Plugin ${key} cannot be read: ${messageOf(error)}`);
      });
    },
    inspect: (key, from) => live.planner.inspect(key, from),
    optionsOnDisk: async (key) => (await import('./reload.ts')).optionsOnDisk(live, key),
    started: () => [...running.started.values()],
    reload(name) {
      changes.take(first.settings.root);
      return reload(name ? { name } : 'all');
    },
    async refresh(caller) {
      if (!changes.take(first.settings.root)) return void (await reloading);
      for (const { problem } of await reload('changed')) if (problem) caller.warn(problem);
    },
    extend: async (...args) => (await import('./extend.ts')).extend(live, ...args),
    async withhold(target, layer) {
      const { blocker, hasFilters } = await import('../trust/filters.ts');
      const { plugins } = live.planner.resolved;
      if (!(await hasFilters({ code: [], layers: [layer] }, plugins, launch, modules))) return;
      if (!target.registry('messageFilters').get(blocker.name)) await target.use(blocker);
    },
    async loadAll() {
      await load(live.planner.enabled());
      live.planner.checkRemoved();
      await live.afterLoad();
    },
    external: () =>
      Object.fromEntries(
        [...running.started].flatMap(([key, { plugin, file }]) => (plugin && file ? [[key, plugin]] : [])),
      ),
    import: modules.import,
    async require(table, name) {
      if (live.swapping) await live.swapping();
      if (table === 'services' && scope.find(name as keyof Services)) return true;
      const key = live.planner.keyToLoad(table, name);
      if (!key) return false;
      live.required.add(key);
      const next = (): Promise<void> => load([key]);
      live.loading = live.loading.then(next, next);
      await live.loading;
      return true;
    },
  };
}
