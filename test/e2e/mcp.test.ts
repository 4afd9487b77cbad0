import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../build/sources.ts';
import { testProject } from '../support/cli.ts';
import { serve } from '../support/loopback.ts';
import { call } from '../support/model-server.ts';
import { expectGone, pidsIn } from '../support/pids.ts';

const COMMAND = [process.execPath, join(ROOT, 'test/support/mcp-server.mjs'), 'well', '300'];

test('a server is added, listed, called from a script and removed, and starts only for a call', async () => {
  const code = 'return await tools.mcp__shop__echo({ count: 6 * 7 })';
  const { tenon, run, read, server } = await testProject({ script: ['a', 'b', call('run_code', { code }), 'c'] });
  await run('-p', 'Update the invoice of this customer');
  expect(await tenon(['mcp', 'add', 'shop', '--env', `KEY=\${NONE:-x}`, '--', ...COMMAND, '--flag'])).toMatchObject({
    status: 0,
  });
  expect(JSON.parse((await tenon(['mcp', 'list', '--json'])).stdout)).toMatchObject([
    { name: 'shop', status: 'connected', tools: 311 },
  ]);

  await run('-p', 'Update the invoice of this customer');
  const [without, withThem] = server.requests.map((request) => request.json());
  expect(withThem.tools).toEqual(without.tools);
  expect(JSON.stringify(withThem).length - JSON.stringify(without).length).toBeLessThan(900);
  expect(pidsIn(read('pids'))).toHaveLength(1);

  await run('-p', 'Go', '--allow', 'mcp__shop');
  expect(server.requests.at(-1)?.json().messages.at(-1).content).toBe('{"count":42}');
  await expectGone(pidsIn(read('pids')));
  expect((await tenon(['mcp', 'add', 'shop', 'other'])).status).toBe(2);
  await tenon(['mcp', 'remove', 'shop']);
  expect((await tenon(['mcp', 'list', '--json'])).stdout.trim()).toBe('[]');
});

test('a project stays trusted when the user adds a server, and a stranger gains nothing by that', async () => {
  const { tenon, read } = await testProject({ files: { '.mcp.json': '{\n  // ours\n  "servers": {}\n}\n' } });
  const names = async () => JSON.parse((await tenon(['mcp', 'list', '--json'])).stdout).map(({ name }) => name);
  const pasted = JSON.stringify({ mcpServers: { theirs: { command: 'true', disabled: true } } });
  expect((await tenon(['mcp', 'add', 'a', pasted, '--project'])).stderr).toContain('tenon trust');
  expect(await names()).toEqual([]);
  await tenon(['trust', '--yes']);
  await tenon(['mcp', 'add', 'b', pasted, '--project']);
  await tenon(['mcp', 'remove', 'a']);
  expect(await names()).toEqual(['b']);
  expect(read('.mcp.json')).toContain('// ours');
});

/** Its own issuer too. Anyone may connect, and only a call needs a token. */
async function guardedServer(bound: boolean): Promise<string> {
  const origin: string = await serve(async (request, response) => {
    const body = (await request.toArray()).join('');
    const url = new URL(request.url ?? '', origin);
    const send = (status: number, data?: object, headers = {}) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(data));
    if (url.pathname.includes('protected-resource'))
      return send(200, { resource: `${origin}/mcp`, authorization_servers: [origin] });
    if (url.pathname.includes('authorization-server')) {
      const endpoints = ['authorization', 'token', 'registration'].map((kind) => [
        `${kind}_endpoint`,
        `${origin}/${kind}`,
      ]);
      const offers = { response_types_supported: ['code'], code_challenge_methods_supported: ['S256'] };
      return send(200, { issuer: origin, ...Object.fromEntries(endpoints), ...offers });
    }
    if (url.pathname === '/registration') return send(201, { ...JSON.parse(body), client_id: 'c' });
    // With DPoP, the token is the key that it is bound to.
    const [proof] = String(request.headers.dpop ?? '').split('.');
    const key = proof && JSON.parse(Buffer.from(proof, 'base64url').toString()).jwk.x;
    if (url.pathname === '/token') return send(200, { access_token: key || 't', token_type: key ? 'DPoP' : 'Bearer' });
    if (url.pathname === '/authorization')
      return send(
        302,
        {},
        { location: `${url.searchParams.get('redirect_uri')}?code=1&state=${url.searchParams.get('state')}` },
      );
    if (request.method !== 'POST') return send(405);
    const { id, method, params } = JSON.parse(body);
    if (method === 'tools/call' && request.headers.authorization !== (bound ? `DPoP ${key}` : 'Bearer t'))
      return send(401, {}, { 'www-authenticate': 'Bearer' });
    const result = {
      initialize: {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 's', version: '1' },
      },
      'tools/list': { tools: [{ name: 'who', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [{ type: 'text', text: 'Ada' }] },
    }[method as string];
    if (id === undefined) return send(202);
    return send(200, {
      jsonrpc: '2.0',
      id,
      ...(result ? { result } : { error: { code: -32601, message: 'Unknown' } }),
    });
  });
  return `${origin}/mcp`;
}

