import type { Server, WebStandardStreamableHTTPServerTransport as Transport } from '@modelcontextprotocol/server';
import type { Scope } from 'tenon-agent/kernel';
import { bearerToken } from 'tenon-agent/lib';
import type { Sdk, Serving } from './types.ts';

/** Clients seldom end their session, so past this many the one that was used longest ago is ended. */
const MAX_SESSIONS = 1000;

type NewServer = (context: { era: 'legacy' | 'modern' }) => Server;

const refusal = (status: number, message: string, headers?: Record<string, string>): Response =>
  Response.json({ jsonrpc: '2.0', id: null, error: { code: -32_000, message } }, { status, headers });

/** Clients from before the revision of 2026 need a session, to be asked questions and to cancel. */
function withSessions(scope: Scope, sdk: Sdk, newServer: NewServer): (request: Request) => Promise<Response> {
  const sessions = new Map<string, Transport>();
  scope.onDispose(() => Promise.all([...sessions.values()].map((transport) => transport.close())));

  async function open(): Promise<Transport> {
    const transport: Transport = new sdk.WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      async onsessioninitialized(id) {
        if (sessions.set(id, transport).size > MAX_SESSIONS) await sessions.values().next().value?.close();
      },
    });
    transport.onclose = () => sessions.delete(transport.sessionId ?? '');
    await newServer({ era: 'legacy' }).connect(transport);
    return transport;
  }

  return async (request) => {
    const id = request.headers.get('mcp-session-id');
    const transport = id ? sessions.get(id) : await open();
    if (!transport) return refusal(404, 'That session has ended. Initialize a new one.');
    if (id && sessions.delete(id)) sessions.set(id, transport);
    return transport.handleRequest(request);
  };
}

/** Serves Streamable HTTP at `/mcp` until the scope ends. */
export async function listen(
  scope: Scope,
  sdk: Sdk,
  newServer: NewServer,
  serving: Serving & { port: number },
): Promise<void> {
  const listener = await scope.load('listener');
  const [gate, token] = await Promise.all([listener.gate(serving), listener.token(scope)]);
  const legacy = withSessions(scope, sdk, newServer);
  const modern = sdk.createMcpHandler(newServer, { legacy: 'reject' });
  scope.onDispose(modern.close);

  async function fetch(request: Request): Promise<Response> {
    const objection = gate.objection(request);
    if (objection) return refusal(403, objection);
    if (!token.matches(bearerToken(request.headers)))
      return refusal(401, 'Send the token as: Authorization: Bearer TOKEN', { 'www-authenticate': 'Bearer' });
    if (new URL(request.url).pathname !== '/mcp') return refusal(404, 'The server is at /mcp.');
    return (await sdk.isLegacyRequest(request)) ? legacy(request) : modern.fetch(request);
  }

  const { url } = await listener.listen(scope, { port: serving.port, host: serving.host, fetch });
  process.stderr.write(`Listening on ${url}/mcp\n${token.generated ? `Token: ${token.value}\n` : ''}`);
}
