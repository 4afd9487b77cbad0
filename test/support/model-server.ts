import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

/** `args` as a string is sent as it is, so it can be broken JSON. */
type Call = { name: string; args?: object | string; id?: string };
type Answer = {
  text?: string | string[];
  calls?: Call[];
  /** Cuts each call's arguments into the pieces in which they are sent. */
  split?: (json: string) => string[];
  finish?: string;
  usage?: { input: number; output: number };
};

/** Text, an answer, an HTTP error, or a function that writes the response by hand. */
export type Reply =
  | string
  | Answer
  | { status: number; message?: string; headers?: Record<string, string> }
  | ((response: ServerResponse) => void);

// biome-ignore lint/suspicious/noExplicitAny: tests reach into whatever was sent
export type Received = { path: string; headers: IncomingHttpHeaders; body: Buffer; json(): any };
export type Script = (request: Received, index: number) => Reply | Promise<Reply>;

/** The reply that calls one tool. */
export const call = (name: string, args: object = {}): Answer => ({ calls: [{ name, args }] });
export const bash = (command: string, more: object = {}): Answer => call('bash', { command, ...more });

export const sse = (data: object): string => `data: ${JSON.stringify(data)}\n\n`;

export function chatEvents(
  { text = [], calls = [], split = (json) => [json], finish, usage = { input: 100, output: 10 } }: Answer,
  id: number,
): string[] {
  const delta = (delta: object, finish_reason: string | null = null) =>
    sse({ id: `chatcmpl-${id}`, object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }] });
  const called = calls.flatMap(({ name, args = {}, id: given }, index) => {
    const [first, ...rest] = split(typeof args === 'string' ? args : JSON.stringify(args));
    return [
      { index, id: given ?? `call_${id}_${index}`, type: 'function', function: { name, arguments: first } },
      ...rest.map((piece) => ({ index, function: { arguments: piece } })),
    ];
  });
  return [
    delta({ role: 'assistant', content: '' }),
    ...[text].flat().map((content) => delta({ content })),
    ...called.map((call) => delta({ tool_calls: [call] })),
    delta({}, finish ?? (calls.length > 0 ? 'tool_calls' : 'stop')),
    sse({ choices: [], usage: { prompt_tokens: usage.input, completion_tokens: usage.output } }),
    'data: [DONE]\n\n',
  ];
}

/**
 * A scripted Chat Completions server on loopback. A list of replies is given in order. A request for the list of models
 * gets `models`, or a 404 in place of a listed reply, and is kept in `listings`.
 */
export async function startModelServer(script: Reply[] | Script, models?: object) {
  const requests: Received[] = [];
  const listings: Received[] = [];
  const next: Script = Array.isArray(script)
    ? (_, at) => script[at] ?? { status: 400, message: 'the script has ended' }
    : script;
  const server = createServer(async (incoming, response) => {
    const pieces = await incoming.toArray().catch(() => undefined);
    // Its sender was killed, or gave up, before all of it had come.
    if (!pieces) return;
    const request: Received = {
      path: incoming.url ?? '',
      headers: incoming.headers,
      body: Buffer.concat(pieces),
      json: () => JSON.parse(request.body.toString()),
    };
    if (/\/models(\?|$)/.test(request.path) && (models || Array.isArray(script))) {
      listings.push(request);
      return response.writeHead(models ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(models));
    }
    const index = requests.push(request) - 1;
    const reply = await next(request, index);
    if (typeof reply === 'function') return reply(response);
    if (typeof reply === 'object' && 'status' in reply) {
      response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
      return response.end(JSON.stringify({ error: { message: reply.message ?? 'scripted error' } }));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(chatEvents(typeof reply === 'string' ? { text: reply } : reply, index).join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    listings,
    close: () => new Promise((closed) => server.close(closed).closeAllConnections()),
  };
}
