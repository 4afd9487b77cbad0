import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { didYouMean, type Scope, UsageError } from 'tenon-agent/kernel';
import { contains, printable } from 'tenon-agent/lib';
import { powersOf } from './capabilities.ts';
import { compare, comparePowers } from './compare.ts';
import { Fetcher } from './fetch.ts';
import { hashOf, readFolder } from './files.ts';
import { InstallFolder, type InstallMove, type LockEntry } from './install-folder.ts';
import { type FetchedPackage, Finder, failure, NAME } from './packages.ts';
import { listedAs } from './search.ts';
import { preview } from './show.ts';
import { narrow, type PackageSource, parseGiven, parseSource, spell } from './source.ts';
import type {
  Installer,
  InstallRequest,
  PackageChange,
  PackageFile,
  PackageKind,
  PackageRequest,
  SkippedFile,
} from './types.ts';

/** One planned change. `asks` means that it needs confirmation, which a package recorded in the lock file does not. */
type InstallStep = {
  target: InstallFolder;
  change: PackageChange;
  move?: InstallMove;
  preview?: string;
  asks?: boolean;
};

/** Returns the requested install folder, or else the project's and the user's. */
function installFolders(
  scope: Scope,
  kind: PackageKind,
  { into, project }: PackageRequest,
): [InstallFolder, ...InstallFolder[]] {
  const [{ root, cwd }, { home }] = [scope.get('settings'), scope.get('state')];
  const inProject = (folder: string): string | undefined =>
    contains(root, folder) && !contains(home, folder) ? root : undefined;
  const at = (folder: string): InstallFolder => new InstallFolder(scope, folder, inProject(folder));
  const [ours, mine] = [join(root, '.tenon', `${kind.name}s`), join(home, `${kind.name}s`)];
  return into || project || ours === mine ? [at(resolve(cwd, into ?? ours))] : [at(ours), at(mine)];
}

/** Whether continuing would lose the user's edits. If so, it throws unless the request has `force`. */
function needsBackUp(
  target: InstallFolder,
  name: string,
  stamp: string | undefined,
  entry: LockEntry | undefined,
  { force }: PackageRequest,
): boolean {
  if (!target.isEdited(name, stamp, entry)) return false;
  if (force) return true;
  const cause = entry ? 'has been edited since it was installed' : 'is there, and was not installed by Tenon';
  throw new Error(
    `${join(target.folder, name)} ${cause}, so nothing was changed. With --force, a copy of it is kept and the command goes on.`,
  );
}

function without(fetched: FetchedPackage, leftOut: SkippedFile[] | undefined): FetchedPackage {
  const files = fetched.files.filter(({ path }) => !leftOut?.some((skipped) => skipped.path === path));
  return { ...fetched, files, hash: hashOf(files), leftOut };
}

/** Leaves out what the kind does not want, unless the package is already installed whole. */
async function sift(
  kind: PackageKind,
  target: InstallFolder,
  fetched: FetchedPackage,
  source: PackageSource,
  { whole, entry }: InstallRequest,
): Promise<FetchedPackage> {
  const recorded = (await target.entries()).get(fetched.name);
  const applies = !whole && (recorded ? recorded.leftOut : source.type === 'git' || source.entry || entry);
  return applies ? without(fetched, await kind.leaveOut?.(fetched.files)) : fetched;
}

/** What putting `next` in the place of the files `present` changes in what the package can do. */
async function powerChange(
  scope: Scope,
  kind: PackageKind,
  next: FetchedPackage,
  present: PackageFile[] | undefined,
): Promise<Pick<PackageChange, 'status' | 'powers' | 'gained' | 'lost'>> {
  const powers = await powersOf(scope, next.files, kind.isCode);
  if (!present) return { status: 'installed', powers };
  return { status: 'updated', powers, ...comparePowers(await powersOf(scope, present, kind.isCode), powers) };
}

