import { existsSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Plugin } from 'rolldown';
import { messageOf, type Scope } from 'tenon-agent/kernel';
import { ownPackage } from './own-package.ts';
import { type PartsIndex, sourcesFor, type TrimPlan } from './sources.ts';

export const MARK = '// Written by tenon trim.';

const BUNDLER = { name: 'rolldown', version: '1.6.0', neededBy: 'tenon trim' };
const [WRITTEN, LATE] = ['\0written:', '\0late:'];

/** Says where each import leads, and notes in `needs` the packages that stay outside. */
function linking(sources: Record<string, string>, parts: string, needs: Set<string>): Plugin {
  return {
    name: 'tenon trim',
    async resolveId(id, importer = '', { kind }) {
      const ours = !importer || importer.startsWith(parts) || importer.startsWith(WRITTEN);
      // `require` itself comes from node:module.
      if (importer.startsWith(LATE) || id === 'node:module' || (isBuiltin(id) && kind === 'require-call'))
        return { id, external: true };
      const name = id.replace(/^\.\/loader-.*/, './loader.js');
      if (ours && Object.hasOwn(sources, name)) return WRITTEN + name;
      if (/^tenon-agent($|\/)/.test(id)) {
        const part = join(parts, `${id.slice('tenon-agent/'.length).replace('/', '-') || 'index'}.js`);
        return existsSync(part) ? part : undefined;
      }
      if (/^zod($|\/)/.test(id) && !ours)
        return (await this.resolve(id, importer)) ?? this.resolve(id, join(parts, '_'));
      const outside = ours && /^(@|[a-z][\w-]+($|\/))/.test(id) && !/^zod($|\/)/.test(id) && !isBuiltin(id);
      if (outside) needs.add(id);
      // An import would be hoisted to the top of the file, and every start would pay for it.
      return outside || isBuiltin(id) ? { id: LATE + id, moduleSideEffects: false } : undefined;
    },
    load(id) {
      if (id.startsWith(LATE)) return `module.exports = require(${JSON.stringify(id.slice(LATE.length))});`;
      return id.startsWith(WRITTEN) ? sources[id.slice(WRITTEN.length)] : undefined;
    },
  };
}

/** Makes Tenon's own messages, such as "Run: tenon login", name the command that is being built. */
function renaming(parts: string, name: string, commands: string[]): Plugin {
  // Whoever builds it again still does that with Tenon.
  const words = new Set(commands.map((command) => command.replace(/ .*/, '')).filter((word) => word !== 'trim'));
  const mention = new RegExp(`(?<![\\w./@-])tenon(?= ([-"]|(${[...words].join('|')})\\b))`, 'g');
  return {
    name: 'tenon name',
    transform: (code, id) => (name !== 'tenon' && id.startsWith(parts) ? code.replace(mention, name) : undefined),
  };
}

export async function bundle(
  scope: Scope,
  plan: TrimPlan,
  signal: AbortSignal,
): Promise<{ code: string; needs: string[] }> {
  const tenon = ownPackage();
  const parts = join(tenon, 'dist', 'parts');
  const { version } = JSON.parse(readFileSync(join(tenon, 'package.json'), 'utf8'));
  const { build } = await scope.get('peers').import<typeof import('rolldown')>(scope, BUNDLER, signal);
  const read = async <Part>(name: string): Promise<Part> =>
    (await scope.get('loader').import(join(parts, name), parts)) as Part;
  const { commandSummaries } = await read<PartsIndex>('catalog.js');
  const { hosts: prices } = await read<{ hosts: PartsIndex['prices'] }>('prices.js');
  const sources = sourcesFor(plan, scope.get('launch').catalog, parts, { commandSummaries, prices });
  const needs = new Set<string>();
  const { output } = await build({
    input: 'tenon:entry',
    cwd: scope.get('settings').root,
    platform: 'node',
    write: false,
    transform: { target: 'node20.19' },
    plugins: [linking(sources, parts, needs), renaming(parts, plan.product.command, Object.keys(commandSummaries))],
    onLog(_, { code, exporter }) {
      if (code === 'UNRESOLVED_IMPORT' && exporter) needs.add(exporter);
    },
    output: {
      format: plan.format,
      codeSplitting: false,
      minify: true,
      comments: { legal: true, annotation: false, jsdoc: false },
      postBanner: `#!/usr/bin/env node\n${MARK} The licences of what it holds are in tenon-agent@${version}/dist/LICENSES.md.`,
    },
  }).catch((error) => {
    throw new Error(`The plugins could not be bundled:\n${stripVTControlCharacters(messageOf(error))}`);
  });
  return { code: output[0].code, needs: [...needs].sort() };
}