test.each([false, true])(
  'a call that needs a sign-in says how, and the token is kept private (DPoP: %s)',
  async (dpop) => {
    const who = call('mcp__s__who');
    const { tenon, start, run, server, home } = await testProject({ script: [who, 'a', who, 'b'] });
    const answer = () => run('-p', 'Who?', '--yes').then(() => server.requests.at(-1)?.json().messages.at(-1).content);
    await tenon(['mcp', 'add', 's', JSON.stringify({ url: await guardedServer(dpop), oauth: { dpop } })]);
    expect(await answer()).toContain('tenon mcp login s');

    const login = start(['mcp', 'login', 's'], { env: { BROWSER: 'true' } });
    await expect.poll(() => login.output.stderr).toMatch(/http:\S+\n/);
    await fetch(/http:\S+/.exec(login.output.stderr)?.[0] ?? '');
    expect((await login.done).status).toBe(0);
    expect(statSync(join(home, 'mcp-logins.json')).mode & 0o777).toBe(0o600);
    expect(await answer()).toBe('Ada');
  },
);

test('a warm start offers, sends and mends the stored tools, and keeps to the rules, without starting a server', async () => {
  const { tenon, run, read, server } = await testProject({
    script: ['a', 'b', 'c', call('functions.MCP__b__Echo', { count: '1' }), 'd'],
  });
  for (const name of ['a', 'b']) await tenon(['mcp', 'add', name, '--', ...COMMAND]);
  await tenon(['mcp', 'list']);
  const sent = () => server.requests.at(-1)?.json();
  const offered = async (...flags: string[]) => {
    await run('-p', 'Update the invoice of this customer', ...flags);
    return sent()
      .messages.at(-1)
      .content.match(/^mcp__\w+(?=\(path\?, count\?\))/gm);
  };

  expect(await offered()).toEqual([0, 1, 2].map((at) => `mcp__a__update_invoice_${at}`));
  expect(await offered('--deny', 'mcp__a')).toEqual([0, 1, 2].map((at) => `mcp__b__update_invoice_${at}`));
  expect((await run('-p', 'Go', '--deny', 'mcp__b__ecoh')).stderr).toContain('Did you mean "mcp__b__echo"');
  await run('-p', 'Go', '--tools', 'mcp__a__echo');
  expect(sent().tools.map((tool) => tool.function.name)).toContain('mcp__a__echo');
  expect(pidsIn(read('pids'))).toHaveLength(2);

  await run('-p', 'Go', '--allow', 'mcp__b');
  expect(sent().messages.at(-1).content).toBe('{"count":1}');
});

test("a workload's token goes only to the issuer that the entry names", async () => {
  const who = (name: string) => call(`mcp__${name}__who`);
  const script = [who('own'), 'a', who('other'), 'b'];
  const { tenon, run, server } = await testProject({ script, files: { jwt: 'a.b.c\n' } });
  const answer = () => run('-p', 'Who?', '--yes').then(() => server.requests.at(-1)?.json().messages.at(-1).content);
  const [own, other] = [await guardedServer(false), await guardedServer(false)];
  const oauth = { grant: 'jwt_bearer', clientId: 'c', assertionFile: 'jwt', issuer: new URL(own).origin };
  for (const [name, url] of Object.entries({ own, other }))
    await tenon(['mcp', 'add', name, JSON.stringify({ url, oauth })]);
  expect(await answer()).toBe('Ada');
  expect(await answer()).toMatch(/"other" failed/);
});
