import { queueConformance, storeConformance } from 'tenon-agent/testing';
import { expect, test, vi } from 'vitest';
import { testAgent } from '../support/agent.ts';
import { testApi } from '../support/api.ts';
import { databaseChecks } from '../support/database.ts';
import { memoryChecks } from '../support/memory.ts';
import { checkGoalsAndMemory, checkQueue, checkSessions, released, releasedHome } from '../support/released.ts';
import { sharedPostgres } from '../support/servers.ts';
import { checkTakeover } from '../support/takeover.ts';
import { soon } from '../support/wait.ts';

const postgres = sharedPostgres();

async function connected(url?: string, options = {}) {
  url ??= await postgres.database();
  return { url, ...(await testAgent({ plugins: { postgres: { url, ...options } } })) };
}
const job = (id: string, name = 'test') => ({ id, name, key: 'k', input: id });
const aborted = (signal: AbortSignal) => new Promise((resolve) => signal.addEventListener('abort', resolve));

test.each(Object.entries(databaseChecks))('%s', async (_, check) => {
  const one = await connected();
  const other = await connected(one.url);
  await check(one.scope.get('db'), other.scope.get('db'), other.agent.dispose);
});

test.each(Object.entries(storeConformance))('the store %s', async (_, check) => {
  await check((await connected()).scope.get('store'));
});

test('the queue forgets the ended jobs of a key', async () => {
  const queue = (await connected()).scope.get('queue');
  await queue.work('test', async () => 'done');
  await queue.submit(job('a'));
  await queue.outcome('a');
  await queue.forget('k');
  expect(await queue.find('a')).toBeUndefined();
});

test.each(Object.entries(queueConformance))('the queue %s', async (_, check) => {
  const { scope, warnings } = await connected();
  await check(scope.get('queue'));
  expect(warnings).toEqual([]);
});

test('jobs that outlast a drain go on in another process, in order', async () => {
  const first = await connected();
  const queue = first.scope.get('queue');
  const begun = vi.fn(({ signal }) => aborted(signal));
  const worker = await queue.work('test', begun);
  for (const id of ['a', 'b']) await queue.submit(job(id));
  await soon(() => expect(begun).toHaveBeenCalled());
  await worker.drain(1);
  await first.agent.dispose();

  const next = (await connected(first.url)).scope.get('queue');
  const ran = [];
  await next.work('test', async ({ id, rerun }) => ran.push([id, rerun]));
  await next.outcome('b');
  expect(ran).toEqual([
    ['a', true],
    ['b', false],
  ]);
});

test('one kind of job goes on when another is drained, and old jobs are forgotten', async () => {
  const { scope, url } = await connected();
  const queue = scope.get('queue');
  const worker = await queue.work('test', async () => 'never');
  await queue.work('other', async ({ publish }) => publish('event'));
  await worker.drain(1000);
  for (const one of [job('a', 'other'), { ...job('b'), key: 'b' }]) await queue.submit(one);
  await queue.outcome('a');
  await postgres.query(url, "UPDATE tenon_jobs SET changed = now() - interval '25 hours'");
  await expect.poll(() => queue.find('a')).toBeUndefined();
  expect(await queue.pending('b')).toEqual(['b']);
  expect(await postgres.query(url, 'SELECT queue_name FROM tenon_dbos.workflow_status')).toEqual([
    { queue_name: 'test' },
  ]);
});

test('an outage that outlasts the lease stops a job, which then goes on', async () => {
  const queue = (await connected(undefined, { leaseSeconds: 2 })).scope.get('queue');
  const stopped = vi.fn();
  const handler = vi.fn(async ({ rerun, signal }) => (rerun ? 'again' : aborted(signal).then(stopped)));
  await queue.work('test', handler);
  await queue.submit(job('a'));
  await soon(() => expect(handler).toHaveBeenCalled());
  await postgres.crash();
  await soon(() => expect(stopped).toHaveBeenCalled()).finally(postgres.start);
  expect(await queue.outcome('a')).toEqual({ output: 'again' });
});

test('a wrong address is refused at once, without its password', async () => {
  const url = (await postgres.database()).replace('tenon@', 'tenon:hunter2@').replace(/test\d+$/, 'nothing');
  const { message } = await connected(url).catch((error) => error);
  expect(message).toMatch(/Cannot connect to PostgreSQL: database "nothing" does not exist/);
  expect(message).not.toContain('hunter2');
});

test("a killed process's session is taken over at once", async () => {
  const url = await postgres.database();
  // For a moment after the server starts, nobody is taken for dead.
  await postgres.query(url, "SELECT pg_sleep_until(pg_postmaster_start_time() + interval '3 seconds')");
  await checkTakeover({ postgres: { url } });
});

test('a process that was taken for dead cannot write, and comes back under a new name', async () => {
  const { scope, url, session, prompt } = await connected(undefined, { leaseSeconds: 1 });
  const { name, signal } = await scope.get('db').presence();
  await postgres.query(url, 'DELETE FROM tenon_processes');
  await expect(prompt('late')).rejects.toThrow('somebody else');
  await expect.poll(() => signal.aborted).toBe(true);
  expect((await scope.get('db').presence()).name).not.toBe(name);
  expect(await scope.get('store').read(session.id)).toBeUndefined();
});

test("a tenant's sessions, turns and memories are hidden from another tenant and from the owner", async () => {
  const remember = { calls: [{ name: 'remember', input: { text: 'The walrus is PRIVATE' } }] };
  const { as, owner, model } = await testApi({
    script: [remember, 'Kept', 'B', 'Owner', 'A'],
    plugins: { postgres: { url: await postgres.database() }, memory: true },
  });
  const [a, key] = [await as('acme'), { 'idempotency-key': 'k' }];
  const { turnId } = (await a.chat('Keep this PRIVATE', key)).body;
  for (const other of [await as('ACME'), owner]) {
    for (const path of ['/api/chat/history', `/api/chat/turn?turnId=${turnId}`])
      expect((await other.raw(path)).status).toBe(404);
    expect((await other.json('/api/sessions')).body).toEqual([]);
    expect((await other.chat('What of the walrus?', key)).status).toBe(200);
  }
  expect(JSON.stringify(model.requests.slice(2))).not.toContain('PRIVATE');
  await a.chat('What of the walrus?', { 'x-session-id': 'later' });
  expect(JSON.stringify(model.requests[4])).toContain('The walrus is PRIVATE');
});

test.each([
  ['sessions', checkSessions],
  ['goals and memories', checkGoalsAndMemory],
  ['unfinished turns', (home, plugins) => checkQueue(home, 'Bob', plugins)],
])('the %s that release 0.1.0 stored go on', async (_, check) => {
  const [home, url] = [await releasedHome(), await postgres.database()];
  await postgres.query(url, home.moved(released('postgres.sql')));
  await check(home, { postgres: { url } });
});

test.each(Object.entries(memoryChecks))('memory: %s', async (_, check) => {
  await check((await testAgent({ plugins: { postgres: { url: await postgres.database() }, memory: true } })).scope);
});
