import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { checkTakeover } from '../support/takeover.ts';

test("in SQLite a killed process's session is taken over at once", () => checkTakeover({ sqlite: true }));

test('copying adds what the target lacks, and never replaces what it has', async () => {
  const { run, tenon, server, exists } = await testProject({
    files: { 'sqlite.yaml': 'plugins: { sqlite: { path: data/a.db } }', 'other/.git/HEAD': '' },
    script: () => 'Yes',
  });
  const copy = async (...args) => {
    const { status, stdout } = await tenon(['session', 'copy', ...args, '--json']);
    return [status, ...Object.values(JSON.parse(stdout)).map(({ length }) => length)];
  };
  await run('one');
  await tenon(['-m', 'openai/mock', 'elsewhere'], { cwd: 'other' });
  expect(await copy('jsonl', 'sqlite:data/a.db')).toEqual([0, 2, 0, 0]);
  await run('-c', 'two');
  expect(await copy('jsonl', '--config', 'sqlite.yaml')).toEqual([0, 1, 1, 0]);

  await run('--config', 'sqlite.yaml', '-c', 'three');
  expect(server.requests.at(-1).body.toString()).toMatch(/"one".*"two".*"three"/);
  await run('-c', 'another three');
  expect(await copy('sqlite:data/a.db', 'jsonl')).toEqual([1, 0, 1, 1]);

  for (const wrong of [[], ['mysql://user:hunter2@host'], ['sqlite:typo.db'], ['jsonl', 's3://no-key']]) {
    const { status, stderr } = await tenon(['session', 'copy', ...wrong]);
    expect([status, stderr.includes('hunter2')]).toEqual([2, false]);
  }
  expect(exists('typo.db')).toBe(false);
});
