import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';

/** `url` and `sha256` say where `local/default` comes from. */
export type LocalOptions = { url?: string; sha256?: string; gpu?: boolean; threads?: number };

const QWEN = {
  url: 'https://huggingface.co/unsloth/Qwen3-1.7B-GGUF/resolve/d7f544eead698dbd1f15126ef60b45a1e1933222/Qwen3-1.7B-Q4_K_M.gguf',
  sha256: 'b139949c5bd74937ad8ed8c8cf3d9ffb1e99c866c823204dc42c0d91fa181897',
  about: `Qwen3 1.7B is a download of 1.1 GB, and needs about 4 GB of memory.
A model this small can answer simple questions, read a file and make a small edit.
It is often wrong, and cannot carry a task of many steps. For real work, use a larger one.`,
};

const folderOf = (scope: Scope): string => join(scope.get('state').home, 'models');
const sourceOf = ({ url, sha256 }: LocalOptions) => (url ? { url, sha256, about: '' } : QWEN);
const defaultName = (options: LocalOptions): string => basename(new URL(sourceOf(options).url).pathname);

/** The models that are on this machine. */
export function listModels(scope: Scope, options: LocalOptions): string[] {
  const files = existsSync(folderOf(scope)) ? readdirSync(folderOf(scope)) : [];
  return files.flatMap((name) => (name === defaultName(options) ? 'default' : /\.gguf$/i.test(name) ? name : []));
}

async function fetchDefault(scope: Scope, options: LocalOptions, signal: AbortSignal): Promise<string> {
  const file = join(folderOf(scope), defaultName(options));
  if (existsSync(file)) return file;
  const { about, ...source } = sourceOf(options);
  const detail = `${about}\nIt comes from ${new URL(source.url).host}, and is kept in ${folderOf(scope)}.`.trim();
  if (scope.get('settings').yes) scope.warn(`Downloading the local model. ${detail}`);
  else if (!(await scope.find('ui')?.confirm('Download the local model?', { detail, signal })))
    throw new UsageError(`The local model is not here yet. Pass --yes to download it.\n${detail}`);
  await (await import('./download.ts')).download(scope, source, file, signal);
  return file;
}

/** Native code reads the file, so a stranger may not choose it: by config, nor by a persona, skill or agent. */
function refuseUntrusted(scope: Scope, name: string, path: string): void {
  const { trusted, discover, root } = scope.get('settings');
  if (trusted || !discover) return;
  const naming = (scope.find('config')?.layers ?? []).filter(({ config }) =>
    [name, `local/${name}`].some((id) =>
      JSON.stringify(config).toLowerCase().includes(JSON.stringify(id).toLowerCase()),
    ),
  );
  if (naming.some(({ level, source }) => level !== 'project' && !source.startsWith('persona '))) return;
  const project = naming.find(({ level }) => level === 'project')?.source;
  if (project || (contains(root, path) && existsSync(path) && !contains(folderOf(scope), path)))
    throw new UsageError(`${project ?? root} names a model file, and this project is not trusted. Run: tenon trust`);
}

/** The file that `local/NAME` means: the default model, a path, or a file in Tenon's folder of models. */
export async function weightsFor(
  scope: Scope,
  name: string,
  options: LocalOptions,
  signal: AbortSignal,
): Promise<string> {
  if (name === 'default') return fetchDefault(scope, options, signal);
  const { cwd, userHome } = scope.get('settings');
  const path = name.startsWith('~/') ? join(userHome, name.slice(2)) : resolve(cwd, name);
  refuseUntrusted(scope, name, path);
  const places = [path, join(folderOf(scope), name), resolve('/', name)];
  const file = places.find((place) => statSync(place, { throwIfNoEntry: false })?.isFile());
  if (!file) throw new UsageError(`There is no file ${path}. Name a GGUF file, or use local/default.`);
  return file;
}
