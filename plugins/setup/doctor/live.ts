import type { Part, Scope, ToolSpec } from 'tenon-agent/kernel';
import { oneLine } from 'tenon-agent/lib';
import type { Finding } from 'tenon-agent/plugins/driver';
import type { AssistantMessage, Message, Model, ModelRequest } from 'tenon-agent/plugins/models';

const MAX_TOKENS = 4096;
/** Over 4,096 tokens, which is the most that a host wants before it caches a prompt. */
const CACHED_CHARACTERS = 22_000;
const GREEN_SQUARE =
  'iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAIAAAAlC+aJAAAATElEQVR42u3PQQkAAAgAseufwqhG8C0MVmA1/SYgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgcFlT0gCXrcLQywAAAABJRU5ErkJggg==';
const CODE = '4172';
const TOOLS: ToolSpec[] = [
  {
    name: 'door_code',
    description: 'Gives the code of a door.',
    input: {
      type: 'object',
      properties: { door: { type: 'string', enum: ['front', 'back'] } },
      required: ['door'],
      additionalProperties: false,
    },
  },
];

/** `warn`: the host took the request, but the model did not do as asked. `skip`: it was not tried. */
export type LiveFinding = Omit<Finding, 'status'> & { status: Finding['status'] | 'skip' };

const ok = (message: string): LiveFinding => ({ status: 'ok', message });
const warn = (message: string): LiveFinding => ({ status: 'warn', message });
const skip = (message: string): LiveFinding => ({ status: 'skip', message });
const user = (text: string, ...more: Part[]): Message => ({ type: 'user', content: [{ type: 'text', text }, ...more] });
const saidBy = ({ text, calls, finish }: AssistantMessage): string =>
  calls.length > 0 ? 'another call' : `"${oneLine(text, 60)}" (${finish})`;

/** Tries a model with made-up messages. Each request is made once, so that no retry or remedy hides a fault. */
export class LiveTrial {
  readonly #scope: Scope;
  readonly #model: Model;
  readonly #replies: AssistantMessage[] = [];
  /** The last tool round trip that the host took. */
  #conversation: Message[] = [];

  constructor(scope: Scope, model: Model) {
    this.#scope = scope;
    this.#model = { ...model, maxTokens: Math.min(model.maxTokens ?? MAX_TOKENS, MAX_TOKENS) };
  }

  /** In the order to take them. The first shows whether the host answers at all. */
  readonly steps: Record<string, (signal: AbortSignal) => Promise<LiveFinding>> = {
    streaming: (signal) => this.#streaming(signal),
    'tool round trip': (signal) => this.#roundTrip(signal, this.#model),
    'thinking replay': (signal) => this.#thinking(signal),
    image: (signal) => this.#image(signal),
    caching: (signal) => this.#caching(signal),
    resume: (signal) => this.#resume(signal),
  };

  get cost(): string {
    const sum = (key: 'inputTokens' | 'outputTokens' | 'cost'): number =>
      this.#replies.reduce((all, { usage }) => all + (usage[key] ?? 0), 0);
    const dollars = this.#replies.some(({ usage }) => usage.cost === null)
      ? 'price unknown'
      : `$${sum('cost').toFixed(4)}`;
    return `${this.#replies.length} replies, ${sum('inputTokens')} tokens in and ${sum('outputTokens')} out, ${dollars}`;
  }

  async #ask(signal: AbortSignal, messages: Message[], rest: Partial<ModelRequest> = {}): Promise<AssistantMessage> {
    const request = { purpose: 'test', model: this.#model, once: true, messages, signal, ...rest };
    const reply = await this.#scope
      .get('models')
      .complete(this.#scope, request)
      .catch((error) => {
        // The advice for a passing failure is about retries, and there are none here.
        throw error.kind === 'transient' ? error.cause : error;
      });
    this.#replies.push(reply);
    signal.throwIfAborted();
    return reply;
  }

  async #streaming(signal: AbortSignal): Promise<LiveFinding> {
    const arrivals: number[] = [];
    const startedAt = Date.now();
    const onText = (): void => void arrivals.push(Date.now() - startedAt);
    const reply = await this.#ask(signal, [user('Count from one to twenty, in words.')], { onText });
    if (arrivals.length === 0) return warn(`No text was streamed. The reply was ${saidBy(reply)}.`);
    if (arrivals.length === 1) return warn(`The reply came in one piece, after ${arrivals[0]} ms.`);
    const counted = `${arrivals.length} pieces, the first after ${arrivals[0]} ms.`;
    return reply.usage.inputTokens > 0 ? ok(counted) : warn(`${counted} The host reported no tokens.`);
  }

