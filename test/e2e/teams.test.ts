import { chmodSync, existsSync, readdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'tenon-agent/testing';
import { describe, expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { commitAll, gitIn } from '../support/git.ts';

const briefOf = (request) => request.json().messages.findLast(({ content }) => /^Your goal/.test(content)).content;

/** Each sub-agent runs its goal as a command, and answers with the output. `onAnswer` may answer otherwise. */
async function project(files = {}, onAnswer = (_goal): unknown => undefined) {
  const made = await testProject({
    files,
    script(request) {
      const goal = /^Your goal: (.*)/.exec(briefOf(request))[1];
      const last = request
        .json()
        .messages.findLast(({ role, content }) => role === 'tool' || /^Your goal/.test(content));
      if (last.role !== 'tool') return { calls: [{ name: 'bash', args: { command: goal } }] };
      return onAnswer(goal) ?? last.content;
    },
  });
  const git = gitIn(made.cwd);
  return { ...made, git, team: (...args) => made.run('--yes', 'orchestrate', ...args) };
}

async function repository(...given) {
  const made = await project(...given);
  commitAll(made.cwd);
  return made;
}

test('a dependant gets the result, and the runs can be listed and resumed', async () => {
  const { team, run, server } = await project({ 'src/a': '' });
  const { status, stdout, stderr } = await team(
    '--depends',
    '1>2',
    '--cwd',
    '.,src',
    '1: echo second 2: ls; echo first',
  );
  expect([status, stdout]).toEqual([0, expect.stringMatching(/1\.1 full: done\nsecond.*1\.2 full: done\na\nfirst/s)]);
  expect(stderr).toContain('[full 2] > bash ls');
  expect(briefOf(server.requests[2])).toContain('builds on:\na\nfirst');
  expect(JSON.parse((await run('subagent-runs', '--json')).stdout)).toMatchObject([
    { id: '1.1', status: 'done' },
    { id: '1.2' },
  ]);
  expect((await run('subagent-resume', '1.2', 'ls')).stdout).toContain('2.1 full: done\na');
  expect(server.requests.at(-1).body.toString()).toContain('echo first');
  expect((await run('team-runs')).stdout).toMatch(/^1 +done +2 of 2.*\n2 +done/);
  expect((await run('team-status', '1')).stdout).toBe(stdout);
});

test.each([
  ['--agents 2 --depends 2>1,1>2', 'depend on each other'],
  ['--agents 2 --sequential --depends 1>2', 'depend on each other'],
  ['--agents 3 --profiles explore,full', '2 given for 3 agents'],
  ['--agents 2 --depends 3>1', 'names agent 3, but the team has 2'],
  ['--agents 2 --depends 2', 'quote it'],
  ['--profile explorer', 'explore'],
  ['--cwd nowhere', 'no folder nowhere'],
  ['--worktree', 'git repository'],
])('%s is refused before anything starts', async (flags, why) => {
  const { team, server } = await project();
  expect(await team(...flags.split(' '), 'true')).toMatchObject({ status: 2, stderr: expect.stringContaining(why) });
  expect(server.requests).toEqual([]);
});

test('the exit status tells of an approval or a limit, and a failure blocks what needs it', async () => {
  const { run, team } = await project();
  expect((await run('orchestrate', 'touch x')).status).toBe(3);
  expect(await team('--max-turns', '1', '--sequential', '1: true 2: true')).toMatchObject({
    status: 4,
    stdout: expect.stringContaining('1.2 full: blocked'),
  });
});

describe('worktrees', () => {
  test('start from the dirty tree, merge three-way, leave git as it was, and can be undone', async () => {
    const files = {
      text: '1\r\n2\r\n3\r\n4\r\n5\r\n',
      'old/gone': 'x',
      'tracked.key': 'k',
      '.gitattributes': '* text=auto',
    };
    const { team, git, cwd, read, exists, run, userHome } = await repository(files);
    const dirty = '1\r\n2\r\ndirty\r\n4\r\n5\r\n';
    writeFiles(cwd, {
      text: dirty,
      'un "tracked"': 'u',
      staged: 's',
      '.env': 'A=1',
      '.git/hooks/reference-transaction': `#!/bin/sh\ntouch ${cwd}/hooked`,
    });
    git('add', 'staged');
    chmodSync(join(cwd, '.git/hooks/reference-transaction'), 0o755);
    const state = () => [readFileSync(join(cwd, '.git/index')), git('for-each-ref'), git('worktree', 'list')];
    const before = state();

    const { status, stdout } = await team(
      '--worktree',
      `1: ls -A; sed -i s/1/one/ text; rm -r old; printf '\\377\\0' > bin; chmod +x bin; ln -s text link 2: sed -i s/5/five/ text; echo v >> un*`,
    );
    expect([status, stdout]).toEqual([
      0,
      expect.stringContaining('.git\n.gitattributes\nold\nstaged\ntext\nun "tracked"'),
    ]);
    expect([read('text'), read('un "tracked"'), read('tracked.key')]).toEqual([
      'one\r\n2\r\ndirty\r\n4\r\nfive\r\n',
      'uv\n',
      'k',
    ]);
    expect([[...readFileSync(join(cwd, 'bin'))], statSync(join(cwd, 'bin')).mode & 0o100]).toEqual([[255, 0], 0o100]);
    expect([readlinkSync(join(cwd, 'link')), exists('old'), exists('hooked')]).toEqual(['text', false, false]);
    expect(state()).toEqual(before);
    await expect.poll(() => readdirSync(join(userHome, '.local/state/tenon-worktrees'))).toEqual([]);

    expect((await run('undo')).stdout).not.toContain('tenon-worktrees');
    expect([read('text'), read('old/gone'), readdirSync(cwd).filter((name) => /bin|link/.test(name))]).toEqual([
      dirty,
      'x',
      [],
    ]);
  });

  test('on a conflict nothing is merged, the branch is named, and the sub-agent can go on there', async () => {
    const made = await repository({ a: 'base\n' }, () => writeFileSync(join(made.cwd, 'a'), 'mine\n'));
    const { status, stdout } = await made.team('--worktree', 'echo theirs > a; echo new > b');
    expect([status, stdout]).toEqual([1, expect.stringContaining('conflict in a')]);
    expect([made.read('a'), made.exists('b')]).toEqual(['mine\n', false]);
    expect(made.git('show', `${/branch (\S+),/.exec(stdout)[1]}:a`)).toBe('theirs\n');
    expect((await made.run('--yes', 'subagent-resume', '1.1', 'echo mine > a')).status).toBe(0);
    expect([made.read('b'), made.git('branch', '--list', 'tenon/*')]).toEqual(['new\n', '']);
  });

  test("a change that keeps a file's size and date is merged, and so are folders that swap names", async () => {
    const { team, read } = await repository({ a: 'old\n', 'x/f': '1', 'y/f': '2' });
    await team('--worktree', 'cp -p a b; echo new > a; touch -r b a; rm b; mv x z; mv y x; mv z y');
    expect(['a', 'x/f', 'y/f'].map(read)).toEqual(['new\n', '2', '1']);
  });

  test("the user's rules hold for the merge, and the user's tree is shut to the sub-agent", async () => {
    const { team, exists, cwd } = await repository();
    const hidden = `node -e "fs.writeFileSync('lock' + 'ed', '')"`;
    const { stdout } = await team('--worktree', '--deny', 'edit(locked)', `1: ${hidden} 2: touch ${cwd}/direct`);
    expect(stdout).toMatch(/Not merged: Denied.*kept on the branch.*works on a copy/s);
    expect([exists('locked'), exists('direct')]).toEqual([false, false]);
  });

  test('ignored files keep their worktree, in a repository with no commit too', async () => {
    const { team, git, exists } = await project({ '.gitignore': 'out' });
    git('init', '-q');
    const { stdout } = await team('--worktree', 'touch out a');
    expect([exists('a'), existsSync(join(/kept in (.*): out/.exec(stdout)[1], 'out'))]).toEqual([true, true]);
  });

  test("what is put in a submodule's folder keeps the worktree too", async () => {
    const { team, git } = await repository({ a: '' });
    for (const line of ['init -q sub', '-C sub commit -q --allow-empty -m one', 'update-index --add sub'])
      git(...line.split(' '));
    git('commit', '-qm', 'Add a submodule');
    const { stdout } = await team('--worktree', 'touch sub/new');
    expect(existsSync(join(/kept in (.*): sub/.exec(stdout)[1], 'sub/new'))).toBe(true);
  });

  test('after kill -9 the team goes on in the same worktree, and repeats nothing', async () => {
    let crashed = false;
    const made = await repository({ log: '' }, (goal) => {
      if (goal.includes('echo b') && !crashed) crashed = first.child.kill('SIGKILL');
    });
    const first = made.start([
      '-m',
      'openai/mock',
      '--yes',
      'orchestrate',
      '--worktree',
      '--sequential',
      '1: echo a >> log 2: echo b >> log 3: echo c >> log',
    ]);
    await first.done;
    expect((await made.run('subagent-runs')).stdout).toMatch(
      /1\.1 +done +\w+ +\d{4}-\d\d-\d\d \d\d:\d\d:\d\d +[\d.]+ s.*1\.2 +unfinished.*1\.3 +waiting/s,
    );
    expect((await made.team('-c')).status).toBe(0);
    expect(made.read('log')).toBe('a\nb\nc\n');
  });
});

test('--general names the agent and the persona on each line', async () => {
  const { run } = await testProject({
    homeFiles: { '.tenon/personas/tutor/.claude-plugin/plugin.json': { name: 'tutor', description: 'Teaches' } },
    script: [
      { calls: [{ name: 'task', args: { tasks: [{ goal: 'look' }] } }] },
      { calls: [{ name: 'glob', args: { pattern: '*' } }] },
      'Nothing.',
      'It is empty.',
    ],
  });
  expect(await run('--general', '--persona', 'tutor', 'go')).toMatchObject({
    stdout: 'It is empty.\n',
    stderr: expect.stringMatching(/\[manager, tutor\] > task.*\[worker 1, tutor\] > glob/s),
  });
});
