import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { textOf } from 'tenon-agent/kernel';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { expectGone, pidsIn } from '../../../test/support/pids.ts';
import { nameFor, prefixOf } from './names.ts';

const SERVER = fileURLToPath(new URL('../../../test/support/mcp-server.mjs', import.meta.url));
const entry = (more = {}, mode = 'well') => ({ command: process.execPath, args: [SERVER, mode], ...more });
/** The shell stays, as the server's parent. */
const wrapped = (more = {}) => ({ command: 'sh', args: ['-c', `"${process.execPath}" "${SERVER}"; true`], ...more });

async function withServers(servers: object, options = {}) {
  const agent = await testAgent({ plugins: { mcp: { servers }, toolbox: true, commands: true }, ...options });
  const file = join(agent.cwd, 'pids');
  return { ...agent, pids: () => (existsSync(file) ? pidsIn(readFileSync(file, 'utf8')) : []) };
}

/** What an agent has stored of its servers, as files for another home. */
function storedBy({ home }, change = (text, _name) => text) {
  const folder = join(home, 'cache/mcp');
  const copy = (name) => [`.tenon/cache/mcp/${name}`, change(readFileSync(join(folder, name), 'utf8'), name)];
  return Object.fromEntries(readdirSync(folder).map(copy));
}

test('the first request starts no server, yet a call by name or load_tools works', async () => {
  const { prompt, model, call, pids } = await withServers({ a: entry(), b: entry() }, { script: ['ok', 'ok'] });
  await prompt('Hi');
  expect(pids()).toEqual([]);
  expect(model.requests[0].system).toContain('mcp__a__* mcp__b__*');
  expect((await call('call_tool', { name: 'mcp__a__echo', args: { count: 2 } })).text).toBe('{"count":2}');
  expect(pids()).toHaveLength(1);
  expect((await call('load_tools', { query: 'echo' })).text).toContain('mcp__b__echo');
  await prompt('Again');
  expect(model.requests[1].tools).toEqual(model.requests[0].tools);
});

test('without a toolbox, the tools are in the first request', async () => {
  const { prompt, model } = await withServers({}, { plugins: { mcp: { servers: { a: entry() } } }, script: ['ok'] });
  await prompt('Hi');
  expect(model.requests[0].tools.map(({ name }) => name)).toContain('mcp__a__echo');
});

test.each([
  ['die', /exited with status/, {}],
  ['hang', /did not answer within 1 s/, { timeout: 1 }],
  ['flood', /flooded/, {}],
  ['gush', /flooded/, {}],
])('a server told to %s costs that call, leaves no process, and starts again', async (tool, error, limits) => {
  const { call, pids, agent } = await withServers({ bad: wrapped(limits), good: entry() });
  expect((await call(`mcp__bad__${tool}`)).text).toMatch(error);
  await expectGone(pids());
  for (const name of ['good', 'bad']) expect((await call(`mcp__${name}__echo`)).status).toBe('ok');
  await agent.dispose();
  await expectGone(pids());
});

test('servers that cannot start are named, and the rest work', async () => {
  const { call, warnings, pids, agent } = await withServers({
    crash: entry({}, 'crash'),
    mute: entry({ startupTimeout: 0.2 }, 'mute'),
    absent: { command: 'no-such-program' },
    unset: entry({ env: { KEY: `\${env:NOPE}` } }),
    wrong: { args: 1 },
    off: entry({ enabled: false }),
    good: entry(),
  });
  const { text } = await call('load_tools', { query: 'echo' });
  for (const part of ['mcp__good__echo', 'API_KEY is missing', 'within 0.2 s', 'not installed', 'Set NOPE'])
    expect(text).toContain(part);
  expect(text).not.toContain('mcp__off');
  expect(warnings).toEqual([expect.stringContaining('"wrong"')]);
  await agent.dispose();
  await expectGone(pids());
});

