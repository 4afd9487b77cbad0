import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

const FILES = {
  '.gitignore': 'built/\n*.min.ts\n',
  '.github/ci.yml': 'needle',
  '.git/config': 'needle',
  'built/out.ts': 'needle',
  'a.min.ts': 'needle',
  'a.ts': 'x\r\nneedle\r\n--files\r\n',
  'src/b.ts': 'needle',
  'src/[id]/(auth)/c.tsx': 'Needle',
};

async function withSearch(files = FILES) {
  const agent = await testAgent({ extends: 'code', files });
  const lines =
    (tool) =>
    async (pattern, more = {}) =>
      (await agent.call(tool, { pattern, ...more })).text.split('\n');
  return { ...agent, grep: lines('grep'), glob: lines('glob') };
}

test('grep finds hidden files, passes over ignored ones unless they are named, and sorts', async () => {
  const { grep } = await withSearch();
  expect(await grep('needle$')).toEqual(['.github/ci.yml:1:needle', 'a.ts:2:needle', 'src/b.ts:1:needle']);
  expect(await grep('needle', { glob: '*.ts' })).toEqual(['a.ts:2:needle', 'src/b.ts:1:needle']);
  expect(await grep('needle', { path: 'built' })).toEqual(['built/out.ts:1:needle']);
  expect(await grep('x\\r?\\nneedle', { path: 'a.ts' })).toEqual(['a.ts:1:x', 'a.ts:2:needle']);
  expect(await grep('(?<=N)eedle')).toEqual(['src/[id]/(auth)/c.tsx:1:Needle']);
});

test('patterns and paths are never flags, and mistakes are named', async () => {
  const { grep, call } = await withSearch({ ...FILES, '-v': 'needle', bin: 'needle\0' });
  expect(await grep('--files')).toEqual(['a.ts:3:--files']);
  expect(await grep('needle', { path: '-v' })).toEqual(['-v:1:needle']);
  expect(await grep('needle', { path: 'bin' })).toEqual(['bin: binary file matches']);
  expect(await call('grep', { pattern: 'absent' })).toMatchObject({
    isError: false,
    text: expect.stringMatching(/^No matches/),
  });
  expect(await call('grep', { pattern: '(' })).toMatchObject({
    isError: true,
    text: expect.stringMatching(/unclosed group/),
  });
  expect((await grep('a', { path: 'nowhere' }))[0]).toMatch(/nowhere: there is no such/);
});

test.each([
  ['*.ts', ['a.ts', 'src/b.ts']],
  ['./*.ts', ['a.ts']],
  ['src/*.ts', ['src/b.ts']],
  ['src/**/*.{ts,tsx}', ['src/[id]/(auth)/c.tsx', 'src/b.ts']],
  ['src/[id]/(auth)/*', ['src/[id]/(auth)/c.tsx']],
  ['{a.ts,src/b.ts}', ['a.ts', 'src/b.ts']],
  ['**/*', ['.github/ci.yml', '.gitignore', 'a.ts', 'src/[id]/(auth)/c.tsx', 'src/b.ts']],
  ['!src', ['.github/ci.yml', '.gitignore', 'a.ts']],
  ['built/*', ['built/out.ts']],
])('glob %s', async (pattern, expected) => {
  expect(await (await withSearch()).glob(pattern)).toEqual(expected);
});

test('a glob for a folder at any depth leaves ignored files ignored', async () => {
  const names = ['m/a.ts', 'p/m/q/b.ts', 'p/m/a.min.ts', 'p/m/built/c.ts', 'built/m/d.ts', 'p/e.ts'];
  const { glob, grep } = await withSearch({ ...FILES, ...Object.fromEntries(names.map((name) => [name, 'pin'])) });
  expect(await glob('**/m/**')).toEqual(['m/a.ts', 'p/m/q/b.ts']);
  expect(await grep('pin', { glob: '*/m/**/*.ts' })).toEqual(['p/m/q/b.ts:1:pin']);
});

