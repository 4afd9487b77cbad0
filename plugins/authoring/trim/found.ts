import { existsSync, readdirSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { asMap, contains, isFile, parseData } from 'tenon-agent/lib';
import type { ResourceFile, ResourceKind } from 'tenon-agent/plugins/resources';
import { valuesIn } from './contents.ts';
import type { Part } from './index.ts';

/**
 * A file or folder that the agent finds in a project or a home folder. `base` is that folder, and `searched` the folder
 * of its kind in which it was found.
 */
export type FoundFile = { part: Part; name: string; file: ResourceFile; base: string; searched?: string };

/** The plugin that reads each part. Without it the part has no effect, and stays out. */
export const READERS: Record<Part, string> = {
  skills: 'skills',
  agents: 'subagents',
  commands: 'commands',
  scripts: 'scripts',
  instructions: 'instructions',
  hooks: 'hooks',
  mcp: 'mcp',
  lsp: 'lsp',
};

const STANDING = /^(agents|claude|footguns)\.md$/i;
const DIRECTIVES = ['jiva-directive.md', '.jiva/directive.md'];
const PROJECT_DIR = /^\$\{?(CLAUDE|TENON)_PROJECT_DIR(:-\.)?\}?\//;

const refusal = (part: Part, cause: string): UsageError =>
  new UsageError(`${cause} Or, to build without the ${part}, pass: --without ${part}`);

/** The project's folders and the user's, strongest first. Tenon's home folder counts as one of the user's. */
const basesOf = (scope: Scope): ResourceFile[] =>
  scope
    .get('resources')
    .bases(scope)
    .flatMap((base) => (base.level === 'home' ? [{ ...base, path: scope.get('state').home }, base] : base));

function named(scope: Scope, part: Part, bases: ResourceFile[], names: (base: ResourceFile) => string[]): FoundFile[] {
  const { root } = scope.get('settings');
  return bases.flatMap((base) =>
    names(base)
      .map((name) => join(base.path, name))
      .filter(isFile)
      .map((path) => ({
        part,
        name: base.level === 'home' ? path : relative(root, path),
        file: { ...base, path },
        base: base.path,
      })),
  );
}

function ofKind(scope: Scope, kind: ResourceKind & Part): FoundFile[] {
  const resources = scope.get('resources');
  const places = resources.places(scope, kind).filter(({ root }) => !root);
  return resources[kind === 'scripts' ? 'folders' : 'files'](scope, kind).flatMap((file) => {
    const searched = places.find(({ path }) => contains(path, file.path))?.path;
    const base =
      searched && basesOf(scope).find(({ path }) => [dirname(searched), dirname(dirname(searched))].includes(path));
    return base ? { part: kind, name: file.name, file, base: base.path, searched } : [];
  });
}

/** Instruction files, with the files that they import. */
async function instructions(
  scope: Scope,
  { directive }: Record<string, unknown>,
  signal: AbortSignal,
): Promise<FoundFile[]> {
  const bases = basesOf(scope);
  const given = directive ?? named(scope, 'instructions', bases, () => DIRECTIVES)[0]?.name;
  if (given) throw refusal('instructions', `The directive ${given} cannot be built in. Move its text to AGENTS.md.`);
  const standing = ({ path }: ResourceFile): string[] =>
    existsSync(path) ? readdirSync(path).filter((name) => STANDING.test(name)) : [];
  const found = [...named(scope, 'instructions', bases, standing), ...ofKind(scope, 'instructions')];
  const resources = scope.get('resources');
  for (const { file, base } of found.filter(({ file }) => /\.md$/i.test(file.path))) {
    const text = await resources.read(scope, file);
    for (const { path, from, mention } of await resources.imports(
      scope,
      { ...file, text },
      new Set([file.path]),
      signal,
    )) {
      if (found.some((one) => one.file.path === path)) continue;
      if (!contains(base, path) || isAbsolute(mention) || mention.startsWith('~'))
        throw refusal('instructions', `${from} imports @${mention}, which cannot be built in. Copy in what it needs.`);
      found.push({ part: 'instructions', name: relative(base, path), file: { ...file, path }, base });
    }
  }
  return found;
}

/** A hook or a server that runs a file of the project would find no such file where the build runs. */
function refuseLocalPrograms(scope: Scope, { part, file }: FoundFile, data: unknown): void {
  const { root, userHome } = scope.get('settings');
  for (const [path, value] of valuesIn(data).filter(([path]) => path.some((key) => /^(command|args)$/.test(key)))) {
    const words = String(value)
      .replace(/["']/g, '')
      .split(/[\s;|&<>()=]+/);
    const local = words.find((word) => {
      const target = resolve(
        root,
        word.replace(PROJECT_DIR, '').replace(/^(~|\$HOME)(?=\/)/, () => userHome),
      );
      return (
        [root, userHome].some((folder) => contains(folder, target)) &&
        isFile(target) &&
        /\/|\.([cm]?[jt]s|py|sh|rb)$/.test(word)
      );
    });
    if (local)
      throw refusal(
        part,
        `${file.path}: ${path.join('.')} runs ${local}, which would not be there. Move both into a persona.`,
      );
  }
}

export const dataIn = async (scope: Scope, { file }: FoundFile): Promise<unknown> =>
  parseData('.json', await scope.get('resources').read(scope, file));

/** The files that declare hooks and servers. */
async function declaring(scope: Scope, part: Part, names: (base: ResourceFile) => string[]): Promise<FoundFile[]> {
  const found: FoundFile[] = [];
  for (const one of named(scope, part, basesOf(scope), names)) {
    const data = await dataIn(scope, one);
    const declared = /settings[.\w]*\.json$/.test(one.file.path) ? asMap(data).hooks : data;
    if (valuesIn(declared ?? {}).length === 0) continue;
    if (!(await scope.get('resources').isTrusted(scope, one.file)))
      throw refusal(part, `${one.file.path} is not trusted. To build it in, pass --trust, or run: tenon trust.`);
    refuseLocalPrograms(scope, one, declared);
    found.push(one);
  }
  return found;
}

/** The files of one part, strongest first. `options` are those of the plugin that reads it. */
export async function filesOf(
  scope: Scope,
  part: Exclude<Part, 'skills'>,
  options: Record<string, unknown>,
  signal: AbortSignal,
): Promise<FoundFile[]> {
  const [{ home }, { root }] = [scope.get('state'), scope.get('settings')];
  const claude = ['.claude/settings.json', '.claude/settings.local.json'];
  switch (part) {
    case 'instructions':
      return instructions(scope, options, signal);
    case 'hooks':
      return declaring(scope, part, ({ path, level }) => {
        if (level !== 'home') return ['.tenon/hooks.json', ...claude];
        return path === home ? ['hooks.json'] : options.claudeSettings ? claude : [];
      });
    case 'mcp':
      return declaring(scope, part, ({ path }) => (path === home ? [] : ['.mcp.json']));
    case 'lsp':
      return declaring(scope, part, ({ path }) => (path === root ? ['.lsp.json'] : []));
    default:
      return ofKind(scope, part);
  }
}
