import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { write } from './bundle.ts';
import { ENTRIES, ROOT } from './sources.ts';

const declarationOf = (file: string): string => file.replace(/\.[jt]s$/, '.d.ts');

/** Removes the declarations that no entry leads to. Most files are private to a plugin, so that is most of them. */
function removeUnreachable(types: string): void {
  const reached = new Set(Object.values(ENTRIES).map((file) => join(types, declarationOf(file))));
  for (const file of reached) {
    const code = readFileSync(file, 'utf8').replace(/\/\*\*.*?\*\//gs, '');
    for (const [, path = ''] of code.matchAll(/(?:from |import[ (])['"](\.[^'"]+\.[jt]s)['"]/g))
      reached.add(join(dirname(file), declarationOf(path)));
  }
  for (const name of readdirSync(types, { recursive: true, encoding: 'utf8' })) {
    if (name.endsWith('.d.ts') && !reached.has(join(types, name))) rmSync(join(types, name));
  }
}

/** Emits the types, and a `.d.ts` beside each entry that points at them. */
export function writeDeclarations(dist: string): void {
  const emit = ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--noCheck', '--rootDir', '.'];
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '-p', 'build/tsconfig.types.json', ...emit, '--outDir', join(dist, 'types')], {
    cwd: ROOT,
    stdio: 'inherit',
  });
  removeUnreachable(join(dist, 'types'));
  for (const [entry, file] of Object.entries(ENTRIES)) {
    const from = `'./${posix.relative(posix.dirname(entry), `types/${file.replace(/ts$/, 'js')}`)}'`;
    const hasDefault = /^export default /m.test(readFileSync(join(ROOT, file), 'utf8'));
    const lines = [`export * from ${from};`];
    if (hasDefault) lines.push(`export { default } from ${from};`);
    // A plugin that imports only the kernel still taps the hooks of a run, and declares things to the config loader.
    if (entry === 'kernel') lines.push("import './plugins/config.js';", "import './plugins/loop.js';");
    write(join(dist, `${entry}.d.ts`), `${lines.join('\n')}\n`);
  }
}
