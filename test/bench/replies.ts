import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { chatEvents, type Received, type Reply } from '../support/model-server.ts';
import type { Call } from './contestants.ts';

/** `split` cuts a call's arguments into the pieces in which they are streamed. */
export type Said = { text?: string[]; calls?: Call[]; split?: (json: string) => string[] };

/** How long a model takes for the first event of a reply, and for each one after it. */
export type Pace = { firstMs: number; everyMs: number };

/** With two tokens to an event, 500 a second. A slower model would leave an agent more time to hide its work in. */
export const FAST_MODEL: Pace = { firstMs: 150, everyMs: 4 };

/** The events of the Responses API, which is the only one that Codex speaks. */
function responsesEvents({ text = [], calls = [], split = () => [] }: Said, id: number): string[] {
  const event = (name: string, data: object): string =>
    `event: response.${name}\ndata: ${JSON.stringify({ type: `response.${name}`, ...data })}\n\n`;
  const message = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: text.join('') }] };
  const outputs = [
    ...(text.length > 0 ? [{ item: message, kind: 'output_text', pieces: text }] : []),
    ...calls.map(({ args, ...named }, at) => ({
      item: { type: 'function_call', call_id: `call_${id}_${at}`, ...named, arguments: JSON.stringify(args) },
      kind: 'function_call_arguments',
      pieces: split(JSON.stringify(args)),
    })),
  ];
  const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
  return [
    event('created', { response: { id: `resp_${id}` } }),
    ...outputs.flatMap(({ item, kind, pieces }, output_index) => {
      const at = { item_id: `item_${id}_${output_index}`, output_index, content_index: 0 };
      return [
        event('output_item.added', { ...at, item: { ...item, id: at.item_id, content: [], arguments: '' } }),
        ...pieces.map((delta) => event(`${kind}.delta`, { ...at, delta })),
        event('output_item.done', { ...at, item: { ...item, id: at.item_id } }),
      ];
    }),
    event('completed', { response: { id: `resp_${id}`, status: 'completed', usage } }),
  ];
}

/** A reply in the format that the request asks for. Its calls have the ids `call_ID_0`, `call_ID_1` and so on. */
export const eventsFor = ({ path }: Received, said: Said, id: number): string[] =>
  (path.includes('/responses') ? responsesEvents : chatEvents)(said, id);

/** A request without tools is the agent's own business, such as a title. */
export const isAside = ({ body }: Received): boolean => !body.includes('"tools":[{');
export const asideTo = (request: Received): Reply => atOnce(eventsFor(request, { text: ['Aside'] }, 0));

/** Each event is an HTTP chunk of its own, as from a real server. They are framed ahead and go out in one write. */
export function atOnce(events: string[]): Reply {
  const bytes = Buffer.from(events.map((event) => `${Buffer.byteLength(event).toString(16)}\r\n${event}\r\n`).join(''));
  return (response: ServerResponse) => {
    response.socket?.cork();
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    response.socket?.write(bytes);
    response.end();
  };
}

/** Each event is written when it is due. `onEnd` is called as the last one goes, which is when the model's time ends. */
export function paced(events: (string | Uint8Array)[], { firstMs, everyMs }: Pace, onEnd?: () => void): Reply {
  return async (response: ServerResponse) => {
    const began = performance.now();
    response.setHeader('content-type', 'text/event-stream');
    for (const [at, event] of events.entries()) {
      const left = began + firstMs + at * everyMs - performance.now();
      if (left > 0) await sleep(left);
      response.write(event);
    }
    onEnd?.();
    response.end();
  };
}
