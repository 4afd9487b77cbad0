import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import fc from 'fast-check';
import { createAgent } from 'tenon-agent';
import { scriptedModel } from 'tenon-agent/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { allEvents, client, eventsOf, OWNER, testApi } from '../../../test/support/api.ts';
import { skipWaits } from '../../../test/support/host.ts';
import { soon } from '../../../test/support/wait.ts';

/** A step that says a word, and then waits to be let go. */
function held(text = 'Done') {
  let go = null;
  const released = new Promise((resolve) => (go = resolve));
  return { go, step: ({ onText }) => Promise.all([onText('Wait. '), released]).then(() => text) };
}
/** The owner's client of another agent, which serves these folders once the first has ended. */
async function servedAgain({ plugins, ...options }) {
  const next = await createAgent({ extends: 'bare', ...options, plugins: { server: { token: OWNER }, ...plugins } });
  onTestFinished(next.dispose);
  return client(OWNER, undefined, next.scope.get('server').fetch);
}
const texts = ({ body }) => body.messages.map(({ text }) => text);
const touch = { calls: [{ name: 'bash', input: { command: 'touch made' } }] };

test('a session goes on from turn to turn, in order, and comes back whole after it has left memory', async () => {
  const { owner, model } = await testApi({ script: ['One', 'Two'], server: { idle: 0 } });
  const [first, second] = await Promise.all([owner.chat('First'), owner.chat('Second')]);
  expect(first).toMatchObject({ status: 200, body: { text: 'One', sessionId: 's', stopReason: 'done' } });
  expect([second.body.text, model.requests[1].messages.length]).toEqual(['Two', 3]);
  expect(texts(await owner.json('/api/chat/history'))).toEqual(['First', 'One', 'Second', 'Two']);
  expect((await owner.json('/api/chat/history?limit=1')).body).toMatchObject({
    more: true,
    messages: [{ text: 'Two' }],
  });
  expect((await owner.json('/api/sessions')).body).toMatchObject([{ id: 's', title: 'First' }]);
  expect((await owner.json('/api/stats')).body).toMatchObject({
    today: { turns: 2, cost: null },
    server: { openSessions: 0 },
  });
});

test('an outage fails the turn of a caller who waits, and holds those in line and those that nobody waits for', async () => {
  const down = () => Object.assign(new Error('429 Slow down'), { status: 429, retryAfterMs: 600_000 });
  const { go, step } = held();
  const failsLater = (request) => step(request).then(() => Promise.reject(down()));
  const { owner, agent, model } = await testApi({ script: [failsLater, down(), 'Two', down(), 'Three'] });
  const first = owner.chat('First');
  await expect.poll(() => model.requests.length).toBe(1);
  const second = await owner.raw('/api/chat/stream', { message: 'Second' });
  skipWaits(agent.scope);
  go();
  expect([(await first).status, (await allEvents(second)).at(-1).text]).toEqual([502, 'Two']);
  vi.advanceTimersByTime(1);
  const { turnId } = (await owner.json('/api/chat', { message: 'Third', wait: false })).body;
  const third = await owner.raw('/api/chat/stream', undefined, { 'last-event-id': `${turnId}:0` });
  expect((await allEvents(third)).at(-1).text).toBe('Three');
});

test('a stream that breaks goes on after its last event, and the turn never notices', async () => {
  const { go, step } = held();
  const { owner, model } = await testApi({ script: [step] });
  let last = null;
  for await (last of eventsOf(await owner.raw('/api/chat/stream', { message: 'Hi' }))) if (last.delta) break;
  const again = { 'last-event-id': last.id };
  const resumed = [
    await owner.raw('/api/chat/stream', undefined, again),
    await owner.raw('/api/chat/stream', { message: 'Hi' }, again),
  ];
  go();
  for (const response of resumed)
    expect(await allEvents(response)).toMatchObject([{ delta: 'Done' }, { type: 'agent_end', text: 'Done' }]);
  expect(model.requests).toHaveLength(1);
});

