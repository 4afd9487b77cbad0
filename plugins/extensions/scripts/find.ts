import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { didYouMean, messageOf, NotFoundError, type Scope, UsageError } from 'tenon-agent/kernel';
import { asList, contains, isMap } from 'tenon-agent/lib';
import type { NamedResource } from 'tenon-agent/plugins/resources';

export type Argument = { name: string; description?: string; required: boolean; default?: string };
export type Script = { name: string; description: string; entrypoint: string; args: Argument[]; place: NamedResource };
/** A script that cannot run. It goes by its folder's name, so that it can be found and mended. */
export type BrokenScript = { name: string; problem: string; place: NamedResource; entrypoint?: string };
export type FoundScripts = { scripts: Script[]; broken: BrokenScript[] };

/** From a list of names or of maps, or from a map by name. */
function argumentsOf(scope: Scope, given: unknown): Argument[] {
  const entries = isMap(given)
    ? Object.entries(given).map(([name, rest]) => ({ ...(isMap(rest) ? rest : { description: rest }), name }))
    : asList(given).map((one) => (isMap(one) ? one : { name: one }));
  return entries.map((entry) => {
    const fields = scope.get('resources').fields(entry);
    const name = fields.text('name') ?? '';
    if (!/^[\w-]+$/.test(name)) throw new Error(`args: "${name}" is no name; use letters, digits, "_" and "-"`);
    const fallback = fields.raw('default') === undefined ? undefined : (fields.text('default') ?? '');
    return {
      name,
      description: fields.text('description'),
      required: fields.flag('required') ?? false,
      default: fallback,
    };
  });
}

/** What a `script.yaml` says. */
async function declaredIn(scope: Scope, text: string) {
  const resources = scope.get('resources');
  // Parsing it as front matter makes loosely written YAML work too.
  const { data } = await resources.parse(`---\n${text.replace(/^---\s*$/gm, '')}\n---`).catch((error) => {
    const cause = messageOf(error).replace('its front matter', 'its script.yaml');
    throw new Error(cause.replace(/(?<=near line )\d+/, (line) => String(Number(line) - 1)));
  });
  const fields = resources.fields(data);
  const entrypoint = fields.text('entrypoint');
  if (!entrypoint) throw new Error('it has no entrypoint; add one, such as "entrypoint: run.sh"');
  const [name, description = ''] = [fields.text('name'), fields.text('description')];
  return { name, description, entrypoint, args: argumentsOf(scope, fields.raw('args')) };
}

function entrypointIn(folder: string, given: string): string {
  const path = resolve(folder, given);
  if (!contains(folder, path)) throw new Error(`its entrypoint ${given} is outside its folder`);
  if (!existsSync(path) || !statSync(path).isFile()) throw new Error(`its entrypoint ${given} is missing`);
  return path;
}

type Manifest = NamedResource & { folder: NamedResource };

const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

function manifestsIn(scope: Scope): Manifest[] {
  const resources = scope.get('resources');
  return resources.folders(scope, 'scripts').flatMap((folder) => {
    try {
      const file = readdirSync(folder.path).find((name) => /^script\.ya?ml$/i.test(name));
      return file ? { ...folder, folder, path: join(folder.path, file) } : [];
    } catch (error) {
      resources.report(scope, [{ path: folder.path, cause: messageOf(error) }]);
      return [];
    }
  });
}

/** Every script, whatever its name. */
async function readAll(scope: Scope): Promise<FoundScripts> {
  const found: FoundScripts = { scripts: [], broken: [] };
  const declared = await scope
    .get('resources')
    .digest(scope, 'scripts', manifestsIn(scope), (text) =>
      declaredIn(scope, text).catch((error) => ({ problem: messageOf(error) })),
    );
  for (const { file, value } of declared) {
    const { folder: place } = file;
    try {
      if ('problem' in value) throw new Error(value.problem);
      const name = (value.name ?? place.name).replace(/\s+/g, '-');
      found.scripts.push({ ...value, name, entrypoint: entrypointIn(place.path, value.entrypoint), place });
    } catch (error) {
      found.broken.push({ name: place.name, problem: messageOf(error), place });
    }
  }
  return found;
}

/**
 * Lists scripts, highest priority first, and reports those that cannot run. A script overrides its namesakes in other
 * places. Among neighbours, a name belongs to the folder that is called so, or else to the first.
 */
export async function findScripts(scope: Scope): Promise<FoundScripts> {
  const { scripts: found, broken } = await readAll(scope);
  const all = scope.get('resources').tellApart(scope, 'script', found, ({ place }) => place.root);
  const scripts: Script[] = [];
  for (const script of all) {
    const { name, place, entrypoint } = script;
    const namesakes = all.filter((one) => sameName(one.name, name));
    const neighbours = namesakes.filter((one) => dirname(one.place.path) === dirname(place.path));
    const owner = neighbours.find((one) => sameName(one.place.name, name)) ?? neighbours[0] ?? script;
    const problem = `its name "${name}" is taken by ${owner.place.path}; give it another`;
    if (owner !== script) broken.push({ name: place.name, problem, place, entrypoint });
    else if (neighbours[0] === namesakes[0]) scripts.push(script);
  }
  for (const one of broken) if (scripts.some(({ name }) => sameName(name, one.name))) one.name += ' (broken)';
  scope.get('resources').report(
    scope,
    broken.map(({ place, problem }) => ({ path: place.path, cause: problem })),
  );
  return { scripts, broken };
}

/** Finds a script. Throws if it is missing or may not run. */
export async function runnable(scope: Scope, name: string): Promise<Script> {
  const { scripts, broken } = await findScripts(scope);
  const script = scripts.find(
    (one) => sameName(one.name, name) || sameName(`${one.place.root?.name}:${one.name}`, name),
  );
  if (!script) {
    const { problem } = broken.find((one) => sameName(one.name, name)) ?? {};
    if (problem) throw new UsageError(`The script "${name}" cannot run: ${problem}`);
    const hint = didYouMean(
      name,
      scripts.map((one) => one.name),
    );
    throw new NotFoundError(`There is no script "${name}".${hint} To see them: tenon script list`);
  }
  if (await scope.get('resources').isTrusted(scope, script.place)) return script;
  throw new UsageError(
    `This project is not trusted as it is now, so its script "${name}" does not run. To allow it, run: tenon trust`,
  );
}
