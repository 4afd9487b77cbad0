import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOf } from 'tenon-agent/kernel';
import type { ProviderRequest } from 'tenon-agent/plugins/models';
import { expect, test } from 'vitest';
import { testGoals } from '../../../test/support/goals.ts';
import { skipWaits } from '../../../test/support/host.ts';

const asked = ({ messages: [first] }: ProviderRequest) => (first?.type === 'user' ? textOf(first.content) : '');
const titleOf = (request: ProviderRequest) => /Task: (\w+)/.exec(asked(request))?.[1] ?? '';
const write = (content: string) => ({ calls: [{ name: 'write', input: { path: 'a.txt', content } }] });
const hang = ({ signal }: ProviderRequest) =>
  new Promise<string>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
const asking = { extends: 'minimal', plugins: { permissions: { ask: ['write'] }, daemon: { concurrency: 1 } } };

test('a task gets the results that it depends on, and higher priorities go first', async () => {
  const echo = (request: ProviderRequest) => `result of ${titleOf(request)}`;
  const { board, drain, model, scope, cwd } = await testGoals({
    plugins: { daemon: { concurrency: 1 } },
    script: Array(3).fill(echo),
  });
  await board.add({
    title: 'low',
    tasks: [
      { title: 'b', depends: ['a'] },
      { title: 'a', name: 'a' },
    ],
  });
  await board.add({ title: 'high', priority: 1, tasks: [{ title: 'urgent' }] });
  expect(await drain()).toEqual({ ended: { done: 3 }, waiting: [], capped: false, exitCode: 0 });
  expect(model.requests.map(titleOf)).toEqual(['urgent', 'a', 'b']);
  expect(model.requests.map(asked)[2]).toContain('result of a');
  expect(await scope.get('sessions').store(scope).list(cwd)).toEqual([]);
});

test('an outage of the host holds the queue, and counts against no task', async () => {
  const down = Object.assign(new Error('429 Slow down'), { status: 429, retryAfterMs: 600_000 });
  const { board, drain, agent } = await testGoals({
    plugins: { daemon: { concurrency: 1, maxTurns: 2 } },
    script: [...Array(5).fill(down), 'a', 'b', 'c'],
  });
  await board.add({ title: 'held', tasks: ['a', 'b', 'c'].map((title) => ({ title, retries: 0 })) });
  const waits = skipWaits(agent.scope);
  expect(await drain()).toMatchObject({ ended: { done: 3 }, exitCode: 0 });
  expect(waits).toEqual(Array(5).fill(600_000));
});

test('--until-idle ends in an outage of over an hour, and leaves the tasks for the next run', async () => {
  const down = Object.assign(new Error('429 Slow down'), { status: 429, retryAfterMs: 4_000_000 });
  const { board, drain, statuses } = await testGoals({ script: [down, 'a'] });
  await board.add({ title: 'held', tasks: [{ title: 'a', retries: 0 }] });
  expect([(await drain()).exitCode, await statuses()]).toEqual([1, ['pending']]);
  expect(await drain()).toMatchObject({ ended: { done: 1 }, exitCode: 0 });
});

test('a failure is retried, skipped, or aborts the goal', async () => {
  const step = (request: ProviderRequest) => {
    const title = titleOf(request);
    if (title === 'slow') return hang(request);
    return title === 'bad' || (title === 'flaky' && !asked(request).includes('earlier attempt'))
      ? 'FAILED: oops'
      : 'ok';
  };
  const { board, drain, statuses } = await testGoals({ script: Array(20).fill(step) });
  await board.add({
    title: 'retry',
    tasks: [
      { title: 'flaky', retries: 1, backoff: 0.02 },
      { title: 'bad', retries: 2, backoff: 0 },
    ],
  });
  await board.add({
    title: 'skip',
    tasks: [
      { title: 'bad', name: 'a', onFailure: 'skip' },
      { title: 'b', depends: ['a'] },
    ],
  });
  await board.add({
    title: 'abort',
    tasks: [{ title: 'slow' }, { title: 'bad', onFailure: 'abort' }, { title: 'c', approval: true }],
  });
  await drain();
  expect(await board.tasks(1)).toMatchObject([
    { status: 'done', attempt: 2, error: null },
    { status: 'failed', attempt: 3 },
  ]);
  expect([await statuses(2), await statuses(3)]).toEqual([
    ['skipped', 'done'],
    ['aborted', 'failed', 'aborted'],
  ]);
});

