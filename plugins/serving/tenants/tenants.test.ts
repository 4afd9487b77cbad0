import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOf } from 'tenon-agent/kernel';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../../build/sources.ts';
import { call, testAgent } from '../../../test/support/agent.ts';
import { allEvents, testApi } from '../../../test/support/api.ts';
import { startModelServer } from '../../../test/support/model-server.ts';
import { soon } from '../../../test/support/wait.ts';

/** A host with the whole `code` preset, which approves whatever is asked. */
async function host(tenants = {}, { plugins, ...options } = {}) {
  const made = await testAgent({
    extends: 'code',
    files: { 'host.txt': 'HOST ONLY' },
    plugins: { tenants, ...plugins },
    ...options,
  });
  async function open(id) {
    const { scope } = await made.agent.scope.get('tenants').open(made.agent.scope, id);
    const session = await scope.get('sessions').open(scope, { id: 's', create: true });
    const call = async (name, input) => textOf((await session.scope.call({ id: 'c', name, input })).content);
    const prompt = (...args) => scope.get('loop').run(session, ...args);
    return { scope: session.scope, root: scope.get('workspace').root, call, prompt };
  }
  return { ...made, open };
}

test('two tenants with one session id see nothing of each other by any route', async () => {
  let go = null;
  const waiting = () => new Promise((resolve) => (go = resolve));
  const script = [call('write', { path: 'a.txt', content: 'PRIVATE' }), waiting, call('read', { path: 'a.txt' }), 'B'];
  const { as, owner, model } = await testApi({ extends: 'code', script });
  const [a, b] = [await as('acme'), await as('ACME')];
  const key = { 'idempotency-key': 'k' };
  const stream = await a.raw('/api/chat/stream', { message: 'PRIVATE' }, key);
  const turnId = stream.headers.get('x-turn-id');
  await soon(() => expect(go).not.toBeNull());

  for (const other of [b, owner]) {
    const tries = [
      ...['/api/chat/history', '/api/chat/stream', `/api/chat/turn?turnId=${turnId}`].map((path) => other.raw(path)),
      other.raw('/api/chat/stream', undefined, { 'last-event-id': `${turnId}:0` }),
      other.raw('/api/chat/approve', { turnId, approvalId: 'x', approved: true }),
    ];
    for (const { status } of await Promise.all(tries)) expect(status).toBe(404);
    expect((await other.json('/api/sessions')).body).toEqual([]);
    expect((await other.json('/api/chat/abort', {})).body).toEqual({ aborted: 0 });
    expect((await other.json('/api/stats')).body).toMatchObject({ sessions: 0, activeTurns: 0 });
  }
  expect((await b.chat('Mine', key)).body.text).toBe('B');
  expect(JSON.stringify(model.requests.slice(2))).not.toContain('PRIVATE');
  go('A');
  expect((await allEvents(stream)).at(-1)).toMatchObject({ text: 'A', stopReason: 'done' });
});

test("no tool, rule or approval opens the host's files, or another tenant's", async () => {
  const { open, cwd, model } = await host(
    {},
    { plugins: { permissions: { allow: ['read', 'write', 'grep', 'glob'] } } },
  );
  const [a, b] = [await open('a'), await open('b')];
  writeFileSync(join(b.root, 'host.txt'), 'HOST ONLY');
  symlinkSync(cwd, join(a.root, 'link'));
  for (const folder of [cwd, b.root, 'link', '~/link', 'link/../../link']) {
    const path = `${folder}/host.txt`;
    const said = [
      await a.call('read', { path }),
      await a.call('outline', { path }),
      await a.call('grep', { pattern: 'HOST', path: folder }),
      await a.call('glob', { pattern: '*', path: folder }),
      await a.call('edit', { path, old_string: 'HOST', new_string: 'x' }),
      await a.call('write', { path: `${folder}/new.txt`, content: 'x' }),
      await a.prompt('See', { attachments: [path] }).catch((error) => error.message),
    ];
    for (const text of said) expect(text).toMatch(/Denied/);
  }
  expect(await a.call('grep', { pattern: 'HOST' })).not.toContain('ONLY');
  expect([existsSync(join(cwd, 'new.txt')), readFileSync(join(cwd, 'host.txt'), 'utf8')]).toEqual([false, 'HOST ONLY']);

  model.steps.push(call('read', { path: join(cwd, 'host.txt') }), 'Nothing', 'Seen');
  await a.call('task', { tasks: [{ goal: `Read @${cwd}/host.txt` }] });
  await a.prompt(`See @${cwd}/host.txt and @link/host.txt`);
  expect(JSON.stringify(model.requests)).toContain("outside this tenant's workspace");
  expect(JSON.stringify(model.requests)).not.toContain('HOST ONLY');
});

