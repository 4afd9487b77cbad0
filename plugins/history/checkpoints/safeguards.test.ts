import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { runCommand } from '../../../test/support/agent.ts';
import { bash, COMMIT_ALL, program, project, tree, write } from '../../../test/support/undo.ts';

const NEW_REPOSITORY = 'mkdir app && cd app && git init -q && echo one > f';

test.each([
  ['named', bash],
  ['unnamed', program],
])('a repository that the agent made (%s) goes whole, or stays whole once it is used', async (_, run) => {
  const { cwd, sh, turn, command } = await project({ a: 'a' });
  await turn('make', run(NEW_REPOSITORY));
  await command('undo');
  expect(fs.readdirSync(cwd)).toEqual(['a']);
  await command('redo');
  sh('cd app; git add f; git commit -qm mine');
  const used = tree(cwd);
  expect((await command('undo')).kept).toEqual([{ path: 'app', why: expect.stringContaining('kept whole') }]);
  expect(tree(cwd)).toEqual(used);
});

test('a repository that the agent deleted comes back whole, and one that a program moved stays whole', async () => {
  const { cwd, sh, turn, command } = await project();
  sh(`${NEW_REPOSITORY}; ${COMMIT_ALL}`);
  const before = tree(cwd);
  await turn('delete', bash('rm -rf app'));
  await command('undo');
  expect(tree(cwd)).toEqual(before);
  await turn('move', program('mv app moved'));
  await command('undo');
  expect(tree(cwd).moved).toEqual(before.app);
});

/** Runs a command that changes `its`, and does `meanwhile` while that runs. */
async function whileCommandRuns({ cwd, turn }, meanwhile, last = 'true') {
  const running = turn(
    'test',
    program(`echo x > its; touch ../began; until [ -e ../go ]; do sleep 0.01; done; ${last}`),
  );
  await vi.waitUntil(() => fs.existsSync(join(cwd, '../began')), { timeout: 20_000, interval: 10 });
  await meanwhile();
  fs.writeFileSync(join(cwd, '../go'), '');
  await running;
}

test('with nobody to ask, a save during a command is named apart, and redo brings it back', async () => {
  const made = await project({ its: 'old', mine: 'old' });
  await whileCommandRuns(made, () => made.sh('printf saved | tee mine new'));
  const report = await made.command('undo');
  expect(report.duringCommands).toEqual(['its', 'mine', 'new']);
  expect(made.scope.commands.get('undo').show(report)).toMatch(/while a command ran:\n {2}new\n.*redo/);
  await made.command('redo');
  expect(['mine', 'new'].map(made.read)).toEqual(['saved', 'saved']);
});

test('however many files changed during commands or were kept, the user sees every name', async () => {
  const names = [...Array.from({ length: 70 }, (_, at) => `f${at}`), 'tox.ini'];
  const made = await project(Object.fromEntries(names.map((name) => [name, 'old'])));
  const listed = async (command) =>
    made.scope.commands
      .get(command)
      .show(await made.command(command))
      .match(/(?<=^ {2})\S+/gm);
  await whileCommandRuns(made, () => made.sh('echo saved > tox.ini'), 'echo x | tee -a f*');
  expect(await listed('undo')).toEqual(expect.arrayContaining(names));
  expect(made.session.log.entries.at(-1).text).toContain('and 31 more');
  made.sh('echo mine | tee f* tox.ini');
  expect(await listed('redo')).toEqual(expect.arrayContaining(names));
});

test('on a terminal, the user chooses which of them to keep, or backs out', async () => {
  const made = await project({ its: 'old', mine: 'old' });
  await whileCommandRuns(made, () => made.sh('printf saved | tee mine new'));
  const [answers, shown] = [[undefined, '9', '2-3'], []];
  made.scope.provide('ui', { terminal: true, input: async (_, { detail }) => shown.push(detail) && answers.shift() });
  expect((await made.command('undo')).summary).toBe('Nothing was changed.');
  await made.command('undo');
  expect(shown[0]).toMatch(/1\. restore its\n +2\. restore mine\n +3\. remove {2}new/);
  expect(['its', 'mine', 'new'].map(made.read)).toEqual(['old', 'saved', 'saved']);
});

