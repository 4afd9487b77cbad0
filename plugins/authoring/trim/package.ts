import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { asMap, parseData } from 'tenon-agent/lib';
import { ownPackage } from './own-package.ts';

export const MAIN = 'index.mjs';

const NAME = /^(@[a-z0-9][\w.-]*\/)?[a-z0-9][a-z0-9._-]{0,200}$/;
const VERSION = /^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/;
const SPECIFIER = /(?:from |import[ (]|declare module )['"](\.[^'"]+|tenon-agent\/[^'"]+)['"]/g;
const ZOD_IMPORT = /^import .* from 'zod(\/\w+)?';$/gm;
/** The packages that these plugins load while they run, and that a bundler therefore does not see. */
const LOADED_BY: Record<string, string> = {
  search: '@vscode/ripgrep',
  'run-code': '@jitl/quickjs-wasmfile-release-sync',
};

const TYPES = `export { type Agent, type AgentOptions, type AgentSession, createAgent } from './types/types/host/agent.js';
export { definePlugin, defineTool } from './types/kernel.js';
export type * from './types/kernel.js';
export type { PromptOptions, RunResult, StopReason } from './types/plugins/loop.js';
`;

export type PackageOptions = { package: string; bin?: string; packageVersion?: string };

/** An npm package to write. `earlier` is the package.json that is there already, whose other keys are kept. */
export type PackagePlan = {
  folder: string;
  name: string;
  bin: string;
  version: string;
  earlier: Record<string, unknown>;
};

async function manifestIn(folder: string): Promise<Record<string, unknown>> {
  const file = join(folder, 'package.json');
  return existsSync(file) ? asMap(await parseData(file, readFileSync(file, 'utf8').trim())) : {};
}

export async function planPackage(folder: string, options: PackageOptions): Promise<PackagePlan> {
  const { package: name } = options;
  if (!NAME.test(name)) throw new UsageError(`"${name}" cannot name an npm package. Try one like @team/helper.`);
  if (statSync(folder, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(`${folder} is a file. Name a folder.`);
  if (!existsSync(join(folder, MAIN)) && existsSync(folder) && readdirSync(folder).some((one) => !one.startsWith('.')))
    throw new UsageError(`${folder} has files that tenon trim did not write. Name a new folder.`);
  const earlier = await manifestIn(folder);
  const earlierBin = earlier.name === name ? Object.keys(asMap(earlier.bin))[0] : undefined;
  const { bin = earlierBin ?? basename(name), packageVersion: version = String(earlier.version ?? '0.1.0') } = options;
  if (!/^\w[\w.-]*$/.test(bin)) throw new UsageError(`"${bin}" cannot name a command. Give --bin one word.`);
  if (!VERSION.test(version))
    throw new UsageError(`"${version}" is no version. Give --package-version one like 1.0.0.`);
  return { folder, name, bin, version, earlier };
}

/** Copies the declarations that the package's exports lead to. Their own package.json lets them find each other. */
function copyTypes(dist: string, to: string): void {
  if (existsSync(join(to, 'package.json'))) rmSync(to, { recursive: true });
  const reached = new Set(['types/host/agent.d.ts', 'kernel.d.ts', 'plugins/loop.d.ts'].map((file) => join(file)));
  for (const file of reached) {
    const text = readFileSync(join(dist, file), 'utf8');
    mkdirSync(dirname(join(to, file)), { recursive: true });
    // zod types only the inputs of some built-in commands and tools, which is not worth making every user install it.
    writeFileSync(join(to, file), text.replace(ZOD_IMPORT, '// @ts-ignore\n$&'));
    const code = text.replace(/\/\*\*.*?\*\//gs, '');
    for (const [, path = ''] of code.matchAll(SPECIFIER)) {
      const module = path.startsWith('.') ? join(dirname(file), path) : join(path.slice('tenon-agent/'.length));
      reached.add(`${module.replace(/\.[jt]s$/, '')}.d.ts`);
    }
  }
  const manifest = { name: 'tenon-agent', private: true, type: 'module', exports: { './*': { types: './*.d.ts' } } };
  writeFileSync(join(to, 'package.json'), JSON.stringify(manifest));
}

/** The ranges of the packages that stay outside the file, as the project or Tenon asks for them. */
async function dependenciesFor(
  scope: Scope,
  tenon: string,
  plugins: string[],
  needs: string[],
): Promise<Record<string, string>> {
  const manifests = await Promise.all([tenon, scope.get('settings').root].map(manifestIn));
  const known = Object.assign({}, ...manifests.flatMap((one) => [one.peerDependencies, one.dependencies]));
  const packages = needs.flatMap((id) => /^(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []);
  const names = [...packages, ...plugins.flatMap((plugin) => LOADED_BY[plugin] ?? [])].sort();
  return Object.fromEntries(names.flatMap((name) => (known[name] ? [[name, known[name]]] : [])));
}

/** Writes all of the package but its code. */
export async function writePackage(scope: Scope, plan: PackagePlan, plugins: string[], needs: string[]): Promise<void> {
  const { folder, name, bin, version, earlier } = plan;
  const tenon = ownPackage();
  const dependencies = await dependenciesFor(scope, tenon, plugins, needs);
  copyTypes(join(tenon, 'dist'), join(folder, 'types'));
  writeFileSync(join(folder, 'index.d.mts'), TYPES);
  const licences = ['LICENSE', 'dist/LICENSES.md'].map((file) => readFileSync(join(tenon, file), 'utf8'));
  writeFileSync(join(folder, 'LICENSES.md'), `# Licence of Tenon\n\n${licences.join('\n')}`);
  const manifest = {
    ...earlier,
    name,
    version,
    type: 'module',
    bin: { [bin]: MAIN },
    exports: { '.': { types: './index.d.mts', default: `./${MAIN}` } },
    files: [MAIN, 'index.d.mts', 'types', 'LICENSES.md'],
    engines: { node: '>=20.19' },
    dependencies: { ...asMap(earlier.dependencies), ...dependencies },
  };
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
}