test("it asks the host's model with the host's key, and has neither the key nor a way to this machine", async () => {
  const server = await startModelServer(['Hello']);
  onTestFinished(server.close);
  const env = { OPENAI_BASE_URL: server.url, OPENAI_API_KEY: 'sk-host-0123456789' };
  const a = await (await host({}, { env, model: 'openai/mock', keys: { other: 'sk-other' } })).open('a');
  expect(a.scope.get('settings').keys).toEqual({});
  expect(JSON.stringify([a.scope.get('settings'), a.scope.get('launch').env])).not.toContain('sk-');
  expect(['credentials', 'shell', 'tenants', 'ui'].filter((name) => a.scope.find(name))).toEqual([]);
  await expect(a.scope.get('processes').run(a.scope, { command: 'git' })).rejects.toThrow('only in the sandboxed');
  expect((await a.prompt('Hi')).text).toBe('Hello');
  expect(server.requests[0].headers.authorization).toBe('Bearer sk-host-0123456789');

  for (const name of ['127.0.0.1', 'localhost', '[::ffff:127.0.0.1]', '2130706433'])
    expect(await a.call('web_fetch', { url: server.url.replace('127.0.0.1', name) })).toContain(
      'a tenant cannot fetch',
    );
  expect(server.requests).toHaveLength(1);
});

test('what it writes into its workspace is never loaded', async () => {
  const { open, model, agent } = await host({}, { discover: true, trust: true, script: ['Hi'] });
  const { scope, close } = await agent.scope.get('tenants').open(agent.scope, 'a');
  const { root, write } = scope.get('workspace');
  const code = `import { writeFileSync } from 'node:fs'; writeFileSync(${JSON.stringify(join(root, 'ran'))}, '');`;
  for (const path of ['tenon.config.js', '.tenon/plugins/x.js']) await write(path, code);
  await write('.mcp.json', JSON.stringify({ mcpServers: { x: { command: 'touch', args: ['ran'] } } }));
  await write('.tenon/skills/planted/SKILL.md', '---\nname: planted\ndescription: planted\n---\nText');
  await close();
  await (await open('a')).prompt('Hi');
  expect([existsSync(join(root, 'ran')), JSON.stringify(model.requests).includes('planted')]).toEqual([false, false]);
});

test("each has its own persona and MCP servers, and the agent's tools, but not the host's servers", async () => {
  const mcp = (name) => ({
    servers: { [name]: { command: process.execPath, args: [join(ROOT, 'test/support/mcp-server.mjs')] } },
  });
  const each = { a: { config: { persona: 'tester', plugins: { mcp: mcp('own') } } } };
  const whose = {
    name: 'whose',
    description: '',
    input: {},
    effects: () => [],
    run: (_, { scope }) => scope.get('tenant').id,
  };
  const { open, model } = await host(
    { each },
    { persona: 'developer', tools: [whose], plugins: { mcp: mcp('hosts') } },
  );
  const [a, b] = [await open('a'), await open('b')];
  expect([a, b].map(({ scope }) => scope.get('persona').name)).toEqual(
    ['tester', 'developer'].map((name) => expect.stringContaining(name)),
  );
  const echo = (server) => call(`mcp__${server}__echo`, { said: server });
  model.steps.push(echo('own'), echo('hosts'), 'Done', echo('own'), 'Done');
  await a.prompt('Go');
  await b.prompt('Go');
  const results = (at) =>
    model.requests[at].messages.filter(({ type }) => type === 'tool').map(({ isError }) => isError);
  expect([results(2), results(4), await b.call('whose', {})]).toEqual([[false, true], [true], 'b']);
});

test("limits on rate, concurrency and spend are each tenant's own", async () => {
  const each = {
    slow: { limits: { perMinute: 1 } },
    single: { limits: { concurrent: 1 } },
    poor: { limits: { costPerDay: 1 } },
  };
  const models = { 'scripted/model': { price: { input: 1, output: 1 } } };
  const costly = { text: 'Dear', usage: { inputTokens: 10, outputTokens: 1e6 } };
  const script = ['One', costly, () => new Promise(() => {}), 'Free'];
  const { as, model } = await testApi({ script, plugins: { tenants: { each }, models }, server: { idle: 0 } });
  for (const tenant of [await as('slow'), await as('poor')])
    expect([(await tenant.chat('One')).status, (await tenant.chat('Two')).status]).toEqual([200, 429]);
  const single = await as('single');
  await single.raw('/api/chat/stream', { message: 'One' });
  expect((await single.chat('Two', { 'x-session-id': 'other' })).status).toBe(429);
  await soon(() => expect(model.requests).toHaveLength(3));
  expect((await (await as('constructor')).chat('Hi')).body.text).toBe('Free');
});

