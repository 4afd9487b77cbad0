import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { textOf } from 'tenon-agent/kernel';
import { expect, onTestFinished, test } from 'vitest';
import { bash, opaque, project, tree, write } from '../../../test/support/undo.ts';

test.each([
  ['known effects', bash],
  ['an opaque call', opaque],
])('undo and redo are exact for %s', async (_, run) => {
  const files = {
    'crlf.txt': 'a\r\nb\n',
    bin: Buffer.from([0, 255, 13, 10]),
    'd/e/f': 'deep',
    'run.sh': 'x',
    'm/n': '1',
  };
  const { cwd, sh, turn, command } = await project(files);
  sh('chmod 755 run.sh; chmod 444 bin; chmod 700 d/e; ln -s crlf.txt link; ln -s nowhere d/dangling; mkdir d/empty');
  const before = tree(cwd);
  const lines = [
    'rm -rf d',
    'rm link',
    'mv m moved',
    'rm -f bin',
    'mkdir -p bin/x/y',
    'echo z > crlf.txt',
    'rm run.sh',
  ];
  await turn('wreck', ...lines.map(run), write('new/er/file', 'hi'));
  const after = tree(cwd);
  expect(Object.keys(after)).toEqual(['bin', 'crlf.txt', 'moved', 'new']);
  expect(await command('undo')).toMatchObject({ kept: [], failed: [] });
  expect(tree(cwd)).toEqual(before);
  await command('redo');
  expect(tree(cwd)).toEqual(after);
  await command('undo');
  expect(tree(cwd)).toEqual(before);
});

test('any run of shell changes can be undone and redone', async () => {
  const name = fc.constantFrom('a', 'b', 'a/c', 'b/d', 'l');
  const verb = fc.constantFrom(
    'mv 1 2',
    'cp -r 1 2',
    'rm -rf 1',
    'mkdir -p 1',
    'echo 2 >> 1',
    'ln -s 1 2',
    'chmod 750 1',
  );
  const step = fc.tuple(verb, name, name).map(([line, x, y]) => line.replace(/\b[12]\b/g, (n) => (n === '1' ? x : y)));
  for (const lines of fc.sample(fc.array(step, { minLength: 5, maxLength: 8 }), { seed: 3, numRuns: 10 })) {
    const { cwd, sh, call, command } = await project({ 'a/c': 'c', b: 'b' });
    sh('ln -s a l');
    const before = tree(cwd);
    for (const line of lines) await call('bash', { command: line });
    const after = tree(cwd);
    await command('undo');
    expect(tree(cwd), lines.join('; ')).toEqual(before);
    await command('redo');
    expect(tree(cwd), lines.join('; ')).toEqual(after);
  }
});

test('what the user did afterwards, or between two calls, is kept', async () => {
  const { cwd, sh, read, turn, command } = await project({ a: 'a', b: 'b', c: 'c', gone: 'old' });
  const byHand = () => {
    sh('echo mine > c');
    return { calls: [bash('echo second >> c')] };
  };
  await turn('work', opaque('echo x | tee a b c; mkdir dir; touch dir/f; rm gone'), byHand);
  sh('echo mine >> a; echo mine > dir/mine; echo mine > gone; echo mine > new');
  const { kept, restored, removed } = await command('undo');
  expect(kept.map(({ path }) => path).sort()).toEqual(['a', 'c', 'dir', 'gone']);
  expect([restored, removed]).toEqual([['b', 'c'], ['dir/f']]);
  expect(['a', 'b', 'c', 'gone', 'new'].map(read)).toEqual(['x\nmine\n', 'b', 'mine\n', 'mine\n', 'mine\n']);
  expect(fs.readdirSync(join(cwd, 'dir'))).toEqual(['mine']);
});

test("git's state is untouched, and nothing that the repository configures is run", async () => {
  const { cwd, sh, read, turn, command } = await project({
    a: 'one\r\n',
    staged: '1',
    '.gitattributes': '* text=auto filter=f',
  });
  sh(`git init -q; git config user.name t; git config user.email t@t; git add . 2>&1; git commit -qm one
    echo 2 > staged; git stash -q; echo 3 > staged; git add staged; echo 4 > staged; echo u > untracked
    git config filter.f.clean 'touch ran; cat'; git config core.fsmonitor 'touch ran'`);
  const before = tree(cwd);
  await turn('work', opaque('echo x | tee a staged; rm untracked'));
  expect(read('staged')).toBe('x\n');
  await command('undo');
  expect(tree(cwd)).toEqual(before);
});

