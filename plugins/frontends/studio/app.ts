import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { nestingFault, type Scope, UsageError } from 'tenon-agent/kernel';
import { asMap, bearerToken, parseNumber } from 'tenon-agent/lib';
import type { InstanceMethods, RemoteResult } from 'tenon-agent/plugins/instances';
import type { Gate, Token } from 'tenon-agent/plugins/listener';
import { markup, policy } from './page.generated.ts';
import { COMMANDS, METHODS, NUMBERS, SHAPES } from './routes.ts';

const PAGE = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Tenon Studio</title>${markup}</html>`;
const HEADERS = {
  'content-security-policy': `${policy}; connect-src 'self'; frame-ancestors 'none'`,
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};
const MAX_BYTES = 2 ** 20;
const AT = '/api/instances/:instance';

async function bodyOf(c: Context): Promise<object> {
  let body: unknown;
  try {
    body = JSON.parse((await c.req.text()) || '{}');
  } catch {
    throw new UsageError('The body is not JSON. Send one object, such as {"title":"Ship it"}');
  }
  const fault = nestingFault(body);
  if (fault) throw new UsageError(`The body is ${fault}. Make it flatter.`);
  return asMap(body);
}

async function inputOf(c: Context): Promise<Record<string, unknown>> {
  const { instance: _, ...names } = c.req.param();
  const spelled = Object.entries({ ...c.req.query(), ...names });
  const typed = spelled.map(([key, text]) => [key, NUMBERS.has(key) ? (parseNumber(text) ?? text) : text]);
  return { ...(await bodyOf(c)), ...Object.fromEntries(typed) };
}

function reply(c: Context, { data, warnings, question }: RemoteResult): Response {
  if (question !== undefined) return c.json({ error: question, question }, 409);
  for (const warning of warnings.slice(0, 5))
    c.header('x-warning', encodeURIComponent(warning.slice(0, 300).toWellFormed()), { append: true });
  return c.json(data as object);
}

export function createApp(scope: Scope, gate: Gate, token: Token): Hono {
  const instances = scope.get('instances');
  const ask = <Name extends keyof InstanceMethods>(c: Context, method: Name, params: object = {}) =>
    instances.call(scope, c.req.param('instance') ?? '', method, params, c.req.raw.signal);

  const app = new Hono();
  app.onError((error, c) => {
    const { notFound, exitCode } = asMap(error);
    return c.json({ error: error.message }, notFound ? 404 : exitCode === 2 ? 400 : 500);
  });
  app.notFound((c) => c.json({ error: `There is no ${c.req.method} ${c.req.path}.` }, 404));
  app.use(async (c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    const objection = gate.objection(c.req.raw);
    return objection ? c.json({ error: objection }, 403) : next();
  });
  app.get('/', (c) => c.html(PAGE));
  app.use(async (c, next) => {
    if (token.matches(bearerToken(c.req.raw.headers))) return next();
    const error = 'Send the token that "tenon studio" printed, as: Authorization: Bearer TOKEN';
    return c.json({ error }, 401, { 'www-authenticate': 'Bearer' });
  });
  app.on(
    ['POST', 'PUT', 'DELETE'],
    '*',
    bodyLimit({ maxSize: MAX_BYTES, onError: (c) => c.json({ error: 'A request may have 1 MiB. Send less.' }, 413) }),
  );

  app.get('/api/instances', async (c) => c.json(await instances.list(scope)));
  app.get(AT, async (c) => c.json(await ask(c, 'describe')));
  app.post(`${AT}/prompt`, async (c) => ask(c, 'prompt', await inputOf(c)).then(() => c.body(null, 202)));
  app.post(`${AT}/abort`, async (c) => c.json(await ask(c, 'abort'), 202));
  app.post(`${AT}/questions/:question`, async (c) => {
    const { question: id, answer } = await inputOf(c);
    await ask(c, 'answer', { id, answer });
    return c.body(null, 204);
  });

  for (const [route, name] of Object.entries(METHODS)) {
    const [method = '', path] = route.split(' ');
    app.on(method, `${AT}/${path}`, async (c) => c.json(((await ask(c, name, await inputOf(c))) ?? null) as object));
  }
  app.post(`${AT}/scripts/:name/start`, async (c) => {
    const input = await inputOf(c);
    await ask(c, 'job.start', { job: input.name, name: 'script run', input });
    return c.body(null, 202);
  });
  app.post(`${AT}/actions`, async (c) => {
    const { command: name, input, agreed } = await inputOf(c);
    const result = await ask(c, 'command.run', { name, input, agreed });
    return reply(c, { ...result, data: { text: result.text } });
  });

  /** A running daemon's triggers are those that it has read, whatever the instance that is asked has. */
  async function instanceFor(c: Context, command: string): Promise<string> {
    const id = c.req.param('instance') ?? '';
    if (!command.startsWith('daemon trigger')) return id;
    const all = await instances.list(scope);
    const { root } = all.find((one) => one.id === id) ?? {};
    return all.find((one) => one.kind === 'daemon' && one.root === root)?.id ?? id;
  }

  for (const [route, name] of Object.entries(COMMANDS)) {
    const [method = '', path] = route.split(' ');
    app.on(method, `${AT}/${path}`, async (c) => {
      const { agreed, ...given } = await inputOf(c);
      const own = name === 'daemon stop' && (await ask(c, 'describe')).kind === 'daemon';
      const run = async (other: string): Promise<unknown> => (await ask(c, 'command.run', { name: other })).data;
      const request = { name, input: (await SHAPES[name]?.(given, run)) ?? given, agreed };
      const ran = instances.call(scope, await instanceFor(c, name), 'command.run', request, c.req.raw.signal);
      // A daemon that stops on this request cannot send an answer.
      const result = await ran.catch((error) => {
        if (own && error.code === 'GONE') return { data: { running: false }, text: '', warnings: [] };
        throw error;
      });
      return reply(c, result);
    });
  }
  return app;
}
