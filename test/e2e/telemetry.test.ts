import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { serve } from '../support/loopback.ts';

const read = { calls: [{ name: 'read', args: { path: 'a.txt' } }] };
const files = { 'a.txt': 'private words' };

test('a fork and a sub-agent count once, from the workspace or from a folder of logs', async () => {
  const delegate = { calls: [{ name: 'task', args: { tasks: [{ goal: 'Read a.txt', access: 'read' }] } }] };
  const { run, tenon, home, env } = await testProject({ files, script: [delegate, read, 'Read.', 'Done.', 'More.'] });
  await run('-p', `First, with ${env.OPENAI_API_KEY}`);
  await tenon(['session', 'fork']);
  await run('-c', '-p', 'Second');
  const { total } = JSON.parse((await tenon(['stats', '--all', '--json'])).stdout);
  for (const paths of [[], [`${home}/sessions`]]) {
    const { tasks, totals } = JSON.parse((await tenon(['telemetry', ...paths, '--json'])).stdout);
    expect(tasks.map(({ title, status }) => `${title}: ${status}`)).toEqual([
      'Second: done',
      'First, with [redacted]: done',
    ]);
    expect(totals).toMatchObject({ models: 5, tools: 2, agents: 1, failures: 0, inputTokens: total.inputTokens });
    const own = tasks[1].steps.filter(({ kind, agent }) => !agent && /model|tool/.test(kind));
    expect(own.map(({ name, turn }) => `${turn} ${name}`)).toEqual(['1 openai/mock', '1 task', '2 openai/mock']);
  }
});

test('a task that stopped short says why, and a failure keeps its cause', async () => {
  const { run, tenon } = await testProject({ files, script: [read, { status: 400, message: 'no credit' }, read] });
  await run('-p', 'First');
  await run('-c', '--max-turns', '1', '-p', 'Second');
  const { tasks } = JSON.parse((await tenon(['telemetry', '--json'])).stdout);
  expect(tasks.map(({ title, status }) => `${title}: ${status}`)).toEqual(['Second: max_turns', 'First: error']);
  expect(tasks[1].steps.at(-1)).toMatchObject({ kind: 'stop', detail: expect.stringContaining('no credit') });
});