  async #roundTrip(signal: AbortSignal, model: Model): Promise<LiveFinding> {
    const question = user('I am at the door opposite the back door. Look up its code with the tool, and tell me.');
    const called = await this.#ask(signal, [question], { model, tools: TOOLS });
    if (called.calls.length === 0) return warn(`The model called no tool, and said ${saidBy(called)}.`);
    const results = called.calls.map(
      ({ id, name }): Message => ({
        type: 'tool',
        callId: id,
        name,
        content: [{ type: 'text', text: CODE }],
        isError: false,
      }),
    );
    const answer = await this.#ask(signal, [question, called, ...results], { model, tools: TOOLS });
    this.#conversation = [question, called, ...results, ...(answer.calls.length > 0 ? [] : [answer])];
    if (answer.text.includes(CODE)) return ok('The model called the tool, and used its result.');
    return warn(`The host took the call and its result, but the model answered with ${saidBy(answer)}.`);
  }

  async #thinking(signal: AbortSignal): Promise<LiveFinding> {
    const { thinkingLevels } = this.#model;
    if (thinkingLevels?.length === 0) return skip('This model does not think.');
    const earlier = this.#conversation;
    // At a lower level a model may well not think about so small a task.
    const trip = await this.#roundTrip(signal, { ...this.#model, thinking: 'high' });
    if (this.#conversation === earlier) return trip;
    const thought = this.#conversation
      .slice(0, 2)
      .some((one) => one.type === 'assistant' && (one.native || one.thinking));
    return thought
      ? ok('The model reasoned before a call, and the host took the history back.')
      : warn('The host sent no reasoning to replay.');
  }

  async #image(signal: AbortSignal): Promise<LiveFinding> {
    if (this.#model.images === false) return skip('This model takes only text.');
    const image: Part = { type: 'image', mediaType: 'image/png', data: GREEN_SQUARE };
    const reply = await this.#ask(signal, [user('What colour is this? Answer in one English word.', image)]);
    return /green/i.test(reply.text)
      ? ok('The model named its colour.')
      : warn(`To a green square it said ${saidBy(reply)}.`);
  }

  async #caching(signal: AbortSignal): Promise<LiveFinding> {
    const { cache, contextWindow = Number.POSITIVE_INFINITY } = this.#model;
    if (cache === 'none') return skip('Caching is turned off.');
    const lines = Array.from({ length: 1000 }, (_, at) => `Room ${at} is on floor ${at % 9}.`);
    const system = lines.join('\n').slice(0, Math.min(CACHED_CHARACTERS, contextWindow / 3));
    const question = [user('Reply with the word OK.')];
    await this.#ask(signal, question, { system });
    const { cacheReadTokens, inputTokens } = (await this.#ask(signal, question, { system })).usage;
    return (cacheReadTokens > 0 ? ok : warn)(
      `A repeated request read ${cacheReadTokens} of ${inputTokens} tokens from the cache.`,
    );
  }

  /** The conversation goes through the real store, as a session that is kept out of the workspace's list. */
  async #resume(signal: AbortSignal): Promise<LiveFinding> {
    if (this.#conversation.length === 0) return skip('It needs a tool round trip.');
    const sessions = await this.#scope.load('sessions');
    const stored = await sessions.open(this.#scope, { apart: true });
    await stored.append(...this.#conversation).finally(() => stored.scope.dispose());
    const messages = await sessions.using(this.#scope, stored.id, async ({ transcript }) => transcript.messages);
    const reply = await this.#ask(signal, [...messages, user('Say the code again, without the tool.')], {
      tools: TOOLS,
    });
    if (reply.text.includes(CODE)) return ok('The model went on from a stored session.');
    return warn(`The host took a stored session, but the model answered with ${saidBy(reply)}.`);
  }
}