test('a task that needs approval waits, holds up only what depends on it, and fails if denied', async () => {
  const { scope, board, command, drain, statuses } = await testGoals({ script: ['ok', 'ok', 'ok'] });
  const tasks = [
    { title: 'a', name: 'a', approval: true },
    { title: 'b', depends: ['a'] },
    { title: 'c' },
    { title: 'd', approval: true, retries: 3 },
  ];
  await board.add({ title: 'g', tasks });
  expect([(await drain()).waiting, await statuses()]).toEqual([
    [1, 4],
    ['waiting', 'pending', 'done', 'waiting'],
  ]);
  await command('goal approve', { task: 1 });
  await command('goal deny', { task: 4, reason: 'Too risky' });
  expect(
    (await scope.get('driver').call(scope, 'goal status', { goal: 1 }, new AbortController().signal)).text,
  ).toMatch(/Task 4 +denied/);
  await drain();
  expect([await statuses(), (await board.task(4)).error]).toEqual([
    ['done', 'done', 'done', 'failed'],
    'Not approved. Too risky',
  ]);
});

test('a call that needs approval shows its arguments, risk and diff, and gives up its slot meanwhile', async () => {
  const { board, command, serve, statuses, cwd, model } = await testGoals({
    ...asking,
    script: [write('new\n'), 'other', write('new\n'), 'ok'],
  });
  await serve();
  await board.add({ title: 'g', tasks: [{ title: 'a' }, { title: 'b' }] });
  await expect.poll(statuses).toEqual(['waiting', 'done']);
  const [{ request }] = await command('goal waiting');
  expect(request).toMatchObject({
    tool: 'write',
    input: { path: 'a.txt' },
    risk: expect.any(String),
    diff: expect.stringContaining('+new'),
  });
  await expect(command('goal approve', { task: 1, request: 'other' })).rejects.toThrow('asks for something else');
  expect(existsSync(join(cwd, 'a.txt'))).toBe(false);
  await command('goal approve', { task: 1, request: request.id });

  // One reply is for one call.
  await expect.poll(async () => (await board.waiting())[0]?.request?.id ?? request.id).not.toBe(request.id);
  await command('goal deny', { task: 1, reason: 'Once is enough' });
  await expect.poll(statuses).toEqual(['done', 'done']);
  expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('new\n');
  expect(JSON.stringify(model.requests.at(-1)?.messages)).toContain('Once is enough');
});

test('an approval outlasts the daemon, and holds only for what was shown', async () => {
  const { board, command, drain, cwd, model } = await testGoals({ ...asking, script: [write('new\n'), 'ok'] });
  const file = join(cwd, 'a.txt');
  await board.add({ title: 'g', tasks: [{ title: 'a' }] });
  expect((await drain()).waiting).toEqual([1]);
  await command('goal approve', { task: 1 });
  writeFileSync(file, '');
  expect((await drain()).waiting).toEqual([1]);
  await command('goal approve', { task: 1 });
  expect((await drain()).ended).toEqual({ done: 1 });
  expect(model.requests.at(-1)?.messages.filter(({ type }) => type === 'tool')).toMatchObject([{ isError: false }]);
  expect(readFileSync(file, 'utf8')).toBe('new\n');
});

test('a call that release 0.1.0 left waiting runs once it is approved', async () => {
  const { agent, board, command, drain, cwd } = await testGoals({ ...asking, script: [write('new\n'), 'ok'] });
  await board.add({ title: 'g', tasks: [{ title: 'a' }] });
  await drain();
  const { session, request } = await board.task(1);
  const path = agent.scope.get('sessions').store(agent.scope).pathOf(session);
  writeFileSync(path, readFileSync(path, 'utf8').replace(/,"recordsStarts":true(.*\n)[\s\S]*/, '$1'));
  const { tool, input, effects, diff } = request;
  const digest = createHash('sha256').update(JSON.stringify({ tool, input, effects, diff })).digest('hex');
  await agent.scope.get('db').run('UPDATE tenon_tasks SET request = $1', [JSON.stringify({ ...request, digest })]);
  await command('goal approve', { task: 1 });
  expect([(await drain()).ended, readFileSync(join(cwd, 'a.txt'), 'utf8')]).toEqual([{ done: 1 }, 'new\n']);
});

test('a running goal takes new tasks, and pausing it stops its task until it is resumed', async () => {
  const { board, serve, statuses, model } = await testGoals({ script: [hang, 'first', 'second'] });
  await serve();
  await board.add({ title: 'g', tasks: [{ title: 'a' }] });
  await expect.poll(() => model.requests.length).toBe(1);
  await board.pause(1);
  await expect.poll(statuses).toEqual(['pending']);
  model.steps[0] = async () => `added ${await board.addTasks(1, [{ title: 'b', depends: [1] }])}`;
  await board.resume(1);
  await expect.poll(statuses).toEqual(['done', 'done']);
  expect(model.requests[1]?.messages).toEqual(model.requests[0]?.messages);
  expect(model.requests.map(asked)[2]).toContain('added 2');
});

