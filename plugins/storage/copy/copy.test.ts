import { setTimeout as sleep } from 'node:timers/promises';
import { createAgent } from 'tenon-agent';
import { expect, onTestFinished, test } from 'vitest';
import { runCommand, testAgent } from '../../../test/support/agent.ts';
import { testApi } from '../../../test/support/api.ts';

test('a call that waits still does so in the target, and its mark is not counted as a session', async () => {
  const refund = { name: 'refund', description: '', input: { type: 'object' }, needsApproval: true, run: () => 'done' };
  const { agent, scope, cwd, home } = await testAgent({
    plugins: { copy: true },
    tools: [refund],
    approve: () => 'later',
    script: [{ calls: [{ name: 'refund', input: {} }] }],
  });
  const session = await agent.session();
  await session.prompt('Go');
  await session.close();
  const { signal } = new AbortController();
  const copy = () => scope.commands.get('session copy').run({ to: 'sqlite' }, { scope, signal });
  expect(await copy()).toEqual({ copied: [session.id], unchanged: [], failed: [] });
  expect(await copy()).toEqual({ copied: [], unchanged: [session.id], failed: [] });
  const next = await createAgent({ cwd, home, extends: 'bare', plugins: { sqlite: true } });
  onTestFinished(next.dispose);
  expect(await next.sessions.pending()).toMatchObject([{ sessionId: session.id }]);
});

test.each([true, false])('sessions keep their order in a slow store whose keepsTimes is %s', async (keepsTimes) => {
  const { scope } = await testAgent({ plugins: { copy: true } });
  const source = scope.get('sessions').store(scope);
  const ids = Array.from({ length: 20 }, (_, at) => `s${(at * 7) % 20}`);
  for (const [at, id] of ids.entries()) {
    const lease = await source.create({ version: 1, id, workspace: '/work', created: 1 });
    await lease.append([{ type: 'branch', id: 1, parent: null, time: 1 }], 0, id, 1_700_000_000_000 + at);
    await lease.release();
  }
  const [written, underWay] = [[], { now: 0, most: 0 }];
  const caller = scope.child('configured');
  caller.provide('store', {
    list: async () => [],
    read: async (id) => void (await sleep(Number(id.slice(1)))),
    async create({ id }) {
      underWay.most = Math.max(underWay.most, ++underWay.now);
      return {
        keepsTimes,
        append: (_entries, _expected, _title, updated) =>
          sleep(keepsTimes ? 10 : 0).then(() => written.push({ id, updated: keepsTimes ? updated : written.length })),
        release: async () => void underWay.now--,
      };
    },
  });
  const { signal } = new AbortController();
  const copy = (request) => scope.commands.get('session copy').run(request, { scope: caller, signal });
  expect((await copy({ from: 'jsonl' })).copied).toHaveLength(20);
  expect(written.sort((a, b) => a.updated - b.updated).map(({ id }) => id)).toEqual(ids);
  expect(underWay.most).toBeGreaterThan(1);
});

test('a copy keeps the dates, there and back', async () => {
  const { agent, scope } = await testAgent({ plugins: { copy: true } });
  const store = scope.get('sessions').store(scope);
  const lease = await store.create({ version: 1, id: 'a', workspace: '/work', created: 1 });
  await lease.append([{ type: 'branch', id: 1, parent: null, time: 1 }], 0, '', 1_700_000_000_123);
  await lease.release();
  const { signal } = new AbortController();
  const copy = (request) => scope.commands.get('session copy').run(request, { scope, signal });
  await copy({ to: 'sqlite' });
  await agent.sessions.delete('a');
  await copy({ from: 'sqlite' });
  expect(await store.list()).toMatchObject([{ id: 'a', updated: 1_700_000_000_123 }]);
});

test("a tenant's sessions are copied into that tenant's partition, and no other's", async () => {
  const { agent, as, cwd, home } = await testApi({ plugins: { copy: true }, script: ['Yes', 'Yes'] });
  for (const tenant of ['ada', 'bob']) await (await as(tenant)).chat(`from ${tenant}`);
  await runCommand(agent.scope, 'session copy', { to: 'sqlite', tenant: 'ada' });
  const next = await createAgent({ cwd, home, extends: 'bare', plugins: { sqlite: true } });
  onTestFinished(next.dispose);
  const store = next.scope.get('store');
  const lists = await Promise.all([store, store.tenant('ada'), store.tenant('bob')].map((one) => one.list()));
  expect(lists).toMatchObject([[], [{ id: 's', title: 'from ada' }], []]);
});