test('a program that packs an ignored file and deletes it never costs the only copy', async () => {
  const files = { '.gitignore': '*.log\nlogs', 'small.log': 'small', 'logs/big': 'x'.repeat(2e6) };
  const { cwd, sh, read, turn, command } = await project(files);
  await turn('small', program('gzip small.log'));
  expect(await command('undo')).toMatchObject({ restored: ['small.log'], removed: ['small.log.gz'] });
  expect(read('small.log')).toBe('small');
  await turn('big', write('notes', 'n'), program('gzip -c logs/big > big.gz'), program('rm logs/big'));
  expect((await command('undo')).kept).toEqual([{ path: 'big.gz', why: 'it may be all that is left of logs/big' }]);
  expect([sh('gunzip -c big.gz | wc -c').trim(), fs.existsSync(join(cwd, 'notes'))]).toEqual(['2000000', false]);
});

test.each([
  ['beside itself', program('mv data/big data/big2'), 'data/big', 'data/big2'],
  ['into sight', program('mv data/big big'), 'data/big', 'big'],
  ['with its folder', program('mv data old'), 'data/big', 'old/big'],
  ['and replaced', program('mv data/big data/big.1; : > data/big'), 'data/big', 'data/big.1'],
  ['by name', bash('mv huge huge2'), 'huge', 'huge2'],
])('an uncovered file that was moved %s is not taken for lost', async (_, move, from, to) => {
  const { cwd, sh, turn, command } = await project({ '.gitignore': 'data', 'data/big': 'x'.repeat(2e6) });
  sh('truncate -s 33M huge');
  await turn('move', program('echo x > new.js'), move);
  const { removed, uncovered } = await command('undo');
  expect(removed).toEqual(['new.js']);
  expect(uncovered).toContainEqual({ path: from, why: expect.stringContaining(`it was moved to ${to}`) });
  expect(fs.statSync(join(cwd, to)).size).toBeGreaterThanOrEqual(2e6);
});

test('an undo, a redo or a rewind that changes no file says so', async () => {
  const { sh, turn, command } = await project();
  await turn('one', write('lib/a', 'a'));
  await command('undo');
  sh('mkdir lib; echo mine > lib/a');
  expect((await command('redo')).summary).toBe('No file was brought back.');
  await turn('two', write('src/b', 'b'));
  sh('echo mine > src/b');
  expect((await command('undo')).summary).toBe('No file was taken back for turn 2: two');
  expect((await command('rewind', { turn: 2, filesOnly: true })).summary).toBe('No file was taken back.');
});

test('a file that the agent moved stays if the user has put another in its old place', async () => {
  const { sh, read, turn, command } = await project({ a: 'first', b: 'second', other: 'old' });
  await turn('move', program('mv b c; mv a b; echo x > other'));
  sh('printf mine > a');
  expect(await command('undo')).toMatchObject({ restored: ['other'], removed: [] });
  expect(['a', 'b', 'c'].map(read)).toEqual(['mine', 'first', 'second']);
});

test.each([
  ['changed', 'mv a new; echo x >> new', 'new'],
  ['packed', 'gzip a', 'a.gz'],
  ['changed over another', 'mv a b; echo x >> b', 'b'],
  ['appended to another', 'cat a >> b; rm a', 'b'],
  ['replaced by a folder', 'mv a new; mkdir a', 'new'],
])('so does a file that was moved and %s in one command', async (_, line, holder) => {
  const { sh, read, turn, command } = await project({ a: 'first', b: 'second', other: 'old' });
  await turn('move', program(`${line}; echo x > other`));
  sh('if [ -d a ]; then echo mine > a/f; else echo mine > a; fi');
  const held = read(holder);
  expect(await command('undo')).toMatchObject({ restored: ['other'], removed: [] });
  expect(read(holder)).toBe(held);
});

test.each([
  ['packed over an older archive', 'gzip -c big.log > old.gz; rm big.log', 'old.gz'],
  ['moved over another file', 'mv big.log b', 'b'],
  ['packed from ignored output', 'gzip -c .next/data > new.gz; rm .next/data', 'new.gz'],
  ...(process.platform === 'linux' ? [['moved in over another file', 'mv .next/data b', 'b']] : []),
])('an uncovered file that was %s is not lost', async (_, line, holder) => {
  const files = {
    '.gitignore': '*.log\n.next',
    'big.log': 'x'.repeat(2e6),
    '.next/data': 'mine',
    'old.gz': 'z',
    b: 'b',
  };
  const { read, turn, command } = await project({ ...files, other: 'old' });
  await sleep(60);
  await turn('pack', program(`${line}; echo x > other`));
  const held = read(holder);
  expect(await command('undo')).toMatchObject({ restored: ['other'], kept: [{ path: holder }] });
  expect(read(holder)).toBe(held);
});

