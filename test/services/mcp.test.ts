import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { textOf } from 'tenon-agent/kernel';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../build/sources.ts';
import { install, installed, nodeBinary } from '../bench/install.ts';
import { testAgent } from '../support/agent.ts';
import { testFolders } from '../support/folders.ts';
import { freePorts } from '../support/loopback.ts';

const program = (name: string) => installed('mcp', '@modelcontextprotocol', name, 'dist/index.js');
beforeAll(() => install('mcp'), 600_000);

test('the official conformance suite passes', async () => {
  // The suite starts all its clients at once, and they starve it until it closes connections that they are about to use.
  const lock = join(testFolders().cwd, 'lock');
  const command = `flock ${lock} ${process.execPath} test/services/fixtures/mcp-driver.mjs`;
  const args = [program('conformance'), 'client', '--command', command, '--suite', 'all', '--timeout', '500000'];
  const suite = spawn(nodeBinary(24), args, { cwd: ROOT, stdio: ['ignore', 'pipe', 'pipe'] });
  const [report, complaints] = await Promise.all([text(suite.stdout), text(suite.stderr)]);
  expect(report.match(/^✗ .*/gm), complaints.match(/^MCP server .*/gm)?.join('\n')).toBeNull();
  expect(report.match(/^✓ \S+: [1-9]/gm)).toHaveLength(44);
  expect(report).toContain(' 0 warnings');
}, 600_000);

async function listening(transport: string, path: string) {
  const [port] = await freePorts(1);
  const start = async () => {
    const server = spawn(process.execPath, [program('server-everything'), transport], { env: { PORT: `${port}` } });
    onTestFinished(() => void server.kill('SIGKILL'));
    server.stdout.resume();
    await new Promise((resolve) => server.stderr.on('data', (said) => `${said}`.includes(`${port}`) && resolve(0)));
    return () => server.kill('SIGKILL') && once(server, 'exit');
  };
  return { entry: { url: `http://127.0.0.1:${port}${path}` }, stop: await start(), start };
}

const ENTRIES = {
  stdio: async () => ({ command: process.execPath, args: [program('server-everything')] }),
  'Streamable HTTP': async () => (await listening('streamableHttp', '/mcp')).entry,
  'SSE, which the entry does not name': async () => (await listening('sse', '/sse')).entry,
};

test.each(Object.entries(ENTRIES))('the everything server works over %s', async (_, entry) => {
  const plugins = { mcp: { servers: { all: await entry() } }, toolbox: true, commands: true };
  const { call, scope, events, prompt, model } = await testAgent({ plugins, script: ['ok'] });
  const use = (name: string, args = {}) => call('call_tool', { name: `mcp__all__${name}`, args });

  expect((await call('load_tools', { query: 'sum of two numbers' })).text).toMatch(/^mcp__all__get-sum/);
  expect((await use('get-sum', { a: 2, b: '3' })).text).toContain('5');
  expect((await use('get-sum', { a: 2 })).status).toBe('invalid');
  expect((await use('get-tiny-image')).content.map(({ type }) => type)).toContain('image');
  expect(JSON.parse((await use('get-structured-content', { location: 'Chicago' })).text)).toHaveProperty('humidity');
  await use('trigger-long-running-operation', { duration: 0.1, steps: 4 });
  expect(events).toContainEqual(expect.objectContaining({ type: 'tool_progress', progress: 1, total: 4 }));
  const [uri] = (await use('list_resources')).text.split(' ');
  expect((await use('read_resource', { uri })).text).toContain('Everything');

  expect((await use('trigger-elicitation-request')).text).toContain('cancel');
  scope.provide('ui', {
    confirm: async () => true,
    select: async (_, [first]) => first?.value,
    input: async (question, asking) => asking?.initial ?? (question === 'String' ? 'Ada' : ''),
    notify() {},
  });
  expect((await use('trigger-elicitation-request')).text).toContain('Ada');
  await prompt('/all:args-prompt Oslo');
  expect(textOf(model.requests[0]?.messages[0]?.content ?? [])).toContain('Oslo');
});

test.each([
  ['streamableHttp', '/mcp'],
  ['sse', '/sse'],
])('a %s server that dies ends its call at once, and is found again when it is back', async (transport, path) => {
  const { entry, stop, start } = await listening(transport, path);
  const { call, events } = await testAgent({ plugins: { mcp: { servers: { all: entry } } } });
  const pending = call('mcp__all__trigger-long-running-operation', { duration: 100, steps: 2000 });
  await expect.poll(() => events.some(({ type }) => type === 'tool_progress')).toBe(true);
  await stop();
  expect((await pending).text).toContain('MCP server "all" failed');
  await start();
  expect((await call('mcp__all__echo', { message: 'back' })).text).toContain('back');
});

test('the filesystem server works, from a script too', async () => {
  const servers = { fs: { command: process.execPath, args: [program('server-filesystem'), '.'] } };
  const { call, cwd } = await testAgent({ plugins: { mcp: { servers }, 'run-code': true } });
  const path = join(cwd, 'a.txt');
  await call('mcp__fs__write_file', { path, content: 'one\n' });
  await call('mcp__fs__edit_file', { path, edits: [{ oldText: 'one', newText: 'two' }] });
  expect(readFileSync(path, 'utf8')).toBe('two\n');
  const code = `return (await tools.mcp__fs__read_text_file(${JSON.stringify({ path })})).toUpperCase()`;
  expect((await call('run_code', { code })).text).toBe('TWO');
  expect((await call('mcp__fs__read_text_file', { path: join(cwd, 'absent') })).isError).toBe(true);
});
