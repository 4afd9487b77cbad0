import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { jwtVerify } from 'jose';
import { storeConformance } from 'tenon-agent/testing';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { testAgent } from '../support/agent.ts';
import { testProject } from '../support/cli.ts';
import { serve } from '../support/loopback.ts';
import { checkRefundsOutlastKill } from '../support/refunds.ts';
import { checkSessions, released, releasedHome } from '../support/released.ts';
import { startS3 } from '../support/servers.ts';
import { checkTakeover } from '../support/takeover.ts';

let s3: Awaited<ReturnType<typeof startS3>>;
beforeAll(async () => {
  s3 = await startS3();
}, 600_000);
afterAll(() => s3?.stop());

let folders = 0;
const fresh = (more = {}) => ({ url: `s3://tenon/test/${++folders}`, endpoint: s3.endpoint, ...s3.key, ...more });
const storeIn = async (bucket, files = {}) => (await testAgent({ files, plugins: { bucket } })).scope.get('store');
const header = (id) => ({ version: 1, id, workspace: '/work', created: 1 });
const note = (id, text = 'note') => ({ type: 'note', text, id, parent: id - 1 || null, time: id });

/** A server in front of SeaweedFS. `handle` is given the request, and what sends it on with these headers. */
async function front(handle) {
  return serve(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const { method, url } = request;
    const pass = (headers = {}) =>
      s3.client.fetch(s3.endpoint + url, { method, headers, body: method === 'PUT' ? body : undefined });
    const answer = await handle(request, pass, body.toString());
    if (!answer) return response.destroy();
    const times = [...answer.headers].filter(([name]) => name === 'date' || name === 'last-modified');
    response.writeHead(answer.status, Object.fromEntries(times)).end(await answer.text());
  });
}
const condition = ({ headers }, name = 'if-none-match') => (headers[name] ? { 'if-none-match': '*' } : {});

test.each(Object.entries(storeConformance))('the S3 store %s', async (_, check) => check(await storeIn(fresh())));

test('an agent deletes a session from the bucket', async () => {
  const { agent } = await testAgent({ plugins: { bucket: fresh() }, script: ['Hi'] });
  await (await agent.session({ id: 'a', create: true })).prompt('Hello');
  expect([await agent.sessions.delete('a'), await agent.sessions.list()]).toEqual([true, []]);
});

const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });

/** Google's side is scripted: its tokens and its condition, over the same objects. */
const google = () =>
  front(async (request, pass, body) => {
    const { url, headers } = request;
    const granted = Response.json({ access_token: 'granted', expires_in: 3600 });
    if (url === '/platform' && headers['metadata-flavor'] === 'Google') return granted;
    if (url === '/token') return jwtVerify(new URLSearchParams(body).get('assertion'), publicKey).then(() => granted);
    if (headers.authorization !== 'Bearer granted') return new Response('', { status: 401 });
    return pass(condition(request, 'x-goog-if-generation-match'));
  });

test.each(Object.entries(storeConformance))('the Google store %s', async (_, check) => {
  const endpoint = await google();
  const private_key = privateKey.export({ type: 'pkcs8', format: 'pem' });
  const key = JSON.stringify({ client_email: 'a@b.test', private_key, token_uri: `${endpoint}/token` });
  const how = ++folders % 2 ? { keyFile: 'key.json' } : { tokenUrl: `${endpoint}/platform` };
  await check(await storeIn({ url: `gs://tenon/${folders}/`, endpoint, ...how }, { 'key.json': `\ufeff${key}` }));
});

test("on one machine a killed process's session is taken over at once", () => checkTakeover({ bucket: fresh() }));

test('a silent machine loses its lease, and cannot write when it comes back', async () => {
  let silent = false;
  const endpoint = await front((request, pass) =>
    silent && request.method === 'PUT' ? new Response('', { status: 403 }) : pass(condition(request)),
  );
  const options = fresh({ leaseSeconds: 1 });
  const old = await (await storeIn({ ...options, endpoint })).create(header('a'));
  await old.append([note(1)], 0);
  const store = await storeIn(options);
  silent = true;
  const next = await vi.waitFor(() => store.open('a'), { timeout: 10_000, interval: 200 });
  silent = false;
  await expect(old.append([note(2, 'late')], 1)).rejects.toThrow('somebody else');
  await old.release();
  await next.append([note(2)], 1);
  expect((await store.read('a')).entries).toEqual([note(1), note(2)]);
});

test('entries of any size are stored once, even when answers are lost', async () => {
  const seen = new Set();
  const endpoint = await front(async (request, pass) => {
    const answer = await pass(condition(request));
    const lost = request.method === 'PUT' && /[05]$/.test(request.url) && !seen.has(request.url);
    if (lost) seen.add(request.url);
    return lost ? undefined : answer;
  });
  const store = await storeIn(fresh({ endpoint }));
  let sessions = 0;
  const roundTrip = async (sizes) => {
    const entries = sizes.map((size, at) => note(at + 1, 'x'.repeat(size)));
    const lease = await store.create(header(`s${++sessions}`));
    for (const entry of entries) await lease.append([entry], entry.id - 1);
    await lease.release();
    expect((await store.read(`s${sessions}`)).entries).toEqual(entries);
  };
  await fc.assert(fc.asyncProperty(fc.array(fc.nat(50_000), { minLength: 5 }), roundTrip), { seed: 1, numRuns: 5 });
  expect(seen.size).toBeGreaterThan(4);
});

test('a wrong key, a missing bucket and a server without conditional writes are each named', async () => {
  await expect(storeIn(fresh({ secretAccessKey: 'wrong' }))).rejects.toThrow('403 SignatureDoesNotMatch');
  await expect(storeIn(fresh({ url: 's3://nothing' }))).rejects.toThrow('404 NoSuchBucket');
  await expect(storeIn(fresh({ endpoint: await front((_, pass) => pass()) }))).rejects.toThrow('ignores conditional');
});

test('sessions are copied to a bucket and back', async () => {
  const { run, tenon } = await testProject({ script: ['Yes'] });
  const { accessKeyId, secretAccessKey } = s3.key;
  const env = { AWS_ENDPOINT_URL: s3.endpoint, AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey };
  await run('hello');
  const { url } = fresh();
  const copy = async (from, to) => (await tenon(['session', 'copy', from, to], { env })).stdout;
  expect(await copy('jsonl', url)).toBe('1 copied, 0 there already, 0 failed.\n');
  expect(await copy(url, 'jsonl')).toBe('0 copied, 1 there already, 0 failed.\n');
});

test('refunds that wait outlast kill -9 of the server, and run once', () =>
  checkRefundsOutlastKill({ bucket: fresh({ leaseSeconds: 3 }) }));

test('the sessions that release 0.1.0 stored go on', async () => {
  const home = await releasedHome();
  for (const [key, body] of Object.entries(JSON.parse(home.moved(released('bucket.json')))))
    await s3.client.fetch(`${s3.endpoint}/tenon/${key}`, { method: 'PUT', body });
  await checkSessions(home, { bucket: fresh({ url: 's3://tenon/old' }) });
});
