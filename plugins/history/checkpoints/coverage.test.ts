import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { createAgent } from 'tenon-agent';
import { scriptedModel } from 'tenon-agent/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bash, COMMIT_ALL, program, project, tree } from '../../../test/support/undo.ts';

/** The files in Tenon's home folder that are not links to git's. */
const ownFiles = (home) =>
  fs
    .readdirSync(join(home, 'checkpoints'), { recursive: true })
    .map((name) => join(home, 'checkpoints', name))
    .filter((path) => fs.statSync(path).isFile() && fs.statSync(path).nlink === 1);
const keptText = (home) =>
  ownFiles(home)
    .map((path) => fs.readFileSync(path, 'latin1'))
    .join();
const keptBytes = (home) => ownFiles(home).reduce((sum, path) => sum + fs.statSync(path).size, 0);

function noise(bytes) {
  let state = 1;
  return Buffer.from(
    Int32Array.from({ length: bytes / 4 }, () => (state = (Math.imul(state, 1664525) + 1013904223) | 0)).buffer,
  );
}

test.each([
  ['an index of version 2', COMMIT_ALL],
  ['an index of version 4', `${COMMIT_ALL}; git update-index --index-version 4; git gc -q`],
  ['SHA-256', COMMIT_ALL.replace('init', 'init --object-format=sha256')],
  ['files whose status git does not know', `${COMMIT_ALL}; touch src/*`],
])('with %s, what git holds is not copied, and survives the loss of .git', async (_, setUp) => {
  const { cwd, home, sh, turn, command } = await project({ 'src/a': 'held by git', 'src/ab': 'x', run: 'y', key: 'z' });
  sh(`chmod 755 run; chmod 600 key; ${setUp}; echo untracked > new`);
  const before = tree(cwd, '.git');
  await turn('look', program('true'));
  expect(keptText(home)).toContain('untracked\n');
  expect(keptText(home)).not.toContain('held by git');
  await turn('wreck', program('rm -rf .git src run key new'));
  expect((await command('undo')).uncovered).toEqual([{ path: '.git', why: expect.stringContaining('no copy') }]);
  expect(tree(cwd)).toEqual(before);
});

test.each([
  ['autocrlf, once', 'git -c core.autocrlf=true add f'],
  ['text=auto', 'echo "* text=auto" > .gitattributes; git add f'],
  [
    'a filter that keeps the size',
    'echo "f filter=up" > .gitattributes; git config filter.up.clean "tr a-z A-Z"; git add f',
  ],
  ['assume-unchanged', 'git add f; git update-index --assume-unchanged f; printf "c\\r\\nd\\r\\n" > f'],
  ['skip-worktree', 'git add f; git update-index --skip-worktree f; printf "c\\r\\nd\\r\\n" > f'],
  ['intent to add', 'git add -N f'],
  ['a split index', 'git add f; git update-index --split-index'],
  ['a missing object', 'git add f; rm -rf .git/objects/??'],
])('a file comes back exactly under %s', async (_, setUp) => {
  const { cwd, sh, turn, command } = await project({ f: 'a\r\nb\r\n' });
  sh(`git init -q; sleep 0.02; ${setUp}`);
  const before = tree(cwd);
  await turn('work', program('rm f'));
  expect((await command('undo')).restored).toEqual(['f']);
  expect(tree(cwd)).toEqual(before);
});

test('a tracked file is covered although a rule names it', async () => {
  const { sh, read, turn, command } = await project({ f: 'committed' });
  sh(`${COMMIT_ALL}; echo f > .gitignore; printf mine > f`);
  await turn('work', program('echo more >> f'));
  await command('undo');
  expect(read('f')).toBe('mine');
});

test('a staged version survives a command that prunes it', async () => {
  const { sh, read, turn, command } = await project({ f: 'committed' });
  sh(`${COMMIT_ALL}; printf staged > f; sleep 0.02; git add f`);
  await turn('work', program('git reset -q --hard; git gc -q --prune=now'));
  await command('undo');
  expect(read('f')).toBe('staged');
});