test('a glob goes where it leads and is judged there, and links below that are not followed', async () => {
  const { call, glob, grep, cwd } = await withSearch();
  const away = join(cwd, '../home/away');
  expect(await glob(join(cwd, 'src/*.ts'))).toEqual(['src/b.ts']);
  await call('write', { path: '../home/away/inner/x', content: 'needle' });
  symlinkSync(away, join(cwd, 'link'));
  for (const pattern of ['link/**', 'src/../../home/away/**', '~/away/*/x'])
    expect(await call('glob', { pattern })).toMatchObject({ text: `${away}/inner/x`, effects: [{ target: away }] });
  expect(await grep('needle', { glob: 'link/**' })).toEqual([`${away}/inner/x:1:needle`]);
  for (const pattern of ['**/x', '*/inner/x', '{link,src}/inner/*'])
    expect((await glob(pattern))[0]).toMatch(/^No files/);
  expect((await call('glob', { pattern: '{../home,src}/**' })).isError).toBe(true);
  expect(await glob('nowhere/*')).toEqual(['No files. There is no folder nowhere.']);
});

test.each([
  ['packages/*', ['packages/a/', 'packages/b.js/', 'packages/empty/', 'packages/link']],
  ['packages/*/', ['packages/a/', 'packages/b.js/', 'packages/empty/']],
  ['packages/*/*', ['packages/a/lib/', 'packages/b.js/y', 'packages/empty/deep/']],
  ['*/', ['.github/', 'packages/', 'src/']],
  ['**/lib', ['packages/a/lib/']],
  ['*.js', ['packages/b.js/']],
  ['built', ['built/']],
  ['a.min.ts', ['a.min.ts']],
  ['{built,src}/*.ts', ['built/out.ts', 'src/b.ts']],
])('glob %s finds folders, and what it names', async (pattern, expected) => {
  const inPackages = { 'packages/a/lib/x': '', 'packages/b.js/y': '', 'packages/built/z': '' };
  const { glob, cwd } = await withSearch({ ...FILES, ...inPackages });
  mkdirSync(join(cwd, 'packages/empty/deep'), { recursive: true });
  symlinkSync('a', join(cwd, 'packages/link'));
  expect(await glob(pattern)).toEqual(expected);
});

const POEM = { 'a.ts': 'one\nHit(\ntwo\nthree\nfour\nhit\n', 'b.md': 'hit\n', '.env': 'A=1\nhit\n' };

test.each([
  ['hit', { context: 1, glob: '*.ts,*.md' }, 'a.ts-5-four a.ts:6:hit -- b.md:1:hit'],
  ['hit', { ignore_case: true, before: 1, path: 'a.ts' }, 'a.ts-1-one a.ts:2:Hit( -- a.ts-5-four a.ts:6:hit'],
  ['Hit(', { literal: true, after: 1 }, 'a.ts:2:Hit( a.ts-3-two'],
  ['hit', { ignore_case: true, output: 'files', exclude: ['.env'] }, 'a.ts b.md'],
  ['hit', { ignore_case: true, output: 'count', exclude: ['.env'] }, 'a.ts:2 b.md:1'],
  ['hit', { type: 'md', glob: '*.*' }, 'b.md:1:hit'],
  ['two.*four', { multiline: true }, 'a.ts:3:two a.ts:4:three a.ts:5:four'],
  ['o', { max_per_file: 1 }, 'a.ts:1:one'],
  [
    'o',
    { offset: 1, limit: 1 },
    'a.ts:3:two [1 of 3 matches; narrow the pattern or the path, or give offset: 2, to see the rest]',
  ],
])('grep %s with %j', async (pattern, more, expected) => {
  const { '.env': _, ...open } = POEM;
  expect((await (await withSearch(open)).grep(pattern, more)).join(' ')).toBe(expected);
});

test.each([{ context: 3 }, { output: 'files' }, { output: 'count' }])(
  '%j shows nothing of a secret file',
  async (more) => {
    const found = (await (await withSearch(POEM)).grep('hit', more)).join('\n');
    expect([/\.env|A=1/.test(found), found.includes('1 file is withheld')]).toEqual([false, true]);
  },
);

test.each(['exit 127', 'exit 2', 'echo broken >&2; exit 1', 'kill -9 $$'])(
  'a search whose program does "%s" is an error',
  async (script) => {
    const { call, scope } = await withSearch();
    const processes = scope.get('processes');
    const broken = { command: 'sh', args: ['-c', script] };
    scope.replace('processes', {
      ...processes,
      which: () => process.execPath,
      start: (caller) => processes.start(caller, broken),
      run: (caller) => processes.run(caller, broken),
    });
    for (const tool of ['grep', 'glob', 'ast_grep'])
      expect(await call(tool, { pattern: 'a' })).toMatchObject({
        isError: true,
        text: expect.stringMatching(/^The search failed/),
      });
  },
);

