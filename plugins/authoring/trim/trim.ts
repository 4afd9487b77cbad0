import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { writeAtomically } from 'tenon-agent/lib';
import { assetsOf } from './assets.ts';
import { bundle, MARK } from './bundle.ts';
import { contentsOf } from './contents.ts';
import type { Trimmed, TrimRequest } from './index.ts';
import { MAIN, planPackage, writePackage } from './package.ts';
import { refuseKeysIn, refuseWrittenKeys } from './secrets.ts';
import { wantsOf } from './wants.ts';

/** A mistake such as `--out tenon.config.ts` must not overwrite one of the user's files. */
function refuseToOverwrite(file: string): void {
  if (!existsSync(file)) return;
  if (statSync(file).isDirectory()) throw new UsageError(`${file} is a folder. Name a file, such as agent.mjs.`);
  const text = readFileSync(file, 'utf8');
  if (text && !text.slice(0, 200).includes(MARK))
    throw new UsageError(`${file} exists, and tenon trim did not write it. Remove it, or name another file.`);
}

/** What the build calls itself, and what is typed to run it. They go into its code, so they hold no quote or space. */
function namesOf(file: string, bin: string | undefined): { name: string; command: string } {
  const name = bin ?? basename(file).replace(/[^\p{L}\p{N}_.-]/gu, '?');
  return { name, command: bin ?? `node ${name}` };
}

export async function trim(scope: Scope, request: TrimRequest, signal: AbortSignal): Promise<Trimmed> {
  const { cwd, version } = scope.get('launch');
  const out = resolve(cwd, request.out);
  if (!request.package && (request.bin || request.packageVersion))
    throw new UsageError('--bin and --package-version are for a package. Add: --package NAME');
  const asPackage = request.package ? await planPackage(out, { ...request, package: request.package }) : undefined;
  const file = asPackage ? join(out, MAIN) : out;
  refuseToOverwrite(file);
  if (scope.get('config').skipped.length > 0)
    throw new UsageError('The file would lack what was skipped. Pass --trust, or run: tenon trust');

  const configured = await contentsOf(scope, signal);
  const assets = await assetsOf(scope, configured, request.without ?? [], signal);
  const { modules, ...wants } = await wantsOf(scope, configured, assets);
  const contents = await contentsOf(scope, signal, wants);
  refuseWrittenKeys(scope, contents.plugins);
  const product = { ...namesOf(file, asPackage?.bin), version: asPackage?.version ?? version };
  const format = /\.cjs$/i.test(file) ? 'cjs' : 'esm';
  const { code, needs } = await bundle(scope, { contents, assets, modules, product, format }, signal);
  refuseKeysIn(scope, code);

  mkdirSync(dirname(file), { recursive: true });
  writeAtomically(file, code, { mode: 0o755 });
  const plugins = contents.plugins.map(({ plugin }) => plugin.name).sort();
  if (asPackage) await writePackage(scope, asPackage, plugins, needs);
  const persona = contents.personas.map(({ name }) => name).join(', ') || undefined;
  const hasModel = [contents, ...contents.personas].some(({ keys }) => keys.model);
  const bytes = Buffer.byteLength(code);
  return { name: out, bytes, plugins, ...assets.names, persona, hasModel, needs, command: asPackage?.bin };
}