test('a repeat with the same key runs once, after a restart too, and another message with it is refused', async () => {
  const { owner, agent, cwd, home, model } = await testApi({ script: ['Once'] });
  const key = { 'idempotency-key': 'k' };
  const [first, second] = await Promise.all([owner.chat('Pay', key), owner.chat('Pay', key)]);
  expect([second.body, model.requests.length]).toEqual([first.body, 1]);
  expect((await owner.chat('Pay more', key)).status).toBe(422);
  await agent.dispose();

  const later = await servedAgain({ cwd, home });
  expect((await later.chat('Pay', key)).body).toEqual(first.body);
  expect(texts(await later.json('/api/chat/history'))).toEqual(['Pay', 'Once']);
});

test('a turn that outlasts the drain goes on at the next start, with its message stored once', async () => {
  const { owner, api, agent, cwd, home, model } = await testApi({ script: [held().step], server: { drain: 0 } });
  const { turnId } = (await owner.json('/api/chat', { message: 'Work', wait: false })).body;
  await soon(() => expect(model.requests).toHaveLength(1));
  await api.drain();
  expect([(await owner.json('/ready')).status, (await owner.chat('Late')).status]).toEqual([503, 503]);
  await agent.dispose();

  const later = await servedAgain({ cwd, home, model: 'scripted/any', plugins: { model: scriptedModel(['Whole']) } });
  await soon(async () => expect((await later.json(`/api/chat/turn?turnId=${turnId}`)).body.text).toBe('Whole'));
  expect(texts(await later.json('/api/chat/history'))).toEqual(['Work', 'Wait. ', 'Whole']);
});

test('abort stops the running turn and those that wait', async () => {
  const { owner, model } = await testApi({ script: [held().step, 'Next'] });
  const turns = [owner.chat('One'), owner.chat('Two')];
  await soon(() => expect(model.requests).toHaveLength(1));
  expect((await owner.json('/api/chat/abort', {})).body).toEqual({ aborted: 2 });
  expect((await Promise.all(turns)).map(({ body }) => body.stopReason)).toEqual(['aborted', 'aborted']);
  expect((await owner.chat('Three')).body.text).toBe('Next');
});

test('a call that needs approval runs only if the caller offered to answer, and says yes', async () => {
  const { owner, cwd } = await testApi({ extends: 'minimal', script: [touch, 'No', touch, 'No', touch, 'Yes'] });
  await owner.chat('Nobody to ask');
  for (const approved of [false, true]) {
    expect(existsSync(join(cwd, 'made'))).toBe(false);
    const response = await owner.raw('/api/chat/stream', { message: 'Ask me', approvals: true });
    const turnId = response.headers.get('x-turn-id');
    for await (const { approvalId } of eventsOf(response))
      if (approvalId) await owner.json('/api/chat/approve', { turnId, approvalId, approved });
  }
  expect(existsSync(join(cwd, 'made'))).toBe(true);
});

test('a WebSocket chats, approves and aborts, and needs a token and a known origin', async () => {
  const { api, cwd } = await testApi({ extends: 'minimal', script: [touch, held().step] });
  const url = `${(await api.listen({ port: 0 })).url}/ws`;
  const refusal = async (...args) => (await once(new WebSocket(url, ...args), 'error'))[0].message;
  expect(await refusal()).toContain('401');
  expect(await refusal([`bearer.${OWNER}`], { origin: 'https://other.test' })).toContain('403');

  const socket = new WebSocket(url, ['tenon', `bearer.${OWNER}`]);
  const events = [];
  const send = (message) => socket.send(JSON.stringify(message));
  socket.on('message', (data) => {
    const event = JSON.parse(data);
    events.push(event);
    if (event.type === 'approval_request') send({ ...event, type: 'approve', approved: true });
    if (event.type === 'text_delta') send({ type: 'abort' });
  });
  await once(socket, 'open');
  socket.send('{');
  send({ type: 'chat', message: 'Go' });
  await soon(() => expect(events.at(-1)).toMatchObject({ type: 'agent_end', stopReason: 'aborted' }));
  expect(events.slice(0, 2)).toMatchObject([{ type: 'error', status: 400 }, { type: 'accepted' }]);
  expect(existsSync(join(cwd, 'made'))).toBe(true);
});

