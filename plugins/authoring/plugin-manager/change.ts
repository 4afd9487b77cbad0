import { existsSync } from 'node:fs';
import { basename, dirname, extname, isAbsolute, join, relative, resolve } from 'node:path';
import { didYouMean, messageOf, NotFoundError, type Scope, UsageError } from 'tenon-agent/kernel';
import { contains, isPlainMap } from 'tenon-agent/lib';
import type { SavedIn } from 'tenon-agent/plugins/config';
import { pathIn } from './keys.ts';
import { refuseIfNeeded } from './needed.ts';
import { dependenciesIn, FROM_REGISTRY, manifestIn, npm, TARBALL } from './npm.ts';

/** `isExact` keeps a package at this version, where an update would move it. */
type Enabling = { signal?: AbortSignal; isExact?: boolean };

/** Installs a package beside the config that will name it. Returns its name, and a way to take that back. */
async function install(
  scope: Scope,
  spec: string,
  where: SavedIn,
  { signal, isExact }: Enabling,
): Promise<[string, () => Promise<void>]> {
  const folder = dirname(scope.get('config').fileOf(where));
  if (where === 'project' && !scope.get('settings').trusted && existsSync(join(folder, '.npmrc')))
    throw new UsageError("This project's .npmrc would choose where the code comes from. First run: tenon trust");
  const before = dependenciesIn(folder);
  const named = FROM_REGISTRY.exec(spec)?.[1];
  const earlier = named && manifestIn(join(folder, 'node_modules', named)).version;
  // The agent needs its plugins wherever it runs, so they are no development dependencies.
  await npm(scope, folder, ['install', spec, '--save-prod', ...(isExact ? ['--save-exact'] : [])], signal);
  const fromFile = Object.entries(dependenciesIn(folder)).find(
    ([, from]) => resolve(folder, from.replace(/^file:/, '')) === spec,
  );
  const name = fromFile?.[0] ?? named ?? spec;
  const undo = async (): Promise<void> => {
    if (!Object.hasOwn(before, name)) await npm(scope, folder, ['uninstall', name], signal);
    else if (earlier) await npm(scope, folder, ['install', `${name}@${earlier}`], signal);
  };
  return [name, undo];
}

/** The key that the config will have for `source`, and the plugin's own name. */
async function obtain(scope: Scope, source: string, where: SavedIn, how: Enabling): Promise<[string, string]> {
  const { catalog, cwd } = scope.get('launch');
  if (Object.hasOwn(catalog, source)) return [source, source];
  const config = scope.get('config').fileOf(where);
  const nameOf = (key: string): Promise<string> =>
    scope
      .get('loader')
      .inspect(key, dirname(config))
      .then(
        ({ name }) => name,
        (error) => Promise.reject(new UsageError(`${source} is not added: ${messageOf(error)}`)),
      );
  const path = resolve(cwd, source);
  if (existsSync(path) && !TARBALL.test(path))
    return [where === 'project' ? pathIn(config, path) : path, await nameOf(path)];

  const spec = existsSync(path) ? path : source.replace(/^npm:/, '');
  if (spec !== path && (!FROM_REGISTRY.test(spec) || TARBALL.test(spec) || /^[^@]*\.[cm]?ts$/.test(spec)))
    throw new UsageError(`${source} is no file, folder, git URL or npm package name.`);
  const [key, undo] = await install(scope, spec, where, how);
  try {
    return [key, await nameOf(key)];
  } catch (error) {
    await undo();
    throw error;
  }
}

export function warnIfUntrusted(scope: Scope): void {
  if (!scope.get('settings').trusted)
    scope.warn('This project is not trusted, so it will not load yet. Run: tenon trust');
}

/** Names a built-in, a path or a package in the config. A package is first installed with npm. */
export async function enable(
  scope: Scope,
  source: string,
  where: SavedIn,
  how: Enabling,
): Promise<{ name: string; key: string; config: string }> {
  const dropped = keysOf(scope).some((one) => one.dropped && stemOf(one.key) === source);
  const [key, name] = dropped ? [source, source] : await obtain(scope, source, where, how);
  // The project's config has the last word, so a built-in that was removed there returns there.
  const { merged, sourceOf, fileOf } = scope.get('config');
  const offHere = merged().plugins[key] === false && sourceOf(['plugins', key]) === fileOf('project');
  const config = await turn(scope, offHere && key === name ? 'project' : where, key, true);
  if (where === 'project') warnIfUntrusted(scope);
  if (where === 'project' && scope.get('settings').trusted && key.startsWith('.'))
    await scope.get('trust').accept(resolve(dirname(config), key));
  return { name, key, config };
}