async function plan(
  scope: Scope,
  kind: PackageKind,
  target: InstallFolder,
  next: FetchedPackage,
  source: string,
  request: PackageRequest,
): Promise<InstallStep> {
  const { name, version, description, hash, pinned, manifest, leftOut } = next;
  const path = join(target.folder, name);
  if (pinned.type === 'file' && contains(path, join(pinned.location, pinned.path ?? '')))
    throw new UsageError(`${path} is already where Tenon finds it, so there is nothing to install.`);
  const [present, recorded] = [target.look(name), (await target.entries()).get(name)];
  const entry = {
    source,
    resolved: spell(pinned, target.root),
    hash,
    version,
    manifest,
    leftOut: leftOut?.map((file) => file.path),
  };
  const move = { name, entry, seen: present?.stamp, backUp: false };
  const change: PackageChange = { name, version, description, status: 'unchanged', path, source, hash };
  const differences = present && compare(present.files, next.files);
  const onlyEdited = recorded?.hash === hash && !request.force && target.isEdited(name, present?.stamp, recorded);
  if (onlyEdited) scope.warn(`${path} has your edits, which stay. --force puts back what was installed.`);
  if (onlyEdited) return { target, change };
  if (present?.stamp === hash && differences?.files.length === 0) return { target, change, move };

  const backUp = present?.stamp !== hash && needsBackUp(target, name, present?.stamp, recorded, request);
  const changed = { ...change, ...differences, leftOut, ...(await powerChange(scope, kind, next, present?.files)) };
  const shown = preview(changed, recorded?.source);
  return { target, change: changed, move: { ...move, files: next.files, backUp }, preview: shown, asks: true };
}

/** Shows a preview, and throws unless the change may go ahead. Returns whether the user confirmed it. */
async function confirm(
  scope: Scope,
  steps: Pick<InstallStep, 'preview' | 'asks'>[],
  { signal, yes = scope.get('settings').yes }: PackageRequest,
): Promise<boolean> {
  const detail = steps.flatMap((step) => step.preview ?? []).join('\n\n');
  const [ui, asks] = [scope.find('ui'), !yes && steps.some((step) => step.asks)];
  if (asks && ui) {
    if (await ui.confirm('Install?', { detail, signal })) return true;
    throw new Error('Nothing was installed.');
  }
  if (detail && ui) ui.notify(detail);
  else if (detail) process.stderr.write(`${printable(detail)}\n`);
  if (!asks) return yes;
  throw Object.assign(new Error('Nothing was installed, because nobody could be asked. To agree, add --yes.'), {
    exitCode: 3,
  });
}

async function carryOut(
  scope: Scope,
  kind: PackageKind,
  steps: InstallStep[],
  request: PackageRequest,
): Promise<PackageChange[]> {
  const agreed = await confirm(scope, steps, request);
  const { signal } = request;
  signal?.throwIfAborted();
  for (const { target, change, move, asks = false } of steps) {
    const mayRun = asks && (!target.root || scope.get('settings').trusted);
    if (move?.files) move.prepare = (folder) => kind.prepare?.(scope, folder, { mayRun, signal });
    else if (change.status === 'unchanged') await kind.prepare?.(scope, change.path, { mayRun, signal });
  }
  for (const target of new Set(steps.map((step) => step.target))) {
    const own = steps.filter((step) => step.target === target && step.move);
    if (own.length === 0) continue;
    const backups = await target.apply(own.flatMap(({ move }) => move ?? []));
    for (const { change, move } of own) {
      change.backup = backups.get(change.name);
      if (agreed && target.root && move?.files) await scope.find('trust')?.accept(change.path);
    }
    await scope.find('config')?.markChanged(target.root ? 'project' : 'user');
  }
  return steps.map(({ change }) => change);
}

async function fetching(
  scope: Scope,
  kind: PackageKind,
  request: PackageRequest,
  work: (finder: Finder) => Promise<InstallStep[]>,
): Promise<PackageChange[]> {
  const fetcher = new Fetcher(scope, request.signal);
  return carryOut(scope, kind, await work(new Finder(fetcher, kind)).finally(() => fetcher.dispose()), request);
}

async function restore(
  scope: Scope,
  finder: Finder,
  target: InstallFolder,
  request: InstallRequest,
): Promise<InstallStep[]> {
  const steps: InstallStep[] = [];
  for (const [name, entry] of await target.entries()) {
    const { source, resolved, hash, version, manifest, leftOut } = entry;
    if (request.names?.length && !request.names.includes(name)) continue;
    const [path, stamp] = [join(target.folder, name), target.look(name)?.stamp];
    if (stamp === hash) {
      steps.push({ target, change: { name, version, status: 'unchanged', path, source, hash } });
      continue;
    }
    if (request.frozen) needsBackUp(target, name, stamp, entry, request);
    const pinned = parseSource(resolved, target.root ?? target.folder);
    const skipped = leftOut?.map((path) => ({ path, cause: 'the lock file says so' }));
    const next = without({ ...(await finder.packageAt(pinned, manifest)), name }, skipped);
    if (next.hash !== hash && (request.frozen || pinned.type !== 'file'))
      throw new Error(
        `${resolved} no longer has the hash that ${target.lockFile} records, so nothing was installed. If that is as it should be, run: tenon ${finder.kind.name} update ${name}`,
      );
    steps.push({ ...(await plan(scope, finder.kind, target, next, source, request)), asks: next.hash !== hash });
  }
  return steps;
}

