import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createAgent } from 'tenon-agent';
import { textOf } from 'tenon-agent/kernel';
import { scratch, scriptedModel, writeFiles } from 'tenon-agent/testing';
import { expect, onTestFinished, test } from 'vitest';

async function agentIn(folder, { repositories, linked = false, empty = [] }) {
  const { userHome, remove } = scratch();
  writeFiles(userHome, {
    'Documents/tax.txt': 'mine',
    'tenon.config.yaml': 'maxTurns: 3',
    '.gitignore': '*',
    'project/.gitignore': '*.log',
    'project/src/a.txt': 'needle',
    'project/src/a.log': 'needle',
  });
  for (const repository of repositories) execFileSync('git', ['init', '-q', join(userHome, repository)]);
  for (const one of empty) mkdirSync(join(userHome, one, '.git'));
  const link = join(dirname(userHome), 'link');
  symlinkSync(userHome, link);
  const agent = await createAgent({
    cwd: join(userHome, folder),
    home: join(userHome, '.tenon'),
    env: { PATH: process.env.PATH, HOME: linked ? link : userHome },
    discover: true,
    extends: 'minimal',
    model: 'scripted/model',
    plugins: { model: scriptedModel(), search: true },
  });
  onTestFinished(() => agent.dispose().finally(remove));
  const { scope } = (await agent.session()).log;
  const call = async (name, input) => textOf((await scope.call({ id: '1', name, input })).content);
  return { scope, call, userHome };
}

test.each([
  ['at the home folder', { repositories: ['.'] }],
  ['above it', { repositories: ['..'] }],
  ['at a home folder that is named through a link', { repositories: ['.'], linked: true }],
])('a repository %s does not count', async (_, setup) => {
  const { scope, call, userHome } = await agentIn('project', setup);
  expect(scope.get('workspace').root).toBe(join(userHome, 'project'));
  expect(scope.get('config').layers.map(({ source }) => source)).not.toContain(join(userHome, 'tenon.config.yaml'));
  expect(await call('write', { path: '../Documents/tax.txt', content: '' })).toMatch(/needs approval/);
  expect(readFileSync(join(userHome, 'Documents/tax.txt'), 'utf8')).toBe('mine');
  for (const path of ['.', 'src']) expect(await call('grep', { pattern: 'needle', path })).toBe('src/a.txt:1:needle');
  const git = await scope.get('processes').run(scope, { command: 'git', args: ['status'] });
  expect(git.stderr).toMatch(/not a git repository/);
});

test("a project's own repository inside it still counts", async () => {
  const { scope, userHome } = await agentIn('project/src', { repositories: ['.', 'project'] });
  expect(scope.get('workspace').root).toBe(join(userHome, 'project'));
  expect((await scope.get('processes').run(scope, { command: 'git', args: ['status'] })).status).toBe(0);
});

test.each([
  ['project/src', { repositories: [], empty: ['project'] }],
  ['project', { repositories: ['project'], empty: ['project/src'] }],
])('an empty .git folder is no repository, so the root is %s', async (root, layout) => {
  const { scope, userHome } = await agentIn('project/src', layout);
  expect(scope.get('settings').root).toBe(join(userHome, root));
});