const stemOf = (key: string): string => (isAbsolute(key) ? basename(key, extname(key)) : key);

/** Lists each key in the config that turns a plugin on. */
export const keysOf = (scope: Scope) =>
  scope
    .get('config')
    .layers.flatMap(({ source, dir, config: { plugins } }) =>
      Object.keys(plugins).flatMap((key) =>
        plugins[key] ? { key, source, dir, dropped: source === dirname(key) } : [],
      ),
    );

export async function mentionsOf(scope: Scope, name: string): Promise<ReturnType<typeof keysOf>> {
  const { cwd, catalog } = scope.get('launch');
  const all = keysOf(scope);
  const exact = all.filter(({ key }) => key === name || key === resolve(cwd, name));
  if (exact.length > 0 || Object.hasOwn(catalog, name)) return exact;
  const found = all.filter(({ key }) => stemOf(key) === name);
  if (found.length > 0) return found;
  for (const one of all.filter(({ key }) => !Object.hasOwn(catalog, key))) {
    const plugin = await scope
      .get('loader')
      .inspect(one.key, one.dir)
      .catch(() => undefined);
    if (plugin?.name === name) found.push(one);
  }
  if (found.length > 0) return found;
  const hint =
    didYouMean(
      name,
      all.map(({ key }) => stemOf(key)),
    ) || ' See: tenon plugin list';
  throw new NotFoundError(`No plugin "${name}" is in use.${hint}`);
}

const placeOf = (scope: Scope, source: string): SavedIn =>
  isAbsolute(source) && !contains(scope.get('state').home, source) ? 'project' : 'user';

/** Whose config changes when the plugin with this key is removed, unless the project's is asked for. */
export function placeOfRemoval(scope: Scope, key: string): SavedIn {
  const sources = keysOf(scope).flatMap((one) => (one.key === key ? one.source : []));
  if (Object.hasOwn(scope.get('launch').catalog, key))
    return sources.includes(scope.get('config').fileOf('project')) ? 'project' : 'user';
  return sources.length > 0 && sources.every((source) => placeOf(scope, source) === 'project') ? 'project' : 'user';
}

/**
 * Sets a plugin's entry in a config. Options that it has there stay as they are written, beside `removed: true`. An
 * entry without options becomes `bare`.
 */
export async function turn(
  scope: Scope,
  where: SavedIn,
  key: string,
  on: boolean | undefined,
  bare = on,
): Promise<string> {
  const config = scope.get('config');
  let hasOptions = false;
  const file = await config.save(where, ['plugins', key], (options) => {
    hasOptions = isPlainMap(options);
    return hasOptions ? options : bare;
  });
  return hasOptions ? config.save(where, ['plugins', key, 'removed'], () => (on ? undefined : true)) : file;
}

/**
 * Deletes the plugin's entry in the user's or the project's config. If anything else turns it on, it is turned off.
 */
export async function disable(
  scope: Scope,
  { name, project, signal }: { name: string; project?: boolean; signal?: AbortSignal },
): Promise<{ name: string; configs: string[] }> {
  const [config, { home }, { catalog }] = [scope.get('config'), scope.get('state'), scope.get('launch')];
  const { userHome } = scope.get('settings');
  const configs = new Set<string>();
  const turnOff = async (key: string, where: SavedIn): Promise<unknown> =>
    configs.add(await turn(scope, where, key, false));
  const mentions = await mentionsOf(scope, name);
  if (Object.hasOwn(catalog, name)) {
    await refuseIfNeeded(scope, name);
    await turnOff(name, project ? 'project' : placeOfRemoval(scope, name));
    return { name, configs: [...configs] };
  }
  for (const { key, source, dir, dropped } of mentions) {
    const where = project ? 'project' : placeOf(scope, source);
    if (source !== config.fileOf(where)) {
      await turnOff(dropped && !Object.hasOwn(catalog, stemOf(key)) ? stemOf(key) : key, where);
      continue;
    }
    const spellings = isAbsolute(key)
      ? [key, pathIn(source, key), relative(dir, key), `~/${relative(userHome, key)}`]
      : [key];
    for (const written of spellings) configs.add(await turn(scope, where, written, undefined));
    // Other code may use a project's packages, so only those in Tenon's home folder are uninstalled.
    if (where === 'user' && Object.hasOwn(dependenciesIn(home), key))
      await npm(scope, home, ['uninstall', key], signal);
  }
  return { name, configs: [...configs] };
}
