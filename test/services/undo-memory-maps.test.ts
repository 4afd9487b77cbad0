import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { testProject } from '../support/cli.ts';
import { GIT_ENV } from '../support/git.ts';
import { COMMIT_ALL, program, project } from '../support/undo.ts';

/** Writes a letter into the smallest file, of which the system tells nobody. */
const POKE = `import mmap, sys
with open("data/small", "r+b") as file:
    mapped = mmap.mmap(file.fileno(), 0)
    mapped[mapped.find(b".")] = ord(sys.argv[1])`;
const FILES = {
  ...Object.fromEntries(Array.from({ length: 210 }, (_, at) => [`src/${at}`, 'larger than the other'])),
  'data/small': '....',
  '../poke.py': POKE,
};
const poke = (letter) => `python3 ../poke.py ${letter}`;

async function settled(setUp = 'true') {
  const made = await project(FILES);
  made.sh(setUp);
  // A file that has only just changed is looked at again anyway.
  await sleep(40);
  return { ...made, small: () => made.read('data/small') };
}

test.each([
  ['a repository', COMMIT_ALL],
  ['a plain folder', 'true'],
])('in %s, each write is put down to its own prompt', async (_, setUp) => {
  const { turn, command, small } = await settled(setUp);
  await turn('one', program(poke('a')), program('true'));
  await turn('two', program(poke('b')));
  await turn('three', program('true'));
  expect((await command('rewind')).map(({ files }) => files)).toEqual([['data/small'], ['data/small'], []]);
  expect((await command('diff', { turn: 2 }))[0].diff).toMatch(/-a\.\.\.\n.*\+ab\.\./s);
  const seen = [];
  for (const name of ['undo', 'undo', 'redo']) seen.push((await command(name)) && small());
  expect(seen).toEqual(['a...', '....', 'a...']);
});

test.each([
  ['an edit', { name: 'edit', input: { path: 'data/small', old_string: 'a.', new_string: 'ax' } }],
  ['a command', program('echo x >> data/small')],
  ['a move', program('mv data moved')],
])('it is undone although %s follows before any sweep', async (_, next) => {
  const { turn, command, small } = await settled(COMMIT_ALL);
  await turn('work', program(poke('a')), next);
  await command('undo');
  expect(small()).toBe('....');
});

test('among any other changes, each undo gives the file as it was before that prompt', async () => {
  const call = fc.constantFrom(
    program(poke('a')),
    program(poke('b')),
    program('printf .. >> data/small'),
    program('cp data/small data/new; mv data/new data/small'),
    { name: 'bash', input: { command: 'printf c. >> data/small' } },
  );
  const { turn, command, small } = await settled(`printf %030d 0 | tr 0 . > data/small; ${COMMIT_ALL}`);
  const states = [];
  for (const calls of fc.sample(fc.array(call, { maxLength: 3 }), {
    seed: Number(process.env.SEED ?? 1),
    numRuns: 6,
  })) {
    states.push(small());
    await turn('work', ...calls.toSpliced(states.length % 3, 0, program(poke('p'))));
  }
  for (const state of states.reverse()) expect([(await command('undo')).kept, small()]).toEqual([[], state]);
});

test('undo finds it after a call that no run has ended', async () => {
  const { call, command, small } = await settled();
  await call('bash', program(poke('a')).input);
  await command('undo');
  expect(small()).toBe('....');
});

test("the user's own writes are kept, before a prompt and after it", async () => {
  const { sh, turn, command, small } = await settled(COMMIT_ALL);
  await turn('one', program('touch made'));
  await sleep(40);
  sh(poke('u'));
  await turn('two', program('rm data/small'));
  await command('undo');
  expect(small()).toBe('u...');
  await turn('three', program('touch more'));
  await sleep(20);
  sh(poke('v'));
  expect([(await command('undo')).restored, small()]).toEqual([[], 'uv..']);
});

test.each([
  ['nothing', []],
  ['a command', [program('true')]],
  ['an edit', [{ name: 'write', input: { path: 'data/small', content: 'x' } }, program('true')]],
])('after a kill before the sweep, and %s in another process, it is still undone', async (_, calls) => {
  const asked = ({ name, input }) => ({ calls: [{ name, args: input }] });
  const script = [asked(program(poke('a'))), () => {}, ...calls.map(asked), 'Done'];
  const { cwd, start, server, run, tenon, read } = await testProject({ files: FILES, script });
  execFileSync('sh', ['-c', `${COMMIT_ALL}; git gc -q`], { cwd, env: { PATH: process.env.PATH, ...GIT_ENV } });
  const { child } = start(['-m', 'openai/mock', '--yes', 'go']);
  await vi.waitUntil(() => server.requests.length === 2, { timeout: 20_000 });
  child.kill('SIGKILL');
  await once(child, 'exit');
  expect(read('data/small')).toBe('a...');
  if (calls.length > 0) await run('--yes', 'more');
  if (calls.length > 1) await tenon(['undo']);
  await tenon(['undo']);
  expect(read('data/small')).toBe('....');
});
