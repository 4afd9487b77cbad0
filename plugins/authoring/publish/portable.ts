import { isDeepStrictEqual } from 'node:util';
import type { Scope } from 'tenon-agent/kernel';
import { asMap, isMap, looseName, parseData } from 'tenon-agent/lib';
import type { PackageFile } from 'tenon-agent/plugins/installer';
import type { PackageDraft } from './draft.ts';
import { type FrontMatter, STANDARD, skillText } from './rules.ts';

const HOOK_FILES = ['hooks/hooks.json', 'hooks.json'];
/** Matches front matter that every reader accepts: no byte order mark, no carriage return, and no flow style. */
const PLAIN = /^---\n(?:(?!\s*[\w-]+:\s*[[{])[^\r\n]*\n)*?---(\n|$)/;

const standardKey = (key: string): string | undefined => STANDARD.find((one) => looseName(one) === looseName(key));
const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
const file = (path: string, text: string): PackageFile => ({ path, bytes: Buffer.from(text), executable: false });

const eventsOf = (given: FrontMatter): FrontMatter => (isMap(given.hooks) ? given.hooks : given);

/** Hooks have a file of their own, which is the one place for them that the format allows. */
async function addHooks(files: PackageFile[], given: FrontMatter): Promise<void> {
  const [earlier] = HOOK_FILES.flatMap((name) => files.filter(({ path }) => path === name));
  const written = earlier && (await parseData(earlier.path, new TextDecoder().decode(earlier.bytes)));
  const hooks = eventsOf(asMap(written));
  for (const [event, groups] of Object.entries(eventsOf(given))) hooks[event] = [hooks[event] ?? [], groups].flat();
  if (earlier) files.splice(files.indexOf(earlier), 1);
  files.push(file('hooks/hooks.json', `${JSON.stringify({ hooks }, null, 2)}\n`));
}

/** The fields that the Agent Skills format lacks. */
export const foreignKeys = (data: FrontMatter): string[] => Object.keys(data).filter((key) => !standardKey(key));

/** The format's own fields, spelled as it spells them. */
export const standardFields = (data: FrontMatter): FrontMatter =>
  Object.fromEntries(
    Object.entries(data).flatMap(([key, value]) => (standardKey(key) ? [[standardKey(key), value]] : [])),
  );

/**
 * Returns the draft's files with a SKILL.md that is valid everywhere and means the same to Tenon. A valid one is left
 * unchanged.
 */
export async function portableFiles(scope: Scope, draft: PackageDraft, keepFields = false): Promise<PackageFile[]> {
  const own = draft.files.find(({ path }) => /^skill\.md$/i.test(path));
  const others = draft.files.filter((one) => (own ? one !== own : !/^(skill\.json|prompt\.md)$/i.test(one.path)));
  const data = standardFields(draft.data);
  const metadata: FrontMatter = isMap(data.metadata) ? { ...data.metadata } : {};
  for (const key of foreignKeys(draft.data)) {
    const value = draft.data[key];
    if (keepFields) data[key] = value;
    else if (looseName(key) === 'hooks' && isMap(value)) await addHooks(others, value);
    else metadata[key] = value;
  }
  const texts = Object.entries(metadata).flatMap(([key, value]) => (value === null ? [] : [[key, asText(value)]]));
  if (texts.length > 0) data.metadata = Object.fromEntries(texts);
  else delete data.metadata;
  const fields = scope.get('resources').fields(data);
  if ('allowed-tools' in data) data['allowed-tools'] = fields.list('allowed-tools', 'spaces')?.join(' ');
  if ('license' in data) data.license = fields.text('license');

  const fine =
    own && !draft.mended && isDeepStrictEqual(data, { ...draft.data }) && PLAIN.test(Buffer.from(own.bytes).toString());
  const main = fine ? { ...own, path: 'SKILL.md', executable: false } : file('SKILL.md', skillText(data, draft.body));
  return [main, ...others].sort((a, b) => (a.path < b.path ? -1 : 1));
}
