import { execFile } from 'node:child_process';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../build/sources.ts';
import manifest from '../../package.json' with { type: 'json' };
import { testProject } from '../support/cli.ts';
import { call } from '../support/model-server.ts';
import { alive } from '../support/pids.ts';

const ADAPTER = join(ROOT, 'docs/examples/harbor');

test('the Harbor adapter runs a task on the trimmed build, counts its tokens, and keeps logs for the report', async () => {
  const task = `--help @nothing 'quoted' $(touch wrong)\nServe it.`;
  const { cwd, userHome, env, server, tenon, read, exists } = await testProject({
    script: [
      call('write', { path: 'server.key', content: 'made for the task' }),
      call('bash', { command: `setsid env -u TENON_OWNER sh -c 'echo $$ >pid; exec sleep 60' >/dev/null 2>&1 &` }),
      call('task', { tasks: [{ goal: 'Look around' }] }),
      'Looked.',
      'Serving.',
    ],
  });
  const build = join(userHome, 'tenon.mjs');
  const trimmed = await tenon(['trim', '--isolated', '--config', join(ADAPTER, 'tenon.config.yaml'), '--out', build]);
  expect(trimmed).toMatchObject({ status: 0, stderr: '' });

  // With Node and rg at hand, the adapter installs nothing.
  const PATH = [dirname(process.execPath), dirname(rgPath), env.PATH].join(delimiter);
  const { stdout } = await promisify(execFile)(
    'python3',
    ['-B', join(import.meta.dirname, 'fixtures/harbor_trial.py'), userHome, 'openai/mock', task],
    { cwd, env: { ...env, PATH, PYTHONPATH: ADAPTER, TENON_BUILD: build } },
  );
  const pid = Number(read('pid'));
  onTestFinished(() => void (alive(pid) && process.kill(pid)));

  expect(JSON.parse(stdout)).toEqual({
    version: manifest.version,
    n_input_tokens: 500,
    n_output_tokens: 50,
    n_cache_tokens: 0,
    cost_usd: null,
  });
  expect(JSON.stringify(server.requests[0].json().messages)).toContain(JSON.stringify(task).slice(1, -1));
  expect([read('server.key'), exists('wrong')]).toEqual(['made for the task', false]);

  const report = await tenon(['telemetry', join(userHome, 'logs'), '--json']);
  expect(report).toMatchObject({ status: 0, stderr: '' });
  expect(JSON.parse(report.stdout).tasks).toMatchObject([{ inputTokens: 500, failures: 0 }]);
  expect(alive(pid)).toBe(true);
});
