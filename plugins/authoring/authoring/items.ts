import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { didYouMean, NotFoundError, type Scope, UsageError } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { AuthoredKind } from './index.ts';

/** A row of `skill list`, `command list` or `script list`. */
export type AuthoredItem = { name: string; path: string; source?: string; entrypoint?: string; problem?: string };

export const listed = async (scope: Scope, kind: AuthoredKind, signal: AbortSignal): Promise<AuthoredItem[]> =>
  (await scope.get('driver').call(scope, `${kind} list`, {}, signal)).data as AuthoredItem[];

/** Finds an item by name. The name is only looked up in a list, and never turned into a path. */
export async function itemNamed(
  scope: Scope,
  kind: AuthoredKind,
  name: string,
  signal: AbortSignal,
): Promise<AuthoredItem> {
  const items = await listed(scope, kind, signal);
  const item = items.find((one) => one.name === name);
  if (item) return item;
  const hint = didYouMean(
    name,
    items.map((one) => one.name),
  );
  throw new NotFoundError(`There is no ${kind} "${name}".${hint} To see them: tenon ${kind} list`);
}

/** The files that define an item, by name. The first is its main file. */
export function filesOf(kind: AuthoredKind, { name, path, entrypoint }: AuthoredItem): Map<string, string> {
  if (kind === 'command') return new Map([[basename(path), path]]);
  if (!statSync(path).isDirectory())
    throw new UsageError(`"${name}" is a bundle. To unpack it, run: tenon skill install ${path}`);
  const manifest = readdirSync(path).filter((file) =>
    (kind === 'skill' ? /^skill\.md$/i : /^script\.ya?ml$/i).test(file),
  );
  const names = [...(entrypoint ? [relative(path, entrypoint)] : []), ...manifest];
  return new Map(names.map((file) => [file, join(path, file)]));
}

/**
 * Returns why `path` may not be changed, if it may not. Only files whose real path is in the user's folders for that
 * kind may be.
 */
export function whyReadOnly(scope: Scope, kind: AuthoredKind, item: AuthoredItem, path: string): string | undefined {
  const places = scope.get('resources').places(scope, `${kind}s`);
  const place = places.find((one) => one.level !== 'root' && contains(one.path, item.path));
  if (!place || item.source === 'built-in')
    return `"${item.name}" comes with Tenon or a persona, so it cannot be changed here.`;
  // A project's folder may be a link to any other of its folders.
  const folder =
    place.level === 'home' ? realpathSync(place.path) : join(realpathSync(dirname(place.path)), `${kind}s`);
  return contains(folder, realpathSync(path)) ? undefined : `${path} is a link to somewhere else. Change it there.`;
}
