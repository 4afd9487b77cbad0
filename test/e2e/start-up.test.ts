import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BIN, testProject } from '../support/cli.ts';

const ANSWERED = { status: 0, stdout: 'Hello\n', stderr: '' };

const SPY = `process.on('exit', () => require('node:fs').writeFileSync(
  'loaded.json', JSON.stringify({ builtins: process.moduleLoadList, files: Object.keys(require.cache) })));`;

/** A project whose code cache is in its home folder, as a user's is. */
async function withOwnCache(setup) {
  const project = await testProject(setup);
  delete project.env.TENON_CODE_CACHE;
  return project;
}

async function warmProject() {
  const project = await withOwnCache({ script: () => 'Hello' });
  expect(await project.run('hi')).toEqual(ANSWERED);
  const caches = join(project.home, 'cache/code');
  return { ...project, caches, cacheFile: join(caches, readdirSync(caches)[0]) };
}

/** Checkpoints get ready while a slow model is awaited. With timers that never fire, no model is slow. */
const STILL = 'const later = setTimeout; globalThis.setTimeout = (run, ms, ...rest) => later(run, ms && 1e9, ...rest);';

test('a plain run loads no costly builtin, library, price list or provider that it has no use for', async () => {
  const { tenon, read } = await testProject({
    files: { 'spy.cjs': STILL + SPY },
    homeFiles: { '.tenon/config.json': { model: 'openai/mock' } },
    script: ['Hello'],
  });
  expect(await tenon(['-p', 'hi'], { env: { NODE_OPTIONS: '--require ./spy.cjs' } })).toEqual(ANSWERED);
  const { builtins, files } = JSON.parse(read('loaded.json'));
  const costly = /undici|^NativeModule (crypto|module|fs\/promises|https|readline|tls|worker_threads|zlib)$/;
  expect(builtins).toContain('NativeModule http');
  expect(builtins.filter((name) => costly.test(name))).toEqual([]);
  expect(files.filter((file) => /node_modules|chunks.(index\.|json-schema|js-yaml|zod)/.test(file))).toEqual([]);
  expect(files).toContainEqual(expect.stringMatching(/chunks.adapter/));
  expect(files.filter((file) => /chunks.(catalogue|anthropic|hosts|ollama|azure)/.test(file))).toEqual([]);
});

test('permission rules, a router and a resumed session load no zod', async () => {
  const plugins = { permissions: { allow: ['bash(git log *)'], deny: ['read(private/**)'] }, router: true };
  const { tenon, read } = await testProject({
    files: { 'spy.cjs': SPY },
    homeFiles: { '.tenon/config.json': { model: 'openai/mock', plugins } },
    script: () => 'Hello',
  });
  for (const more of [[], ['-c']]) {
    expect(await tenon(['-p', 'hi', ...more], { env: { NODE_OPTIONS: '--require ./spy.cjs' } })).toEqual(ANSWERED);
    expect(JSON.parse(read('loaded.json')).files.filter((file) => /chunks.zod/.test(file))).toEqual([]);
  }
});

test('a warm start takes the code cache as it is', async () => {
  const { run, cacheFile } = await warmProject();
  const { ino } = statSync(cacheFile);
  expect(await run('hi')).toEqual(ANSWERED);
  expect(statSync(cacheFile).ino).toBe(ino);
});

const garbled = (from: number) => (bytes: Buffer) => {
  const places = fc.sample(fc.integer({ min: Math.floor(bytes.length * from), max: bytes.length - 1 }), 3000);
  for (const at of places) bytes[at] ^= 0xff;
  return bytes;
};

test.each([
  ['emptied', () => Buffer.alloc(0)],
  ['cut short', (bytes) => bytes.subarray(0, bytes.length / 2)],
  ['zeroed', (bytes) => bytes.fill(0)],
  ['garbled all over', garbled(0)],
  ['garbled behind its index', garbled(0.1)],
])('a code cache that is %s is made again', async (_, damage) => {
  const { run, cacheFile } = await warmProject();
  const damaged = damage(readFileSync(cacheFile));
  writeFileSync(cacheFile, damaged);
  expect(await run('hi')).toEqual(ANSWERED);
  expect(readFileSync(cacheFile).equals(damaged)).toBe(false);
});