test('a small change to a large file costs little, in any session', async () => {
  const { home, agent, sh, cwd, turn, command } = await project({ 'dev.db': noise(4e6) });
  const before = sh('cksum dev.db');
  const poke = (at) => program(`printf xy | dd of=dev.db bs=1 seek=${at}00000 conv=notrunc 2>/dev/null`);
  await turn('poke', ...[1, 2, 3, 4, 5].map(poke));
  await command('undo');
  expect(sh('cksum dev.db')).toBe(before);
  fs.writeFileSync(join(cwd, 'dev.db'), Buffer.concat([Buffer.from('shifted'), fs.readFileSync(join(cwd, 'dev.db'))]));
  await (await agent.session()).log.scope.call({ id: '1', ...poke(9) });
  // Once in the mirror and once in the store.
  expect(keptBytes(home)).toBeLessThan(9e6);
});

test('prune frees what only old sessions needed, and doctor shows the size', async () => {
  const { home, agent, scope, session, call, read, command } = await project({ old: noise(4e5), a: 'a' });
  scope.provide('ui', { confirm: async () => true });
  const old = await agent.session();
  await old.log.scope.call({ id: '1', name: 'bash', input: { command: 'rm old' } });
  fs.utimesSync(join(home, 'checkpoints/sessions', old.id), 0, 0);
  await call('bash', { command: 'rm a' });
  expect((await scope.registry('checks').get('checkpoints').run(scope)).message).toMatch(/^0\.4 MiB/);
  expect(await command('checkpoints prune', { days: 30 })).toEqual({ sessions: 1, left: '0.0 MiB' });
  await command('undo', { session: session.id });
  expect(read('a')).toBe('a');
});

test.each([
  ['.', 'it holds your home folder'],
  ['.ssh', 'credentials'],
])('a command in ~/%s copies nothing, and says so first', async (folder, why) => {
  const { home } = await project({}, { homeFiles: { '.ssh/id': 'private key', notes: 'private notes' } });
  const warnings = [];
  const agent = await createAgent({
    extends: 'minimal',
    model: 'scripted/model',
    plugins: ['checkpoints', scriptedModel([{ calls: [program('touch x')] }, 'Done'])],
    cwd: join(dirname(home), folder),
    home,
    env: { PATH: process.env.PATH, HOME: dirname(home) },
    approve: () => true,
    onWarning: (message) => warnings.push(message),
  });
  onTestFinished(() => agent.dispose());
  await (await agent.session()).prompt('go');
  expect(fs.existsSync(join(dirname(home), folder, 'x'))).toBe(true);
  expect(keptText(home)).not.toContain('private');
  expect(warnings).toEqual([expect.stringContaining(why)]);
});

test('beside over 1 GiB of data the source is covered, and the rest is named beforehand', async () => {
  const { home, sh, read, turn, command, warnings } = await project({ 'src/a': 'a', 'backup/.aws/key': 'private key' });
  sh('mkdir data; for n in $(seq 40); do truncate -s 30M data/$n; done');
  await turn('work', program('echo x > src/a'));
  expect(warnings).toEqual([expect.stringMatching(/^Undo does not cover .*data\/.*1 GiB.*and 36 more/)]);
  expect(keptText(home)).not.toContain('private key');
  await command('undo');
  expect(read('src/a')).toBe('a');
});

test('the service says what a command could destroy for good, and what one created', async () => {
  const { cwd, scope, sh, call } = await project({
    '.gitignore': 'dev.db\nuploads/\ndist/\n*.pyc\n.env',
    'dev.db': 'x',
    'uploads/a/b': 'x',
    'dist/a': 'x',
    'a.pyc': 'x',
    'node_modules/a/b': 'x',
    'src/a': 'x',
  });
  sh('git init -q; git init -q src/app; truncate -s 33M big');
  const service = scope.get('checkpoints');
  const uncovered = async () => (await service.uncovered(scope)).map(({ path }) => relative(cwd, path)).sort();
  expect(await uncovered()).toEqual(['.git', 'big', 'dev.db', 'src/app/.git', 'uploads']);
  await call('bash', program('mkdir -p n/e; touch n/e/w .env src/a; rm dev.db').input);
  expect(await uncovered()).toEqual(['.env', '.git', 'big', 'src/app/.git', 'uploads']);
});

test.each(['build', 'out', 'vendor', 'app/deps'])(
  'what a command destroys in an ignored %s comes back',
  async (top) => {
    const files = { '.gitignore': `${top}\n`, [`${top}/a/notes`]: 'by hand', [`${top}/run.sh`]: 'mine' };
    const { cwd, sh, turn, command } = await project(files);
    sh(`touch -t 202001010000 ${top}/run.sh`);
    const before = tree(cwd);
    await turn('build', program(`rm -r ${top}/a; echo built > ${top}/run.sh`));
    await command('undo');
    expect(tree(cwd)).toEqual(before);
    expect(fs.statSync(join(cwd, top, 'run.sh')).mtime.getFullYear()).toBe(2020);
  },
);

