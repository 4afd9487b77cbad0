import { existsSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { bash } from '../support/model-server.ts';
import { expectGone, pidsIn } from '../support/pids.ts';

/** Each sleep is longer than a test may take, so a run that waited for one would fail. */
const LEAVE = `sleep 100 & echo $! >> pids; ${process.platform === 'linux' ? 'setsid sleep 100 & echo $! >> pids;' : ''}`;

test('a run does not wait for what commands left running, and ends it', async () => {
  const script = [bash(LEAVE), bash('echo $$ >> pids; sleep 100', { background: true }), 'done'];
  const { run, read } = await testProject({ script });
  expect(await run('--yes', '-p', 'go')).toMatchObject({ status: 0, stdout: 'done\n' });
  await expectGone(pidsIn(read('pids')));
});

test.each(['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGKILL'] as const)(
  'nothing outlives a Tenon that gets %s',
  async (signal) => {
    const command = `trap '' TERM; ${LEAVE} env -i sleep 100 & printf '%s\\n' $! $$ $PPID >> pids; touch ready; wait`;
    const { start, read, exists } = await testProject({ script: [bash(command), 'done'] });
    const { child, done } = start(['-m', 'openai/mock', '--yes', '-p', 'go']);
    await expect.poll(() => exists('ready')).toBe(true);
    child.kill(signal);
    await done;
    await expectGone(pidsIn(read('pids')));
  },
);

test('the files of output are deleted after kill -9', async () => {
  const script = [bash('seq 20000'), bash('touch ready; sleep 100')];
  const { start, exists, server } = await testProject({ script });
  const { child, done } = start(['-m', 'openai/mock', '--yes', '-p', 'go']);
  await expect.poll(() => exists('ready')).toBe(true);
  const [, folder] = /output is in (\S+)\/job-1/.exec(server.requests.at(-1).body.toString());
  expect(readdirSync(folder)).toEqual(['job-1.log']);
  child.kill('SIGKILL');
  await done;
  await expect.poll(() => existsSync(folder)).toBe(false);
});

test("a command does not get the provider's key", async () => {
  const { run, read } = await testProject({ script: [bash('echo "[$OPENAI_API_KEY]" > seen'), 'done'] });
  await run('--yes', '-p', 'go');
  expect(read('seen')).toBe('[]\n');
});
