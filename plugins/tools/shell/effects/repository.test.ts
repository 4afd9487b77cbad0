import { appendFileSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'tenon-agent/testing';
import { expect, test } from 'vitest';
import { testAgent } from '../../../../test/support/agent.ts';
import { commitAll, gitIn } from '../../../../test/support/git.ts';

/** A repository as an archive would bring it. Lines are judged, and then denied so that none is run. */
async function unpacked() {
  const made = await testAgent({ extends: 'minimal', files: { a: 'a', 'sub/b': 'b' } });
  for (const folder of ['sub', '.']) commitAll(join(made.cwd, folder));
  const git = gitIn(made.cwd);
  made.scope.on('permission', () => ({ vote: 'deny' }));
  const vote = async (command) =>
    (await made.call('bash', { command })).verdict.votes.find(({ plugin }) => plugin === 'permissions');
  return { cwd: made.cwd, git, vote };
}

test.each([
  ['.', '[core]\nfsmonitor = touch MARK'],
  ['.', '[core] fsmonitor = touch MARK'],
  ['.', '[core]\nfsmonitor = true\r&& touch MARK'],
  ['.', '[core]\nalternateRefsCommand = touch MARK'],
  ['.', '[core]\neditor = \\\n[user]\nfsmonitor = touch MARK'],
  ['.', '[diff.x]\ntextconv = touch MARK'],
  ['.', '[core]\n# hooksPath = none\nhooksPath = sub'],
  ['sub', '[core]\nfsmonitor = touch MARK'],
])('git is neither allowed nor asked where %s has %j', async (folder, config) => {
  const { cwd, vote } = await unpacked();
  writeFiles(cwd, { 'sub/post-index-change': '' });
  appendFileSync(join(cwd, folder, '.git/config'), `${config.replace('MARK', join(cwd, 'ran'))}\n`);
  const votes = [(await vote('git diff')).vote, (await vote('git status')).vote];
  expect([existsSync(join(cwd, 'ran')), votes]).toEqual([false, ['abstain', 'abstain']]);
});

test('everyday settings and a plain submodule ask nothing', async () => {
  const { cwd, git, vote } = await unpacked();
  git('config', '-f', '.gitmodules', 'submodule.sub.path', 'sub');
  git('submodule', 'absorbgitdirs');
  const usual = `[remote "origin"]\r\n\turl = git@example.com:a/b\r\n[core]\n\thooksPath = .husky/_\n\tautocrlf = input
[branch "include"]\n\tremote = origin\n[filter "lfs"]\n\tclean = git-lfs clean -- %f\n[pull]\nrebase\n`;
  appendFileSync(join(cwd, '.git/config'), usual);
  for (const line of ['git status', 'git diff', 'git log -p --follow a'])
    expect((await vote(line)).secret).toBeUndefined();
  expect([(await vote('git status')).vote, (await vote('git diff')).vote]).toEqual(['allow', 'allow']);
});

test('what may print any file needs a person when a secret is in history alone', async () => {
  const { cwd, git, vote } = await unpacked();
  writeFiles(cwd, { '.env': 'KEY=fake' });
  git('add', '.env');
  git('commit', '-m', 'add');
  rmSync(join(cwd, '.env'));
  git('commit', '-am', 'drop');
  const lines = ['git log -p --follow a', 'git format-patch --stdout -2', 'git cat-file --batch', 'git show $(cat a)'];
  for (const line of [...lines, 'git --git-dir=.git log -p', 'git -c core.abbrev=9 log -p'])
    expect(await vote(line), line).toMatchObject({ vote: 'ask', secret: true });
});