test('a malformed or oversized request gets a 4xx, and reaches no model', async () => {
  const { owner, model } = await testApi();
  const junk = fc.oneof(fc.string(), fc.json(), fc.constantFrom('{"message":" "}', '{"message":1}', '['.repeat(1e5)));
  await fc.assert(
    fc.asyncProperty(junk, async (body) => (await owner.raw('/api/chat', body)).status === 400),
    { seed: 1 },
  );
  for (const id of ['..', '', '100%', 'a%0Ab', 'Zoë', 'x'.repeat(513)])
    expect((await owner.chat('Hi', { 'x-session-id': id })).status).toBe(400);
  expect((await owner.chat('x'.repeat(2 ** 20))).status).toBe(413);
  expect((await owner.chat('Hi', { 'content-length': '99999999' })).status).toBe(413);
  expect((await owner.json('/api/chat', { message: 'Hi', attachments: ['missing'] })).status).toBe(422);
  expect(model.requests).toEqual([]);
});

test('past its limit of turns it answers 429, until one ends', async () => {
  const { go, step } = held();
  const { owner } = await testApi({ script: [step, 'Again'], server: { maxActive: 1 } });
  const first = await owner.raw('/api/chat/stream', { message: 'One' });
  const refused = await owner.chat('Two', { 'x-session-id': 'other' });
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '1']);
  go();
  await allEvents(first);
  await soon(async () => expect((await owner.chat('Two')).status).toBe(200));
});

test("a model's failure is a 502, whose cause only the owner is told", async () => {
  const failure = Object.assign(new Error('bad key sk-host'), { status: 401 });
  const { owner, as, warnings } = await testApi({ script: [failure, failure] });
  expect(await owner.chat('Hi')).toMatchObject({ status: 502, body: { error: expect.stringContaining('bad key') } });
  const told = await (await as('a')).chat('Hi');
  expect([told.status, told.body.error.includes('sk-host'), warnings.join().includes('bad key')]).toEqual([
    502,
    false,
    true,
  ]);
});

test('the OpenAPI document has what the routes take', async () => {
  const { paths } = (await (await testApi()).using('').json('/openapi.json')).body;
  expect(paths['/api/chat'].post.requestBody.content['application/json'].schema.required).toEqual(['message']);
  expect(paths['/api/chat/history'].get.parameters[0]).toMatchObject({ name: 'X-Session-Id', required: true });
});

test('a client that does not read holds up no turn, and is sent only what is still kept when it does', async () => {
  const piece = 'x'.repeat(50_000);
  async function flood({ onText }) {
    for (let count = 0; count < 800; count++) await new Promise((next) => setImmediate(next, onText(piece)));
    return 'Done';
  }
  const { api, owner } = await testApi({ script: [flood, 'Next'], server: { origins: ['https://app.test'] } });
  const { url } = await api.listen({ port: 0 });
  const headers = { authorization: `Bearer ${OWNER}`, 'x-session-id': 's', origin: 'https://app.test' };
  const [stalled] = await once(
    request(`${url}/api/chat/stream`, { method: 'POST', headers }).end('{"message":"Go"}'),
    'response',
  );
  expect(stalled.headers['access-control-allow-origin']).toBe('https://app.test');
  expect((await owner.chat('After it')).body.text).toBe('Next');
  const text = Buffer.concat(await stalled.toArray()).toString();
  // Of 40 MB, what arrives is what the system's buffers took and the last of the events.
  expect(text.length).toBeLessThan(15e6);
  expect(text.slice(-500)).toContain('"agent_end"');
});