test('wrong input is named, and telemetry can be turned off', async () => {
  const { tenon } = await testProject({
    files: { 'logs/other.jsonl': '{"a":1}\n', 'off.yaml': 'plugins: { telemetry: false }' },
  });
  expect((await tenon(['telemetry', '-o', 'logs'])).stderr).toContain('logs is a folder');
  expect(await tenon(['telemetry', 'nowhere'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"nowhere" is no file'),
  });
  expect(await tenon(['telemetry', 'logs'])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('other.jsonl is damaged'),
  });
  expect(await tenon(['telemetry', '--config', 'off.yaml'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('removes the plugin'),
  });
});

test('a watch prints the steps of a run that starts later', async () => {
  const { start, run } = await testProject({ files, script: [read, 'Done.'] });
  const { output } = start(['telemetry', '--watch']);
  await expect.poll(() => output.stdout).toContain('Watching');
  await run('-p', 'Look');
  await expect.poll(() => output.stdout).toMatch(/prompt +Look[\s\S]*read +ok, \d+ ms +a\.txt[\s\S]*Done\./);
});

test('a collector gets one trace for each run, with no content, and its failure fails no run', async () => {
  const received = [];
  const endpoint = await serve(async (request, response) => {
    received.push({ url: request.url, key: request.headers['x-key'], body: await json(request) });
    response.writeHead(received.length > 2 ? 503 : 200).end('{}');
  });
  const config = JSON.stringify({ plugins: { telemetry: { otlp: { endpoint, headers: { 'x-key': 'k' } } } } });
  const { run, tenon } = await testProject({
    files,
    homeFiles: { '.tenon/config.json': config },
    script: [read, 'Done.', 'Again.'],
  });

  await run('-p', 'A private prompt');
  expect(received).toMatchObject([{ url: '/v1/traces', key: 'k' }]);
  const [root, ...inner] = received[0].body.resourceSpans[0].scopeSpans[0].spans;
  expect([root, ...inner].map(({ name }) => name)).toEqual([
    'invoke_agent tenon',
    'chat mock',
    'execute_tool read',
    'chat mock',
  ]);
  for (const span of inner) expect(span).toMatchObject({ traceId: root.traceId, parentSpanId: root.spanId });
  expect(inner[0].attributes).toContainEqual({ key: 'gen_ai.usage.input_tokens', value: { intValue: '100' } });
  expect(JSON.stringify(received)).not.toMatch(/private|a\.txt/);

  expect((await tenon(['telemetry', '--otlp', `${endpoint}/v1/traces`])).stdout).toContain('Sent 4 spans.');
  expect(received[1]).toEqual({ ...received[0], key: undefined });
  expect(await run('-p', 'Again')).toMatchObject({ status: 0, stderr: expect.stringContaining('answered 503') });
});

test("the daemon's tasks count in the workspace's report and totals", async () => {
  const { run, tenon } = await testProject({ script: ['Built'] });
  await tenon(['goal', 'add', 'Release']);
  await tenon(['goal', 'task', '1', 'Build']);
  await run('daemon', 'run', '--until-idle');
  const { tasks, totals } = JSON.parse((await tenon(['telemetry', '--json'])).stdout);
  const { total } = JSON.parse((await tenon(['stats', '--all', '--json'])).stdout);
  expect(tasks).toMatchObject([{ title: expect.stringContaining('Build'), status: 'done' }]);
  expect([totals.models, total.inputTokens]).toEqual([1, totals.inputTokens]);
});

test("Harbor's runs are compared by what passed, and a trial without a log counts", async () => {
  const result = (task_name, rewards) =>
    JSON.stringify({ task_name, trial_name: `${task_name}__1`, verifier_result: rewards && { rewards } });
  const { tenon, cwd } = await testProject({
    files: {
      'jobs/new/result.json': '{"n_total_trials": 2}',
      'jobs/new/sort__1/result.json': result('sort', { reward: 1 }),
      'jobs/new/zip__1/result.json': result('zip', { reward: 0.5 }),
      'jobs/old/sort__1/result.json': result('sort', null),
    },
    script: ['Sorted.'],
  });
  await tenon(['-m', 'openai/mock', '-p', 'Sort'], { env: { TENON_HOME: `${cwd}/jobs/new/sort__1/agent/tenon` } });
  const { trials } = JSON.parse((await tenon(['telemetry', 'jobs', '--json'])).stdout);
  expect(trials.map(({ job, task, verdict, models }) => [job, task, verdict, models])).toEqual([
    ['new', 'sort', 'passed', 1],
    ['new', 'zip', 'failed', 0],
    ['old', 'sort', 'error', 0],
  ]);
  expect((await tenon(['telemetry', 'jobs'])).stdout).toMatch(/Sort\n {2}passed.*new: 1 of 2 passed.*old: 0 of 1/s);
});

test('a watch keeps a page current, and leaves one that no longer reloads', async () => {
  const { start, run, read } = await testProject({ script: ['Done.'] });
  const { output, child, done } = start(['telemetry', '--watch', '-o', 'live.html']);
  await expect.poll(() => output.stdout).toContain('current');
  await run('-p', 'Look around');
  await expect.poll(() => read('live.html')).toMatch(/http-equiv="refresh".*Look around/s);
  child.kill('SIGINT');
  await done;
  expect(read('live.html')).not.toContain('http-equiv="refresh"');
});

test('only an earlier report is replaced', async () => {
  const { tenon, read } = await testProject({ files: { 'README.md': '# Mine\n' } });
  for (const more of [[], ['--watch']])
    expect((await tenon(['telemetry', '-o', 'README.md', ...more])).stderr).toContain('is not a report');
  expect(read('README.md')).toBe('# Mine\n');
  for (const _ of ['new', 'again']) expect((await tenon(['telemetry', '-o', 'report.html'])).status).toBe(0);
});
