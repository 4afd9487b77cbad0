import { once } from 'node:events';
import { createAgent, z } from 'tenon-agent';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { allEvents, client, eventsOf, OWNER, testApi, tokenFor } from '../../../test/support/api.ts';
import { soon } from '../../../test/support/wait.ts';

async function shop(tenants = {}, more = {}) {
  const run = vi.fn(() => 'Refunded');
  const refund = { name: 'refund', description: '', input: z.object({ cents: z.int() }), needsApproval: true, run };
  const script = [{ calls: [{ name: 'refund', input: { cents: 5 } }] }, 'Done'];
  return { run, ...(await testApi({ tools: [refund], script, plugins: { tenants }, ...more })) };
}

async function asked(customer) {
  const events = eventsOf(await customer.raw('/api/chat/stream', { message: 'Refund', approvals: true }));
  const next = async (type) => {
    for (;;) {
      const { value } = await events.next();
      if (!value || value.type === type) return value;
    }
  };
  return { request: await next('approval_request'), next };
}

test("a tenant's call waits for the owner, who lists and answers it, and for nobody else", async () => {
  const { run, owner, as } = await shop({ confirm: ['refund*'], each: { ada: { confirm: ['cancel'] } } });
  const [ada, bob] = [await as('ada'), await as('bob')];
  const { request, next } = await asked(ada);
  const yes = { turnId: request.turnId, approvalId: request.approvalId, approved: true };
  const approve = async (who, body, headers?) => (await who.raw('/api/chat/approve', body, headers)).status;

  expect(await approve(ada, yes)).toBe(403);
  expect(await approve(owner, yes, { 'x-tenant-id': 'ada' })).toBe(403);
  expect(await approve(bob, { ...yes, tenant: 'ada' })).toBe(404);
  await approve(ada, { ...yes, approvalId: `tenant-${yes.approvalId}` });
  expect((await bob.json('/api/approvals')).body).toEqual([]);
  const { body: waiting } = await owner.json('/api/approvals');
  expect(waiting).toMatchObject([{ tenant: 'ada', approver: 'owner', toolName: 'refund', input: { cents: 5 } }]);
  expect(run).not.toHaveBeenCalled();

  expect(await approve(owner, yes)).toBe(200);
  expect(await next('tool_call_end')).toMatchObject({ status: 'ok' });
  expect((await owner.json('/api/approvals')).body).toEqual([]);
});

test('a tenant confirms what the owner lets it', async () => {
  const { as } = await shop({ confirm: ['ref*'] });
  const ada = await as('ada');
  const { request, next } = await asked(ada);
  expect(request.approver).toBe('tenant');
  await ada.json('/api/chat/approve', { ...request, approved: true });
  expect(await next('tool_call_end')).toMatchObject({ status: 'ok' });
});

const turnOf = async (who, turnId) => (await who.json(`/api/chat/turn?turnId=${turnId}`)).body;
const REFUND = { message: 'Refund', approvals: true };

test('a turn that is not streamed suspends, holds nothing, and goes on with the first of two answers', async () => {
  const { run, owner, as } = await shop();
  const ada = await as('ada');
  const { body } = await ada.json('/api/chat', REFUND);
  expect(body).toMatchObject({ stopReason: 'awaiting_approval', pending: [{ toolName: 'refund' }] });
  expect((await owner.json('/api/stats')).body.server).toMatchObject({ activeTurns: 0, openSessions: 0 });
  expect(await turnOf(ada, body.turnId)).toEqual(body);

  const [no, yes] = await Promise.all(
    [false, true].map((approved) => owner.json('/api/chat/approve', { ...body.pending[0], approved })),
  );
  expect([no.status, yes.status]).toEqual([200, 409]);
  const events = await allEvents(
    await ada.raw('/api/chat/stream', undefined, { 'last-event-id': no.body.lastEventId }),
  );
  expect(events.at(-1)).toMatchObject({ type: 'agent_end', text: 'Done', turnId: body.turnId });
  expect(await turnOf(ada, body.turnId)).toMatchObject({ text: 'Done', stopReason: 'done' });
  expect(run).not.toHaveBeenCalled();
});

test('a stream ends at approvalTimeout, and its call can still be approved', async () => {
  const { run, owner, as } = await shop({}, { server: { approvalTimeout: 0 } });
  const ada = await as('ada');
  const { request, next } = await asked(ada);
  expect(await next('agent_end')).toMatchObject({ pending: [{ approvalId: request.approvalId }] });
  await owner.json('/api/chat/approve', { ...request, approved: true });
  await expect.poll(() => turnOf(ada, request.turnId)).toMatchObject({ text: 'Done' });
  expect(run.mock.calls).toMatchObject([[{ cents: 5 }, { context: { tenant: 'ada', claims: { sub: 'ada' } } }]]);
});