test('first starts at the same moment all work, and leave one cache', async () => {
  const { run, home } = await withOwnCache({ script: () => 'Hello' });
  expect(await Promise.all([run('hi'), run('hi'), run('hi'), run('hi')])).toEqual(Array(4).fill(ANSWERED));
  expect(readdirSync(join(home, 'cache/code'))).toHaveLength(1);
  expect(await run('hi')).toEqual(ANSWERED);
});

test('TENON_CODE_CACHE names the folder, where only old caches are removed', async () => {
  const old = ['0123456789ab-v20.0.0-x64.v1', 'notes.txt'];
  const { tenon, cwd } = await testProject({ files: Object.fromEntries(old.map((name) => [name, ''])) });
  for (const name of old) utimesSync(join(cwd, name), 0, 0);
  await tenon(['--version'], { env: { TENON_CODE_CACHE: cwd } });
  expect(readdirSync(cwd).sort()).toEqual([expect.stringContaining(process.version), 'notes.txt']);
});

test('jiti comes through the code cache', async () => {
  const { tenon, home } = await withOwnCache({ homeFiles: { '.tenon/config.ts': 'export default {};' } });
  await tenon(['config', '--show']);
  const caches = join(home, 'cache/code');
  expect(readFileSync(join(caches, readdirSync(caches)[0]), 'latin1').slice(0, 32_768)).toContain('"jiti-');
});

test('it starts where no cache can be written', async () => {
  const { run } = await withOwnCache({ homeFiles: { '.tenon/cache': 'a file' }, script: ['Hello'] });
  expect(await run('hi')).toEqual(ANSWERED);
});

const saying = (imports: string, word: string) => `${imports}
export default { name: 'say', setup(scope) {
  scope.commands.add({ name: 'say', description: 'Say', run: (): string => ${word}, show: String });
} };`;

test('a TypeScript plugin that has not changed runs without Babel or zod, and an edit is seen at once', async () => {
  const imports = "import { messageOf } from 'tenon-agent'; import path from 'node:path';";
  const { tenon, read, home } = await testProject({
    files: { 'spy.cjs': SPY },
    homeFiles: { '.tenon/plugins/say.ts': saying(imports, "messageOf('one') + path.basename(import.meta.url)") },
  });
  const say = async () => (await tenon(['say'], { env: { NODE_OPTIONS: '--require ./spy.cjs' } })).stdout;
  expect([await say(), await say()]).toEqual(['onesay.ts\n', 'onesay.ts\n']);
  expect(JSON.parse(read('loaded.json')).files.filter((file) => /babel|zod/.test(file))).toEqual([]);
  writeFileSync(join(home, 'plugins/say.ts'), saying(imports, "messageOf('two')"));
  expect(await say()).toBe('two\n');
});

test('a TypeScript plugin runs once though its own imports import it, and an edit to those is seen', async () => {
  const other = (word: string) =>
    `import { runs } from './say.ts'; export const word = (): string => '${word}' + runs;`;
  const imports =
    "import { word } from './_other.ts'; export const runs = (globalThis.runs = (globalThis.runs ?? 0) + 1);";
  const { tenon, home } = await testProject({
    homeFiles: {
      '.tenon/plugins/say.ts': saying(imports, 'word() + globalThis.runs'),
      '.tenon/plugins/_other.ts': other('a'),
    },
  });
  const say = async () => (await tenon(['say'])).stdout;
  expect([await say(), await say()]).toEqual(['a11\n', 'a11\n']);
  writeFileSync(join(home, 'plugins/_other.ts'), other('b'));
  expect(await say()).toBe('b11\n');
});

test('agents that start side by side each get the whole of a TypeScript config', async () => {
  const { cwd, env } = await testProject({
    files: {
      'slow.ts': "await new Promise((done) => setTimeout(done, 50)); export default { model: 'openai/x' as string };",
      'two.mjs': `import { createAgent } from ${JSON.stringify(join(BIN, '../index.js'))};
        const agents = await Promise.all([1, 2].map(() => createAgent({ extends: './slow.ts' })));
        console.log(...agents.map(({ scope }) => scope.get('settings').model));`,
    },
  });
  const start = () => execFileSync(process.execPath, ['two.mjs'], { cwd, env, encoding: 'utf8' });
  expect([start(), start()]).toEqual(Array(2).fill('openai/x openai/x\n'));
});
