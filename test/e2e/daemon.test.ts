import { expect, onTestFinished, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { checkCrashes } from '../support/goals.ts';

test('a daemon starts once with the flags it was given, does the work, and survives what a dead one left', async () => {
  const { tenon, run } = await testProject({ script: ['Built', 'Shipped'] });
  const json = async (...args: string[]) => JSON.parse((await tenon([...args, '--json'])).stdout);
  onTestFinished(async () => void (await tenon(['daemon', 'stop'])));
  const { pid } = JSON.parse((await run('daemon', 'start', '--json')).stdout);
  expect(await tenon(['daemon', 'run'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`process ${pid}`),
  });
  process.kill(pid, 'SIGKILL');
  await expect.poll(() => json('daemon', 'status')).toMatchObject({ running: false });

  expect((await run('daemon', 'start')).stdout).toContain('is running');
  expect(await json('goal', 'add', 'Release')).toMatchObject({ id: 1 });
  await tenon(['goal', 'task', '1', 'Build']);
  await tenon(['goal', 'task', '1', 'Ship', '--depends', '1', '--approval']);
  await tenon(['goal', 'approve', '2']);
  await expect
    .poll(async () => (await tenon(['goal', 'status', '1'])).stdout)
    .toMatch(/completed +100%.*Built.*Shipped/s);
  expect((await tenon(['daemon', 'stop'])).stdout).toContain('Stopped');
  expect((await tenon(['daemon', 'logs'])).stdout).toMatch(/Task 2 done.*Stopped/s);
});

test('a project that is not trusted sets no trigger', async () => {
  const { tenon } = await testProject({
    files: { 'tenon.config.yaml': 'plugins: { daemon: { triggers: { t: { cron: "* * * * *" } } } }' },
  });
  expect(await tenon(['daemon', 'triggers', '--json'])).toMatchObject({
    stdout: '[]\n',
    stderr: expect.stringContaining('trust'),
  });
  expect((await tenon(['daemon', 'triggers', '--trust'])).stdout).toContain('next at');
});

test('kill -9 at random moments loses no task and finishes none twice', () => checkCrashes(1, 9));

test('a run until idle says by its status whether a task failed or was held up', async () => {
  const touch = { calls: [{ name: 'bash', args: { command: 'node -e 1' } }] };
  const { tenon, run } = await testProject({ script: ['FAILED: no', 'FAILED: no', touch] });
  const after = async (...task: string[]) => {
    await tenon(['goal', 'task', '1', ...task]);
    return (await run('daemon', 'run', '--until-idle')).status;
  };
  await tenon(['goal', 'add', 'Release']);
  expect(await after('Ship', '--approval')).toBe(0);
  expect(await after('Try', '--on-failure', 'skip')).toBe(0);
  expect(await after('Build')).toBe(1);
  expect(await after('Run')).toBe(3);
  expect((await tenon(['goal', 'list'])).stdout).toContain('(1 failed, 2 waiting for approval)');
});

test('ids may be listed with commas, and a slip is answered with what to type', async () => {
  const { tenon } = await testProject();
  await tenon(['goal', 'add', 'Release']);
  for (const title of ['a', 'b']) await tenon(['goal', 'task', '1', title]);
  expect((await tenon(['goal', 'task', '1', 'c', '--depends', '1, 2'])).stdout).toContain('after 1, 2');
  expect((await tenon(['goal', 'task', 'Release', 'd'])).stderr).toContain('goal: use its number');
  expect(await tenon(['goal', 'add', 'Ship', 'it'])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/in quotes.*tenon goal add --help/),
  });
});

test('a running daemon takes up the triggers and plugins that are set through Tenon', async () => {
  const plugin = `export default { name: 'ping', setup: (scope) => scope.tools.add({
    name: 'ping', description: '', input: { type: 'object' }, effects: () => [], run: () => 'pong' }) };`;
  const { tenon, run, server } = await testProject({
    files: { 'ping.mjs': plugin },
    script: (request) => (request.body.includes('pong') ? 'Pinged' : { calls: [{ name: 'ping', args: {} }] }),
  });
  onTestFinished(async () => void (await tenon(['daemon', 'stop'])));
  await run('daemon', 'start');
  await tenon(['plugin', 'add', './ping.mjs']);
  await tenon(['config', 'set', 'plugins.daemon.triggers.often.cron', '* * * * * *']);
  await expect.poll(async () => (await tenon(['goal', 'status', '1'])).stdout).toMatch(/completed.*Pinged/s);
  expect(String(server.requests[1].body)).toContain('pong');
});