test('ignored and large files are listed, and never removed for coming into view', async () => {
  const files = {
    '.gitignore': '\ufeffout/\r\n*.log\r\n!keep.log',
    'out/x': 'x',
    'a.log': 'log',
    'keep.log': 'k',
    src: 's',
  };
  const { sh, read, turn, command } = await project(files);
  sh('truncate -s 33M big');
  await turn('work', opaque('echo src > .gitignore; echo y | tee out/x keep.log src; truncate -s 1 big'));
  const { uncovered, removed } = await command('undo');
  expect(uncovered).toEqual(
    expect.arrayContaining([
      { path: 'a.log', why: 'ignored' },
      { path: 'big', why: 'over 32 MiB' },
    ]),
  );
  expect(removed).toEqual([]);
  // The command names out/x, so it is covered although it is ignored.
  expect(['a.log', 'out/x', 'keep.log', 'src'].map(read)).toEqual(['log', 'x', 'k', 's']);
});

test.skipIf(process.platform === 'darwin')('a file moved in from a place that has no copy is not removed', async () => {
  const { read, turn, command } = await project({ '../private/notes': 'mine', a: 'a' });
  await sleep(60);
  await turn('work', opaque(`node -e 'fs.renameSync("../priv" + "ate/notes", "notes"); fs.renameSync("a", "b")'`));
  expect(await command('undo')).toMatchObject({ kept: [{ path: 'notes' }], removed: ['b'], restored: ['a'] });
  expect(read('notes')).toBe('mine');
});

test('a folder that becomes ignored is no longer covered', async () => {
  const { sh, read, turn, command } = await project({ 'venv/x': 'x' });
  await turn('first', opaque('true'));
  sh('echo venv > .gitignore');
  await turn('second', opaque(`node -e 'fs.writeFileSync("ve" + "nv/x", "")'`));
  expect((await command('undo')).uncovered).toEqual([
    { path: 'venv', why: expect.stringContaining('made by a build') },
  ]);
  expect(read('venv/x')).toBe('');
});

test('nothing is restored through a link that has taken the place of a folder', async () => {
  const { cwd, sh, turn, command } = await project({ 'd/f': 'f' });
  await turn('work', bash('rm d/f'));
  sh('rmdir d; mkdir other; ln -s other d');
  expect((await command('undo')).kept).toEqual([{ path: 'd/f', why: 'its folder has become a link' }]);
  expect(fs.readdirSync(join(cwd, 'other'))).toEqual([]);
});

test('undo goes back a prompt at a time, and rewind takes the conversation along', async () => {
  const { read, turn, command, model } = await project({ f: '0' });
  for (const n of ['1', '2', '3']) await turn(`make it ${n}`, bash(`printf ${n} > f`));
  await turn('just a question');
  await command('undo');
  expect(read('f')).toBe('2');
  expect((await command('rewind')).map(({ files }) => files)).toEqual([['f'], ['f'], [], []]);
  await command('rewind', { turn: 2 });
  expect(read('f')).toBe('1');
  await turn('next');
  const said = model.requests.at(-1).messages.flatMap((one) => (one.type === 'user' ? textOf(one.content) : []));
  expect(said).toEqual(['make it 1', expect.stringMatching(/took changes back.*Restored:\n {2}f/s), 'next']);
  await command('redo');
  expect(read('f')).toBe('2');
  expect(await command('rewind')).toHaveLength(4);
  await expect(command('rewind', { turn: 9 })).rejects.toThrow('There is no turn 9');
});

test("a sub-agent's changes in another workspace are undone from the top", async () => {
  const { cwd, scope, command } = await project({ '../other/f': 'old' });
  const other = join(cwd, '../other');
  const inner = scope.child('worker', { restricted: true });
  inner.provide('workspace', scope.get('workspace').at(other));
  const child = await scope.get('sessions').open(inner, { ephemeral: true });
  await child.scope.call({ id: '1', ...opaque(`node -e 'fs.rmSync("f")'`) });
  expect(fs.readdirSync(other)).toEqual([]);
  await command('undo');
  expect(fs.readFileSync(join(other, 'f'), 'utf8')).toBe('old');
});

