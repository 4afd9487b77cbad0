import { existsSync, readdirSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { didYouMean, messageOf, type Scope } from 'tenon-agent/kernel';
import { asList, asMap, contains, isMap, isModelTier, parseBoolean, parseData, THINKING_LEVELS } from 'tenon-agent/lib';
import type { FrontMatterFields, NamedResource, ResourceKind } from 'tenon-agent/plugins/resources';
import type { Persona } from './types.ts';

type ManifestData = Record<string, unknown>;

const MANIFESTS = ['.tenon-plugin', '.jiva-plugin', '.claude-plugin'].map((folder) => join(folder, 'plugin.json'));
/** A folder is a persona only if it has a manifest or one of these. */
const PARTS = 'skills commands agents scripts hooks instructions SKILL.md AGENTS.md CLAUDE.md .mcp.json .lsp.json';
/** The files that are loaded as plugins without being named. */
const CODE = { main: ['plugin.ts', 'plugin.js', 'plugin.mjs'], dropped: /^[^.].*(?<!\.(d|test|spec))\.[cm]?[jt]s$/ };
const LISTS = ['allow', 'ask', 'deny'];

async function readMap(scope: Scope, place: NamedResource, path: string): Promise<ManifestData> {
  try {
    const text = await scope.get('resources').read(scope, { ...place, path });
    const data = await parseData(path, text);
    if (isMap(data)) return data;
    throw new Error('it must hold an object, such as { "name": "reviewer" }');
  } catch (error) {
    throw new Error(`${relative(place.path, path)}: ${messageOf(error)}`);
  }
}

/** A plugin in a marketplace's folder may be described by its entry there, and nowhere else. */
async function marketEntry(scope: Scope, place: NamedResource): Promise<ManifestData | undefined> {
  for (const market of [dirname(place.path), dirname(dirname(place.path))]) {
    const file = join(market, '.claude-plugin', 'marketplace.json');
    if (!existsSync(file)) continue;
    const entry = asList((await readMap(scope, place, file)).plugins)
      .filter(isMap)
      .find(({ source }) => typeof source === 'string' && resolve(market, source) === place.path);
    // Trust in a project's persona covers its folder alone.
    if (entry && place.trust === 'user') return entry;
  }
  return undefined;
}

function manifestOf(scope: Scope, place: NamedResource): Promise<ManifestData | undefined> {
  const file = MANIFESTS.map((path) => join(place.path, path)).find(existsSync);
  return file ? readMap(scope, place, file) : marketEntry(scope, place);
}

const nameIn = (fields: FrontMatterFields, place: NamedResource): string =>
  (fields.text('name') ?? place.name).toLowerCase().replace(/[\s/\\:]+/g, '-');

/** The name that `readPersona` would give it, for far less work. */
export const readName = async (scope: Scope, place: NamedResource): Promise<string> =>
  nameIn(scope.get('resources').fields({ ...(await manifestOf(scope, place)), metadata: undefined }), place);

/** The lists of rules that have passed, by the `state` service whose cache keeps them. */
const passed = new WeakMap<object, string[]>();
const MAX_PASSED = 200;

/** Throws if a rule is malformed. Rules that have passed are remembered, because compiling them takes a while. */
function checkRules(scope: Scope, lists: Persona['permissions']): void {
  const [policy, state, text] = [scope.find('policy'), scope.get('state'), JSON.stringify(lists)];
  if (!policy || Object.keys(lists).length === 0) return;
  const file = () => state.cache<string[]>('persona-rules');
  const known = passed.get(state) ?? file().read() ?? [];
  passed.set(state, known);
  if (known.includes(text)) return;
  policy.add(scope, lists, 'permissions')();
  known.push(text);
  file().write(known.slice(-MAX_PASSED));
}

function rulesOf(scope: Scope, given: unknown = {}): Persona['permissions'] {
  if (!isMap(given)) throw new Error('permissions must be an object, such as { "deny": ["edit"] }');
  const unknown = Object.keys(given).find((key) => !LISTS.includes(key.toLowerCase()));
  if (unknown) throw new Error(`permissions has no list "${unknown}".${didYouMean(unknown, LISTS)}`);
  const fields = scope.get('resources').fields(given);
  const lists = Object.fromEntries(LISTS.flatMap((list) => (fields.raw(list) ? [[list, fields.list(list)]] : [])));
  checkRules(scope, lists);
  return lists;
}

function keysOf(scope: Scope, fields: FrontMatterFields): Persona['keys'] {
  const [model, level] = [fields.text('model'), fields.text('thinking')?.toLowerCase()];
  const thinking = THINKING_LEVELS.find((one) => one === level);
  if (level && !thinking) throw new Error(`thinking is "${level}"; use ${THINKING_LEVELS.join(', ')}`);
  const ours = (tool: string): string => scope.find('toolNames')?.ours(tool) ?? tool;
  const keys = {
    model: model && !isModelTier(model) ? model : undefined,
    helper: fields.text('helper'),
    system: fields.text('system'),
    thinking,
    tools: fields.list('tools', 'spaces')?.map((tool) => ours(tool.replace(/\(.*/s, ''))),
  };
  return Object.fromEntries(Object.entries(keys).filter(([, value]) => value !== undefined));
}

/** Its plugins: the usual files, and what the manifest lists or gives options to. */
function pluginsOf(
  { path: folder }: NamedResource,
  has: (path: string) => boolean,
  given: unknown,
): Persona['plugins'] {
  const dropped = join(folder, 'plugins');
  const usual = [
    ...CODE.main
      .filter(has)
      .slice(0, 1)
      .map((name) => join(folder, name)),
    ...(has('plugins') ? readdirSync(dropped) : [])
      .filter((name) => CODE.dropped.test(name))
      .map((name) => join(dropped, name)),
  ];
  const listed = isMap(given) ? Object.entries(given) : asList(given).map(asList);
  const named = listed.map(([key, value]) => {
    const options = typeof value === 'string' ? parseBoolean(value) : (value ?? true);
    if (typeof key !== 'string' || (typeof options !== 'boolean' && !isMap(options)))
      throw new Error('plugins must be an object, such as { "./tickets.mjs": { "project": "WEB" }, "lsp": false }');
    if (key === 'permissions' && isMap(options))
      throw new Error('its rules belong under "permissions", not under "plugins"');
    const spelled = key.replace(/^\$\{\w+_PLUGIN_ROOT\}/, '.');
    if (!/^[./~]|^[^@].*\.[cm]?[jt]s$/.test(spelled)) return [key, options];
    const path = resolve(folder, spelled);
    if (!contains(folder, path)) throw new Error(`plugins: "${key}" leads out of its folder`);
    if (options && !existsSync(path) && /\.[cm]?[jt]s$/.test(path)) throw new Error(`plugins: "${key}" is missing`);
    return [path, options];
  });
  return Object.fromEntries([...usual.map((path) => [path, true]), ...named]);
}

/** The `instructions` key is the text itself, or names a Markdown file. */
async function instructionsOf(
  scope: Scope,
  place: NamedResource,
  given: string | undefined,
): Promise<string | undefined> {
  if (!given || !/^\S+\.md$/i.test(given)) return given;
  const path = resolve(place.path, given);
  if (!contains(place.path, path)) throw new Error(`instructions: "${given}" leads out of its folder`);
  if (!existsSync(path)) throw new Error(`instructions: "${given}" is missing`);
  // The usual file is read along with the user's own.
  const isUsual = path === ['AGENTS.md', 'CLAUDE.md'].map((name) => join(place.path, name)).find(existsSync);
  return isUsual ? undefined : (await scope.get('resources').read(scope, { ...place, path })).trim();
}

/** The agent that a Claude plugin's `settings.json` makes the main one. */
async function mainAgent(scope: Scope, place: NamedResource): Promise<ManifestData> {
  const file = join(place.path, 'settings.json');
  const { agent } = await readMap(scope, place, file);
  if (typeof agent !== 'string') return {};
  const resources = scope.get('resources');
  const path = join(place.path, 'agents', `${agent.replace(/.*[:/\\]/, '')}.md`);
  if (!existsSync(path)) throw new Error(`settings.json names the agent "${agent}", which is not in agents/`);
  const { data, body } = await resources.parse(await resources.read(scope, { ...place, path }));
  const fields = resources.fields(data);
  const permissions = { deny: fields.list('disallowedTools', 'spaces') };
  return { instructions: body, model: data.model, tools: data.tools, permissions };
}

/** Reads a persona. Throws if the folder is not one, or if its restrictions cannot be read. */
export async function readPersona(scope: Scope, place: NamedResource): Promise<Persona> {
  // One listing answers most of the questions below. Some systems ignore letter case, so they get the last word.
  const listed = new Set(readdirSync(place.path).map((name) => name.toLowerCase()));
  const has = (path: string): boolean =>
    listed.has(path.replace(/\/.*/, '').toLowerCase()) && existsSync(join(place.path, path));
  const manifest = await manifestOf(scope, place);
  if (!manifest && ![...PARTS.split(' '), ...CODE.main].some(has))
    throw new Error('it has no .claude-plugin/plugin.json, AGENTS.md or skills/');
  const data = { ...(has('settings.json') && (await mainAgent(scope, place))), ...manifest, metadata: undefined };
  const resources = scope.get('resources');
  const fields = resources.fields(data);

  /** A key's paths, made absolute, and the objects written in their place. */
  const partsOf = (key: string, ...usual: string[]): (string | ManifestData)[] => {
    const given = asList(fields.raw(key)).flatMap((part): (string | ManifestData)[] => {
      if (isMap(part)) return [part];
      const path = resolve(place.path, String(part).replace(/^\$\{\w+_PLUGIN_ROOT\}/, '.'));
      if (!contains(place.path, path)) throw new Error(`${key}: "${part}" leads out of its folder`);
      if (existsSync(path)) return [path];
      if (key === 'hooks') throw new Error(`hooks: "${part}" is missing`);
      resources.report(scope, [{ path, cause: `the manifest lists it under ${key}, but it is missing` }]);
      return [];
    });
    return [...new Set([...usual.filter(has).map((path) => join(place.path, path)), ...given])];
  };
  const pathsOf = (kind: ResourceKind, ...usual: string[]): string[] =>
    partsOf(kind, ...usual).filter((part) => typeof part === 'string');
  const serversOf = async (key: string, usual: string): Promise<ManifestData | undefined> => {
    const parts = partsOf(key).filter((part) => part !== join(place.path, usual));
    const maps = await Promise.all(parts.map((part) => (isMap(part) ? part : readMap(scope, place, part))));
    return maps.length > 0 ? Object.assign({}, ...maps.map((map) => map[key] ?? map)) : undefined;
  };
  const replacing = (kind: ResourceKind): string[] => (fields.raw(kind) ? pathsOf(kind) : [kind]);
  const [author, userConfig] = [fields.raw('author'), fields.raw('userConfig')];

  return {
    name: nameIn(fields, place),
    description: fields.text('description') ?? '',
    version: fields.text('version'),
    author: isMap(author) ? resources.fields(author).text('name') : fields.text('author'),
    place,
    instructions: await instructionsOf(scope, place, fields.text('instructions')),
    keys: keysOf(scope, fields),
    permissions: rulesOf(scope, fields.raw('permissions')),
    paths: {
      skills: pathsOf('skills', has('SKILL.md') && !has('skills') ? '.' : 'skills'),
      commands: replacing('commands'),
      agents: replacing('agents'),
      personas: [],
    },
    hooks: partsOf('hooks', 'hooks/hooks.json', 'hooks.json'),
    servers: { mcp: await serversOf('mcpServers', '.mcp.json'), lsp: await serversOf('lspServers', '.lsp.json') },
    plugins: pluginsOf(place, has, fields.raw('plugins')),
    bin: has('bin') ? join(place.path, 'bin') : undefined,
    options: Object.fromEntries(
      Object.entries(isMap(userConfig) ? userConfig : {}).flatMap(([key, option]) => {
        const value = scope.get('settings').env[`CLAUDE_PLUGIN_OPTION_${key.toUpperCase()}`] ?? asMap(option).default;
        return value === undefined ? [] : [[key, String(value)]];
      }),
    ),
  };
}
