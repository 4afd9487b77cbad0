import { createInterface, type Interface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import { inBrief, printable } from 'tenon-agent/lib';
import type { ViewItem } from 'tenon-agent/plugins/driver';
import type { Chat } from './chat.ts';
import type { ChatView } from './types.ts';
import { count, safeLine } from './words.ts';

const PIPE_WIDTH = 120;
const PASTE_GAP_MS = 20;

/** The next lines that come at once, as a paste's do. Undefined if the input ends first. */
function together(lines: Interface): Promise<string | undefined> {
  const read: string[] = [];
  let timer: NodeJS.Timeout | undefined;
  lines.on('line', (line) => {
    read.push(line);
    clearTimeout(timer);
    timer = setTimeout(() => lines.close(), PASTE_GAP_MS);
  });
  return new Promise((resolve) => lines.on('close', () => resolve(read.length > 0 ? read.join('\n') : undefined)));
}

/** On a terminal, stdin is released between prompts, so that questions can read from it. */
async function* typedLines(signal: AbortSignal): AsyncGenerator<string> {
  const open = () => createInterface({ input: process.stdin, terminal: false, crlfDelay: Infinity, signal });
  if (!process.stdin.isTTY) return yield* open();
  while (!signal.aborted) {
    process.stdout.write('> ');
    const text = await together(open());
    if (text === undefined) return void process.stdout.write('\n');
    yield text;
  }
}

/** Lines in and lines out, with no escape sequence: for dumb terminals, screen readers and pipes. */
export function createView(chat: Chat): ChatView {
  let midLine = false;
  function write(text: string): void {
    if (text) midLine = !text.endsWith('\n');
    process.stdout.write(printable(text));
  }
  const say = (text: string): void => write(`${midLine ? '\n' : ''}${text && `${text.trimEnd()}\n`}`);

  /** How much of each item has been written: the length of a reply, or 1 once a call has been named. */
  const written = new WeakMap<ViewItem, number>();

  function showItem(item: ViewItem): void {
    const before = written.get(item) ?? 0;
    if (item.kind === 'reply') {
      write(item.text.slice(before));
      written.set(item, item.text.length);
      if (!item.streaming) say('');
    } else if (item.kind === 'call' && item.state !== 'queued') {
      if (before === 0) say(`${item.from ? `  [${item.from}] ` : ''}* ${item.name} ${safeLine(item.subject)}`);
      written.set(item, 1);
      if (item.result?.isError && item.result.text && !item.from) say(`  ${inBrief(item.result.text, 300)}`);
    } else if (item.kind === 'command' && !item.running) say(item.output);
    else if (item.kind === 'notice' || item.kind === 'stopped') say(item.text);
  }

  async function converse(): Promise<void> {
    await chat.queue.idle();
    for await (const line of typedLines(chat.signal)) {
      if (line.trim()) chat.submit(line.trimEnd());
      await chat.queue.idle();
    }
  }

  return {
    say,
    start: () => void converse().finally(() => chat.leave()),
    async showSession({ id, transcript: { messages } }) {
      if (messages.length > 0) say(`Session ${id}, with ${count(messages.length, 'message')}.`);
      else if (process.stdin.isTTY) say('Tenon. /help lists the commands, and ctrl+d leaves.');
    },
    showItem,
    async showBlocks(blocks) {
      const { panelLines } = await import('./screen/blocks.ts');
      say(stripVTControlCharacters(panelLines(blocks, process.stdout.columns ?? PIPE_WIDTH).join('\n')));
    },
    draft: say,
    showPrompt: async () => {},
    refresh() {},
    async close() {},
  };
}
