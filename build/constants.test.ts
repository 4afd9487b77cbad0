import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';
import { writeFiles } from 'tenon-agent/testing';
import { expect, test } from 'vitest';
import { testFolders } from '../test/support/folders.ts';
import { schemasAhead } from './schemas.ts';
import { ROOT } from './sources.ts';

const OTHER = `import { hostname } from 'node:os';
export const HOST = hostname();
export const SIZES = { small: 1 } as const;`;

/** Builds a built-in whose one option has the schema `option`. */
function buildPlugin(top, option) {
  const { cwd } = testFolders();
  writeFiles(cwd, {
    'plugins/x/other.ts': OTHER,
    'plugins/x/all.ts': "export * from './other.ts';",
    'plugins/x/index.ts': `import * as z from 'zod/mini';
${top}
export default { name: 'x', options: z.object({ a: ${option} }), setup() {} };`,
  });
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'), 'junction');
  const input = join(cwd, 'plugins/x/index.ts');
  return build({ input, platform: 'node', external: /^zod/, write: false, plugins: [schemasAhead()] });
}

test.each([
  ['', 'z._default(z.string(), () => process.env.X)', 'process'],
  ['', "z.prefault(z.boolean(), process.env.X === '1')", 'process'],
  ["const X = process.env.X ?? 'x';", 'z._default(z.string(), X)', 'process'],
  ["const { X = 'x' } = process.env;", 'z._default(z.string(), X)', 'process'],
  ['function here() { return process.cwd(); }', 'z._default(z.string(), here)', 'process'],
  ['const year = () => z._default(z.int(), new Date().getFullYear());', 'year()', 'Date'],
  ['', 'z._default(z.number(), Math.random)', '.random'],
  ['', 'z._default(z.string(), import.meta.url)', 'import.meta'],
  ['', 'z.string().check(z.describe(`On ${globalThis.process.platform}`))', 'globalThis'],
  ["import { cpus } from 'node:os';", 'z._default(z.int(), cpus().length)', 'cpus from node:os'],
  ["import { HOST as name } from './all.ts';", 'z._default(z.string(), name)', 'hostname from node:os'],
  ["import * as other from './all.ts';", 'z._default(z.string(), other.HOST)', 'hostname from node:os'],
  ['let count = 0;', 'z._default(z.int(), () => count++)', 'the variable count'],
])('a computed default fails the build: %s %s', async (top, option, cause) => {
  await expect(buildPlugin(top, option)).rejects.toThrow(`depends on ${cause} `);
});

test.each([
  ['', 'z._default(z.array(z.string()), () => [])'],
  ["import { SIZES } from './all.ts';", 'z._default(z.int(), Math.max(SIZES.small, 2 ** 3))'],
  ['', 'z.string().check(z.refine((url) => URL.canParse(url)))'],
])('a schema of constants is worked out ahead: %s %s', async (top, option) => {
  expect((await buildPlugin(top, option)).output[0].code).toContain('options: ahead(');
});

test('a schema that other code also holds stays the one object', async () => {
  const top = `const input = z.object({}); export const known = new Set([input]);
    export const tool = { description: 'A tool', input };`;
  const [{ code }] = (await buildPlugin(top, 'z.string()')).output;
  expect(code).toContain('options: ahead(');
  expect(code).not.toContain('input: ahead(');
});
