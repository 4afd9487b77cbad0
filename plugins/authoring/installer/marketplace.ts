import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { didYouMean } from 'tenon-agent/kernel';
import { asMap, isMap } from 'tenon-agent/lib';
import { type Json, readJson } from './json.ts';
import { isLocal, narrow, type PackageSource, parseSource } from './source.ts';

const FILE = '.claude-plugin/marketplace.json';

export const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

function elsewhere(given: Json, base: string): PackageSource {
  const [ref, url = '', path] = [text(given.sha) ?? text(given.ref), text(given.url), text(given.path)];
  const repository = /^[\w-]+\/[\w.-]+$/.test(url) ? `github:${url}` : url;
  switch (given.source) {
    case 'github':
      return narrow(parseSource(`github:${given.repo}`, base), { ref, path });
    case 'url':
    case 'git-subdir':
      return narrow({ ...parseSource(repository, base), type: 'git' }, { ref, path });
    case 'npm':
      return narrow(parseSource(`npm:${given.package}`, base), { ref: text(given.version) });
    case 'archive':
      return { ...parseSource(url, base), ...(/^https?:/.test(url) && { type: 'download' }) };
    default:
      throw new Error(`its source is of the kind "${given.source}", which Tenon does not fetch`);
  }
}

/** What a marketplace's file says. `base` is the folder of the entries that are given by a bare name. */
export type Listing = { name?: string; entries: Json[]; base: string };

export async function readListing(folder: string): Promise<Listing> {
  if (!existsSync(join(folder, FILE))) throw new Error(`it is no marketplace: it has no ${FILE}`);
  const listing = await readJson(join(folder, FILE), FILE);
  const { name, plugins, metadata } = asMap(listing);
  if (!Array.isArray(plugins)) throw new Error(`${FILE} must hold an object with a list of "plugins"`);
  return { name: text(name), entries: plugins.filter(isMap), base: text(asMap(metadata).pluginRoot) ?? '' };
}

/** The subfolder of an entry whose files are in the marketplace itself. */
export function pathOf(entry: Json, { base }: Listing): string {
  const given = text(entry.source) ?? '.';
  return posix.join(given.startsWith('.') ? '' : base, given);
}

/** The entry that `market` names in the marketplace at `folder`, and where that entry's files are. */
export async function lookUp(
  market: PackageSource,
  folder: string,
): Promise<{ entry: Json; source: PackageSource; sha256?: string }> {
  const listing = await readListing(folder);
  const entry = listing.entries.find(({ name }) => name === market.entry);
  if (!entry) {
    const names = listing.entries.map(({ name }) => String(name));
    throw new Error(`the marketplace has no entry "${market.entry}".${didYouMean(market.entry ?? '', names)}`);
  }
  if (!isMap(entry.source))
    return { entry, source: narrow({ ...market, entry: undefined }, { path: pathOf(entry, listing) }) };
  const source = elsewhere(entry.source, folder);
  if (isLocal(source) && !isLocal(market)) throw new Error('its entry points at files on this machine');
  return { entry, source, sha256: text(entry.source.sha256) };
}
