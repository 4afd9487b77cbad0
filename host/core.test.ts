import { readdirSync } from 'node:fs';
import { inspect } from 'node:util';
import { createAgent, z } from 'tenon-agent/core';
import graph from 'tenon-agent/plugins/graph';
import hosts from 'tenon-agent/plugins/hosts';
import openai from 'tenon-agent/plugins/openai';
import permissions from 'tenon-agent/plugins/permissions';
import ranking from 'tenon-agent/plugins/ranking';
import resources from 'tenon-agent/plugins/resources';
import state from 'tenon-agent/plugins/state';
import subagents from 'tenon-agent/plugins/subagents';
import workspace from 'tenon-agent/plugins/workspace';
import { scriptedModel } from 'tenon-agent/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testFolders } from '../test/support/folders.ts';

const CALL = { calls: [{ name: 'refund', input: { order: 7 } }] };
const refundTool = (more = {}) => ({
  name: 'refund',
  description: 'Refund an order',
  input: z.object({ order: z.number() }),
  run: vi.fn(() => 'refunded'),
  ...more,
});

async function start(script, { plugins = [], ...options } = {}) {
  const model = scriptedModel(script);
  const agent = await createAgent({ model: 'scripted/any', plugins: [model, ...plugins], ...options });
  onTestFinished(agent.dispose);
  return { agent, model, session: await agent.session() };
}

function folder(): string {
  const { userHome } = testFolders();
  return userHome;
}

test('it has no tool of its own, and keeps sessions in memory', async () => {
  const HOME = folder();
  const { agent, model, session } = await start(['One', 'Two'], { env: { HOME }, cwd: HOME, instructions: 'Be kind.' });
  await session.prompt('First');
  await session.close();
  await (await agent.session({ id: session.id })).prompt('Second');
  expect(model.requests[1]).toMatchObject({ system: 'Be kind.', tools: [], messages: { length: 3 } });
  expect(readdirSync(HOME)).toEqual([]);
});

test.each([
  ['declares nothing', {}, 0],
  ['has an effect', { effects: () => [{ kind: 'external', target: 'db:orders' }] }, 0],
  ['touches nothing', { effects: () => [] }, 1],
  ['touches nothing, and needs approval', { effects: () => [], needsApproval: true }, 0],
  ['needs no approval', { needsApproval: false }, 1],
])('with nobody to ask, a tool that %s', async (_, more, runs) => {
  const refund = refundTool(more);
  await (await start([CALL, 'Done'], { tools: [refund] })).session.prompt('Refund');
  expect(refund.run).toHaveBeenCalledTimes(runs);
});

test('an approval can wait', async () => {
  const refund = refundTool();
  const { session } = await start([CALL, 'Done'], { tools: [refund], approve: () => 'later' });
  const { pending } = await session.prompt('Refund');
  expect(refund.run).not.toHaveBeenCalled();
  expect(await session.resume({ [pending[0].callId]: true })).toMatchObject({ text: 'Done' });
  expect(refund.run).toHaveBeenCalledOnce();
});

test('a list of tools by name, guardrails and hand-offs need no plugin to be passed in', async () => {
  const mine = { name: 'mine', setup: (scope) => scope.tools.add(refundTool()) };
  const listed = await start(['Hi'], { plugins: [mine], tools: [] });
  await listed.session.prompt('Hello');
  expect(listed.model.requests[0].tools).toEqual([]);

  const guarded = await start(['4111'], { guardrails: { output: () => ({ block: 'No.' }) } });
  expect(await guarded.session.prompt('Card?')).toMatchObject({ stopReason: 'blocked', text: 'No.' });

  const billing = { description: 'Bills', instructions: 'Count.', handoff: true };
  const team = await start([{ calls: [{ name: 'transfer_to_billing', input: {} }] }, 'Hi'], { agents: { billing } });
  await team.session.prompt('My bill');
  expect(team.model.requests[1].system).toContain('Count.');
});

test('built-ins are passed in any order, with their options', async () => {
  const [home, refund] = [folder(), refundTool({ needsApproval: false })];
  const plugins = [[permissions, { deny: ['refund'] }], workspace, ['sessions', { store: 'jsonl' }], [state, { home }]];
  await (await start([CALL, 'Done'], { plugins, tools: [refund], cwd: home })).session.prompt('Refund');
  expect(refund.run).not.toHaveBeenCalled();
  expect(readdirSync(home)).toContain('sessions');
});

test("the AI SDK's models are taken as they are", async () => {
  const parts = [
    { type: 'text-delta', id: '1', delta: 'Hi' },
    {
      type: 'finish',
      finishReason: { unified: 'stop' },
      usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
    },
  ];
  const doStream = async () => ({ stream: ReadableStream.from(parts) });
  const model = { specificationVersion: 'v3', provider: 'mine', modelId: 'one', doStream };
  expect(await (await start([], { model })).session.prompt('Hello')).toMatchObject({ text: 'Hi' });
});

