// Data nested far too deep, at each place where data comes in.
import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../build/sources.ts';
import { testAgent } from '../test/support/agent.ts';
import { testApi } from '../test/support/api.ts';
import { testHost } from '../test/support/host.ts';

const nested = (depth: number, open = '{"a":', close = '}') => `${open.repeat(depth)}1${close.repeat(depth)}`;
const DEEP = nested(100_000);
const FAULT = 'nested more than 100 levels deep';
const echo = { name: 'echo', description: 'Echo', input: { type: 'object' }, effects: () => [], run: (input) => input };

test.each([
  ['objects', DEEP, FAULT],
  ['arrays', `{"a":${nested(100_000, '[', ']')}}`, FAULT],
  ['JSON inside a string', JSON.stringify(DEEP), FAULT],
  ['loose JSON', nested(100_000, '{a:'), 'not valid JSON'],
])("a model's call with deep %s is refused, and the session goes on", async (_, args, cause) => {
  const script = [{ calls: [{ name: 'echo', args }] }, 'Sorry', 'Again'];
  const { agent, session, server } = await testHost('openai/m', script, { tools: [echo], plugins: { repair: true } });
  expect((await session.prompt('Go')).text).toBe('Sorry');
  expect(server.requests[1].json().messages.at(-1).content).toContain(cause);
  await session.close();
  expect((await (await agent.session({ id: session.id })).prompt('Go on')).text).toBe('Again');
});

test('scope.call takes 100 levels, and refuses more, or a cycle, with events that can be sent', async () => {
  const { call, events } = await testAgent({ tools: [echo] });
  expect((await call('echo', JSON.parse(nested(100)))).text).toBe(nested(100));
  const cycle = { self: {} };
  cycle.self = cycle;
  for (const input of [JSON.parse(nested(101)), JSON.parse(DEEP), cycle])
    expect(await call('echo', input)).toMatchObject({ status: 'invalid', text: expect.stringContaining(FAULT) });
  expect(JSON.stringify(events).length).toBeLessThan(20_000);
});

test('a deep answer to a schema is asked for again', async () => {
  const { session, model } = await testAgent({ script: [DEEP, '{"a":1}'] });
  const events = [];
  for await (const event of session.stream('Go', { schema: { type: 'object' } })) events.push(event);
  expect(events.at(-1).output).toEqual({ a: 1 });
  expect(JSON.stringify(model.requests[1].messages.at(-1))).toContain(FAULT);
});

test("a tool's deep result keeps its top, and says where it is cut", async () => {
  const deep = { ...echo, run: () => ({ top: 1, rest: JSON.parse(DEEP) }) };
  const detailed = { ...echo, name: 'detailed', run: () => ({ content: 'Done', details: JSON.parse(DEEP) }) };
  const server = { command: process.execPath, args: [join(ROOT, 'test/support/mcp-server.mjs'), 'deep'] };
  const { call, warnings } = await testAgent({ tools: [deep, detailed], plugins: { mcp: { servers: { server } } } });
  for (const name of ['echo', 'mcp__server__deep'])
    expect((await call(name)).text).toMatch(/^\{"top":1,"rest":\{.*"\[nested too deep\]"\}+$/);
  expect(await call('detailed')).toMatchObject({ status: 'ok', text: 'Done' });
  expect(warnings).toEqual([`The tool "abyss" of "server" is left out: its schema is ${FAULT}.`]);
});

test('a deep body gets a 400', async () => {
  const { owner } = await testApi();
  const { status, body } = await owner.json('/api/chat', `{"message":"Hi","attachments":[${DEEP}]}`);
  expect([status, body.error]).toEqual([400, expect.stringContaining(FAULT)]);
});

const doubling = Array.from({ length: 40 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`).join('\n');

test.each([
  ['tenon.config.json', `{"plugins":${DEEP}}`, FAULT],
  ['tenon.config.json', `{"plugins":${DEEP},}`, 'nested too deeply'],
  ['tenon.config.yaml', `plugins: ${nested(100_000, '[', ']')}`, 'nesting'],
  ['tenon.config.yaml', 'plugins: &loop { loop: *loop }', 'holds over'],
  ['tenon.config.yaml', `a0: &a0 [1]\n${doubling}`, 'holds over'],
])('a deep %s is refused by name (%#)', async (name, text, cause) => {
  await expect(testAgent({ discover: true, trust: true, files: { [name]: text } })).rejects.toThrow(
    new RegExp(`${name}: .*${cause}`),
  );
});

test('front matter that is deep by way of aliases is refused', async () => {
  const { scope } = await testAgent({ plugins: { resources: true } });
  const chain = Array.from({ length: 110 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}]`).join('\n');
  await expect(scope.get('resources').parse(`---\na0: &a0 []\n${chain}\n---\n`)).rejects.toThrow(FAULT);
});

test('a deep entry in a log is named', async () => {
  const { agent, session, home } = await testAgent({ script: ['Hi'] });
  await session.prompt('Hello');
  const [folder] = readdirSync(join(home, 'sessions'));
  const [path, id] = [join(home, 'sessions', folder, `${session.id}.jsonl`), session.log.entries.length + 1];
  await session.close();
  appendFileSync(path, `{"type":"mine","id":${id},"parent":${id - 1},"time":1,"data":${DEEP}}\n`);
  await expect(agent.session({ id: session.id })).rejects.toThrow(`entry ${id} is nested more than`);
});

test('a shell line of 100,000 chained commands is judged, as one that may run anything', async () => {
  const { call } = await testAgent({ plugins: { shell: true, permissions: { deny: ['bash(rm *)'] } } });
  const { status, text } = await call('bash', { command: `${'env '.repeat(100_000)}true` });
  expect([status, text]).toEqual(['denied', expect.stringContaining('may turn out to be')]);
});
