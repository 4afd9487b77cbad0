import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../build/sources.ts';
import { SDK } from '../../plugins/frontends/mcp-server/serve.ts';
import { BIN, testProject } from '../support/cli.ts';

const TOKEN = 'token-0123456789';
const PLUGIN = `import { appendFileSync } from 'node:fs';
export default { name: 'shop', setup(scope) {
  scope.tools.add({ name: 'refund', description: 'Refund', input: { type: 'object' }, needsApproval: true,
    run: ({ order }) => (appendFileSync('refunds', order + ';'), 'Refunded') });
  scope.tools.add({ name: 'slow', description: 'Wait', input: { type: 'object' }, effects: () => [],
    async *run(_, { signal }) {
      signal.addEventListener('abort', () => appendFileSync('stopped', 'x'));
      yield 'Waiting';
      await new Promise((resolve) => signal.addEventListener('abort', resolve));
    } });
} };`;
const files = { '.tenon/plugins/shop.mjs': PLUGIN, 'a.txt': 'one\n', 'private/key': 'hidden', refunds: '' };
const ARGS = ['mcp', 'serve', '--trust', '-m', 'openai/mock', '--deny', 'read(private/**)', '--deny', 'web_fetch'];

async function overHttp(project, ...more) {
  const { output } = project.start([...ARGS, '--port', '0', ...more], { env: { TENON_TOKEN: TOKEN } });
  await expect.poll(() => output.stderr).toContain('Listening');
  return new URL(/http\S+/.exec(output.stderr)[0]);
}

async function connect(project, url, mode, answer?) {
  const capabilities = answer ? { elicitation: {} } : {};
  const client = new Client({ name: 'test', version: '1' }, { capabilities, versionNegotiation: { mode } });
  if (answer) client.setRequestHandler('elicitation/create', ({ params }) => answer(params));
  onTestFinished(() => client.close());
  await client.connect(
    url
      ? new StreamableHTTPClientTransport(url, { requestInit: { headers: { authorization: `Bearer ${TOKEN}` } } })
      : new StdioClientTransport({
          command: process.execPath,
          args: [BIN, ...ARGS],
          cwd: project.cwd,
          env: project.env,
        }),
  );
  const call = async (name, input = {}, options?) => {
    const result = await client.callTool({ name, arguments: input }, options);
    return { ...result, text: result.content[0].text };
  };
  return { client, call };
}

test.each([
  ['stdio', 'legacy'],
  ['stdio', { pin: '2026-07-28' }],
  ['http', 'legacy'],
  ['http', { pin: '2026-07-28' }],
])('the official client uses the tools and the agent, over %s with %j', async (transport, mode) => {
  const script = [{ calls: [{ name: 'refund', args: { order: 3 } }] }, 'It is refunded.', 'Order 3.'];
  const project = await testProject({ files, script });
  const asked = [];
  const { client, call } = await connect(
    project,
    transport === 'http' && (await overHttp(project)),
    mode,
    ({ message }) => {
      asked.push(message);
      return message.includes('order: 2') ? { action: 'decline' } : { action: 'accept', content: {} };
    },
  );

  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['agent', 'read', 'bash', 'outline', 'refund']));
  expect(names.filter((name) => ['web_fetch', 'load_tools'].includes(name))).toEqual([]);

  expect((await call('read', { path: 'a.txt' })).text).toContain('one');
  expect((await call('edit', { path: 'a.txt', old_string: 'one', new_string: 'two' })).isError).toBe(false);
  expect((await call('bash', { command: 'cat a.txt' })).text).toContain('two');
  expect((await call('read', { path: 'private/key' })).text).toContain('Denied');
  expect((await call('read', {})).text).toContain('Wrong arguments');
  await call('bash', { command: 'cat a.txt', background: true });
  expect((await call('bash', { command: 'jobs' })).text).toContain('cat a.txt');
  expect(asked).toEqual([]);

  const [yes, no] = await Promise.all([call('refund', { order: 1 }), call('refund', { order: 2 })]);
  expect([yes.text, no.text]).toEqual(['Refunded', 'The user refused this call.']);
  expect(asked).toEqual([expect.stringContaining('Allow refund?'), expect.stringContaining('Allow refund?')]);

  const stop = new AbortController();
  const onprogress = ({ message }) => message === 'Waiting' && stop.abort();
  await expect(call('slow', {}, { signal: stop.signal, onprogress })).rejects.toThrow();
  await expect.poll(() => project.exists('stopped')).toBe(true);

  const { structuredContent: first } = await call('agent', { prompt: 'Refund order 3' });
  expect(first).toMatchObject({ text: 'It is refunded.', stopReason: 'done' });
  expect((await call('agent', { prompt: 'Which?', sessionId: first.sessionId })).text).toBe('Order 3.');
  expect(JSON.stringify(project.server.requests.at(-1).json())).toContain('It is refunded.');
  expect(project.read('refunds')).toBe('1;3;');
});

test('over HTTP it checks the token, Host and Origin, and refuses what it cannot ask about', async () => {
  const project = await testProject({ files });
  const url = await overHttp(project, '--only', 'tools');
  const statusWith = (headers) =>
    new Promise((resolve) =>
      request(url, { method: 'POST', headers }, (got) => resolve(got.resume().statusCode)).end(),
    );
  const authorization = `Bearer ${TOKEN}`;
  const refused = [
    {},
    { authorization: 'Bearer x' },
    { authorization, host: 'a.example' },
    { authorization, origin: 'https://a.example' },
  ];
  expect(await Promise.all(refused.map(statusWith))).toEqual([401, 401, 403, 403]);

  for (const mode of ['legacy', 'auto']) {
    const { client, call } = await connect(project, url, mode);
    expect((await call('refund', { order: 1 })).text).toContain('nobody can be asked');
    expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('agent');
  }
  expect(project.read('refunds')).toBe('');
});

test('with --only agent no tool can be called directly, and it ends with its input', async () => {
  const project = await testProject({ files });
  const { client, call } = await connect(project, await overHttp(project, '--only', 'agent'), 'auto');
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['agent']);
  expect((await call('read', { path: 'a.txt' })).isError).toBe(true);
  expect((await call('agent', { prompt: ' ' })).text).toContain('it is empty');
  expect(await project.tenon(ARGS)).toEqual({ status: 0, stdout: '', stderr: '' });
});

test('the version that it offers to install is the one that is tested', () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'node_modules', SDK.name, 'package.json'), 'utf8'));
  expect(SDK.version).toBe(version);
});
