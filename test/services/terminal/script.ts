import { call, chatEvents, sse } from '../../support/model-server.ts';

export const edit = (from, to) => call('edit', { path: 'a.txt', old_string: from, new_string: to });
export const LISTENING = /y yes · n no/;
export const times = (text, part) => text.split(part).length - 1;

/** A reply that the test writes piece by piece. */
export function stream() {
  let open: (response) => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return {
    reply: (response) => open(response.writeHead(200, { 'content-type': 'text/event-stream' })),
    opened,
    write: async (content) => (await opened).write(sse({ choices: [{ index: 0, delta: { content } }] })),
    end: async (answer = {}) => (await opened).end(chatEvents(answer, 9).join('')),
  };
}
