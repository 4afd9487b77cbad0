import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';

test.each([
  ['sesion list', 'session list'],
  ['skills install x', 'skill install'],
  ['docter', 'doctor'],
])('the slip "%s" is not sent to the model, unless -p says so', async (line, meant) => {
  const project = await testProject({ script: ['ok'] });
  const words = line.split(' ');
  expect(await project.run(...words)).toMatchObject({ status: 2, stderr: expect.stringContaining(`"${meant}"?`) });
  expect(await project.run('-p', ...words)).toMatchObject({ status: 0, stdout: 'ok\n' });
});

test.each([
  'review this code',
  'compact the json',
  'undo my last change',
  'plan refactoring',
  'skill find pdf forms',
  'plugin get foo',
])('an unquoted "%s" does nothing, and says how to send it', async (line) => {
  const { run, server } = await testProject();
  const stderr = expect.stringContaining(`tenon -p "${line}"`);
  expect(await run(...line.split(' '))).toEqual({ status: 2, stdout: '', stderr });
  expect(server.requests).toEqual([]);
});

test('a prompt may start with the name of a group of commands', async () => {
  const { run, server } = await testProject({ script: ['one', 'two'] });
  expect((await run('session handling is broken')).stdout).toBe('one\n');
  expect((await run('-p', 'plugin', 'get', 'foo')).stdout).toBe('two\n');
  expect(server.requests[1].json().messages.at(-1).content).toContain('plugin get foo');
});

test("help shows the everyday commands in groups, a plugin's too, and the rest on request", async () => {
  const source = `export default { name: 'own', flags: { desk: ['--desk <name>', 'the desk'] }, setup({ commands }) {
    commands.add({ name: 'archive', description: 'Put away', group: 'sessions', run() {} });
    commands.add({ name: 'ticket list', description: 'List tickets', group: 'Tickets', run() {} });
  } };`;
  const { tenon } = await testProject({ homeFiles: { '.tenon/plugins/own.mjs': source } });
  const [short, full, group] = await Promise.all(
    ['--help', '--help --all', 'help skill'].map(async (line) => (await tenon(line.split(' '))).stdout),
  );
  expect(short).toMatch(/Sessions:\n( .*\n)* +archive +Put away\n/);
  expect(short).toMatch(/Tickets:\n +ticket list .*--desk <name>/s);
  expect(short.split('\n').length).toBeLessThan(65);
  for (const rare of ['checkpoints prune', '--output-schema'])
    expect([short.includes(rare), full.includes(rare)]).toEqual([false, true]);
  expect(group).toMatch(/^Commands:\n( {2}skill .*\n)+$/);
});

test('help is no prompt, and a slash command in a prompt says how it is run', async () => {
  const { run } = await testProject({ script: ['ok'] });
  expect((await run('help')).stdout).toContain('Usage: tenon');
  expect((await run('-p', '/stats')).stderr).toContain('To run it, use: tenon stats');
});

test('login --api-key reads a piped key, and --list-models is the models command', async () => {
  const { tenon } = await testProject();
  const env = { OPENAI_API_KEY: undefined };
  expect((await tenon(['login', 'openai', '--api-key'], { input: 'sk-piped-0123456789\n', env })).stdout).toMatch(
    /^openai +stored/,
  );
  const { stdout } = await tenon(['--list-models', '--help']);
  expect(stdout).toContain('Usage: tenon models');
});
