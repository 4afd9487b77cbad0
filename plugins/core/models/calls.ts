import { isDeepStrictEqual } from 'node:util';
import { nestingFault, type ToolCall } from 'tenon-agent/kernel';
import type { Message } from './messages.ts';
import type { Reply } from './types.ts';

const textIn = (value: unknown): string => (typeof value === 'string' || typeof value === 'number' ? `${value}` : '');

function storableCall(call: ToolCall): ToolCall {
  const fault = nestingFault(call.input);
  return { ...call, id: textIn(call.id), name: textIn(call.name), ...(fault && { input: {}, fault }) };
}

/**
 * A reply that can be stored, resumed and sent again, though its host gave a number or null for a text, or its model
 * nested arguments too deeply. Such a call goes on without them, and is refused.
 */
export const storable = (reply: Reply): Reply => ({
  ...reply,
  text: textIn(reply.text),
  calls: reply.calls.map(storableCall),
  ...(reply.thinking !== undefined && { thinking: textIn(reply.thinking) }),
  ...(nestingFault(reply.native) && { native: undefined }),
});

/** A gateway may stream a call and then send it again whole, under the same id. */
function withoutRepeats(calls: readonly ToolCall[]): ToolCall[] {
  const same = (a: ToolCall, b: ToolCall): boolean =>
    a.id === b.id && a.name === b.name && isDeepStrictEqual(a.input, b.input);
  return calls.filter((call, at) => !call.id || calls.findIndex((other) => same(call, other)) === at);
}

/** The calls of a reply that are to be run, each with an id of its own. Some hosts leave ids out, or use one for all. */
export function callsOf({ calls, finish }: Reply, earlier: readonly Message[]): ToolCall[] {
  // A host that stops a reply for what it holds has not finished its calls, and has not let them pass.
  if (finish === 'refusal') return [];
  const seen = new Set<string>();
  const used = (id: string): boolean =>
    seen.has(id) || earlier.some((message) => message.type === 'tool' && message.callId === id);
  return withoutRepeats(calls).map((call, at) => {
    const id =
      call.id && !used(call.id) ? call.id : `call_${earlier.length}_${at}_${Math.random().toString(36).slice(2, 8)}`;
    seen.add(id);
    return { ...call, id };
  });
}