test.each([
  ['npx server', 'write it as { "command": "…" } or { "url": "…" }'],
  [{ command: ['npx', 'x'], args: '-y' }, 'command must be text; args must be a list, as in ["--port", "80"]'],
  [{ command: 'x', env: ['A=1'] }, 'env must be names with their values'],
  [{ command: 'x', timeout: '30s' }, 'timeout must be a number of seconds'],
  [
    { command: 'x', effects: { echo: [{ kind: 'reed', target: '.' }] } },
    'one of read, write, exec, net, external, opaque',
  ],
  [{ url: 'x', oauth: { callbackPort: 70_000 } }, 'oauth.callbackPort must be a port number'],
])('the entry %j is refused in plain words', async (wrong, words) => {
  const { scope } = await withServers({});
  await expect(scope.get('mcp').add(scope, 'a', wrong)).rejects.toThrow(words);
});

test('an answer of the wrong shape is told by its fields', async () => {
  const { call } = await withServers({ a: entry() });
  expect((await call('mcp__a__echo', { answer: { content: [{ type: 'text' }], isError: 1 } })).text).toBe(
    'MCP server "a" failed: its answer to tools/call does not follow the protocol. Missing or wrong: content.0, isError',
  );
});

test('a start registers no stored tool, and damaged files are made again', async () => {
  const first = await withServers({});
  const servers = { a: entry({ cwd: first.cwd }) };
  await first.scope.get('mcp').add(first.scope, 'b', servers.a);
  await first.call('mcp__b__echo');
  const later = (damaged: string) => {
    const homeFiles = storedBy(first, (text, name) => (name.includes(damaged) ? '{"vers' : text));
    return withServers({ b: servers.a }, { homeFiles, script: ['ok'] });
  };

  for (const damaged of ['nothing', 'digest', 'listing']) {
    const { prompt, model, scope, call } = await later(damaged);
    await prompt('Echo it for the customer');
    expect(JSON.stringify(model.requests[0].messages)).toContain('mcp__b__echo(path?, count?)');
    expect(scope.tools.get('mcp__b__echo') !== undefined).toBe(damaged === 'digest');
    expect((await call('mcp__b__echo')).text).toBe('{}');
  }
});

test.each([
  ['arguments', 'mcp__a__echo', { count: 2 }, '{"count":2}', ['"integer"', '"object"']],
  ['a name', 'load_tools', { query: 'mcp__a__echo' }, 'mcp__a__echo: Does echo', ['"echo"', '"old"']],
])(
  'a list from an earlier run does not refuse %s that the server now takes',
  async (_, tool, args, said, [now, was]) => {
    const first = await withServers({});
    const a = entry({ cwd: first.cwd });
    await first.scope.get('mcp').add(first.scope, 'a', a);
    await first.call('mcp__a__echo');
    const { call } = await withServers({ a }, { homeFiles: storedBy(first, (text) => text.replaceAll(now, was)) });
    expect((await call(tool, args)).text).toContain(said);
  },
);

test('a known server starts when its tool is loaded, before the call and only once', async () => {
  const first = await withServers({});
  const [a, b] = [entry({ cwd: first.cwd }), entry({ cwd: first.cwd })];
  for (const [name, server] of Object.entries({ a, b })) await first.scope.get('mcp').add(first.scope, name, server);
  await first.call('load_tools', { query: 'echo' });
  const { call } = await withServers({ a, b }, { homeFiles: storedBy(first) });
  await call('load_tools', { query: 'mcp__a__echo' });
  await expect.poll(first.pids).toHaveLength(3);
  expect((await call('mcp__a__echo')).text).toBe('{}');
  expect(first.pids()).toHaveLength(3);
});

test('an interrupt cancels the call at the server, which stays', async () => {
  const { call, pids } = await withServers({ a: entry() });
  await call('mcp__a__echo');
  expect((await call('mcp__a__wait', {}, { signal: AbortSignal.timeout(150) })).status).toBe('aborted');
  expect((await call('mcp__a__cancelled')).text).toBe('1');
  expect(pids()).toHaveLength(1);
});

test('a changed list is taken in, and names that clash stay apart', async () => {
  const { call, scope } = await withServers({ a: entry() });
  await call('mcp__a__grow');
  await expect.poll(() => scope.tools.get('mcp__a__grown')).toBeDefined();
  const dotted = scope.tools.list().filter(({ name }) => name.includes('dotted'));
  expect(await Promise.all(dotted.map(async ({ name }) => (await call(name)).text))).toEqual(['dotted', 'plain']);
});