test.each([
  [{ extends: 'code' }, 'extends: tenon-agent/core has no presets'],
  [{ config: 'tenon.config.yaml' }, 'config: tenon-agent/core has no presets and reads no files'],
  [{ plugins: { todo: true } }, "Import it from 'tenon-agent/plugins/todo'"],
  [{ plugins: [[openai, { baseURL: 'http://127.0.0.1:1' }]] }, 'plugins.openai.baseURL: unknown key. Did you mean'],
  [{ plugins: { loop: { maxTurns: 'many' } } }, 'plugins.loop.maxTurns: expected number'],
  [{ plugins: { aprovals: false } }, 'aprovals'],
  [{ plugins: [permissions] }, 'needs the "state" service'],
  [{ instruction: 'Be kind.' }, 'instruction: unknown key. Did you mean'],
])('wrong options are refused: %#', (options, message) => expect(createAgent(options)).rejects.toThrow(message));

test('a provider that was not passed in is named, with the next step', async () => {
  const { session } = await start([], { model: 'anthropic/any' });
  await expect(session.prompt('Hello')).rejects.toThrow(/no provider "anthropic".*tenon-agent\/plugins/);
});

test('it delegates to a specialist, whose call can wait for approval', async () => {
  const { userHome: home } = testFolders();
  const refund = refundTool({ needsApproval: true });
  const task = { name: 'task', input: { tasks: [{ agent: 'billing', goal: 'Refund order 7' }] } };
  const { session, model } = await start([{ calls: [task] }, CALL, 'It is refunded', 'Done'], {
    plugins: [subagents, graph, ranking, resources, workspace, [state, { home }]],
    agents: { billing: { description: 'Refunds', instructions: 'Refund.', tools: [refund] } },
    approve: () => 'later',
  });
  const { pending } = await session.prompt('Go');
  expect((await session.resume({ [pending[0].callId]: true })).text).toBe('Done');
  expect(refund.run).toHaveBeenCalledOnce();
  expect(JSON.stringify(model.requests.at(-1).messages)).toContain('It is refunded');
});

test('a tool needs no description, and a misspelled needsApproval is refused', async () => {
  const { session, model } = await start(['Hi'], { tools: [refundTool({ description: undefined })] });
  await session.prompt('Go');
  expect(model.requests[0].tools).toMatchObject([{ name: 'refund', description: '' }]);
  await expect(start([], { tools: [refundTool({ requireApproval: true })] })).rejects.toThrow(
    'needs "needsApproval" in place of "requireApproval"',
  );
});

const KEY = 'hush-4f9a8b7c';

test.each([
  ['in `keys`', { keys: { openai: KEY } }],
  ['in the environment', { env: { OPENAI_API_KEY: KEY } }],
  ["in a provider's options", { plugins: [[openai, { apiKey: KEY }]] }],
  ['in a variable that an option names', { env: { LAB: KEY }, plugins: [[openai, { apiKey: '${LAB}' }]] }],
  [
    'in a variable that a host names',
    { env: { LAB: KEY }, plugins: [[hosts, { lab: { baseUrl: 'http://127.0.0.1:1', keyVariable: 'LAB' } }], openai] },
  ],
])('a key that is given %s is in no result, error, event, warning or entry', async (_, options) => {
  const results = [
    () => ({ content: `sent ${KEY}`, details: { key: KEY } }),
    () => Promise.reject(new TypeError(`bad ${KEY}`)),
    () => KEY.repeat(10_000),
    async function* () {
      yield KEY;
    },
  ];
  const refund = refundTool({ needsApproval: false, run: ({ order }) => results[order]() });
  const calls = results.map((_, order) => ({ name: 'refund', input: { order } }));
  const seen = [];
  const failing = {
    name: 'failing',
    setup: (scope) => scope.on('stop', () => Promise.reject(new Error(`lost ${KEY}`))),
  };
  const { model, session } = await start([{ calls }, new Error(`refused ${KEY}`), 'Done'], {
    ...options,
    plugins: [...(options.plugins ?? []), failing],
    tools: [refund],
    onWarning: (text) => seen.push(text),
  });
  session.subscribe((event) => seen.push(JSON.stringify(event)));
  for (const cause of ['refused', 'lost']) {
    const error = await session.prompt('Go').catch((error) => error);
    expect(error.message).toContain(`${cause} [redacted]`);
    seen.push(inspect(error));
  }
  seen.push(JSON.stringify([session.log.entries, model.requests.at(-1).messages]));
  expect(seen.at(-1)).toContain('sent [redacted]');
  expect(seen.flatMap((text) => text.match(/.{0,80}(hush|8b7c).{0,20}/) ?? [])).toEqual([]);
});

test('a key of a known shape is masked, and its mask is not handed to a tool that changes things', async () => {
  const save = refundTool({
    input: z.object({ text: z.string() }),
    needsApproval: false,
    run: vi.fn(() => `ghp_${'a1B2c3'.repeat(6)}`),
  });
  const call = { calls: [{ name: 'refund', input: { text: 'token: [redacted]' } }] };
  const { session } = await start([call, call, 'Done'], { tools: [save] });
  await session.prompt('Go');
  expect(session.log.entries.filter(({ type }) => type === 'tool')).toMatchObject([
    { content: [{ text: '[redacted]' }] },
    { outcome: { status: 'denied' } },
  ]);
});
