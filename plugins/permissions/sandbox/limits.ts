// The two sets of limits. The narrow ones are for a command that runs unasked. The wide ones are for a command that
// was allowed or approved, where the user has asked for every command to be confined.
import { existsSync, readFileSync } from 'node:fs';
import { basename, delimiter, join, resolve } from 'node:path';
import type { Effect, Scope } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/resources';
import type { TreeView } from 'tenon-agent/plugins/tree';
import { gitFolderOf, hooksAndConfigs, madeIfMissing, withoutCredentials } from './git.ts';
import { sharedWithHost } from './installed.ts';
import { hides, type Protection, pathsIn } from './protected.ts';
import { cacheFolders, closedInSystem, programsOfTenon } from './toolchains.ts';
import type { PathOptions, SandboxLimits } from './types.ts';

/** What is known about the caller's workspace and added folders as a command is about to start. */
export interface WorkspaceSurvey {
  view: TreeView;
  protectedPaths: [path: string, Protection][];
}

/** What else the narrow limits depend on. */
export interface NarrowFacts extends WorkspaceSurvey {
  effects: readonly Effect[];
  readOnly: boolean;
  toolchains: readonly string[];
  /** The result of `ownPathFolders`. */
  onPath: readonly string[];
  /** What undo could not bring back. */
  uncovered: readonly string[];
  isOwn(path: string): boolean;
  loadsEnvFiles: boolean;
}

export const isEnvFile = (path: string): boolean => /^\.env([._-]|$)|\.env$|^\.dev\.vars/.test(basename(path));

/** Programs look for these by themselves, and many stop at one that they cannot open. */
const isSettingsFile = (path: string): boolean => isEnvFile(path) || /^\..*rc(\.yml)?$/.test(basename(path));

const pathsWhere = (
  { protectedPaths }: WorkspaceSurvey,
  test: (protection: Protection, path: string) => boolean,
): string[] => protectedPaths.flatMap(([path, protection]) => (test(protection, path) ? path : []));

/** The user's options, and what the policy closes outside the workspace, laid over some limits. */
function withOptions(limits: SandboxLimits, options: PathOptions, scope: Scope): SandboxLimits {
  const { real, absolute } = scope.get('workspace');
  const opened = options.allowRead.map(real);
  const closed = [...scope.get('policy').pathLimits(scope).closedElsewhere(), ...options.denyRead.map(real)];
  return {
    ...limits,
    readable: [...limits.readable, ...options.allowRead.map(absolute), ...(scope.find('outputFolders') ?? [])],
    writable: [...limits.writable, ...options.allowWrite.map(real)],
    hidden: [...limits.hidden, ...closed].filter((path) => !opened.includes(path)),
  };
}

export function wideLimits(survey: WorkspaceSurvey, options: PathOptions, scope: Scope): SandboxLimits {
  const { root, real } = scope.get('workspace');
  const guarded = pathsWhere(survey, (protection) => !hides(protection)).flatMap((path) => {
    // Git works here, except for what would make it run something later.
    const inGit = basename(path) === '.git' ? hooksAndConfigs(path) : [];
    return inGit.length > 0 ? inGit : path;
  });
  const hidden = pathsWhere(survey, (protection) => hides(protection) && protection !== 'socket');
  const limits = {
    readable: ['/'],
    writable: [root, ...scope.get('settings').addDirs.map(real)],
    readOnly: [...guarded, ...[join(root, '.tenon'), scope.get('state').home].map(madeIfMissing)],
    hidden,
    // Git would commit any other as an empty file.
    emptied: hidden.filter((path) => isSettingsFile(path) && survey.view.isIgnored(path)),
  };
  return withOptions(limits, options, scope);
}

/** The folders on PATH that lie in the workspace. A program put there would stand in for `ls`, which runs unconfined. */
export function ownPathFolders(scope: Scope): string[] {
  const { root, cwd, real } = scope.get('workspace');
  const folders = (scope.get('settings').env.PATH ?? '').split(delimiter).filter((folder) => !/^\.?\/?$/.test(folder));
  return [...folders, ...programsOfTenon()]
    .flatMap((folder) => [resolve(cwd, folder), real(folder)])
    .filter((path) => contains(root, path));
}

/** The folders of the skills and scripts that a command names. */
function namedResources(effects: readonly Effect[], scope: Scope): string[] {
  const { real, includes } = scope.get('workspace');
  const outside = effects.filter(({ kind, target }) => kind === 'read' && !includes(target));
  if (outside.length === 0) return [];
  const places = (['skills', 'scripts'] as const).flatMap((kind) => scope.find('resources')?.places(scope, kind) ?? []);
  const folders = [...places.map(({ path }) => path), join(scope.get('state').home, 'cache/skills')];
  return outside.flatMap(({ target, via = target }) => {
    const place = folders.flatMap((path) => [path, real(path)]).find((path) => contains(path, via));
    if (!place) return [];
    // A place is one skill, or a folder of them.
    const [name = '', ...below] = via.slice(place.length + 1).split('/');
    return below.length === 0 || existsSync(join(place, 'SKILL.md')) ? place : join(place, name);
  });
}

/** The Unix sockets on which the host's programs listen. A read-only mount would not keep a command from them. */
const hostSockets = (): string[] => [...new Set(readFileSync('/proc/net/unix', 'utf8').match(/(?<= )\/.*$/gm))];

export function narrowLimits(facts: NarrowFacts, options: PathOptions, scope: Scope): SandboxLimits {
  const { view, isOwn, readOnly } = facts;
  const { root, real } = scope.get('workspace');
  const { addDirs, userHome } = scope.get('settings');
  const rules = scope.get('policy').pathLimits(scope);
  const git = gitFolderOf(root);
  const resources = namedResources(facts.effects, scope);
  const isOpen = (protection: Protection, path: string): boolean =>
    (protection !== 'unreadable' && isOwn(path)) || (protection === 'secret' && facts.loadsEnvFiles && isEnvFile(path));
  const limits: SandboxLimits = {
    readable: [...facts.toolchains, root, ...addDirs, ...(git ? [git] : []), ...resources],
    writable: readOnly ? [] : [root],
    readOnly: [
      ...pathsWhere(facts, (protection, path) => !hides(protection) || !isOwn(path)),
      ...facts.uncovered.filter((path) => !isOwn(path) && !view.isCompiled(path)),
      ...sharedWithHost(view),
      ...facts.onPath,
    ],
    hidden: [
      ...pathsWhere(facts, (protection, path) => hides(protection) && !isOpen(protection, path)),
      ...resources.flatMap((folder) => pathsIn(real(folder), 3)).filter((path) => hides(rules.of(path))),
      ...closedInSystem(scope),
      ...hostSockets(),
    ],
    emptied: pathsWhere(facts, (_, path) => isSettingsFile(path)).map(real),
    private: ['/tmp', ...cacheFolders(scope)],
    rewritten: withoutCredentials(
      [
        join(git ?? join(root, '.git'), 'config'),
        join(userHome, '.gitconfig'),
        join(userHome, '.config/git/config'),
      ].map(real),
    ),
    unixSockets: true,
  };
  return withOptions(limits, readOnly ? { ...options, allowWrite: [] } : options, scope);
}