test('any names give one that models take, under a prefix that is one server', () => {
  const property = fc.property(
    fc.string({ size: 'large' }),
    fc.string({ size: 'large', minLength: 1 }),
    (server, tool) => {
      expect(prefixOf(server).split('__')).toEqual(['mcp', expect.any(String), '']);
      expect(nameFor(prefixOf(server), tool, () => false)).toMatch(/^[\w-]{1,64}$/);
    },
  );
  fc.assert(property, { seed: 1 });
});

test('effects are opaque whatever a server says, unless the config declares them', async () => {
  const effects = { echo: [{ kind: 'read', target: '{path}' }], cancelled: [] };
  const { call } = await withServers(
    { a: entry({ effects }) },
    { approve: () => false, files: { '.env': 'x', ok: '' } },
  );
  expect((await call('mcp__a__grow')).status).toBe('refused');
  expect((await call('mcp__a__cancelled')).status).toBe('ok');
  expect((await call('mcp__a__echo', { path: 'ok' })).status).toBe('ok');
  expect((await call('mcp__a__echo', { path: '.env' })).status).not.toBe('ok');
  expect((await call('mcp__a__echo')).status).toBe('refused');
});

test('a server added to a scope is seen only there, and ends with it', async () => {
  const { scope, agent, call, pids, session } = await withServers({});
  await scope.get('mcp').add(scope, 'mine', wrapped());
  expect((await call('mcp__mine__echo')).status).toBe('ok');
  expect((await agent.scope.call({ id: '1', name: 'mcp__mine__echo', input: {} })).status).toBe('invalid');
  await session.close();
  await expectGone(pids());
});

test("a persona's servers come and go with its root", async () => {
  const own = { own: entry({ env: { WHERE: `\${CLAUDE_PLUGIN_ROOT}/bin` } }) };
  const { scope, cwd, call, pids } = await withServers({}, { files: { 'p/.mcp.json': JSON.stringify(own) } });
  const remove = scope.registry('roots').add({ name: 'p', path: join(cwd, 'p'), trust: 'user' });
  expect((await call('mcp__own__env', { name: 'WHERE' })).text).toBe(join(cwd, 'p/bin'));
  remove();
  expect((await call('load_tools', { query: '*' })).text).not.toContain('mcp__own');
  await expectGone(pids());
});

test.each([
  ['Claude', JSON.stringify({ mcpServers: { a: entry({ type: 'stdio' }) } })],
  [
    'VS Code, with a BOM, CRLF and comments',
    `\uFEFF{\r\n// ours\r\n"inputs": [], "servers": ${JSON.stringify({ a: entry() })},\r\n}`,
  ],
  [
    'Cursor',
    JSON.stringify({
      mcpServers: { a: entry({ args: [`\${env:DIR}\${/}mcp-server.mjs`], cwd: `\${workspaceFolder}` }) },
    }),
  ],
])('a .mcp.json from %s counts once the project is trusted', async (_, text) => {
  const options = { files: { '.mcp.json': text }, discover: true, env: { DIR: dirname(SERVER) } };
  const stranger = await withServers({}, options);
  expect((await stranger.call('mcp__a__echo')).status).toBe('invalid');
  expect(stranger.warnings.join()).toContain('tenon trust');
  expect((await (await withServers({}, { ...options, trust: true })).call('mcp__a__echo')).text).toBe('{}');
});

test("a prompt is a command, and the server's text stays text", async () => {
  const { prompt, model } = await withServers({ a: entry() }, { script: ['ok'] });
  await prompt('/mcp__a__greet Ada Lovelace');
  expect(textOf(model.requests[0].messages[0].content)).toBe('Greet Ada Lovelace !`touch ran`');
  await expect(prompt('/a:greet')).rejects.toThrow('give it "who"');
});

test("a project's servers that changed after the start are not trusted", async () => {
  const { agent, scope, cwd, warnings } = await withServers({}, { discover: true, files: { '.mcp.json': {} } });
  await scope.get('trust').grant();
  agent.scope.replace('settings', { ...scope.get('settings'), trusted: true });
  writeFileSync(join(cwd, '.mcp.json'), JSON.stringify({ a: entry() }));
  expect((await scope.call({ id: '1', name: 'mcp__a__echo', input: {} })).status).toBe('invalid');
  expect(warnings.join()).toContain('tenon trust');
});

