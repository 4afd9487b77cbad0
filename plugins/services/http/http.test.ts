import { once } from 'node:events';
import { brotliCompressSync, createGzip, deflateSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { serve } from '../../../test/support/loopback.ts';

const echo = (name) =>
  serve(async (request, response) => {
    const { method, url, headers, socket } = request;
    const body = Buffer.concat(await request.toArray()).toString();
    response.end(JSON.stringify({ name, method, url, headers, body, port: socket.remotePort }));
  });

async function client(env = {}) {
  const { scope } = await testAgent({ env });
  const fetch = (url, request) => scope.get('http').fetch(scope, url, request);
  return { fetch, json: async (url, request) => (await fetch(url, request)).json() };
}

test('sends a body in pieces, and uses the connection again', async () => {
  const [{ json }, url] = [await client(), await echo()];
  const first = await json(url, { method: 'POST', body: ['é', Buffer.from('b')] });
  expect(first).toMatchObject({ body: 'éb', headers: { 'content-length': '3' } });
  expect((await json(url)).port).toBe(first.port);
});

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['br', brotliCompressSync],
])('reads %s, up to a limit on what it unpacks to', async (encoding, pack) => {
  const { fetch } = await client();
  const url = await serve((_, response) =>
    response.writeHead(200, { 'content-encoding': encoding }).end(pack('ü'.repeat(999))),
  );
  expect(await (await fetch(url)).text()).toBe('ü'.repeat(999));
  await expect((await fetch(url)).text(1000)).rejects.toThrow('over 1000 bytes');
});

test('streams a compressed body as it comes, and stops on abort', async () => {
  const url = await serve((_, response) => {
    const gzip = createGzip();
    gzip.pipe(response.writeHead(200, { 'content-encoding': 'gzip' }));
    gzip.write('first', () => gzip.flush());
  });
  const controller = new AbortController();
  const { body } = await (await client()).fetch(url, { signal: controller.signal });
  expect(String(await once(body, 'data'))).toBe('first');
  controller.abort();
  await expect(body.toArray()).rejects.toMatchObject({ name: 'AbortError' });
});

test('gives up on silence, before the answer and during it', async () => {
  const { fetch } = await client();
  const url = await serve((request, response) => request.url === '/half' && response.write('a'));
  await expect(fetch(url, { idleMs: 50 })).rejects.toMatchObject({ code: 'ETIMEDOUT' });
  await expect(fetch(`${url}/half`, { idleMs: 150 }).then(({ text }) => text())).rejects.toMatchObject({
    code: 'ETIMEDOUT',
  });
});

test('follows redirects, and takes no key to another origin', async () => {
  const [{ fetch, json }, other] = [await client(), await echo()];
  const keys = [];
  const url = await serve((request, response) => {
    keys.push(request.headers['x-secret']);
    const [status, location] = { '/': [308, '/same'], '/same': [307, other], '/see': [303, other] }[request.url] ?? [
      302,
      '/loop',
    ];
    response.writeHead(status, { location }).end();
  });
  const request = { method: 'POST', body: 'b', headers: { Authorization: 'k3y', 'x-secret': 'k3y', accept: 'a/b' } };
  const seen = await json(url, request);
  expect([keys, seen.method, seen.body, seen.headers.accept]).toEqual([['k3y', 'k3y'], 'POST', 'b', 'a/b']);
  expect(JSON.stringify(seen)).not.toContain('k3y');
  expect(await json(`${url}/see`, request)).toMatchObject({ method: 'GET', body: '' });
  expect((await fetch(url, { redirect: 'manual' })).headers.get('location')).toBe('/same');
  await expect(fetch(`${url}/loop`)).rejects.toThrow('redirects more than 10 times');
});

test.each([
  ['', 'proxy'],
  ['*', 'direct'],
  ['other.test, .MODEL.test', 'direct'],
  ['*.model.test', 'direct'],
  ['del.test', 'proxy'],
  ['model.test:1', 'proxy'],
])('with NO_PROXY=%s a request goes to the %s server', async (NO_PROXY, name) => {
  const { json } = await client({ http_proxy: (await echo('proxy')).replace('http://', ''), NO_PROXY });
  const url = (await echo('direct')).replace('127.0.0.1', 'api.model.test');
  const lookup = (_, { all }, done) =>
    all ? done(null, [{ address: '127.0.0.1', family: 4 }]) : done(null, '127.0.0.1', 4);
  expect((await json(url, { lookup })).name).toBe(name);
});

test('logs in to the proxy, and takes subnets in NO_PROXY', async () => {
  const [HTTP_PROXY, url] = [(await echo('proxy')).replace('//', '//me:p%40ss@'), await echo('direct')];
  const headers = { 'proxy-authorization': `Basic ${btoa('me:p@ss')}`, host: new URL(url).host };
  expect(await (await client({ HTTP_PROXY })).json(`${url}/a?b`)).toMatchObject({
    name: 'proxy',
    url: `${url}/a?b`,
    headers,
  });
  expect((await (await client({ HTTP_PROXY, no_proxy: '127.0.0.0/8' })).json(url)).name).toBe('direct');
});

test('a login may hold a "%" that starts no escape', async () => {
  const withLogin = async (name) => (await echo(name)).replace('//', '//me:50%off%40@');
  const { json } = await client({ HTTP_PROXY: await withLogin('proxy') });
  const login = `Basic ${btoa('me:50%off@')}`;
  expect((await json(await withLogin('direct'))).headers).toMatchObject({
    authorization: login,
    'proxy-authorization': login,
  });
});

test.each([
  ['HEAD', 200, { 'content-length': 20 }],
  ['DELETE', 204, {}],
  ['GET', 304, {}],
  ['GET', 401, { 'content-length': 0 }],
])('the answer to %s with %i has no body, though it names an encoding', async (method, status, headers) => {
  const { fetch } = await client();
  const url = await serve((_, response) =>
    response.writeHead(status, { ...headers, 'content-encoding': 'gzip' }).end(),
  );
  expect(await (await fetch(url, { method })).text()).toBe('');
});
