import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { expect, test } from 'vitest';
import { JWT, OWNER, testApi, tokenFor } from '../../../test/support/api.ts';
import { serve } from '../../../test/support/loopback.ts';

test('forged, expired and unsigned tokens fail, as do those for somebody else', async () => {
  const { using } = await testApi();
  const claims = { sub: 'a', iss: JWT.issuer, aud: JWT.audience, exp: 4e9 };
  const good = await tokenFor('a');
  const [head, , signature] = good.split('.');
  const bad = [
    ...['', 'x', `${OWNER}x`, new UnsecuredJWT(claims).encode(), await tokenFor('a', {}, 'x'.repeat(40))],
    [head, (await tokenFor('b')).split('.')[1], signature].join('.'),
    ...(await Promise.all(
      [{ exp: 1 }, { exp: undefined }, { nbf: 4e9 }, { iss: 'x' }, { aud: 'x' }, { sub: '' }, { sub: undefined }].map(
        (spoilt) => tokenFor('a', spoilt),
      ),
    )),
  ];
  for (const token of bad) expect([token, (await using(token).json('/api/stats')).status]).toEqual([token, 401]);
  expect((await using(good).json('/api/stats')).body.tenant).toBe('a');
  expect((await using(good).json('/api/stats', undefined, { 'x-tenant-id': 'b' })).status).toBe(403);
  expect((await using(OWNER).json('/api/stats', undefined, { 'x-tenant-id': 'b' })).body.tenant).toBe('b');
});

test('a JWKS vouches for its own keys only, and not for its public key used as a secret', async () => {
  const [ours, theirs] = [await generateKeyPair('ES256'), await generateKeyPair('ES256')];
  const key = await exportJWK(ours.publicKey);
  const jwks = await serve((_, response) => response.end(JSON.stringify({ keys: [key] })));
  const jwt = { ...JWT, secret: undefined, jwks, tenantClaim: 'org' };
  const { using } = await testApi({ server: { jwt } });
  const signed = ({ privateKey }) =>
    new SignJWT({ org: 'acme', iss: JWT.issuer, aud: JWT.audience, exp: 4e9 })
      .setProtectedHeader({ alg: 'ES256' })
      .sign(privateKey);
  expect((await using(await signed(ours)).json('/api/stats')).body.tenant).toBe('acme');
  for (const token of [await signed(theirs), await tokenFor('a', { org: 'acme' }, JSON.stringify(key))])
    expect((await using(token).json('/api/stats')).status).toBe(401);
});

test.each([
  [{ auth: false, host: '0.0.0.0' }, 'for this machine alone'],
  [{ auth: false, hosts: ['example.test'] }, 'for this machine alone'],
  [{ jwt: { ...JWT, secret: 'short' } }, 'can be guessed'],
  [{ jwt: { secret: JWT.secret } }, 'issuer and the audience'],
  [{ origins: ['*'] }, 'is no origin'],
])('it does not start with %j', async (server, message) => {
  await expect((await testApi({ server })).owner.raw('/health')).rejects.toThrow(message);
});

test('only known hosts and origins get an answer', async () => {
  const { owner, api } = await testApi({ server: { origins: ['https://App.test/'] } });
  const status = async (headers) => (await owner.raw('/api/stats', undefined, headers)).status;
  for (const origin of ['https://other.test', 'null', 'http://localhost:1']) expect(await status({ origin })).toBe(403);
  expect([await status({ host: 'other.test' }), await status({ origin: 'http://localhost' })]).toEqual([403, 200]);
  const headers = { origin: 'https://app.test', 'access-control-request-method': 'POST' };
  const preflight = await api.fetch(new Request('http://localhost/api/chat', { method: 'OPTIONS', headers }));
  expect([preflight.status, preflight.headers.get('access-control-allow-origin')]).toEqual([204, 'https://app.test']);
});