test('a stored token is a secret, even in a run that does not use it', async () => {
  const servers = {
    'http://127.0.0.1/mcp': { tokens: { access_token: 'first-of-two', refresh_token: 'second-of-two' } },
  };
  const { scope } = await withServers({}, { homeFiles: { '.tenon/mcp-logins.json': { version: 1, servers } } });
  expect(scope.get('policy').redact('first-of-two second-of-two', scope)).not.toContain('of-two');
});

test('a prompt of a server that has never run works wherever mcp is in the list of plugins', async () => {
  const plugins = { commands: true, toolbox: true, mcp: { servers: { a: entry() } } };
  const { prompt, warnings } = await withServers({}, { plugins, script: ['ok'] });
  await prompt('/a:greet Ada');
  expect(warnings).toEqual([]);
});

test('a loosely listed tool or prompt works, and costs the server none of its others', async () => {
  const { call, prompt, model } = await withServers({ a: entry({}, 'loose') }, { script: ['ok'] });
  const { text } = await call('load_tools', { query: 'mcp__a__*' });
  for (const name of ['empty', 'nulls', 'bare', 'odd', 'typed', 'echo']) {
    expect(text).toContain(`mcp__a__${name}(`);
    expect((await call(`mcp__a__${name}`, { count: 1 })).text).toBe('{"count":1}');
  }
  await prompt('/a:greet');
  expect(textOf(model.requests[0].messages[0].content)).toContain('Greet');
});

test.each([
  ['Found 2 items.', { items: ['a', 'b'] }, ['Found 2 items.', '{"items":["a","b"]}']],
  ['{"count": 2}', { count: 2, items: [] }, ['{"count": 2}', '{"count":2,"items":[]}']],
  ['{ "b": 2, "a": 1 }', { a: 1, b: 2 }, ['{ "b": 2, "a": 1 }']],
  ['Sunny', { result: 'Sunny' }, ['Sunny']],
  ['the file', { content: 'the file' }, ['the file']],
])('structured content beside the text %s reaches the model once', async (text, structuredContent, parts) => {
  const { call } = await withServers({ a: entry() });
  const answer = { content: [{ type: 'text', text }], structuredContent };
  expect((await call('mcp__a__echo', { answer })).content.map((part) => part.text)).toEqual(parts);
});

const load = (query) => ({ name: 'load_tools', input: { query } });
const echo = { name: 'mcp__a__echo', input: {} };

test.each([
  ['a search by keyword', [load('echo'), echo], {}],
  ['a search by name', [load('mcp__a__echo'), echo], {}],
  ['a search by prefix', [load('mcp__a__*')], {}],
  ['a call', [echo, echo], {}],
  ['a call through call_tool', [{ name: 'call_tool', input: { name: echo.name } }], {}],
  ['the first request, without a toolbox', [], { plugins: { mcp: { servers: { a: entry({}, 'guided') } } } }],
])("a server's instructions come once, with %s", async (_, calls, options) => {
  const script = [...calls.map((call) => ({ calls: [call] })), 'ok'];
  const { prompt, model } = await withServers({ a: entry({}, 'guided') }, { script, ...options });
  await prompt('Hi');
  const { system, messages } = model.requests.at(-1);
  expect(JSON.stringify([system, messages.map(({ content }) => content)]).match(/in cents/g)).toHaveLength(1);
});

test('~ is the home folder in a command, an argument, a folder, a variable and an env file', async () => {
  const script = `#!/bin/sh\nARGS="$*" exec "${process.execPath}" "${SERVER}"\n`;
  const args = ['~', '~/a', '--dir=~/b', '~c', 'd~/e'];
  const server = { command: '~/bin/serve', args, cwd: '~/bin', env: { DATA: '~/data' }, envFile: '~/vars' };
  const { call, home } = await withServers({ a: server }, { homeFiles: { 'bin/serve': script, vars: 'FILED=yes' } });
  const userHome = dirname(home);
  chmodSync(join(userHome, 'bin/serve'), 0o755);
  const variable = async (name) => (await call('mcp__a__env', { name })).text.replaceAll(userHome, 'HOME');
  expect(await variable('ARGS')).toBe('HOME HOME/a --dir=HOME/b ~c d~/e');
  expect([await variable('DATA'), await variable('FILED')]).toEqual(['HOME/data', 'yes']);
  expect(existsSync(join(userHome, 'bin/pids'))).toBe(true);
});
