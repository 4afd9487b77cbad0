import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { SavedIn } from 'tenon-agent/plugins/config';
import type { InstallRequest, PackageChange, PackageRequest } from 'tenon-agent/plugins/installer';
import { disable, enable, keysOf, mentionsOf, turn, warnIfUntrusted } from './change.ts';
import { pluginKind } from './kind.ts';
import { dependenciesIn, FROM_REGISTRY, TARBALL } from './npm.ts';

const EXACT = /^\d+\.\d+\.\d+(-\S+)?$/;

/** A plugin from the registry. It is a dependency beside the config that names it, so that `npm ci` restores it. */
type Dependency = { name: string; range?: string; where: SavedIn };

const folderOf = (scope: Scope, where: SavedIn): string => dirname(scope.get('config').fileOf(where));

/** Shows what the package would change, and then has npm install exactly the version that was shown. */
async function depend(
  scope: Scope,
  { name, range, where }: Dependency,
  request: PackageRequest,
): Promise<PackageChange> {
  const folder = folderOf(scope, where);
  const place = join(folder, 'node_modules', name);
  const source = `npm:${name}${range ? `@${range}` : ''}`;
  const change = await (await scope.load('installer')).review(scope, pluginKind, { ...request, source, place });
  const isExact = EXACT.test(range ?? '');
  await enable(scope, `npm:${name}@${change.version}`, where, { signal: request.signal, isExact });
  return { ...change, name };
}

/** Whether a source is for `enable`: a built-in, or one file of code. */
function needsNoCopy(scope: Scope, source: string): boolean {
  const { catalog, cwd } = scope.get('launch');
  const stats = statSync(resolve(cwd, source), { throwIfNoEntry: false });
  return stats ? stats.isFile() && /\.[cm]?[jt]s$/i.test(source) : Object.hasOwn(catalog, source);
}

/** Takes up the options that a removal kept. An entry that only says `false` stays. */
async function restoreOptions(scope: Scope, name: string): Promise<void> {
  const { layers, fileOf } = scope.get('config');
  for (const where of ['user', 'project'] as const) {
    if (layers.some(({ source, config }) => source === fileOf(where) && config.plugins[name] === false))
      await turn(scope, where, name, true, false);
  }
}

export async function install(scope: Scope, request: InstallRequest): Promise<PackageChange[]> {
  const [installer, where] = [await scope.load('installer'), request.project ? 'project' : 'user'] as const;
  const source = request.source?.trim();
  if (source && !request.frozen && !(await installer.isListed(scope, pluginKind, source))) {
    if (needsNoCopy(scope, source)) {
      const { name, config } = await enable(scope, source, where, request);
      return [{ name, status: 'installed', path: config, source }];
    }
    const [, name, range = request.ref] = FROM_REGISTRY.exec(source.replace(/^npm:/, '')) ?? [];
    const { cwd } = scope.get('launch');
    const isLocal = [source, range].some(
      (path) => path && !source.startsWith('npm:') && existsSync(resolve(cwd, path)),
    );
    if (name && !isLocal && !request.path && !TARBALL.test(name))
      return [await depend(scope, { name, range, where }, request)];
  }
  const changes = await installer.install(scope, pluginKind, request);
  for (const { name, status } of changes) if (source && status === 'installed') await restoreOptions(scope, name);
  if (request.project) warnIfUntrusted(scope);
  return changes;
}

/** Names a plugin in the config, where it is. A source that must be copied first is installed. */
export async function add(
  scope: Scope,
  { source, project, signal }: { source: string; project?: boolean; signal: AbortSignal },
): Promise<{ name: string; key: string; config: string }> {
  const isPlain = existsSync(resolve(scope.get('launch').cwd, source)) || !/^(?!npm:).*[:#]|^[^@].*@.*\//.test(source);
  const isListed =
    /^[^@]+@/.test(source) && (await (await scope.load('installer')).isListed(scope, pluginKind, source));
  if (isPlain && !isListed) return enable(scope, source, project ? 'project' : 'user', { signal });
  const changes = await install(scope, { source, project, signal });
  const key = changes[0]?.path ?? source;
  return { name: changes.map(({ name }) => name).join(', '), key, config: dirname(key) };
}

/** The plugins that the user's and the project's configs name, and that npm installed from the registry. */
const dependencies = (scope: Scope, { project }: PackageRequest): Dependency[] =>
  (project ? (['project'] as const) : (['project', 'user'] as const)).flatMap((where) =>
    Object.entries(dependenciesIn(folderOf(scope, where)))
      .filter(([name]) =>
        keysOf(scope).some(({ key, source }) => key === name && source === scope.get('config').fileOf(where)),
      )
      .filter(([, range]) => !/[:/]/.test(range))
      // npm writes a caret when no version was asked for, so that stands for the latest.
      .map(([name, range]) => ({ name, range: range.startsWith('^') ? undefined : range, where })),
  );

const answersTo = (name: string, wanted: string): boolean =>
  name === wanted || name.replace(/^(@[^/]+\/)?(tenon-plugin-)?/, '') === wanted;

export async function update(scope: Scope, request: PackageRequest): Promise<PackageChange[]> {
  const { names = [] } = request;
  const fromNpm = dependencies(scope, request).filter(
    ({ name }) => names.length === 0 || names.some((wanted) => answersTo(name, wanted)),
  );
  const installer = await scope.load('installer');
  const recorded = await installer.installed(scope, pluginKind, request);
  const copies = names
    .filter((wanted) => !fromNpm.some(({ name }) => answersTo(name, wanted)))
    .map((wanted) => recorded.find(({ name }) => answersTo(name, wanted))?.name ?? wanted);
  const changes =
    names.length === 0 || copies.length > 0
      ? await installer.update(scope, pluginKind, { ...request, names: copies })
      : [];
  for (const one of fromNpm) changes.push(await depend(scope, one, request));
  return changes;
}

/** Deletes a plugin that was copied, and keeps its options. Any other is taken out of the config. */
export async function remove(
  scope: Scope,
  { name, ...request }: PackageRequest & { name: string },
): Promise<{ name: string; configs: string[]; changes?: PackageChange[] }> {
  const isBuiltIn = Object.hasOwn(scope.get('launch').catalog, name);
  const installer = isBuiltIn ? undefined : await scope.load('installer');
  const copies = (await installer?.installed(scope, pluginKind, request)) ?? [];
  let copy = copies.find((one) => answersTo(one.name, name));
  if (!copy && copies.length > 0) {
    const mentions = await mentionsOf(scope, name);
    copy = copies.find(({ path }) => mentions.some(({ key }) => key === path));
  }
  if (!installer || !copy) return disable(scope, { name, ...request });

  const changes = await installer.remove(scope, pluginKind, { ...request, names: [copy.name] });
  if (scope.get('settings').trusted && contains(scope.get('settings').root, copy.path))
    await scope.get('trust').accept(copy.path);
  const config = scope.get('config');
  // A config that names a plugin which is gone would stop every run.
  const stays = copies.some((one) => one !== copy && one.name === copy.name);
  for (const where of stays ? [] : (['user', 'project'] as const)) {
    if (keysOf(scope).some(({ key, source }) => key === copy.name && source === config.fileOf(where)))
      await turn(scope, where, copy.name, undefined);
  }
  return { name, configs: [], changes };
}