test('a read stores nothing, an edit copies one file, and all of it is private', async () => {
  const { home, call } = await project({ a: 'aaa', other: 'not copied' });
  const base = join(home, 'checkpoints');
  await call('read', { path: 'a' });
  expect(fs.existsSync(base)).toBe(false);
  await call('edit', { path: 'a', old_string: 'aaa', new_string: 'bbb' });
  expect(fs.readdirSync(base)).toEqual(['chunks', 'sessions']);
  expect(JSON.stringify(tree(base)).match(/aaa"|bbb"|not copied/g)).toHaveLength(2);
  await call('bash', opaque('touch b').input);
  for (const name of fs.readdirSync(base, { recursive: true }))
    expect(fs.statSync(join(base, name)).mode & 0o77).toBe(0);
});

test.runIf(process.platform === 'linux')(
  'undo keeps old hard links, parts new ones and replaces a running program',
  async () => {
    const { cwd, sh, read, turn, command } = await project({ long: 'a long text', short: 's', a: 'a', b: 'b' });
    sh('ln long ../link; cp /bin/true run');
    const before = tree(cwd);
    await turn('work', opaque('printf x > long; printf longer > short; cp /bin/sleep run; ln -f a b'));
    const running = spawn(join(cwd, 'run'), ['20'], { argv0: 'sleep' });
    onTestFinished(() => void running.kill());
    await once(running, 'spawn');
    expect((await command('undo')).failed).toEqual([]);
    expect([tree(cwd), read('../link')]).toEqual([before, 'a long text']);
  },
);

test('a call that cannot be covered does not run', async () => {
  const { call, read } = await project({ a: 'a' }, { homeFiles: { '.tenon/checkpoints': 'in the way' } });
  expect((await call('write', { path: 'a', content: 'b' })).text).toContain('could not be undone');
  expect(read('a')).toBe('a');
});

test('diff shows the net change, without secrets', async () => {
  const { turn, command } = await project({ a: 'one\n', '.env': 'X=hunter2\n' });
  await turn('first', write('a', 'two\n'));
  await turn(
    'second',
    write('a', 'three\n'),
    opaque(`node -e 'for (const name of fs.readdirSync(".")) if (/^[.]e/.test(name)) fs.rmSync(name)'`),
  );
  expect(await command('diff')).toEqual([
    { name: '.env', status: 'deleted', diff: '.env: deleted; its content is withheld\n' },
    { name: 'a', status: 'changed', diff: '--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-one\n+three\n' },
  ]);
  expect((await command('diff', { turn: 1 }))[0].diff).toContain('+two');
});

test('what the user changes between two commands is what an undo goes back to', async () => {
  const { cwd, sh, turn, command } = await project({ 'd/e/f': 'f', 'd/g': 'g', 'h/i': 'i' });
  await sleep(40);
  await turn('first', opaque('true'));
  sh('echo mine > d/e/mine; echo changed >> d/g');
  await sleep(40);
  const before = tree(cwd);
  const script =
    'fs.rmSync("d/e" + "/mine"); for (const path of ["d" + "/g", "h" + "/new"]) fs.writeFileSync(path, "")';
  await turn('second', opaque(`node -e '${script}'`));
  expect(tree(cwd)).not.toEqual(before);
  await command('undo');
  expect(tree(cwd)).toEqual(before);
});

test.skipIf(process.platform === 'win32')('a script that is running goes on as it was when it started', async () => {
  const { cwd, turn, command, read } = await project({ 'run.sh': 'echo first\n' });
  await turn('change', write('run.sh', 'sh -c "echo up; read go"\necho second\n'));
  const script = spawn('bash', ['run.sh'], { cwd });
  await once(script.stdout, 'data');
  await command('undo');
  script.stdin.end('\n');
  expect([await text(script.stdout), read('run.sh')]).toEqual(['second\n', 'echo first\n']);
});
