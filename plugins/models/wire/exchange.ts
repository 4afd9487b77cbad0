import { type Scope, UsageError } from 'tenon-agent/kernel';
import type { Credential, ProviderError, ProviderRequest, Reply } from 'tenon-agent/plugins/models';
import { bodyOf } from './body.ts';
import { refusal, withoutKey } from './errors.ts';
import { readEvents } from './events.ts';
import { restoreCall } from './fit.ts';
import { StallWatch } from './stall.ts';
import type { Endpoint, Format } from './types.ts';

const ASK_MS = 10_000;
const PASTED = /(\/(chat\/completions|responses|messages))?\/*$/;

function urlOf({ provider, baseUrl }: Endpoint, path: string): URL {
  if (!/^\s*https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl))
    throw new UsageError(`The base URL for ${provider} must be an address such as http://localhost:8080/v1.`);
  const url = new URL(baseUrl);
  url.pathname = url.pathname.replace(PASTED, '') + path;
  return url;
}

async function credentialFor(scope: Scope, endpoint: Endpoint): Promise<Credential | undefined> {
  const { provider, keyVariable, needsKey } = endpoint;
  const credential = await scope.get('models').credential(scope, endpoint);
  if (!credential && needsKey) {
    const orLogIn = scope.find('credentials') ? `, or run: tenon login ${provider}` : '.';
    throw new UsageError(`There is no API key for ${provider}. Set ${keyVariable}${orLogIn}`);
  }
  if (credential && /[^\x20-\x7e]/.test(credential.key))
    throw new UsageError(`The API key for ${provider} holds a character that no key has. Copy it again.`);
  return credential;
}

const headersOf = ({ keyHeader, headers }: Endpoint, credential: Credential | undefined) => ({
  'content-type': 'application/json',
  ...(credential && (keyHeader ? { [keyHeader]: credential.key } : { authorization: `Bearer ${credential.key}` })),
  ...headers,
});

/** A reader trusts its format's types, so a field of another type makes it throw. */
const unreadable = (): Error =>
  Object.assign(new Error('the reply is not in the format of this API'), {
    kind: 'transient',
    badReply: true,
  });

export async function exchange<Event>(
  scope: Scope,
  endpoint: Endpoint,
  request: ProviderRequest,
  format: Format<Event>,
): Promise<Reply> {
  const { tools, signal } = request;
  const url = urlOf(endpoint, format.path);
  const credential = await credentialFor(scope, endpoint);
  const body = bodyOf(request, format, credential);
  const watch = new StallWatch(scope, request);
  const headers = { ...headersOf(endpoint, credential), ...request.headers };
  const sent = { method: 'POST', headers, body, signal: watch.signal, idleMs: 0, repeatable: true };
  let begun = false;
  try {
    const response = await scope.get('http').fetch(scope, url, sent);
    if (!response.ok) throw await refusal(response);
    const closed = await readEvents(response, format, () => {
      begun = true;
      watch.heard();
    });
    const reply = format.reader.reply(closed);
    if (!reply) watch.signal.throwIfAborted();
    if (!reply)
      throw Object.assign(new Error('the reply was cut off'), { kind: 'transient', badReply: begun || closed });
    const calls = reply.calls.map((call) => restoreCall(call, tools, reply.finish === 'length'));
    return { ...reply, calls, usage: credential?.subscription ? { ...reply.usage, cost: 0 } : reply.usage };
  } catch (error) {
    signal.throwIfAborted();
    if (begun && (error instanceof TypeError || error instanceof RangeError)) throw unreadable();
    throw withoutKey(error as ProviderError, { ...endpoint.headers, ...request.headers, key: credential?.key });
  } finally {
    watch.stop();
  }
}

export async function ask<Answer>(
  scope: Scope,
  endpoint: Endpoint,
  path: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Answer> {
  const [route = '', query] = path.split('?');
  const url = urlOf(endpoint, route);
  if (query) url.search = query;
  const credential = await credentialFor(scope, endpoint);
  try {
    const response = await scope.get('http').fetch(scope, url, {
      headers: headersOf(endpoint, credential),
      idleMs: ASK_MS,
      signal,
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    if (!response.ok) throw await refusal(response);
    return (await response.json()) as Answer;
  } catch (error) {
    throw withoutKey(error as ProviderError, { ...endpoint.headers, key: credential?.key });
  }
}