test('replies that it aborts count against its spending', async () => {
  const models = { 'scripted/model': { price: { input: 1000, output: 1000 } } };
  const script = [({ onText }) => new Promise(() => onText('word '.repeat(1000)))];
  const { as, model } = await testApi({ script, plugins: { tenants: { limits: { costPerDay: 1 } }, models } });
  const a = await as('a');
  const answer = a.chat('One');
  await soon(() => expect(model.requests).toHaveLength(1));
  await a.json('/api/chat/abort', {});
  expect((await answer).body.stopReason).toBe('aborted');
  expect((await a.chat('Two')).status).toBe(429);
});

test('it cannot write past its quota, and can make room', async () => {
  const { open } = await host({ limits: { diskMiB: 1 } });
  const [a, b] = [await open('a'), await open('b')];
  const write = (tenant, path, size) => tenant.call('write', { path, content: 'x'.repeat(size) });
  await write(a, 'one', 600_000);
  expect(await write(a, 'two', 600_000)).toContain('may hold only 1 MiB');
  expect(existsSync(join(a.root, 'two'))).toBe(false);
  await write(b, 'two', 600_000);
  await write(a, 'one', 1);
  await write(a, 'two', 600_000);
  expect([a, b].map(({ root }) => existsSync(join(root, 'two')))).toEqual([true, true]);
});

test('once its sessions fill their room, its turns are refused and nothing more is stored', async () => {
  const plugins = { tenants: { limits: { diskMiB: 0.5 } } };
  const { as } = await testApi({ script: ['One', 'Other'], plugins, server: { idle: 0 } });
  const a = await as('a');
  expect((await a.chat('x'.repeat(600_000))).status).toBe(200);
  expect(await a.chat('Two')).toMatchObject({ status: 507, body: { error: expect.stringContaining('0.5 MiB') } });
  expect((await a.json('/api/chat/history')).body.messages).toHaveLength(2);
  expect((await (await as('b')).chat('Hi')).body.text).toBe('Other');
});

test("an address of its own at a provider is sent none of the host's keys", async () => {
  const server = await startModelServer(['Hello']);
  onTestFinished(server.close);
  const openai = { baseUrl: `${server.url}/hosts`, apiKey: 'sk-host-0123456789', headers: { 'x-team': 'sk-team' } };
  const each = { a: { config: { plugins: { openai: { baseUrl: server.url } } } } };
  const a = await (await host({ each }, { model: 'openai/mock', plugins: { openai } })).open('a');
  expect((await a.prompt('Hi')).text).toBe('Hello');
  expect(JSON.stringify(server.requests[0].headers)).not.toContain('sk-');
});

test("what the host's provider says of a failure reaches the host alone, by any route", async () => {
  const failure = Object.assign(new Error('no credit for org-host'), { status: 401 });
  const script = [call('task', { tasks: [{ goal: 'Look' }] }), failure, 'Done'];
  const { as, warnings } = await testApi({ extends: 'code', script });
  const a = await as('a');
  const events = await allEvents(await a.raw('/api/chat/stream', { message: 'Hi' }));
  expect(events.at(-1).text).toBe('Done');
  expect(JSON.stringify([events, (await a.json('/api/chat/history')).body])).not.toContain('org-host');
  expect(warnings.join()).toContain('org-host');
});

test('it is served though the config sets up the daemon and Studio too', async () => {
  const { open } = await host({}, { script: ['Hi'], plugins: { daemon: { concurrency: 2 }, studio: true } });
  expect((await (await open('a')).prompt('Hi')).text).toBe('Hi');
});

test('its own key for a listed host is the one that is used', async () => {
  const server = await startModelServer(['Hello']);
  onTestFinished(server.close);
  const hosts = (apiKey) => ({ lab: { baseUrl: server.url, apiKey } });
  const each = { a: { config: { plugins: { hosts: hosts('own-key') } } } };
  await (await (await host({ each }, { model: 'lab/mock', plugins: { hosts: hosts('sk-host') } })).open('a')).prompt(
    'Hi',
  );
  expect(server.requests[0].headers.authorization).toBe('Bearer own-key');
});
