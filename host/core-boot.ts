// How `tenon-agent/core` starts: with the config plugin's rules for keys, options and order, and none of its files.
import { didYouMean, type Plugin, type Scope, UsageError } from 'tenon-agent/kernel';
import approvals from 'tenon-agent/plugins/approvals';
import type { CatalogEntry, ConfigLayer, PlannedPlugin } from 'tenon-agent/plugins/config';
import driver from 'tenon-agent/plugins/driver';
import intake from 'tenon-agent/plugins/intake';
import loop from 'tenon-agent/plugins/loop';
import models from 'tenon-agent/plugins/models';
import sessions from 'tenon-agent/plugins/sessions';
import manifest from '../package.json' with { type: 'json' };
import { parseOptions, useParsed } from '../plugins/core/config/load/options.ts';
import { planPlugins, presentIn } from '../plugins/core/config/load/plan.ts';
import { mergeLayers } from '../plugins/core/config/read/merge.ts';
import { nameModelObjects } from '../plugins/core/config/read/model-objects.ts';
import { pluginsOf, withoutNulls } from '../plugins/core/config/read/plugins.ts';
import { parseConfig } from '../plugins/core/config/schema.ts';
import type { Boot } from './boot.ts';
import { maskSecrets } from './core-secrets.ts';
import { rootScope } from './root.ts';

const SOURCE = 'createAgent';

const entry = (services: readonly string[] | undefined, load: CatalogEntry['load']): CatalogEntry => ({
  adds: { services: services ?? [] },
  load,
});
const held = (plugin: Plugin): CatalogEntry => entry(plugin.provides, async () => ({ default: plugin }));

/** Those that are not held load only for a provider, or for the option that they serve. */
const catalog: Record<string, CatalogEntry> = {
  ...Object.fromEntries([driver, intake, loop, models, sessions, approvals].map((one) => [one.name, held(one)])),
  http: entry(['http'], () => import('tenon-agent/plugins/http')),
  wire: entry(['wire'], () => import('tenon-agent/plugins/wire')),
  guardrails: entry([], () => import('tenon-agent/plugins/guardrails')),
  specialists: entry([], () => import('tenon-agent/plugins/specialists')),
  'ai-sdk': { ...entry(['aiSdk'], () => import('tenon-agent/plugins/ai-sdk')), takesModelObjects: true },
  toolset: entry([], () => import('tenon-agent/plugins/toolset')),
};

const DEFAULTS = { driver: true, loop: true, approvals: true, sessions: { store: 'memory' } };

function refuseFileOptions(options: Record<string, unknown>): void {
  const given = Object.keys(options).find((key) => options[key]);
  if (given)
    throw new UsageError(
      `${SOURCE}: ${given}: tenon-agent/core has no presets and reads no files. Pass plugins in, or import createAgent from 'tenon-agent'.`,
    );
}

async function layerOf({ plugins: listed, ...rest }: Boot['overrides'][number]['config']): Promise<ConfigLayer> {
  refuseFileOptions({ extends: rest.extends, discover: rest.discover });
  const { plugins, inline = {} } = pluginsOf(listed, SOURCE);
  const objects = nameModelObjects(rest, catalog, SOURCE);
  const added = pluginsOf(objects.plugins, SOURCE);
  const keys = await parseConfig(withoutNulls({ ...rest, ...objects.ids }) as object, inline, SOURCE);
  const config = {
    ...keys,
    plugins: { ...(objects.plugins.length > 0 && { 'ai-sdk': true }), ...plugins, ...added.plugins },
  };
  return { source: SOURCE, dir: '', config, inline: { ...inline, ...added.inline } };
}

/** Creates a root scope, and loads the plugins that a program has passed in beside the few that a run is made of. */
export async function bootCore(launch: Boot): Promise<Scope> {
  const { cwd, env, keys = {}, file, home, trust } = launch;
  refuseFileOptions({ config: file, home, trust });
  const layers = await Promise.all(launch.overrides.map(({ config }) => layerOf(config)));
  const inline: Record<string, Plugin> = Object.assign({}, ...layers.map((layer) => layer.inline));
  const { plugins, ...settings } = mergeLayers(
    [{ source: '', dir: '', config: { plugins: DEFAULTS } }, ...layers],
    inline,
  );
  if (settings.tools) plugins.toolset ??= true;
  // Removing a misspelled plugin would leave the real one in place, unnoticed.
  for (const key of Object.keys(plugins).filter((key) => !inline[key] && !catalog[key])) {
    const hint = didYouMean(key, Object.keys(catalog), 2);
    if (hint) throw new UsageError(`${SOURCE}: plugins.${key}: there is no such plugin.${hint}`);
  }

  async function read(key: string): Promise<PlannedPlugin> {
    const plugin = inline[key] ?? (await catalog[key]?.load())?.default;
    if (plugin) return { key, plugin, options: plugins[key] ?? true, importMs: 0 };
    throw new UsageError(
      `${SOURCE}: tenon-agent/core does not hold the plugin "${key}". Import it from 'tenon-agent/plugins/${key}', and put it in the list of plugins.`,
    );
  }
  const sourceOf = (): string => SOURCE;
  const ownerOf = (table: string, name: string): string | undefined =>
    Object.keys(catalog).find((key) => plugins[key] !== false && catalog[key]?.adds[table]?.includes(name));

  const scope = rootScope(launch);
  scope.provide('launch', { ...launch, catalog, presets: {}, version: manifest.version, modules: async () => ({}) });
  const place = { cwd, root: cwd, addDirs: [], userHome: env.HOME ?? cwd };
  scope.provide('settings', { ...settings, ...place, env, keys, discover: false, trusted: false, yes: false });
  // As under the permissions plugin, a call that touches nothing needs nobody's word.
  scope.on('permission', ({ effects }) => (effects.length === 0 ? { vote: 'allow' } : undefined));
  try {
    const enabled = Object.keys(plugins).filter((key) => plugins[key]);
    for (const one of await planPlugins(enabled, presentIn(scope), { catalog, sourceOf, ownerOf, read }))
      await useParsed(scope, one.plugin, await parseOptions(one, env, sourceOf));
    if (!scope.find('redactor')) maskSecrets(scope, plugins);
    for (const step of scope.registry('afterLoad').list()) await step.run(scope);
    return scope;
  } catch (error) {
    await scope.dispose();
    throw error;
  }
}
