import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { OWNER, testApi, tokenFor } from '../../../test/support/api.ts';
import { soon } from '../../../test/support/wait.ts';

const holding = (home, text) =>
  readdirSync(home, { recursive: true })
    .map((name) => join(home, String(name)))
    .filter((path) => statSync(path).isFile() && readFileSync(path).includes(text));

async function served(options) {
  const made = await testApi(options);
  const remove = async (id, tenant?) => {
    const headers = { authorization: `Bearer ${tenant ? await tokenFor(tenant) : OWNER}` };
    const url = `http://localhost/api/sessions/${encodeURIComponent(id)}`;
    return (await made.api.fetch(new Request(url, { method: 'DELETE', headers }))).status;
  };
  return { ...made, remove };
}

test.each(['auth0|a@b.c', 'a/../b?c#d', '100%25', ' Zoë 😀 '])('the id %j works in a header and a path', async (id) => {
  const { owner, remove } = await served({ script: ['Hi'] });
  const named = { 'x-session-id': encodeURIComponent(id) };
  const { body, headers } = await owner.chat('Hello', named);
  expect([body.sessionId, decodeURIComponent(headers.get('x-session-id'))]).toEqual([id, id]);
  expect((await owner.json('/api/sessions')).body).toMatchObject([{ id }]);
  expect((await owner.json('/api/chat/history', undefined, named)).body.messages).toHaveLength(2);
  expect([await remove(id), await remove(id)]).toEqual([200, 404]);
});

test.each([[undefined], ['ann']])(
  'deleting as %s stops the turn, and leaves no trace but the totals',
  async (tenant) => {
    const hang = ({ signal }) =>
      new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    const { owner, as, remove, home, model } = await served({ script: ['SECRET answer', hang] });
    const caller = tenant ? await as(tenant) : owner;
    const named = { 'x-session-id': 'SECRET-id' };
    const { turnId } = (await caller.chat('SECRET question', named)).body;
    await caller.json('/api/chat', { message: 'SECRET again', wait: false }, named);
    await soon(() => expect(model.requests).toHaveLength(2));
    expect(await remove('SECRET-id', 'bob')).toBe(404);
    expect(await remove('SECRET-id', tenant)).toBe(200);
    expect(holding(home, 'SECRET')).toEqual([]);
    expect((await caller.json(`/api/chat/turn?turnId=${turnId}`)).status).toBe(404);
    expect((await caller.json('/api/stats')).body).toMatchObject({ sessions: 0, today: { turns: 2 } });
  },
);

test('a call that waited in a deleted session is gone', async () => {
  const refund = { name: 'refund', description: '', input: { type: 'object' }, needsApproval: true, run: () => 1 };
  const { owner, as, remove, home } = await served({ tools: [refund], script: [{ calls: [{ name: 'refund' }] }] });
  await (await as('ann')).json(
    '/api/chat',
    { message: 'Refund', approvals: true, wait: false },
    { 'x-session-id': 'SECRET' },
  );
  await soon(async () => expect((await owner.json('/api/approvals')).body).toHaveLength(1));
  expect(await remove('SECRET', 'ann')).toBe(200);
  expect(holding(home, 'SECRET')).toEqual([]);
});

test('the turn that starts a session sets its metadata', async () => {
  const ann = await (await served({ script: ['One', 'Two'] })).as('ann');
  for (const metadata of [[], 'x', { long: 'x'.repeat(17_000) }])
    expect((await ann.json('/api/chat', { message: 'Hi', metadata })).status).toBe(400);
  for (const ward of [3, 4]) await ann.json('/api/chat', { message: 'Hi', metadata: { ward } });
  expect((await ann.json('/api/sessions')).body).toMatchObject([{ id: 's', metadata: { ward: 3 } }]);
});

test('a session that another process deleted has no turns left to read or repeat', async () => {
  const { owner, scope } = await served({ script: ['SECRET', 'Anew'], server: { idle: 0 } });
  const key = { 'idempotency-key': 'k' };
  const { turnId } = (await owner.chat('Hi', key)).body;
  await scope.get('sessions').store(scope).delete('s');
  expect((await owner.raw('/api/chat/stream', undefined, { 'last-event-id': `${turnId}:0` })).status).toBe(404);
  expect((await owner.json(`/api/chat/turn?turnId=${turnId}`)).status).toBe(404);
  expect((await owner.chat('Hi', key)).body.text).toBe('Anew');
});