export async function install(scope: Scope, kind: PackageKind, request: InstallRequest): Promise<PackageChange[]> {
  const all = installFolders(scope, kind, request);
  if (request.source === undefined) {
    const target = all.find(({ lockFile }) => existsSync(lockFile));
    if (!target) throw new UsageError(`There is no ${all[0].lockFile} to restore from. Name a source to install.`);
    return fetching(scope, kind, request, (finder) => restore(scope, finder, target, request));
  }
  if (request.frozen) throw new UsageError('--frozen installs only what the lock file records, so it takes no source.');
  const listed = await listedAs(scope, kind, request.source.trim());
  const source = narrow(listed?.source ?? parseGiven(scope, request.source), request);
  const target = all.at(-1) ?? all[0];
  return fetching(scope, kind, request, async (finder) => {
    const steps: InstallStep[] = [];
    const packages = request.entry
      ? [await finder.packageAt(source, request.entry)]
      : await finder.packagesIn(source, request.names ?? listed?.names);
    for (const next of packages) {
      const sifted = await sift(kind, target, next, source, request);
      steps.push(await plan(scope, kind, target, sifted, spell(source, target.root), request));
    }
    return steps;
  });
}

export const review: Installer['review'] = async (scope, kind, { source, place, ...request }) => {
  const fetcher = new Fetcher(scope, request.signal);
  const given = parseGiven(scope, source);
  const next = await fetcher
    .tree(given)
    .then(
      ({ ref }) => new Finder(fetcher, kind).packageAt(narrow(given, { ref })),
      (error) => Promise.reject(failure(given, error)),
    )
    .finally(() => fetcher.dispose());
  const { name, version, description, hash } = next;
  const change: PackageChange = { name, version, description, status: 'unchanged', path: place, source, hash };
  const present = existsSync(place) ? readFolder(place) : undefined;
  if (present && hashOf(present) === hash) return change;
  const differences = present && compare(present, next.files);
  const changed = { ...change, ...differences, ...(await powerChange(scope, kind, next, present)) };
  await confirm(scope, [{ preview: preview(changed), asks: true }], request);
  return changed;
};

/**
 * Finds the first install folder that has each name. With no names, it returns everything that the lock files record.
 */
async function installed(scope: Scope, kind: PackageKind, request: PackageRequest) {
  const all = installFolders(scope, kind, request);
  const recorded: { target: InstallFolder; name: string; entry?: LockEntry }[] = [];
  for (const target of all) for (const [name, entry] of await target.entries()) recorded.push({ target, name, entry });
  if (!request.names?.length) return recorded;
  return [...new Set(request.names)].map((name) => {
    const target = NAME.test(name) ? all.find(({ folder }) => existsSync(join(folder, name))) : undefined;
    const found = recorded.find((one) => one.name === name) ?? (target && { target, name, entry: undefined });
    if (found) return found;
    const known = recorded.map((one) => one.name);
    throw new UsageError(`No ${kind.name} "${name}" is installed.${didYouMean(name, known)}`);
  });
}

export const listInstalled: Installer['installed'] = async (scope, kind, request) =>
  (await installed(scope, kind, { ...request, names: [] })).map(({ target, name }) => ({
    name,
    path: join(target.folder, name),
  }));

export async function update(scope: Scope, kind: PackageKind, request: PackageRequest): Promise<PackageChange[]> {
  const wanted = await installed(scope, kind, request);
  return fetching(scope, kind, request, async (finder) => {
    const steps: InstallStep[] = [];
    for (const { target, name, entry } of wanted) {
      if (!entry) throw new UsageError(`${join(target.folder, name)} was not installed by Tenon, so it has no source.`);
      const source = parseSource(entry.source, target.root ?? target.folder);
      for (const next of await finder.packagesIn(source, [name])) {
        const sifted = await sift(kind, target, { ...next, name }, source, request);
        steps.push(await plan(scope, kind, target, sifted, entry.source, request));
      }
    }
    return steps;
  });
}

export async function remove(scope: Scope, kind: PackageKind, request: PackageRequest): Promise<PackageChange[]> {
  if (!request.names?.length) throw new UsageError(`Name the ${kind.name} to remove.`);
  const steps = (await installed(scope, kind, request)).map(({ target, name, entry }): InstallStep => {
    const [path, seen] = [join(target.folder, name), target.look(name)?.stamp];
    // A folder that the user made can be removed by naming it, and is backed up first.
    const move = { name, seen, backUp: !entry || needsBackUp(target, name, seen, entry, request) };
    return { target, move, change: { name, status: 'removed', path, source: entry?.source } };
  });
  return carryOut(scope, kind, steps, request);
}
