import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { checkRefundsOutlastKill, refundProject } from '../support/refunds.ts';
import { soon } from '../support/wait.ts';

test.each([{}, { sqlite: true }])('with %j, refunds that wait outlast kill -9 of the server, and run once', (store) =>
  checkRefundsOutlastKill(store),
);

test('the command line suspends a run, lists its call, and two approvals at once run it once', async () => {
  const project = await refundProject();
  const tenon = (...args) => project.tenon([...args, '--config', 'agent.json']);
  expect(await tenon('--later', '-p', 'Refund')).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('tenon approval approve'),
  });
  const [{ session }] = JSON.parse((await tenon('approval', 'list', '--json')).stdout);
  const stranger = await project.run('approval', 'approve', session);
  expect(stranger.stderr).toContain('has no tool "refund", so the call goes on waiting');
  const both = await Promise.all([tenon('approval', 'approve', session), tenon('approval', 'approve', session)]);
  expect(both.map(({ stdout }) => stdout).sort()).toEqual(['', 'Told: Refunded\n']);
  expect(project.read('refunds')).toBe('owner\n');
});

test('after kill -9, a call that only waited for its turn is not said to have maybe run', async () => {
  const bash = (command) => ({ name: 'bash', args: { command } });
  const script = [{ calls: [bash('node -e 1; touch one; sleep 30'), bash('node -e 1; touch two')] }, 'Done'];
  const { start, run, exists, server } = await testProject({ script });
  const { child, done } = start(['-m', 'openai/mock', '--yes', '-p', 'Go']);
  await soon(() => expect(exists('one')).toBe(true));
  child.kill('SIGKILL');
  await done;
  await run('-c', '-p', 'And?');
  const told = server.requests
    .at(-1)
    .json()
    .messages.filter(({ role }) => role === 'tool');
  expect(told.map(({ content }) => content)).toEqual([
    expect.stringContaining('may have run'),
    expect.stringMatching(/^Not run/),
  ]);
});

test("a task's call outlasts kill -9 of the daemon", async () => {
  const project = await refundProject();
  const tenon = (...args) => project.tenon([...args, '--config', 'agent.json']);
  await tenon('goal', 'add', 'Refunds');
  await tenon('goal', 'task', '1', 'Refund');
  const { child, done, output } = project.start(['daemon', 'run', '--config', 'agent.json']);
  await soon(() => expect(output.stdout + output.stderr).toContain('waits for approval'));
  child.kill('SIGKILL');
  await done;
  await tenon('goal', 'approve', '1');
  expect([(await tenon('daemon', 'run', '--until-idle')).status, project.read('refunds')]).toEqual([0, 'owner\n']);
});
