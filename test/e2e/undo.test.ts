import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { bash } from '../support/model-server.ts';
import { soon } from '../support/wait.ts';

const write = { calls: [{ name: 'write', args: { path: 'new.txt', content: 'x' } }] };

test('a call that was killed shows as unfinished, and is undone but for what the user did since', async () => {
  const script = [
    bash(
      `node -e 'for (const f of "ab") fs.writeFileSync(f, String(fs.readFileSync(f)).replace("old", "new"))'; rm c; touch made; sleep 20`,
    ),
    bash('node -e 1'),
    'Done',
  ];
  const { cwd, home, start, tenon, run, read, exists } = await testProject({
    files: { a: 'old', b: 'old', c: 'old' },
    script,
  });
  const { child, done } = start(['-m', 'openai/mock', '--yes', 'go']);
  // A running call marks itself alive, and what changes well after its last mark is the user's.
  await soon(() => {
    const mark = readdirSync(home, { recursive: true }).find((name) => name.endsWith('.pending'));
    expect(statSync(join(home, mark)).mtimeMs).toBeGreaterThan(statSync(join(cwd, 'made')).mtimeMs);
  });
  child.kill('SIGKILL');
  await done;
  await sleep(200);
  writeFileSync(join(cwd, 'b'), 'mine');
  writeFileSync(join(cwd, 'notes'), 'mine');
  const [{ time, status }] = JSON.parse((await tenon(['audit', '--json'])).stdout);
  expect([status, Date.parse(time) > 0]).toEqual(['unfinished', true]);

  // Another session uses the workspace's mirror before the first is undone.
  const { session } = JSON.parse((await tenon(['plan', 'off', '--json'])).stdout);
  await run('--yes', 'other work');
  const { stdout } = await tenon(['undo', '--session', session]);
  expect(stdout).toContain('b (changed after Tenon was killed)');
  expect(['a', 'b', 'c', 'notes'].map(read)).toEqual(['old', 'mine', 'old', 'mine']);
  expect(exists('made')).toBe(false);
});

test('what a second Tenon changes while a command runs is kept, and is its own to undo', async () => {
  const long = bash('perl -i -pe s/old/first/ a; touch ../began; until [ -e ../go ]; do sleep 0.02; done');
  const script = [long, write, bash('perl -i -pe s/old/second/ b'), 'Done', 'Done'];
  const { cwd, tenon, run, read, exists } = await testProject({ files: { a: 'old', b: 'old' }, script });
  const first = run('--yes', 'first');
  await expect.poll(() => exists('../began')).toBe(true);
  await run('--yes', 'second');
  writeFileSync(join(cwd, '../go'), '');
  await first;
  // The first began first and ended last.
  expect((await tenon(['undo'])).stdout).toMatch(/turn 1: first.*b \(changed by another Tenon/s);
  expect(['a', 'b', 'new.txt'].map(read)).toEqual(['old', 'second', 'x']);
  await tenon(['undo']);
  expect([read('b'), exists('new.txt')]).toEqual(['old', false]);
});

test('checkpoints are deleted only when the user confirms, and --no-session makes none', async () => {
  const { home, tenon, run, exists } = await testProject({ script: [write, 'Done', write, 'Done'] });
  expect(await tenon(['undo'])).toMatchObject({ status: 2, stderr: expect.stringContaining('no session yet') });
  await run('--no-session', 'go');
  expect([exists('new.txt'), existsSync(join(home, 'checkpoints'))]).toEqual([true, false]);
  await run('go');
  expect((await tenon(['checkpoints', 'prune', '--days', '0'])).status).toBe(2);
  expect((await tenon(['checkpoints', 'prune', '--yes'])).stdout).toContain('of 0 sessions');
  await tenon(['checkpoints', 'prune', '--days', '0', '--yes']);
  expect(readdirSync(join(home, 'checkpoints/sessions'))).toEqual([]);
});
