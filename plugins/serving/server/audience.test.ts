import { once } from 'node:events';
import { z } from 'tenon-agent';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { testApi, tokenFor } from '../../../test/support/api.ts';
import { soon } from '../../../test/support/wait.ts';

const guardrails = { output: (text) => (text.includes('CARD') ? { block: 'I cannot share that.' } : undefined) };
const input = z.object({ note: z.string() });
const calling = (name, note) => ({ name, input: { note } });

async function* lookup() {
  yield 'CARD-progress';
  return { card: 'CARD-result' };
}

function crash(_, { scope }) {
  scope.warn('INTERNAL-warning');
  scope.emit({ type: 'model_retry', model: 'a/b', error: 'INTERNAL-retry', waitMs: 0 });
  throw new Error('INTERNAL-error');
}

function shop(tenants = {}, more = {}) {
  const tools = [
    { name: 'lookup', description: '', input, effects: () => [], run: lookup },
    { name: 'crash', description: '', input, effects: () => [], run: crash },
    { name: 'refund', description: '', input, needsApproval: true, run: () => 'Refunded' },
  ];
  const turn = [
    { calls: [calling('lookup', 'CARD-input'), calling('crash', '')] },
    { calls: [calling('refund', 'CARD-waiting')] },
  ];
  const script = [...turn, ...turn, ...turn];
  return testApi({ tools, script, plugins: { tenants }, server: { approvalTimeout: 0.01 }, ...more });
}

const marksIn = (text) => [...new Set(text.match(/(CARD|INTERNAL)-\w+/g))].sort();

/** The marked texts that reach a caller by any HTTP route. */
async function seenBy({ raw, json }) {
  const { body } = await json('/api/chat', { message: 'Refund', approvals: true });
  expect(body.stopReason).toBe('awaiting_approval');
  const messages = [{ id: 'm', role: 'user', parts: [{ type: 'text', text: 'Refund' }] }];
  const responses = [
    await raw('/api/chat/stream', undefined, { 'last-event-id': `${body.turnId}:0` }),
    await raw(`/api/chat/turn?turnId=${body.turnId}`),
    await raw('/api/approvals'),
    await raw('/api/chat/history'),
    await raw('/api/ai-sdk?id=s'),
    await raw('/api/ai-sdk', { id: 'page', messages }),
  ];
  expect(responses.filter(({ ok }) => !ok)).toEqual([]);
  return marksIn(JSON.stringify([body, await Promise.all(responses.map((one) => one.text()))]));
}

const CALLS = ['CARD-input', 'CARD-progress', 'CARD-result'];
const ERRORS = ['INTERNAL-error', 'INTERNAL-retry', 'INTERNAL-warning'];

test.each([
  ['calls, but no error', {}, {}, [...CALLS, 'CARD-waiting']],
  ['nothing under an output guardrail', {}, { guardrails }, []],
  ['nothing under a guardrail of its own', { each: { ada: { config: { guardrails } } } }, {}, []],
  ['what it is asked to confirm', { confirm: ['refund'] }, { guardrails }, ['CARD-waiting']],
  ['the tools in show', { show: false, each: { ada: { show: ['look*'] } } }, { guardrails }, CALLS],
  ['errors with showErrors', { show: false, showErrors: true }, {}, ERRORS],
])('a tenant sees %s', async (_, tenants, more, expected) => {
  const { as } = await shop(tenants, more);
  expect(await seenBy(await as('ada'))).toEqual(expected);
});

test('the owner sees everything, and so what a tenant is waiting for', async () => {
  const { owner, as } = await shop({}, { guardrails });
  await (await as('ada')).json('/api/chat', { message: 'Refund', approvals: true });
  expect((await owner.json('/api/approvals')).body).toMatchObject([{ input: { note: 'CARD-waiting' } }]);
  expect(await seenBy(owner)).toEqual([...CALLS, 'CARD-waiting', ...ERRORS]);
});

test("a tenant's WebSocket hides the same", async () => {
  const { api } = await shop({}, { guardrails });
  const { url } = await api.listen({ port: 0 });
  const socket = new WebSocket(`${url.replace('http', 'ws')}/ws`, ['tenon', `bearer.${await tokenFor('ada')}`]);
  onTestFinished(() => socket.terminate());
  let seen = '';
  socket.on('message', (data) => (seen += data));
  await once(socket, 'open');
  socket.send(JSON.stringify({ type: 'chat', message: 'Refund' }));
  await soon(() => expect(seen).toContain('awaiting_approval'));
  expect(seen).toContain('tool_call_end');
  expect(marksIn(seen)).toEqual([]);
});
