import { expect } from 'vitest';
import { testProject } from './cli.ts';
import { soon } from './wait.ts';

/** Through the command: a session is refused while its process lives, and goes on as soon as that is killed. */
export async function checkTakeover(plugins: object): Promise<void> {
  const { server, start, run, tenon } = await testProject({
    files: { 'agent.json': JSON.stringify({ extends: 'bare', plugins }) },
    script: ['One', () => {}, 'Three'],
  });
  const config = ['--config', 'agent.json'];
  expect(await run(...config, 'first')).toMatchObject({ status: 0, stderr: '' });
  const owner = start(['-m', 'openai/mock', ...config, '-c', 'second']);
  await soon(() => expect(server.requests).toHaveLength(2));
  expect(await run(...config, '-c', 'refused')).toMatchObject({ status: 1, stderr: expect.stringContaining('in use') });
  owner.child.kill('SIGKILL');
  await owner.done;
  expect(await run(...config, '-c', 'third')).toMatchObject({ status: 0, stdout: 'Three\n' });
  expect(server.requests[2]?.body.toString()).toMatch(/first.*One.*second.*third/);
  expect(JSON.parse((await tenon([...config, 'session', 'list', '--json'])).stdout)).toMatchObject([
    { title: 'first' },
  ]);
}