test('a task fails at its cap, and at the cap for the day the rest wait', async () => {
  const usage = { inputTokens: 1_000_000 };
  const { board, drain, statuses, model } = await testGoals({
    plugins: {
      daemon: { maxCost: 1, maxCostPerDay: 2, concurrency: 1 },
      models: { 'scripted/model': { price: { input: 1, output: 1 } } },
    },
    script: [{ calls: [{ name: 'none' }], usage }, { text: 'ok', usage }, 'never'],
  });
  await board.add({ title: 'g', tasks: [{ title: 'a', retries: 1, backoff: 0 }, { title: 'b' }] });
  await drain();
  expect(await board.task(1)).toMatchObject({
    status: 'failed',
    cost: 1,
    error: expect.stringContaining('spent its $1'),
  });
  await board.addTasks(1, [{ title: 'c' }]);
  expect([(await drain()).capped, (await drain()).capped, model.requests.length]).toEqual([true, true, 2]);
  expect(await statuses()).toEqual(['failed', 'done', 'pending']);
  expect((await drain()).exitCode).toBe(4);
});

test('a skill shapes its task, and a script runs under the rules with the results before it', async () => {
  const { command, board, drain, model } = await testGoals({
    extends: 'code',
    discover: true,
    homeFiles: {
      '.tenon/skills/haiku/SKILL.md': '---\nname: haiku\ndescription: Poems\n---\nWrite seventeen syllables.',
      '.tenon/scripts/show/script.yaml': 'description: Show\nentrypoint: run.sh\nargs:\n  - name: who\n',
      '.tenon/scripts/show/run.sh': 'echo "$SCRIPT_ARG_WHO"; cat "$TENON_TASK"',
    },
    script: ['a poem'],
  });
  await command('goal add', { title: 'g' });
  await command('goal task', { goal: 1, title: 'about rain', skill: 'haiku' });
  await command('goal task', { goal: 1, title: 'print', script: 'show', arg: ['who=$(me)'], depends: [1] });
  expect((await drain()).waiting).toEqual([2]);
  expect(model.requests.map(asked)[0]).toMatch(/seventeen syllables.*about rain/s);
  await command('goal approve', { task: 2 });
  await drain();
  expect((await board.task(2)).result).toMatch(/^\$\(me\)\n.*"result":"a poem"/);
});

test('a task whose session somebody else has open waits for it', async () => {
  const { board, serve, statuses, model, agent } = await testGoals({ script: [hang, 'ok'] });
  const stop = await serve();
  await board.add({ title: 'g', tasks: [{ title: 'a' }] });
  await expect.poll(() => model.requests.length).toBe(1);
  await stop();
  const other = await agent.session({ id: `${(await board.task(1)).session}` });
  await serve();
  await expect.poll(statuses).toEqual(['running']);
  await other.close();
  await expect.poll(statuses).toEqual(['done']);
});

test('a cost that is unknown is null, for the task and for its goal', async () => {
  const { board, drain } = await testGoals({ script: [{ text: 'ok', usage: { inputTokens: 1000 } }] });
  await board.add({ title: 'g', tasks: [{ title: 'a' }, { title: 'b', approval: true }] });
  await drain();
  expect(await board.tasks(1)).toMatchObject([{ cost: null, pricedCost: 0 }, { cost: 0 }]);
  expect(await board.goal(1)).toMatchObject({ cost: null, pricedCost: 0 });
});

test('a script that was cut short does not run again unless a person or its retries say so', async () => {
  const { board, serve, drain, statuses, cwd } = await testGoals({
    extends: 'code',
    discover: true,
    plugins: { permissions: { allow: ['script(ship)'] } },
    homeFiles: {
      '.tenon/scripts/ship/script.yaml': 'description: Ship\nentrypoint: run.sh\n',
      '.tenon/scripts/ship/run.sh': 'echo ran >> log; test -e quick || sleep 30',
    },
  });
  const log = () => readFileSync(join(cwd, 'log'), 'utf8');
  await board.add({ title: 'g', tasks: [{ title: 'a', script: 'ship' }] });
  const stop = await serve();
  await expect.poll(log).toBe('ran\n');
  await stop();
  writeFileSync(join(cwd, 'quick'), '');
  await drain();
  expect([await board.task(1), log()]).toMatchObject([
    { status: 'failed', error: expect.stringContaining('tenon goal retry 1') },
    'ran\n',
  ]);
  await board.retry(1);
  await drain();
  expect([await statuses(), log()]).toEqual([['done'], 'ran\nran\n']);
});

test('a script whose command was still waiting for approval at a stop runs once it is approved', async () => {
  const { board, drain, statuses } = await testGoals({
    extends: 'code',
    discover: true,
    plugins: { permissions: { allow: ['script(ship)'], ask: ['bash'] } },
    homeFiles: {
      '.tenon/scripts/ship/script.yaml': 'description: Ship\nentrypoint: run.sh\n',
      '.tenon/scripts/ship/run.sh': 'echo ran',
    },
  });
  await board.add({ title: 'g', tasks: [{ title: 'a', script: 'ship' }] });
  await drain();
  expect(await board.waiting()).toMatchObject([{ request: { tool: 'bash' } }]);
  await board.reply(1, { approved: true });
  await drain();
  expect(await statuses()).toEqual(['done']);
});
