import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { ToolSpec } from 'tenon-agent/kernel';
import type { Message, ModelRequest } from 'tenon-agent/plugins/models';
import { type HarnessOptions, harness } from './harness.ts';

/** What a host is to say. A call's `args` is JSON text. */
export interface Said {
  text?: string[];
  thinking?: string;
  calls?: { id: string; name: string; args: string }[];
  /** It reached the cap on output. */
  capped?: boolean;
  usage?: { input: number; output: number };
}

/** A provider under test, and how to imitate its host. */
export interface ProviderSubject {
  /** Options that make an agent use the provider, at this origin and with this key. */
  agent(origin: string, key: string): HarnessOptions;
  /** The body of the host's answer. */
  stream(said: Said): string | Uint8Array;
  /** Throws if the host would refuse this request body. Returns the names of the tools it offers. */
  accept(body: unknown): string[];
}

const KEY = 'sk-conformance-0123456789';
const TEXT = ['Grü', 'ße 👋\n', '"done"'];
const RICH: Said = { text: TEXT, thinking: 'hm…', calls: [{ id: 'abcdefghi', name: 'look', args: '{"at":"é"}' }] };
const HELLO: Message[] = [{ type: 'user', content: [{ type: 'text', text: 'Hello' }] }];

type ServerAnswer = Said | ((response: ServerResponse, tools: string[]) => unknown);

/** Runs `check` with an agent whose host gives the queued answers, and then says "ok". */
async function staged(subject: ProviderSubject, check: (stage: Awaited<ReturnType<typeof setStage>>) => Promise<void>) {
  const stage = await setStage(subject);
  await check(stage).finally(stage.close);
}

async function setStage(subject: ProviderSubject) {
  const [answers, bodies]: [ServerAnswer[], string[]] = [[], []];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    // A provider may also ask about the model, which is not part of the exchange.
    if (!body.includes('Hello')) return response.writeHead(404).end();
    bodies.push(body);
    try {
      const tools = subject.accept(JSON.parse(body));
      const answer = answers.shift() ?? { text: ['ok'] };
      return typeof answer === 'function' ? await answer(response, tools) : response.end(subject.stream(answer));
    } catch (error) {
      return response.writeHead(400).end(String(error));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const agent = await harness(subject.agent(`http://127.0.0.1:${(server.address() as AddressInfo).port}`, KEY));
  const ask = (request: Partial<ModelRequest> = {}) =>
    agent.scope
      .get('models')
      .complete(agent.scope, { purpose: 'test', messages: HELLO, signal: new AbortController().signal, ...request });
  const close = () => agent.dispose().finally(() => server.close().closeAllConnections());
  return { agent, answers, bodies, ask, close };
}

/**
 * What every provider must do, by name. Each check throws if it falls short.
 *
 * @example
 * for (const [name, check] of Object.entries(providerConformance)) test(name, () => check(subject));
 */
export const providerConformance: Record<string, (subject: ProviderSubject) => Promise<void>> = {
  'streams text and thinking, and counts tokens': (subject) =>
    staged(subject, async ({ answers, ask }) => {
      const [said, thought]: [string[], string[]] = [[], []];
      answers.push({ text: TEXT, thinking: 'hm', usage: { input: 30, output: 7 } });
      const { text, thinking, usage, finish } = await ask({
        onText: (d) => said.push(d),
        onThinking: (d) => thought.push(d),
      });
      assert.deepEqual([said, thought, text, thinking, finish], [TEXT, ['hm'], TEXT.join(''), 'hm', 'stop']);
      assert.deepEqual([usage.inputTokens, usage.outputTokens], [30, 7]);
    }),

  'fits an odd tool name and schema, runs the calls, and sends back a valid history': (subject) =>
    staged(subject, async ({ agent, answers, bodies }) => {
      const seen: unknown[] = [];
      const input: ToolSpec['input'] = { anyOf: [{ type: 'object', properties: { n: { type: 'number' } } }] };
      agent.scope.tools.add({
        name: `2 docs.search/${'x'.repeat(70)}`,
        description: 'Search',
        input,
        effects: () => [],
        run: (given) => seen.push(given),
      });
      const call = (name = '', n: number) => ({ id: `odd|id ${n}${'-'.repeat(70)}`, name, args: `{"n":${n}}` });
      answers.push((response, [name]) =>
        response.end(subject.stream({ thinking: 'hm', calls: [call(name, 1), call(name, 2)] })),
      );
      assert.equal((await agent.prompt('Hello')).text, 'ok');
      assert.deepEqual([seen, bodies.length], [[{ n: 1 }, { n: 2 }], 2]);
    }),

  'reads a stream that arrives one byte at a time': (subject) =>
    staged(subject, async ({ answers, ask, bodies }) => {
      answers.push(async (response) => {
        for (const byte of Buffer.from(subject.stream(RICH)))
          await new Promise((sent) => response.write(Buffer.of(byte), sent));
        response.end();
      });
      const { text, thinking, calls } = await ask();
      assert.deepEqual([text, thinking, calls[0]?.input, bodies.length], [TEXT.join(''), 'hm…', { at: 'é' }, 1]);
    }),

  'never takes a stream cut at any byte for a whole reply': (subject) =>
    staged(subject, async ({ answers, ask }) => {
      const whole = Buffer.from(subject.stream(RICH));
      for (let at = 0; at < whole.length; at++) {
        const part = whole.subarray(0, at);
        const cut: ServerAnswer = (response) =>
          at % 16 ? response.end(part) : response.write(part, () => response.destroy());
        answers.splice(0, answers.length, cut, RICH);
        const { text, calls } = await ask();
        assert.deepEqual([at, text, calls.map(({ input }) => input)], [at, TEXT.join(''), [{ at: 'é' }]]);
      }
    }),

  'says when the reply reached its cap': (subject) =>
    staged(subject, async ({ answers, ask }) => {
      answers.push({ text: ['cut sh'], capped: true });
      assert.equal((await ask()).finish, 'length');
    }),

  'keeps what was said before an abort, and hangs up': (subject) =>
    staged(subject, async ({ answers, ask }) => {
      const controller = new AbortController();
      const whole = Buffer.from(subject.stream({ text: ['first', 'second'] }));
      let closed: Promise<unknown> | undefined;
      answers.push((response) => {
        closed = once(response, 'close');
        response.write(whole.subarray(0, whole.indexOf('second')));
      });
      const { text, finish } = await ask({ signal: controller.signal, onText: () => controller.abort() });
      assert.deepEqual([text, finish], ['first', 'aborted']);
      await closed;
    }),

  'asks again after a 429, and not after an overflow': (subject) =>
    staged(subject, async ({ answers, ask, bodies }) => {
      answers.push((response) => response.writeHead(429, { 'retry-after': '0' }).end());
      answers.push((response) => response.writeHead(400).end('{"error":{"message":"prompt is too long"}}'));
      await assert.rejects(ask(), { kind: 'overflow' });
      assert.deepEqual(bodies, [bodies[0], bodies[0]]);
    }),

  'sends its key, and keeps it out of errors': (subject) =>
    staged(subject, async ({ answers, ask }) => {
      answers.push((response) =>
        response.writeHead(401).end(JSON.stringify({ error: { message: response.req.rawHeaders } })),
      );
      const error = await ask().catch((thrown) => thrown);
      assert.equal(error.kind, 'auth');
      assert.match(error.message, /\[key\]/);
      assert.ok(!`${error.stack} ${error.cause?.stack}`.includes(KEY));
    }),
};
