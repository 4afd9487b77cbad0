import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { contains, namesIn } from 'tenon-agent/lib';
import type { ResourceFile } from 'tenon-agent/plugins/resources';

/** AGENTS.md (else CLAUDE.md) and FOOTGUNS.md, in any letter case. */
export function filesIn(folder: ResourceFile): ResourceFile[] {
  const names = namesIn(folder.path).sort();
  const spelled = (wanted: string): string | undefined => names.find((name) => name.toLowerCase() === wanted);
  return [spelled('agents.md') ?? spelled('claude.md'), spelled('footguns.md')].flatMap((name) =>
    name ? [{ ...folder, path: join(folder.path, name) }] : [],
  );
}

/**
 * The instruction files of every folder from the root down to `path`. Files that come with dependencies are left out.
 */
export function filesAbove(scope: Scope, path: string, seen: Set<string>): ResourceFile[] {
  const project = scope.get('resources').bases(scope)[0];
  if (project?.level !== 'project' || !contains(project.within, path)) return [];
  const found: ResourceFile[] = [];
  for (let folder = path; folder !== project.within && !seen.has(folder); folder = dirname(folder)) {
    seen.add(folder);
    if (!/[\\/](node_modules|\.git)([\\/]|$)/.test(folder.slice(project.within.length)))
      found.unshift(...filesIn({ ...project, path: folder }));
  }
  return found;
}

function directives(scope: Scope, bases: ResourceFile[], named: string | undefined): ResourceFile[] {
  if (named === undefined) {
    const candidates = bases.flatMap((base) =>
      ['jiva-directive.md', '.jiva/directive.md'].map((name) => ({ ...base, path: join(base.path, name) })),
    );
    return candidates.filter(({ path }) => existsSync(path)).slice(0, 1);
  }
  const path = resolve(scope.find('launch')?.cwd ?? scope.get('settings').cwd, named);
  if (!statSync(path, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(`The directive ${path} is not a file. Check the path.`);
  return [{ path, trust: 'user', level: 'home', within: dirname(path) }];
}

/** What always applies, most general first, and the directive. */
export function standingFiles(
  scope: Scope,
  directive: string | undefined,
): { general: ResourceFile[]; directive: ResourceFile[] } {
  const bases = scope.get('resources').bases(scope);
  const { home } = scope.get('state');
  const folders = bases
    .toReversed()
    .flatMap((base) => (base.level === 'home' ? [base, { ...base, path: home }] : base));
  const roots = scope
    .registry('roots')
    .list()
    .map((root): ResourceFile => ({ path: root.path, trust: root.trust, level: 'root', within: root.path, root }));
  return { general: [...folders, ...roots].flatMap(filesIn), directive: directives(scope, bases, directive) };
}
