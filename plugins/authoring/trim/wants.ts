import { existsSync, realpathSync } from 'node:fs';
import { posix } from 'node:path';
import { messageOf, type Scope, UsageError } from 'tenon-agent/kernel';
import { asList, asMap } from 'tenon-agent/lib';
import type { Persona } from 'tenon-agent/plugins/personas';
import type { Assets } from './assets.ts';
import { builtInsOf, ownersOf, type TrimContents, type Wants } from './contents.ts';

const SKILL_CODE = /^plugin\.(ts|js|mjs)$/;
/** The plugins that a skill's files and fields need. */
const BROUGHT: [file: RegExp, field: string, plugins: string[]][] = [
  [/^\.mcp\.json$/, 'mcpServers', ['features', 'mcp']],
  [/^(hooks\/)?hooks\.json$/, 'hooks', ['features', 'hooks']],
  [SKILL_CODE, '', ['features']],
];

/** What the config gives to tenants is loaded for them alone, so the host's plugins need not include it. */
function tenantWants(scope: Scope, { plugins }: TrimContents): Wants & { personas: string[] } {
  const options = asMap(plugins.find(({ key }) => key === 'tenants')?.options);
  const each = [options, ...Object.values(asMap(options.each)).map(asMap)];
  const configs = each.map(({ config }) => asMap(config));
  const named = configs.flatMap((config) =>
    Array.isArray(config.plugins)
      ? config.plugins.map((one) => String([one].flat()[0]))
      : Object.entries(asMap(config.plugins)).flatMap(([name, on]) => (on === false ? [] : name)),
  );
  if (each.some(({ shell }) => shell)) named.push('shell', 'sandbox');
  const removed = named.find((name) => scope.get('config').merged().plugins[name] === false);
  if (removed) throw new UsageError(`plugins.tenants needs the plugin ${removed}, which the config removes. Keep it.`);
  const isKnown = (name: string): boolean =>
    Object.hasOwn(scope.get('launch').catalog, name) || plugins.some(({ plugin }) => plugin.name === name);
  const unknown = named.find((name) => !isKnown(name));
  if (unknown)
    throw new UsageError(
      `plugins.tenants names the plugin ${unknown}. To build it in, name it in your own config, and give it "tenants: true".`,
    );
  if (configs.some((config) => config.extends !== undefined))
    throw new UsageError('plugins.tenants has "extends", which a trimmed build cannot read. Write out what it adds.');
  return {
    plugins: named,
    models: [],
    personas: configs.flatMap(({ persona }) => asList(persona).map(String)),
  };
}

/**
 * Works out what the embedded files and the tenants need beyond the config, and adds the personas that they name to
 * `assets`. `modules` are the plugins among those files, which are bundled: their real paths, by their embedded ones.
 */
export async function wantsOf(
  scope: Scope,
  contents: TrimContents,
  assets: Assets,
): Promise<Wants & { modules: Record<string, string> }> {
  const resources = scope.get('resources');
  const { plugins, models, personas: ofTenants } = tenantWants(scope, contents);
  const modules: Record<string, string> = {};
  const carried = new Set(['none', ...contents.personas.map(({ name }) => name)]);

  /** A stranger's code would not be run by the build, so it is not run here either. */
  async function addModule(path: string, real: string): Promise<void> {
    if (!path.startsWith('user/')) return;
    const { needs = [], needsLater = [] } = await scope
      .get('loader')
      .inspect(real, real)
      .catch((error) => {
        throw new UsageError(`${real} cannot be read: ${messageOf(error)}`);
      });
    plugins.push(...ownersOf(scope, [...needs, ...needsLater]));
    modules[path] = real;
  }

  async function addCodeOf({ name, plugins: own }: Persona): Promise<void> {
    for (const key of Object.keys(own).filter((key) => own[key] && !Object.hasOwn(scope.get('launch').catalog, key))) {
      const file = existsSync(key) && realpathSync(key);
      const embedded = [...assets.origins].findLast(([, real]) => real === file);
      if (!embedded)
        throw new UsageError(
          `The persona "${name}" has the plugin ${key}, which is no file of its own. Move it to your config.`,
        );
      await addModule(...embedded);
    }
  }

  async function addPersona(wanted: string, by: string): Promise<void> {
    if (carried.has(wanted)) return;
    if (/[\\/]/.test(wanted))
      throw new UsageError(`${by} names the persona ${wanted} by its path. Install it, and give its name.`);
    const persona = await (await scope.tryLoad('personas'))?.find(scope, wanted);
    if (!persona || carried.has(persona.name)) return;
    carried.add(persona.name);
    await assets.addPersona(persona);
    await addCodeOf(persona);
    plugins.push(...(await builtInsOf(scope, persona)));
    models.push(String(persona.keys.model));
  }

  async function addSkill(folder: string, has: (field: string) => boolean): Promise<void> {
    const own = [...assets.origins].flatMap(([path, real]) =>
      path.startsWith(`${folder}/`) ? { path, real, name: path.slice(folder.length + 1) } : [],
    );
    for (const [file, field, needed] of BROUGHT)
      if (has(field) || own.some(({ name }) => file.test(name))) plugins.push(...needed);
    for (const { path, real } of own.filter(({ name }) => SKILL_CODE.test(name))) await addModule(path, real);
  }

  for (const persona of contents.personas) await addCodeOf(persona);
  for (const name of ofTenants) await addPersona(name, 'plugins.tenants');
  // A persona that is added on the way adds files to this list.
  for (const { path, data, encoding } of assets.files) {
    if (encoding !== 'utf8' || !/\.md$/i.test(path) || path.startsWith('shipped/')) continue;
    const fields = resources.fields((await resources.parse(data).catch(() => undefined))?.data ?? {});
    const [model, persona] = ['model', 'persona'].map((key) => fields.raw(key));
    if (typeof model === 'string') models.push(model);
    if (typeof persona === 'string' && /\/agents\//.test(path))
      await addPersona(persona, assets.origins.get(path) ?? path);
    if (/\/skill\.md$/i.test(path))
      await addSkill(posix.dirname(path), (field) => field !== '' && fields.raw(field) !== undefined);
  }
  return { plugins, models, modules };
}