test("another project's session of the same name is neither shown nor continued", async () => {
  const { owner, agent, home } = await testApi({ script: ['One'] });
  await owner.chat('First');
  await agent.dispose();
  const there = await servedAgain({ cwd: home, home });
  expect([(await there.json('/api/chat/history')).status, (await there.chat('Hi')).status]).toEqual([404, 422]);
});

test("in one SQLite file, another agent's tenant of the same name shares no session", async () => {
  const { owner, as, agent, home } = await testApi({ script: ['One', 'Two'], plugins: { sqlite: true } });
  for (const caller of [owner, await as('a')]) await caller.chat('First');
  await agent.dispose();
  const there = await servedAgain({ cwd: home, home, plugins: { sqlite: true } });
  for (const headers of [{}, { 'x-tenant-id': 'a' }])
    expect((await there.json('/api/chat/history', undefined, headers)).status).toBe(404);
  expect((await there.chat('Hi')).status).toBe(422);
});

test('an acknowledged message waits for whoever has its session, unless it is aborted', async () => {
  const { owner, agent } = await testApi({ script: ['One', 'Two'], server: { idle: 0 } });
  await owner.chat('First');
  const elsewhere = await agent.scope.get('sessions').open(agent.scope, { id: 's' });
  const dropped = await owner.raw('/api/chat/stream', { message: 'Dropped' });
  await owner.json('/api/chat/abort', {});
  expect((await allEvents(dropped)).at(-1).stopReason).toBe('aborted');
  const { turnId } = (await owner.json('/api/chat', { message: 'Second', wait: false })).body;
  await new Promise((resolve) => setTimeout(resolve, 50));
  await elsewhere.scope.dispose();
  const turn = () => owner.json(`/api/chat/turn?turnId=${turnId}`);
  await soon(async () => expect((await turn()).body.text).toBe('Two'));
});

test('the session and the idempotency key may be named in the body, unless a header says otherwise', async () => {
  const { owner, model, agent } = await testApi({ script: ['One'] });
  const body = { message: 'Hi', sessionId: 'mine', idempotencyKey: 'k' };
  const send = (headers) => owner.json('/api/chat', body, headers);
  const bare = { method: 'POST', body: JSON.stringify(body), headers: { authorization: `Bearer ${OWNER}` } };
  const first = await (await agent.scope.get('server').fetch(new Request('http://localhost/api/chat', bare))).json();
  expect(first).toMatchObject({ sessionId: 'mine', text: 'One' });
  expect((await send({ 'x-session-id': 'mine', 'idempotency-key': 'k' })).body).toEqual(first);
  expect(await send({ 'x-session-id': 'other' })).toMatchObject({ status: 400 });
  expect(model.requests).toHaveLength(1);
});

test('a very long reply that comes all at once is streamed whole', async () => {
  const text = Array.from({ length: 200_000 }, (_, at) => `w${at} `);
  const { owner } = await testApi({ script: [{ text }] });
  const events = await allEvents(await owner.raw('/api/chat/stream', { message: 'Go' }));
  expect(events.map(({ delta = '' }) => delta).join('') === text.join('')).toBe(true);
  expect(events.at(-1).stopReason).toBe('done');
});

test("a tenant's stream tells of a hand-off", async () => {
  const agents = { billing: { description: 'Refunds', instructions: 'Mind money.', handoff: true } };
  const { as } = await testApi({ agents, script: [{ calls: [{ name: 'transfer_to_billing' }] }, 'Yes?'] });
  const events = await allEvents(await (await as('ann')).raw('/api/chat/stream', { message: 'Refund me' }));
  expect(events.find(({ type }) => type === 'handoff')).toMatchObject({ from: null, to: 'billing' });
});