test('in an output folder, only what a compiler or a tool is known to have made goes without a copy', async () => {
  const files = {
    '.gitignore': 'dist\ntarget\nvendor\n*.obj\n*-wal\n*-journal\n*.jar',
    'package.json': '{}',
    'dist/data.csv': noise(2e6),
    'target/CACHEDIR.TAG': '',
    'target/debug/.fingerprint/a': 'made by cargo',
    'target/debug/deps/a': 'made by cargo',
    'target/debug/app': `\x7fELF${'made by cargo'.repeat(1e5)}`,
    'target/debug/app.toml': 'by hand',
    'my-journal/monday': 'by hand',
    'teapot.obj': 'by hand',
    'dev.db-wal': 'rows',
  };
  const { cwd, home, scope, sh, read, turn, command } = await project(files);
  sh('mkdir vendor; truncate -s 33M dist/film target/app.jar driver.jar; (cd vendor; seq 1001 | xargs touch)');
  sh('cd dist; seq 1001 | xargs touch; printf "by hand" > notes');
  const uncovered = await scope.get('checkpoints').uncovered(scope);
  const expected = ['dev.db-wal', 'dist/film', 'driver.jar', 'my-journal', 'teapot.obj', 'vendor'];
  expect(uncovered.map(({ path }) => relative(cwd, path)).sort()).toEqual(expected);
  expect(keptText(home)).not.toContain('made by cargo');
  await turn('clean', program('rm -r target dist/notes; echo > dist/data.csv'));
  await command('undo');
  expect(['dist/notes', 'target/debug/app.toml'].map(read)).toEqual(['by hand', 'by hand']);
  expect(fs.readFileSync(join(cwd, 'dist/data.csv')).equals(files['dist/data.csv'])).toBe(true);
});

test('what was written by hand comes back from a named folder that is too large to copy', async () => {
  const files = { '.gitignore': 'target', 'target/notes': 'by hand', 'target/debug/.fingerprint/a': '' };
  const { sh, read, turn, command } = await project(files);
  sh('cd target/debug/.fingerprint; for n in $(seq 40); do truncate -s 30M $n; done');
  await turn('clean', bash('rm -r target'));
  await command('undo');
  expect(read('target/notes')).toBe('by hand');
});

test.runIf(process.platform === 'linux')(
  'what cannot be copied or rebuilt is named, whatever it is called',
  async () => {
    const { cwd, scope, sh } = await project({ 'src/node_modules/mine/a': 'a', 'node_modules/b': 'b', 'old/c': 'c' });
    sh(`git init -q; git add src; touch "old/$(printf 'caf\\351')"`);
    onTestFinished(() => void sh('rm -r old'));
    const uncovered = await scope.get('checkpoints').uncovered(scope);
    expect(uncovered.map(({ path }) => relative(cwd, path)).sort()).toEqual(['.git', 'old', 'src/node_modules']);
  },
);

test('a file tool replaces no file that undo could not bring back', async () => {
  const { cwd, sh, call, command } = await project();
  sh('truncate -s 33M large; truncate -s 129M huge');
  expect((await call('write', { path: 'huge', content: 'x' })).text).toContain('undo cannot bring back');
  expect((await call('write', { path: 'large', content: 'x' })).status).toBe('ok');
  await command('undo');
  expect(['large', 'huge'].map((name) => fs.statSync(join(cwd, name)).size / 2 ** 20)).toEqual([33, 129]);
});

test('what a build made is copied while the model thinks', async () => {
  const { home, turn } = await project({ '.gitignore': 'dist' });
  const afterCopy = async () => (await vi.waitUntil(() => keptText(home).includes('fresh output'), 10_000)) && 'Done';
  const build = program('mkdir dist; cd dist; for n in $(seq 101); do echo fresh output > $n; done');
  await turn('build', build, afterCopy);
  expect(keptText(home)).toContain('fresh output');
});

test('a slow model that only answers leaves nothing on disk', async () => {
  const { home, sh, turn } = await project({ a: 'a' });
  sh(COMMIT_ALL);
  await turn(
    'ask',
    () => new Promise((resolve) => setTimeout(resolve, 300, { calls: [{ name: 'read', input: { path: 'a' } }] })),
  );
  expect(fs.existsSync(join(home, 'checkpoints'))).toBe(false);
});