test.each(['/api/chat', '/api/chat/abort'])('%s withdraws what waits', async (path) => {
  const { run, owner, agent, cwd } = await shop();
  const { body } = await owner.json('/api/chat', REFUND);
  await owner.json(path, path === '/api/chat' ? { message: 'Never mind' } : {});
  await expect.poll(() => turnOf(owner, body.turnId)).toMatchObject({ stopReason: 'aborted' });
  expect((await owner.json('/api/chat/approve', { ...body.pending[0], approved: true })).status).toBe(404);
  expect(await agent.scope.get('sessions').store(agent.scope).list(`${cwd}#approvals`)).toEqual([]);
  expect(run).not.toHaveBeenCalled();
});

test.each([0, 300])(
  "a sub-agent's call is answered by the id that its stream gave, with approvalTimeout %i",
  async (approvalTimeout) => {
    const run = vi.fn(() => 'Refunded');
    const refund = { name: 'refund', description: '', input: z.object({}), needsApproval: true, run };
    const task = { name: 'task', input: { tasks: [{ agent: 'billing', goal: 'Refund' }] } };
    const { owner } = await testApi({
      agents: { billing: { description: 'Refunds', instructions: 'Mind money.', tools: [refund] } },
      server: { approvalTimeout },
      script: [{ calls: [task] }, { calls: [{ name: 'refund' }] }, 'Paid', 'Done'],
    });
    const { request, next } = await asked(owner);
    if (approvalTimeout === 0) await next('agent_end');
    expect((await owner.json('/api/chat/approve', { ...request, approved: true })).status).toBe(200);
    await expect.poll(() => turnOf(owner, request.turnId)).toMatchObject({ text: 'Done' });
    expect(run).toHaveBeenCalledOnce();
  },
);

test('a call that a tool makes waits in its running turn', async () => {
  const run = vi.fn(() => 'Refunded');
  const plain = { description: '', input: z.object({}) };
  const tools = [
    { ...plain, name: 'refund', needsApproval: true, run },
    { ...plain, name: 'outer', needsApproval: false, run: (_, { call }) => call('refund', {}) },
  ];
  const { owner } = await testApi({ tools, script: [{ calls: [{ name: 'outer' }] }, 'Done'] });
  const turn = owner.json('/api/chat', REFUND);
  await expect.poll(async () => (await owner.json('/api/approvals')).body).toHaveLength(1);
  const [waiting] = (await owner.json('/api/approvals')).body;
  await owner.json('/api/chat/approve', { ...waiting, approved: true });
  expect([(await turn).body.text, run.mock.calls.length]).toEqual(['Done', 1]);
});

test.each([{}, { 'x-session-id': 'mine' }])(
  'with the headers %j, a finished turn is found after a restart',
  async (named) => {
    const { api, agent, cwd, home } = await testApi({ script: ['Hello'] });
    const headers = { authorization: `Bearer ${OWNER}`, ...named };
    const body = JSON.stringify({ message: 'Hi', wait: false });
    const { turnId } = await (
      await api.fetch(new Request('http://localhost/api/chat', { method: 'POST', headers, body }))
    ).json();
    await api.drain();
    await agent.dispose();
    const next = await createAgent({ cwd, home, extends: 'bare', plugins: { server: { token: OWNER } } });
    onTestFinished(next.dispose);
    const owner = client(OWNER, undefined, next.scope.get('server').fetch);
    expect(await turnOf(owner, turnId)).toMatchObject({ text: 'Hello', stopReason: 'done', turnId });
    expect((await owner.json('/api/chat/turn?turnId=other')).status).toBe(404);
  },
);

test("a WebSocket lets a tenant approve no more, and refuses a message's unknown keys", async () => {
  const { api, run } = await shop();
  const socket = new WebSocket(`${(await api.listen({ port: 0 })).url}/ws`, [`bearer.${await tokenFor('ada')}`]);
  onTestFinished(() => socket.terminate());
  const send = (message) => socket.send(JSON.stringify(message));
  const errors = [];
  socket.on('message', (data) => {
    const event = JSON.parse(data);
    if (event.type === 'approval_request') send({ ...event, type: 'approve', approved: true });
    if (event.type === 'error') errors.push(event.status);
  });
  await once(socket, 'open');
  send({ type: 'chat', message: 'Refund', context: {} });
  send({ type: 'chat', message: 'Refund' });
  await soon(() => expect(errors).toEqual([400, 403]));
  expect(run).not.toHaveBeenCalled();
});

test.each(['context', 'schema'])("a request's %s is refused by name", async (key) => {
  const { owner } = await shop();
  for (const path of ['/api/chat', '/api/chat/stream'])
    expect(await owner.json(path, { message: 'Hi', [key]: {} })).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining(key) },
    });
});
