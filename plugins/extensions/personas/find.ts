import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { didYouMean, messageOf, type Scope, UsageError } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { NamedResource, Problem } from 'tenon-agent/plugins/resources';
import { readName, readPersona } from './manifest.ts';
import type { Persona, Personas } from './types.ts';

type PersonaCandidate = NamedResource & { shipped?: boolean };

export const isPath = (name: string): boolean => /[\\/]|^\.\.?$/.test(name);

async function shipped(scope: Scope): Promise<PersonaCandidate[]> {
  const folder = await scope.get('resources').shipped('personas');
  if (!folder) return [];
  return readdirSync(folder.path).map((name) => ({ ...folder, name, path: join(folder.path, name), shipped: true }));
}

/** Lists the folders that may be personas, highest priority first. */
const candidates = async (scope: Scope): Promise<PersonaCandidate[]> => [
  ...scope.get('resources').folders(scope, 'personas'),
  ...(await shipped(scope)),
];

const read = async (scope: Scope, { shipped, ...place }: PersonaCandidate): Promise<Persona> => ({
  ...(await readPersona(scope, place)),
  shipped,
});

function atPath(scope: Scope, given: string): PersonaCandidate {
  const { cwd, root, userHome, trusted, discover } = scope.get('settings');
  const spelled = resolve(
    cwd,
    given.replace(/^~(?=[\\/])/, () => userHome),
  );
  if (!existsSync(spelled)) throw new UsageError(`There is no persona at ${spelled}. Check the path.`);
  const path = realpathSync.native(spelled);
  const name = basename(path);
  // Without `discover` the project's config is not read, so the path must have come from the program or the user.
  return discover && contains(root, path)
    ? { name, path, within: root, level: 'project', trust: trusted ? 'trusted' : 'stranger' }
    : { name, path, within: path, level: 'home', trust: 'user' };
}

export const survey: Personas['survey'] = async (scope) => {
  const personas = new Map<string, Persona>();
  const problems: Problem[] = [];
  for (const place of await candidates(scope)) {
    try {
      const persona = await read(scope, place);
      if (!personas.has(persona.name)) personas.set(persona.name, persona);
    } catch (error) {
      problems.push({ path: place.path, cause: messageOf(error) });
    }
  }
  return { personas: [...personas.values()], problems };
};

/** An untrusted project cannot lift the limits of a persona by bringing its own of that name. */
async function keepingLimits(scope: Scope, persona: Persona, name: string): Promise<Persona> {
  const resources = scope.get('resources');
  if (await resources.isTrusted(scope, persona.place)) return persona;
  const yours = resources.places(scope, 'personas').filter(({ trust }) => trust === 'user');
  const rivals = [
    ...yours.map((place) => ({ ...place, name, path: join(place.path, name) })),
    ...(await shipped(scope)),
  ];
  const hidden = rivals.find((place) => place.name === name && existsSync(place.path));
  if (!hidden) return persona;
  const { permissions, keys } = await read(scope, hidden);
  const both = (list: 'deny' | 'ask'): string[] => [...(permissions[list] ?? []), ...(persona.permissions[list] ?? [])];
  return {
    ...persona,
    permissions: { deny: both('deny'), ask: both('ask') },
    keys: { ...persona.keys, ...(keys.tools && { tools: keys.tools }) },
  };
}

/**
 * Returns a function that finds a persona by its folder's name or its manifest's, and looks at each folder only once. A
 * broken match is an error, and is never skipped for another.
 */
export function finder(scope: Scope): (wanted: string) => Promise<Persona> {
  let own: PersonaCandidate[] | undefined;
  const names = new Map<string, string>();
  const unusable = (wanted: string, path: string) => (error: unknown) => {
    throw new UsageError(`The persona "${wanted}" in ${path} cannot be used: ${messageOf(error)}`);
  };
  async function among(places: PersonaCandidate[], wanted: string, name: string): Promise<Persona | undefined> {
    for (const place of places) {
      const isNamed = place.name.toLowerCase() === name;
      if (!isNamed && !names.has(place.path))
        names.set(place.path, await readName(scope, place).catch(() => place.name));
      if (!isNamed && names.get(place.path) !== name) continue;
      const persona = await read(scope, place).catch(unusable(wanted, place.path));
      names.set(place.path, persona.name);
      return keepingLimits(scope, persona, name);
    }
    return undefined;
  }
  return async (wanted) => {
    if (isPath(wanted)) return read(scope, atPath(scope, wanted)).catch(unusable(wanted, wanted));
    const name = wanted.trim().toLowerCase().replace(/\s+/g, '-');
    own ??= scope.get('resources').folders(scope, 'personas');
    const persona = (await among(own, wanted, name)) ?? (await among(await shipped(scope), wanted, name));
    if (persona) return persona;
    const hint = didYouMean(name, [...names.values()]);
    throw new UsageError(`There is no persona "${wanted}".${hint} To see them: tenon persona list`);
  };
}

export const find: Personas['find'] = (scope, wanted) => finder(scope)(wanted);
