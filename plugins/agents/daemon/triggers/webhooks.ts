import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { messageOf } from 'tenon-agent/kernel';
import { bearerToken } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/listener';
import type { Daemon } from '../types.ts';
import { fire, type Trigger } from './read.ts';

const MAX_BYTES = 5_000_000;

function isSigned(body: Uint8Array, secret: string, signature = ''): boolean {
  const expected = Buffer.from(`sha256=${createHmac('sha256', secret).update(body).digest('hex')}`);
  const given = Buffer.from(signature.toLowerCase());
  return given.length === expected.length && timingSafeEqual(given, expected);
}

/** Serves `POST /triggers/NAME`, and returns the address. A delivery is acknowledged only once its goal is stored. */
export async function receive({ scope, board, options, log }: Daemon, triggers: readonly Trigger[]): Promise<string> {
  const listener = await scope.load('listener');
  const gate = await listener.gate(options);
  const tokens = await Promise.all(triggers.map(({ webhook }) => listener.token(scope, webhook?.secret)));

  const app = new Hono();
  app.use((c, next) => {
    const error = gate.objection(c.req.raw);
    return error ? Promise.resolve(c.json({ error }, 403)) : next();
  });
  app.use(bodyLimit({ maxSize: MAX_BYTES, onError: (c) => c.json({ error: 'The body is over 5 MB.' }, 413) }));
  app.onError((error, c) => {
    log('error', `A webhook was not stored: ${messageOf(error)}`);
    return c.json({ error: 'It was not stored. Send it again.' }, 503);
  });
  app.post('/triggers/:name', async (c) => {
    const at = triggers.findIndex(({ name }) => name === c.req.param('name'));
    const [trigger, token] = [triggers[at], tokens[at]];
    const body = new Uint8Array(await c.req.arrayBuffer());
    const bearer = bearerToken(c.req.raw.headers);
    // An unknown name gets the same answer as a wrong secret, so that trigger names cannot be probed.
    if (
      !trigger ||
      !token ||
      !(token.matches(bearer) || isSigned(body, token.value, c.req.header('x-hub-signature-256')))
    )
      return c.json({ error: "Send the trigger's secret as a bearer token, or sign with X-Hub-Signature-256." }, 401);
    if (c.req.header('x-github-event') === 'ping') return c.json({});
    const delivery = c.req.header('idempotency-key') ?? c.req.header('x-github-delivery');
    const key = delivery && createHash('sha256').update(delivery).digest('hex');
    const goal = await fire(board, trigger, new TextDecoder().decode(body) || undefined, key || undefined);
    log('info', `Trigger ${trigger.name} added goal ${goal}.`);
    return c.json({ goal }, 202);
  });
  const { url } = await listener.listen(scope, { fetch: app.fetch, port: options.port, host: options.host });
  return `${url}/triggers/`;
}
