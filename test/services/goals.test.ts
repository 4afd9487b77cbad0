import { expect, test } from 'vitest';
import { checkCrashes, checkFence, testGoals } from '../support/goals.ts';
import { sharedPostgres } from '../support/servers.ts';

const postgres = sharedPostgres();

const shared = async () => ({ postgres: { url: await postgres.database() }, goals: { project: 'shop' } });

test('a worker that comes back late cannot finish a task', async () => {
  const plugins = await shared();
  await checkFence((await testGoals({ plugins })).scope, (await testGoals({ plugins })).scope);
});

test('a task is added and approved on one machine, and done on another, across a crash of the database', async () => {
  const plugins = { ...(await shared()), permissions: { ask: ['write'] }, daemon: { poll: 2 } };
  const script = [{ calls: [{ name: 'write', input: { path: 'a.txt', content: 'a' } }] }, 'Written'];
  const [desk, worker] = [await testGoals({ plugins }), await testGoals({ extends: 'minimal', plugins, script })];
  await worker.serve();
  await desk.board.add({ title: 'goal', tasks: [{ title: 'task' }] });
  await expect.poll(desk.statuses).toEqual(['waiting']);
  await postgres.crash();
  await postgres.start();
  await expect.poll(() => desk.command('goal approve', { task: 1 })).toBeDefined();
  await expect.poll(() => desk.command('goal list')).toMatchObject([{ status: 'completed' }]);
  expect((await desk.board.task(1)).result).toBe('Written');
});

test('workers that reach a cron time together add one goal', async () => {
  const plugins = { ...(await shared()), daemon: { triggers: { t: { cron: '* * * * * *' } } } };
  const workers = await Promise.all([1, 2, 3].map(() => testGoals({ plugins, script: Array(99).fill('ok') })));
  await Promise.all(workers.map(({ serve }) => serve()));
  await expect.poll(async () => (await workers[0].board.list(99)).length).toBeGreaterThan(1);
  const keys = await workers[0].scope.get('db').query<{ key: string }>('SELECT key FROM tenon_goals');
  const times = keys.map(({ key }) => Number(/\d+/.exec(key)?.[0]) / 1000);
  expect(times).toEqual([...new Set(times.map(Math.floor))]);
});

test('kill -9 of three workers at random moments loses no task and finishes none twice', async () => {
  await checkCrashes(3, 9, await shared());
});
