import type { Part, ToolSpec } from 'tenon-agent/kernel';
import type { Note } from 'tenon-agent/plugins/loop';
import type { Message, ToolMessage } from 'tenon-agent/plugins/models';
import type { Entries, NewEntry } from './entries.ts';
import { OpenCalls } from './open-calls.ts';

/**
 * A message, with its entry's id if it has one. `note` marks a plugin's text, and a `folded` note replaces earlier
 * entries.
 */
export type TranscriptMessage = Message & { id?: number; note?: Note; folded?: true };

const reminder = (text: string): Part[] => [
  { type: 'text', text: `<system-reminder>\n${text.toWellFormed()}\n</system-reminder>` },
];

const wellFormed = (content: Part[]): Part[] =>
  content.map((part) => (part.type === 'text' ? { ...part, text: part.text.toWellFormed() } : part));

/** Signed reasoning may be invalid after a rebuild, so earlier messages are marked for the provider. */
const markedAsEarlier = (message: TranscriptMessage): TranscriptMessage =>
  message.type === 'assistant' && message.native && !message.beforeRebuild
    ? { ...message, beforeRebuild: true }
    : message;

/**
 * The messages sent to the model, computed from a branch one entry at a time. The result is always valid to send: each
 * call is directly followed by one result, and no text ends in the middle of a character.
 */
export class Transcript {
  system = '';
  /** Undefined while a rebuild is due. */
  tools: ToolSpec[] | undefined;
  /** It only grows, until a `compact` or a `rebuild`. Each message keeps its identity, so a provider can cache what it made of it. */
  messages: TranscriptMessage[] = [];
  /** The standing notes, as the model last saw them. */
  notes = new Map<string, Note>();
  /** The last reply's calls, until the next message. */
  open = new OpenCalls();
  /** Notes that came between a call and its result. */
  #waiting: TranscriptMessage[] = [];
  #notice: TranscriptMessage | undefined;

  add(entry: NewEntry & { id?: number }): void {
    if (entry.type === 'user' || entry.type === 'assistant') {
      for (const result of this.open.missingResults()) this.add(result);
      this.open = new OpenCalls(entry.type === 'assistant' ? entry : undefined);
    }
    switch (entry.type) {
      case 'user':
        this.messages.push({ ...entry, content: wellFormed(entry.content) });
        break;
      case 'assistant':
        if (!entry.text && entry.calls.length === 0) break;
        this.messages.push({ ...entry, text: entry.text.toWellFormed(), thinking: entry.thinking?.toWellFormed() });
        break;
      case 'tool':
        if (this.open.calls.some(({ id }) => id === entry.callId)) this.#addResult(entry);
        break;
      case 'note':
        this.#waiting.push({ type: 'user', content: reminder(entry.text), id: entry.id, note: entry });
        if (entry.key !== undefined) this.notes.set(entry.key, entry);
        break;
      case 'compact':
        this.#compact(entry);
        break;
      case 'rebuild':
        this.system = entry.notes.map(({ text }) => text.toWellFormed()).join('\n\n');
        this.tools = entry.tools;
        this.notes = new Map(entry.notes.map((note) => [note.key ?? '', note]));
        this.messages = this.messages.filter(({ note }) => note?.key === undefined).map(markedAsEarlier);
    }
    this.open.add(entry);
    if (this.open.calls.length === 0) this.messages.push(...this.#waiting.splice(0));
  }

  /** A call that waited is stored after later ones, but some providers match results to calls by their order. */
  #addResult(result: ToolMessage): void {
    const at = this.messages.length - this.open.resultsAfter(result.callId);
    this.messages.splice(at, 0, { ...result, content: wellFormed(result.content) });
  }

  #compact({ shown, folded = {}, notice }: Entries['compact']): void {
    const earlier = this.messages.filter((message) => message !== this.#notice);
    this.#notice = { type: 'user', content: reminder(notice), note: { text: notice } };
    this.messages = [this.#notice];
    this.tools = undefined;
    let hidden = false;
    for (const message of earlier) {
      const text = shown[message.id ?? 0];
      const record = folded[message.id ?? 0];
      if (message.type !== 'tool') hidden = text === null || record !== undefined;
      if (record !== undefined)
        this.messages.push({
          type: 'user',
          content: reminder(record),
          id: message.id,
          note: { text: record },
          folded: true,
        });
      if (hidden) continue;
      if (typeof text !== 'string') this.messages.push(message);
      // A provider would send `native` in place of the new text.
      else if (message.type === 'assistant')
        this.messages.push({ ...message, text: text.toWellFormed(), native: undefined });
      else this.messages.push({ ...message, content: [{ type: 'text', text: text.toWellFormed() }] });
    }
  }
}
