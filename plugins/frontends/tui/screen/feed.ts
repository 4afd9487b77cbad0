import type { CallItem, CallView, Tone, ViewItem } from 'tenon-agent/plugins/driver';
import { compact, count } from '../words.ts';
import { blockLines } from './blocks.ts';
import { callLines, hasEnded } from './calls.ts';
import { detailLines } from './diff.ts';
import { loadMarkdown } from './lazy-markdown.ts';
import { accent, bold, italic, quiet, TONES } from './paint.ts';
import { StreamedReply } from './reply.ts';
import type { Screen } from './screen.ts';
import { marked, textLines } from './style.ts';

const MAX = { replayed: 60, promptLines: 12, folded: 20, liveOutput: 10 };

type Item<Kind extends ViewItem['kind']> = Extract<ViewItem, { kind: Kind }>;

/** Draws the items of a session's view: live while they change, and then once into the scrollback. */
export class ChatFeed {
  /** Whether tool output and thinking are shown whole. */
  unfolded = false;
  lastReply = '';
  readonly #screen: Screen;
  readonly #viewOf: (call: CallItem) => CallView;
  /** The calls and commands that are running. */
  readonly #running = new Set<Item<'call' | 'command'>>();
  readonly #printed = new WeakSet<ViewItem>();
  #reply: StreamedReply | undefined;
  #thinking = '';
  /** The line that is being carried out has been printed, ahead of its item. */
  #echoed = false;
  /** For each item folded since the last prompt, a function that renders it in full. */
  #folded: (() => string[])[] = [];

  constructor(screen: Screen, viewOf: (call: CallItem) => CallView) {
    this.#screen = screen;
    this.#viewOf = viewOf;
  }

  live(width: number): string[] {
    const thinking = this.#thinking && ['', ...this.#thought(this.#thinking.slice(-width * 4), width).slice(-3)];
    const running = [...this.#running].flatMap((item) => {
      if (item.kind === 'call') return callLines({ ...item, ...this.#viewOf(item) }, width, false).lines;
      const { lines } = blockLines([{ type: 'output', text: item.output }], width - 2, () => MAX.liveOutput);
      return item.output ? ['', ...marked(' ', lines)] : [];
    });
    return [...(thinking || (this.#reply?.lines ?? [])), ...running];
  }

  say(text: string, tone: Tone = 'plain'): void {
    if (!text.trim()) return;
    this.#screen.print(['', ...marked(' ', detailLines(text, this.#screen.width - 2, TONES[tone]))]);
  }

  /** Prints a line as soon as it is taken up. Its item may come much later, after hooks and attachments. */
  echo(text: string): void {
    this.#prompt(text);
    this.#echoed = true;
  }

  /** No item will come for the line that was echoed. */
  forgetEcho(): void {
    this.#echoed = false;
  }

  /** The scrollback cannot be changed, so unfolding prints again what was folded. */
  toggle(): void {
    this.unfolded = !this.unfolded;
    for (const whole of this.#folded.splice(0)) this.#screen.print(whole());
  }

  /** Shows the end of a conversation that is being resumed. */
  async replay(items: readonly ViewItem[]): Promise<void> {
    this.#running.clear();
    this.#echoed = false;
    const own = items.filter((item) => item.kind !== 'call' || !(item.from || item.parentId));
    if (own.length > 0) await loadMarkdown();
    if (own.length > MAX.replayed) this.say(`… ${count(own.length - MAX.replayed, 'earlier message')}`, 'quiet');
    for (const item of own.slice(-MAX.replayed)) this.show(item);
  }

  show(item: ViewItem): void {
    if (this.#printed.has(item)) return;
    if (this.#draw(item)) this.#printed.add(item);
    // A reply grows far more often than it is laid out, which redraws. Its thinking is redrawn with the spinner.
    if (item.kind !== 'reply' || !item.streaming) this.#screen.requestRender();
  }

  /** Says whether the item is finished. */
  #draw(item: ViewItem): boolean {
    if (item.kind === 'reply') return this.#showReply(item);
    if (item.kind === 'call') return this.#showCall(item);
    if (item.kind === 'command') return this.#showCommand(item);
    if (item.kind === 'prompt') this.#prompt(item.text);
    else if (item.kind === 'notice') this.say(item.text, item.tone);
    else this.say(item.text, item.reason === 'error' ? 'error' : 'warning');
    return true;
  }

  #prompt(text: string): void {
    if (this.#echoed) return void this.forgetEcho();
    const start = text.split('\n', MAX.promptLines).join('\n').slice(0, 2000);
    const rest = start.length < text.length ? [quiet(`… ${compact(text.length - start.length)} more characters`)] : [];
    this.#folded = [];
    this.#screen.print(['', ...marked(accent('❯'), [...textLines(start, this.#screen.width - 2, bold), ...rest])]);
  }

  #showCommand(item: Item<'command'>): boolean {
    if (!this.#running.has(item)) this.#prompt(`!${item.text}`);
    if (item.running) this.#running.add(item);
    else {
      this.#running.delete(item);
      this.say(item.output, /\[Exit status \d+\]$/.test(item.output) ? 'warning' : 'plain');
    }
    return !item.running;
  }

  #showCall(item: Item<'call'>): boolean {
    if (item.state === 'running' && !item.from) this.#running.add(item);
    else this.#running.delete(item);
    if (!hasEnded(item) || item.from || item.parentId) return false;
    const call = { ...item, ...this.#viewOf(item) };
    const { lines, folded } = callLines(call, this.#screen.width, this.unfolded);
    if (folded) this.#fold(lines, () => callLines(call, this.#screen.width, true).lines);
    else this.#screen.print(lines);
    return true;
  }

  #showReply({ text, thinking, streaming }: Item<'reply'>): boolean {
    if (!this.#reply) this.#thinking = thinking;
    if (text || !streaming) this.#endThinking();
    // An attempt that has failed loses its text, but what has been printed of it stays.
    if (text) {
      this.#reply ??= new StreamedReply(this.#screen);
      this.#reply.grow(text);
    }
    if (streaming) return false;
    this.#reply?.end();
    this.#reply = undefined;
    this.lastReply = text;
    return true;
  }

  #endThinking(): void {
    const text = this.#thinking.trim();
    this.#thinking = '';
    if (!text) return;
    const whole = (): string[] => ['', ...this.#thought(text, this.#screen.width)];
    if (this.unfolded) this.#screen.print(whole());
    else
      this.#fold(['', quiet(`∴ ${italic(`Thought for ${count(text.split(/\s+/).length, 'word')}`)} (ctrl+o)`)], whole);
  }

  #thought(text: string, width: number): string[] {
    return marked(quiet('∴'), textLines(text, width - 2, quiet).map(italic));
  }

  #fold(lines: string[], whole: () => string[]): void {
    this.#screen.print(lines);
    this.#folded = [...this.#folded.slice(1 - MAX.folded), whole];
  }
}
