import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

const script = (name, entrypoint, code) => ({
  [`.tenon/scripts/${name}/script.yaml`]: `description: Use when: greeting\r\nentrypoint: ${entrypoint}\r\nargs:\r\n  - name: who\r\n    required: true\r\n  - name: end-mark\r\n    default: "!"\r\n`,
  [`.tenon/scripts/${name}/${entrypoint}`]: code,
});
const files = {
  ...script('sh', 'run.sh', 'echo "Hi $SCRIPT_ARG_WHO$SCRIPT_ARG_END_MARK"'),
  ...script(
    'ts',
    'run.ts',
    'const who: string = process.env.SCRIPT_ARG_WHO; console.log("Hi " + who + process.env.SCRIPT_ARG_END_MARK)',
  ),
  ...script(
    'py',
    'run.py',
    'import os\nprint("Hi " + os.environ["SCRIPT_ARG_WHO"] + os.environ["SCRIPT_ARG_END_MARK"])',
  ),
  '.tenon/scripts/broken/script.yaml': 'name: broken',
};
const agent = (options?) =>
  testAgent({ extends: 'code', discover: true, trust: true, files, script: ['ok'], approve: () => false, ...options });
const run = ({ scope }, name, ...args) => scope.commands.get('script run').run({ name, args }, { scope });

test.skipIf(spawnSync('python3', ['--version']).error)('scripts run in Python, where it is installed', async () => {
  expect(await run(await agent(), 'py', 'Ann')).toMatchObject({ status: 0, stdout: 'Hi Ann!\n' });
});

test('scripts run in shell and TypeScript, and a broken one costs only itself', async () => {
  const made = await agent();
  for (const name of ['sh', 'ts'])
    expect(await run(made, name, 'Ann')).toMatchObject({ status: 0, stdout: 'Hi Ann!\n' });
  expect((await run(made, 'sh', 'end_mark=?', 'Bo')).stdout).toBe('Hi Bo?\n');
  await expect(run(made, 'sh')).rejects.toThrow('who=VALUE');
  await expect(run(made, 'sh', 'woh=Ann')).rejects.toThrow('Did you mean "who"');
  expect(made.warnings).toEqual([expect.stringContaining('has no entrypoint')]);
});

test.each([
  ['--who Ann', 'Hi Ann!'],
  ['--end-mark=? --who "Ann Lee"', 'Hi Ann Lee?'],
  ['--end_mark . Ann', 'Hi Ann.'],
  ['--who --end-mark -1', 'Hi true-1'],
  ['who=--x', 'Hi --x!'],
])('script run takes its arguments as flags too: %s', async (words, greeting) => {
  const { scope } = await agent();
  expect((await scope.get('slash').run(scope, `/script run sh ${words}`)).text).toBe(greeting);
  await expect(scope.get('slash').run(scope, '/script run sh --woh Ann')).rejects.toThrow('Did you mean "who"');
});

test('the model runs the scripts that it is allowed, and their arguments stay text', async () => {
  const { call, prompt, model, cwd } = await agent({ plugins: { permissions: { allow: ['script(sh)'] } } });
  await prompt('hi');
  expect(model.requests[0].tools.find(({ name }) => name === 'script').description).toContain(
    'sh(who, end-mark?): Use when: greeting',
  );
  const who = "'; $(touch x) `touch x`";
  expect((await call('script', { name: 'sh', args: { who } })).text).toContain(`Hi ${who}!`);
  expect(existsSync(join(cwd, 'x'))).toBe(false);
  expect((await call('script', { name: 'py', args: { who } })).status).toBe('refused');
});

test("an untrusted project's scripts are neither offered nor run", async () => {
  const made = await agent({ trust: false });
  await made.prompt('hi');
  expect(made.model.requests[0].tools.map(({ name }) => name)).not.toContain('script');
  await expect(run(made, 'sh', 'Ann')).rejects.toThrow('tenon trust');
});

test('a broken script is listed with its cause and can be mended, and an edit saves both files or neither', async () => {
  const made = await agent({
    plugins: { authoring: true },
    files: {
      ...files,
      '.tenon/scripts/copy/script.yaml': 'name: SH\nentrypoint: run.sh',
      '.tenon/scripts/copy/run.sh': 'echo copy',
    },
  });
  const { scope } = made;
  const call = async (name, input) =>
    (await scope.get('driver').call(scope, name, input, AbortSignal.timeout(9000))).data;
  const problems = async () =>
    (await call('script list')).flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : []));
  expect(await problems()).toEqual([
    expect.stringMatching(/^broken: it has no entrypoint/),
    expect.stringMatching(/^copy: its name "SH" is taken/),
  ]);
  await expect(run(made, 'copy')).rejects.toThrow('cannot run: its name');
  await call('script edit', { name: 'copy', file: 'script.yaml', text: 'entrypoint: run.sh' });

  const before = await call('script show', { name: 'copy' });
  for (const [manifest, cause] of [
    ['name: [', 'Not saved'],
    ['entrypoint: gone.sh', 'is missing'],
    ['name: Ts\nentrypoint: run.sh', 'is taken'],
  ]) {
    await expect(call('script edit', { name: 'copy', text: 'echo new', manifest })).rejects.toThrow(cause);
    expect(await call('script show', { name: 'copy' })).toEqual(before);
  }
  await call('script edit', { name: 'copy', text: 'echo new', manifest: 'name: new\nentrypoint: run.sh' });
  expect((await run(made, 'new')).stdout).toBe('new\n');
});
