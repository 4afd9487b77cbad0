import type { Readable } from 'node:stream';
import type { Scope } from 'tenon-agent/kernel';

/** `Response`'s own conversion throws an uncaught error when the reader cancels just as the body ends. */
function webStreamOf(body: Readable): ReadableStream<Uint8Array> {
  const chunks = body[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void body.destroy(),
  });
}

/** The standard `fetch` over the `http` service, so that a library's requests follow the agent's proxy settings. */
export const fetchIn =
  (scope: Scope, idleMs = 0): typeof fetch =>
  async (input, init) => {
    const request = new Request(input, init);
    const { status, headers, body } = await scope.get('http').fetch(scope, request.url, {
      method: request.method,
      headers: Object.fromEntries(request.headers),
      body: request.body ? new Uint8Array(await request.arrayBuffer()) : undefined,
      signal: init?.signal ?? undefined,
      idleMs,
    });
    // `Response` refuses a body with these statuses.
    const isEmpty = [204, 205, 304].includes(status);
    if (isEmpty) body.resume();
    return new Response(isEmpty ? null : webStreamOf(body), { status, headers: [...headers] });
  };