test('the model is shown the common arguments only', async () => {
  const { prompt, model } = await withSearch();
  model.steps.push('Done');
  await prompt('Go');
  const { input } = model.requests[0].tools.find(({ name }) => name === 'grep');
  expect(Object.keys(input.properties).join(' ')).toBe('pattern path glob context ignore_case literal output');
});

test('odd names and half-binary files do not confuse the hits', async () => {
  const late = `needle\n${'x\n'.repeat(1e5)}\0`;
  const { call } = await withSearch({ 'a\nb': 'needle', 'c:1:': 'needle', late, z: 'needle' });
  expect((await call('grep', { pattern: 'needle' })).text).toBe(
    'a\nb:1:needle\nc:1::1:needle\nlate:1:needle\nz:1:needle',
  );
  expect((await call('glob', { pattern: 'a*' })).text).toBe('a\nb');
});

test('output is bounded, and says so', async () => {
  const { grep } = await withSearch({ many: 'hit\n'.repeat(1e6), wide: 'w'.repeat(1e7) });
  const many = await grep('hit');
  expect([many.length, many.at(-1)]).toEqual([201, expect.stringMatching(/200 of over 5000 matches; narrow/)]);
  expect((await grep('w'))[0].length).toBeLessThan(500);
});

test.each([
  ['.env', [], '[1 file is withheld as secret]'],
  ['a/id_rsa', [], '[1 file is withheld as secret]'],
  ['private/a.txt', ['read(private/**)'], '[Any file that is secret or closed by a rule is withheld]'],
  ['a/b.sql', ['read(*.sql)'], '[Any file that is secret or closed by a rule is withheld]'],
])('a right guess at what %s holds gets the answer of a wrong one', async (path, deny, note) => {
  const files = { [path]: `KEY=abc ${'x'.repeat(60)}`, 'a.ts': 'open' };
  const { call } = await testAgent({ extends: 'code', files, plugins: { permissions: { deny } } });
  const answers = new Set();
  // The last two make the matcher give up, in a line that starts as guessed.
  for (const pattern of ['KEY=z', 'KEY=a', 'KEY=y', '^(?=KEY=z)(.*.*)*[01]', '^(?=KEY=a)(.*.*)*[01]']) {
    const { text, details, isError } = await call('grep', { pattern });
    answers.add(JSON.stringify([text, details, isError]));
  }
  expect([...answers]).toEqual([expect.stringContaining(note)]);
});

test('a search that finds something tells of withheld files once, and only if it could have met them', async () => {
  const { grep } = await withSearch({ '.env': 'KEY=abc', 'src/a.ts': 'KEY=' });
  for (const more of [{ glob: '*.ts' }, { path: 'src' }, { path: 'src/a.ts' }])
    expect(await grep('KEY=', more)).toEqual(['src/a.ts:1:KEY=']);
  expect(await grep('KEY=')).toEqual(['src/a.ts:1:KEY=', '[1 file is withheld as secret]']);
  expect(await grep('KEY=')).toEqual(['src/a.ts:1:KEY=']);
});

test('glob puts the files used most and last first', async () => {
  const { glob, prompt, model } = await withSearch({ 'a.ts': '', 'b.ts': '', 'c.ts': '', 'd.ts': '' });
  model.steps.push(
    ...['c', 'c', 'b', 'd'].map((name) => ({ calls: [{ name: 'read', input: { path: `${name}.ts` } }] })),
  );
  model.steps.push('Done');
  await prompt('Go');
  expect(await glob('*.ts')).toEqual(['c.ts', 'd.ts', 'b.ts', 'a.ts']);
});

test('glob stays out of .git, even where the project unignores every folder', async () => {
  const files = { '.gitignore': '!*/\n!.git\n', '.git/refs/a': '', 'refs/b': '', 'refs/inner/.git': '' };
  const { glob } = await withSearch(files);
  expect(await glob('**/refs/**')).toEqual(['refs/b']);
});
