import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { ConfigLayer, Launch } from 'tenon-agent/plugins/config';
import { ALWAYS, type TrimContents } from './contents.ts';
import type { Embedded } from './unpack.ts';

export interface TrimPlan {
  contents: TrimContents;
  assets: Embedded;
  /** The plugins among the assets: their real paths, by their embedded ones. */
  modules: Record<string, string>;
  product: { name: string; command: string; version: string };
  format: 'esm' | 'cjs';
}

/** What the whole package knows, of which a trimmed build takes its share. */
export type PartsIndex = { commandSummaries: Record<string, string>; prices: Record<string, string> };

const literal = JSON.stringify;

const pick = <Value>(all: Record<string, Value>, keys: Iterable<string>): Record<string, Value | undefined> =>
  Object.fromEntries([...keys].map((key) => [key, all[key]]));

function loaderOf({ key, plugin, file, definedIn }: TrimContents['plugins'][number], parts: string): string {
  const module = `await import(${literal(file ?? definedIn ?? join(parts, `plugins-${key}.js`))})`;
  const exported = file || definedIn ? `exportOf(${module})` : `(${module}).default`;
  const among = `Object.values(${exported}.plugins).flat().find((one) => one?.setup && one.name === ${literal(plugin.name)})`;
  return `async () => ({ default: ${definedIn ? among : exported} })`;
}

/**
 * Generates the replacement for host/edition.ts and the catalog, in which the user's own plugins count as built-ins.
 */
function edition(
  { contents: { keys, named, plugins }, assets, modules, product }: TrimPlan,
  catalog: Launch['catalog'],
  parts: string,
  index: PartsIndex,
): string {
  const entries = plugins.map((one) => {
    const { name, guard, flags, additive, env, tenants, provides } = one.plugin;
    const origin = one.file ? 'file' : 'object';
    const known = one.builtIn
      ? catalog[name]
      : { guard, flags, additive, env, tenants, origin, adds: { services: provides } };
    return `${literal(name)}: { ...${literal(known)}, load: ${loaderOf(one, parts)} }`;
  });
  // Each tenant of a server starts these for itself.
  for (const key of ALWAYS) {
    const known = { tenants: true, adds: { services: catalog[key]?.adds.services } };
    entries.push(`${key}: { ...${literal(known)}, load: () => import(${literal(join(parts, `plugins-${key}.js`))}) }`);
  }
  // A plugin may behave otherwise when the user has named it, so the build keeps those of the preset apart. One that
  // nobody named loads when it is needed.
  const preset = plugins.flatMap(({ plugin, fromPreset }) => (fromPreset ? [[plugin.name, true]] : []));
  const options = plugins.flatMap((one) => (one.isNamed && !one.fromPreset ? [[one.plugin.name, one.options]] : []));
  const { files, roots, hookFiles } = assets;
  if (files.length > 0) {
    const id = createHash('sha256').update(literal(files)).digest('hex').slice(0, 16);
    const embedded = literal({ files, roots, hookFiles });
    entries.unshift(`carried: { adds: {}, load: async () => ({ default: embeddedFiles("${id}", ${embedded}) }) }`);
    options.unshift(['carried', true]);
  }
  const loaders = Object.entries(modules).map(
    ([path, real]) => `${literal(path)}: async () => exportOf(await import(${literal(real)}))`,
  );
  const from = { source: 'the trimmed build', dir: '' };
  const baseLayers: ConfigLayer[] = [
    { ...from, source: 'preset of the trimmed build', config: { plugins: Object.fromEntries(preset) } },
    { ...from, config: { ...keys, plugins: Object.fromEntries(options) } },
    { ...from, level: 'run', config: { ...named, plugins: {} } },
  ];
  const commands = plugins.flatMap(({ key, builtIn }) => (builtIn && catalog[key]?.adds.commands) || []);
  const leftOut = Object.keys(index.commandSummaries).filter((name) => !commands.includes(name));
  const saving = Object.values(catalog).flatMap(({ marked }) => marked?.savesConfig ?? []);
  const offered = commands.filter((name) => !saving.includes(name));
  return `import { embeddedFiles } from ${literal(join(parts, 'unpack.js'))};
const exportOf = (module) => module.default?.default ?? module.default ?? module;
export const catalog = { ${entries.join(',\n')} };
export const commandSummaries = ${literal(pick(index.commandSummaries, offered))};
export const product = ${literal({ ...product, leftOut })};
export const edition = { catalog, presets: {}, modules: async () => ({ ${loaders.join(',')} }), baseLayers: ${literal(baseLayers)} };`;
}

/** The price lists of the included providers. All of them, if a provider is unknown. */
function pricesFor({ plugins }: TrimContents, catalog: Launch['catalog'], { prices }: PartsIndex): object {
  const hosts = new Set(plugins.flatMap(({ key, builtIn }) => (builtIn ? (catalog[key]?.adds.providers ?? []) : key)));
  return [...hosts].every((host) => prices[host]) ? pick(prices, hosts) : prices;
}

const entry = (parts: string): string => `import { realpathSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
export { createAgent } from ${literal(join(parts, 'agent.js'))};
export { definePlugin, defineTool } from ${literal(join(parts, 'kernel.js'))};
function isCommand() {
  try {
    return realpathSync(process.argv[1]) === realpathSync(fileURLToPath(import.meta.url));
  } catch {
    return false;
  }
}
if (isCommand()) import(${literal(join(parts, 'cli.js'))});`;

/** The modules that are written for this one file, by the names that the parts import. */
export function sourcesFor(
  plan: TrimPlan,
  catalog: Launch['catalog'],
  parts: string,
  index: PartsIndex,
): Record<string, string> {
  return {
    'tenon:entry': entry(parts),
    './edition.js': edition(plan, catalog, parts, index),
    './catalog.js': "export * from './edition.js';",
    // As CommonJS, it need not export the names that a trimmed build never uses.
    './loader.js': `module.exports = require(${literal(join(parts, 'trimmed.js'))});`,
    './prices.js': `export const hosts = ${literal(pricesFor(plan.contents, catalog, index))};`,
    './jiti.js': `export function createJiti(file) { throw new Error('A trimmed build cannot load the module at ' + file); }`,
  };
}
