import { didYouMean, type Scope, UsageError } from 'tenon-agent/kernel';
import { asList, asMap } from 'tenon-agent/lib';
import type { SavedIn } from 'tenon-agent/plugins/config';
import { isOn, means, type SkillChoice } from './choice.ts';
import { survey } from './survey.ts';
import type { Skill } from './types.ts';

type Switched = { name: string; on: boolean; files: string[] };

const listOf = (value: unknown): string[] => asList(value).map(String);

async function skillNamed(scope: Scope, name: string): Promise<Skill> {
  const { skills } = await survey(scope, { off: [] }, true);
  const skill = skills.find((one) => one.name === name) ?? skills.find((one) => means(name, one));
  if (skill) return skill;
  const hint = didYouMean(
    name,
    skills.map((one) => one.name),
  );
  throw new UsageError(`There is no skill "${name}".${hint} To see them: tenon skill list`);
}

/** Not every front end reloads between turns, and the choice should count from the next message on. */
const takeUp = (scope: Scope): Promise<void> | undefined => scope.find('loader')?.refresh(scope);

export async function disable(scope: Scope, name: string, where: SavedIn): Promise<Switched> {
  await skillNamed(scope, name);
  const add = (current: unknown): string[] => [...new Set([...listOf(current), name])];
  const file = await scope.get('config').save(where, ['plugins', 'skills', 'off'], add);
  await takeUp(scope);
  return { name, on: false, files: [file] };
}

/** Takes the skill out of `off` in the user's config and the project's, and puts it into `only` if that is in use. */
export async function enable(scope: Scope, choice: SkillChoice, name: string): Promise<Switched> {
  const config = scope.get('config');
  // A skill that is gone may still be listed.
  const skill = await skillNamed(scope, name).catch((error) => {
    if (!choice.off.includes(name)) throw error;
  });
  const isIt = (entry: string): boolean => entry === name || (!!skill && !entry.endsWith('*') && means(entry, skill));
  const without = (current: unknown): string[] => listOf(current).filter((entry) => !isIt(entry));
  const next: SkillChoice = { ...choice, off: without(choice.off) };
  const pattern = skill && next.off.find((entry) => means(entry, skill));
  if (pattern) throw new UsageError(`"${name}" is turned off by "${pattern}". Take that out of plugins.skills.off.`);
  if (skill && !isOn(next, skill)) next.only = [...(next.only ?? []), name];

  const editable = (['user', 'project'] as const).map((where) => ({ where, file: config.fileOf(where) }));
  const placeOf = (source: string | undefined) => {
    const place = editable.find(({ file }) => file === source);
    if (!place) throw new UsageError(`"${name}" is turned off by ${source}. Change it there.`);
    return place;
  };
  const sources = config.layers.filter(({ config }) => listOf(asMap(config.plugins.skills).off).some(isIt));
  const places = new Set(sources.map(({ source }) => placeOf(source)));
  const listing = next.only !== choice.only && placeOf(config.sourceOf(['plugins', 'skills', 'only']));

  const files = new Set<string>();
  const shorter = (current: unknown) => (without(current).length > 0 ? without(current) : undefined);
  for (const { where } of places) files.add(await config.save(where, ['plugins', 'skills', 'off'], shorter));
  if (listing)
    files.add(await config.save(listing.where, ['plugins', 'skills', 'only'], (now) => [...listOf(now), name]));
  await takeUp(scope);
  return { name, on: true, files: [...files] };
}
