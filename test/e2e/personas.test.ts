import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../build/sources.ts';
import { testProject } from '../support/cli.ts';

const sent = ({ server }): string => JSON.stringify(server.requests.at(-1).json());

test('the guide: a persona is installed, activated, used and removed', async () => {
  const project = await testProject({
    script: [{ calls: [{ name: 'bash', args: { command: 'npm publish' } }] }, 'Notes', 'Plain'],
  });
  const { tenon, run } = project;
  cpSync(join(ROOT, 'docs/examples/persona'), project.cwd, { recursive: true });
  for (const file of ['.claude-plugin/plugin.json', 'AGENTS.md', 'commands/notes.md'])
    expect(readFileSync(join(ROOT, 'docs/personas.md'), 'utf8')).toContain(project.read(`release-manager/${file}`));

  expect((await tenon(['persona', 'install', './release-manager', '--yes'])).status).toBe(0);
  expect((await tenon(['persona', 'activate', 'release-manager'])).status).toBe(0);
  expect((await run('-p', '/notes 1.2')).stdout).toBe('Notes\n');
  expect(sent(project)).toMatch(/You prepare releases.*notes for version 1.2.*Denied/);
  expect((await tenon(['config', '--show'])).stdout).toMatch(
    /deny: "bash\(npm publish \*\)" +# persona release-manager/,
  );

  expect((await tenon(['persona', 'remove', 'release-manager', '--yes'])).status).toBe(0);
  expect(await run('-p', 'hi')).toMatchObject({ status: 0, stdout: 'Plain\n' });
  expect(sent(project)).not.toContain('You prepare releases');
});

test('--persona is for one run and its session, whatever the preset', async () => {
  const project = await testProject({ script: () => 'ok', files: { 'small.json': { extends: 'minimal' } } });
  const reviews = async (...args) =>
    (await project.run(...args, '-p', 'hi')).status === 0 && sent(project).includes('You review code');
  expect(await reviews('--config', 'small.json', '--persona', 'reviewer')).toBe(true);
  expect(await reviews('-c')).toBe(true);
  expect(await reviews('-c', '--persona', 'none')).toBe(false);
  expect(await reviews()).toBe(false);
  expect(await project.run('--persona', 'reveiwer', 'hi')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Did you mean "reviewer"'),
  });
});

test("a persona's skill is made, packed and installed into another", async () => {
  const { tenon } = await testProject();
  for (const line of [
    'persona create one',
    'persona create two',
    'persona create-skill tidy --persona one --description Tidies',
    'persona package-skill tidy --persona one',
    'persona install-skill tidy.skill --persona two --yes',
  ])
    expect(await tenon(line.split(' ')), line).toMatchObject({ status: 0 });
  expect(JSON.parse((await tenon(['persona', 'skills', 'two', '--json'])).stdout)).toMatchObject([{ name: 'tidy' }]);
});

test('with no persona, or a built-in one, a new skill is an ordinary one', async () => {
  const { tenon } = await testProject();
  for (const line of ['persona create-skill one', 'persona activate data-analyst', 'persona create-skill two'])
    expect(await tenon(line.split(' ')), line).toMatchObject({ status: 0 });
  expect((await tenon(['skill', 'list'])).stdout).toMatch(/^one +project.*^two +project/ms);
});

test.each(['persona', 'skill'])('a %s that was created here is removed, and a copy is kept', async (kind) => {
  const { tenon } = await testProject();
  const { path } = JSON.parse((await tenon([kind, 'create', 'mine', '--json'])).stdout);
  const files = readdirSync(path);
  const [{ status, backup }] = JSON.parse((await tenon([kind, 'remove', 'mine', '--json'])).stdout);
  expect([status, existsSync(path), readdirSync(backup)]).toEqual(['removed', false, files]);
  expect(existsSync(`${dirname(path)}.lock.json`)).toBe(false);
});

test("a Jiva persona's hooks run, the highest priority first", async () => {
  const hooks = [
    { event: 'beforeMessage', handler: 'second.sh' },
    { event: 'afterResponse', handler: './hooks/second.sh' },
    { event: 'beforeMessage', handler: 'hooks/first.js', priority: 5 },
  ];
  const project = await testProject({
    homeFiles: {
      '.jiva/personas/old/.jiva-plugin/plugin.json': { name: 'old' },
      '.jiva/personas/old/hooks/hooks.json': JSON.stringify(hooks),
      '.jiva/personas/old/hooks/first.js':
        "require('fs').appendFileSync('log', 'first\\n'); console.log('It is May.');",
      '.jiva/personas/old/hooks/second.sh': 'grep -o -e UserPromptSubmit -e Stop >> log',
    },
    script: ['Hello'],
  });
  expect(await project.run('--persona', 'old', '-p', 'hi')).toEqual({ status: 0, stdout: 'Hello\n', stderr: '' });
  expect(project.read('log')).toBe('first\nUserPromptSubmit\nStop\n');
  expect(sent(project)).toContain('It is May.');
});
