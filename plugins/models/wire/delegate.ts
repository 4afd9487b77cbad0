import type { Scope } from 'tenon-agent/kernel';
import type { Message, ProviderError, ProviderRequest, Reply } from 'tenon-agent/plugins/models';
import { errorFrom, withoutKey } from './errors.ts';
import { fetchIn } from './fetch.ts';
import { fitMessage, fitTools, jsonOf, restoreCall } from './fit.ts';
import { StallWatch } from './stall.ts';
import type { LibraryCall } from './types.ts';

const wellFormed = <Value>(value: Value): Value => JSON.parse(jsonOf(value));

/** Each request repeats the history, so a message is fitted only the first time. */
const fittedMessages = new WeakMap<Message, Message>();

function fitOnce(message: Message): Message {
  const fitted = fittedMessages.get(message) ?? wellFormed(fitMessage(message, false));
  fittedMessages.set(message, fitted);
  return fitted;
}

export async function delegate(
  scope: Scope,
  request: ProviderRequest,
  send: (call: LibraryCall) => Promise<Reply>,
): Promise<Reply> {
  const watch = new StallWatch(scope, request);
  const sentHeaders: Record<string, string | undefined> = { ...request.headers };
  const opening = wellFormed({ system: request.system, tools: fitTools(request.tools, false) });
  const messages = request.messages.map(fitOnce);
  try {
    const reply = await send({
      request: { ...request, ...opening, messages, signal: watch.signal },
      heard: () => watch.heard(),
      errorFrom,
      fetch(input, init) {
        Object.assign(sentHeaders, Object.fromEntries(new Headers(init?.headers)));
        return fetchIn(scope)(input, init);
      },
    });
    return { ...reply, calls: reply.calls.map((call) => restoreCall(call, request.tools, reply.finish === 'length')) };
  } catch (error) {
    watch.signal.throwIfAborted();
    // A library that makes its own requests most likely has its key from the environment.
    throw withoutKey(error as ProviderError, { ...process.env, ...scope.get('settings').env, ...sentHeaders });
  } finally {
    watch.stop();
  }
}