test('a file that a command buried under more than can be copied comes back once that is moved away', async () => {
  const { sh, read, turn, command } = await project({ notes: 'mine' });
  await turn('flood', program('echo x > notes; truncate -s 33M notes'), program('true'));
  expect((await command('diff'))[0].diff).toBe('notes: changed; over 32 MiB\n');
  expect((await command('undo')).failed).toEqual([{ path: 'notes', why: expect.stringContaining('move it away') }]);
  sh('mv notes flood');
  await command('undo');
  expect(read('notes')).toBe('mine');
});

test('an ignored file that was emptied comes back, and so does an overwritten .env, but a log is left alone', async () => {
  const files = { '.gitignore': '.env\n*.log\ntodo', '.env': 'KEY=1', todo: 'mine', 'a.log': 'old ' };
  const { read, turn, command } = await project(files);
  await turn('set up', program('echo KEY= > .env; : > todo; printf new >> a.log'));
  await command('undo');
  expect(['.env', 'todo', 'a.log'].map(read)).toEqual(['KEY=1', 'mine', 'old new']);
});

test('what git clean deletes comes back, and what cannot is not said to be as it was', async () => {
  const files = { '.gitignore': '.env\nuploads\ndist\nbig', '.env': 'KEY=1', 'uploads/a/b': 'b', 'dist/x': 'x' };
  const { sh, read, turn, command } = await project(files);
  sh(`truncate -s 2M big; ${COMMIT_ALL}`);
  await turn('clean', program('git clean -qfdx'));
  expect((await command('undo')).uncovered).toContainEqual({
    path: 'big',
    why: 'ignored; it was deleted, and there is no copy',
  });
  expect(['.env', 'uploads/a/b'].map(read)).toEqual(['KEY=1', 'b']);
});

const BRANCHES = `${COMMIT_ALL}; git checkout -qb theirs; echo theirs > t; git add t; git commit -qm t
  git checkout -q main; echo mine > a; git commit -qam mine`;

test.each([
  ['git checkout -q theirs', /git checkout main$/],
  ['git rebase -q theirs', /git reset --keep \w+$/],
  ['git merge -q --no-edit theirs', /git reset --keep \w+$/],
])('after %s, undo refuses and says how to go back', async (line, advice) => {
  const { cwd, sh, turn, command } = await project({ a: 'a' });
  sh(BRANCHES);
  const before = tree(cwd, '.git');
  await turn('work', write('new', 'x'), bash(line));
  const after = tree(cwd);
  const [{ why }] = (await command('undo')).failed;
  expect(tree(cwd)).toEqual(after);
  sh(advice.exec(why)[0]);
  expect(await command('undo')).toMatchObject({ failed: [], kept: [], removed: ['new'] });
  expect([tree(cwd, '.git'), sh('git status --short')]).toEqual([before, '']);
});

test("the agent's own commit stays and is no obstacle, and --keep-head overrules the refusal", async () => {
  const { sh, read, turn, command } = await project({ a: 'a' });
  sh(BRANCHES);
  await turn('commit', program('git checkout -qb fix; echo x > a; git commit -qam x'));
  expect((await command('undo')).restored).toEqual(['a']);
  sh('git checkout -q a');
  await turn('switch', bash('git checkout -q theirs'));
  await command('undo', { keepHead: true });
  expect(read('a')).toBe('x\n');
});

test("outside a session, undo, redo and diff mean the workspace's last change", async () => {
  const { agent, model, session, read, turn } = await project({ a: '0' });
  await turn('first', bash('printf 1 > a'));
  await session.close();
  for (const steps of [[{ calls: [bash('printf 2 > a')] }, 'Done'], ['Only an answer']]) {
    model.steps.push(...steps);
    const later = await agent.session();
    await later.prompt('next');
    await later.close();
  }
  expect((await runCommand(agent.scope, 'diff'))[0].diff).toMatch(/-1\n.*\+2/s);
  const seen = [];
  for (const name of ['undo', 'undo', 'undo', 'redo', 'redo']) {
    await runCommand(agent.scope, name);
    seen.push(read('a'));
  }
  expect(seen).toEqual(['1', '0', '0', '1', '2']);
});
