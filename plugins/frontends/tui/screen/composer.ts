import { existsSync } from 'node:fs';
import type { TUI } from '@earendil-works/pi-tui';
import { messageOf } from 'tenon-agent/kernel';
import { printable } from 'tenon-agent/lib';
import type { Chat } from '../chat.ts';
import { HISTORY } from '../prompts.ts';
import { completion, mention } from './completion.ts';
import { Editor, matchesKey } from './kit.ts';
import { accent, bold, quiet, warning } from './paint.ts';
import type { Screen } from './screen.ts';

const MAX = { prompts: 300, characters: 4000, offered: 13 };
const HINTS = ['Ask anything · / commands · @ files · ! shell · ? keys', 'Ask anything · ? keys', 'Ask anything'];
const MAY_HOLD_SECRET = /^[/!].*(key|token|secret|password|login|authorization)/is;
const [PASTE_START, PASTE_END] = ['\x1b[200~', '\x1b[201~'];
/** The editor turns tabs into spaces, so there a tab is this: an arrow, with a mark that tells it from a typed one. */
const TAB = '⇥\ufe0e';

const forEditor = (text: string): string => printable(text).replaceAll('\t', TAB);

/** The image that was dropped on the terminal, which pastes its path, quoted or escaped. */
function droppedImage(pasted: string): string | undefined {
  if (pasted.length > 1000 || !/\.(png|jpe?g|gif|webp)['"]?\s*$/i.test(pasted)) return undefined;
  const path = pasted.trim().replace(/^['"]|['"]$|\\(?=[ ()'&])/g, '');
  return existsSync(path) ? path : undefined;
}

/** Where the user writes: the library's editor, with completion, and a history that outlasts the process. */
export class Composer {
  readonly editor: Editor;
  /** Earlier prompts, oldest first. */
  readonly history: string[] = [];
  readonly #screen: Screen;
  readonly #chat: Chat;
  /** The draft before the last key. The editor trims what it submits, and so takes the first line's indent. */
  #before = '';

  constructor(screen: Screen, chat: Chat) {
    this.#screen = screen;
    this.#chat = chat;
    const selectList = {
      selectedPrefix: accent,
      selectedText: accent,
      description: quiet,
      scrollInfo: quiet,
      noMatch: quiet,
    };
    // The editor uses its host only for the terminal's height and to request a new frame.
    this.editor = new Editor(screen as unknown as TUI, { borderColor: quiet, selectList }, { paddingX: 2 });
    this.editor.focused = true;
    this.editor.disableSubmit = true;
    this.editor.setAutocompleteMaxVisible(Math.min(MAX.offered, screen.terminal.rows - 8));
  }

  get isEmpty(): boolean {
    return this.editor.getText() === '';
  }

  get text(): string {
    return this.editor.getExpandedText().replaceAll(TAB, '\t');
  }

  get asksForKeys(): boolean {
    return this.editor.getText() === '?';
  }

  /** Enables sending. Before this is called, text can be typed but not sent. */
  start(): void {
    const { scope } = this.#chat;
    this.editor.disableSubmit = false;
    this.editor.onSubmit = (text) =>
      this.send(text.replaceAll(TAB, '\t').trim() === this.#before.trim() ? this.#before : text.replaceAll(TAB, '\t'));
    this.editor.setAutocompleteProvider(
      completion(
        () => this.#chat.session.scope,
        () => this.#screen.width,
      ),
    );
    try {
      for (const { workspace, text } of scope.get('state').document(HISTORY).read().prompts) {
        if (workspace === scope.get('settings').root) this.remember(text);
      }
    } catch (error) {
      scope.warn(messageOf(error));
    }
  }

  send(draft: string, later = false): void {
    const text = draft.replace(/^\n+/, '').trimEnd();
    if (!text) return;
    const { scope, ephemeral } = this.#chat;
    this.remember(text);
    this.#chat.submit(text, later);
    if (ephemeral || text.length > MAX.characters || MAY_HOLD_SECRET.test(text)) return;
    const prompt = { workspace: scope.get('settings').root, text: scope.redact(text) };
    const history = scope.get('state').document(HISTORY);
    // A history that cannot be kept is not worth interrupting the conversation for.
    history.update(({ prompts }) => ({ prompts: [...prompts, prompt].slice(-MAX.prompts) })).catch(() => {});
  }

  /** Adds the text to the history behind ↑, unless it is too long to edit there. */
  remember(text: string): void {
    if (!text || text.length > MAX.characters) return;
    this.history.push(text);
    this.editor.addToHistory(forEditor(text));
  }

  /** Replaces the draft. A long text goes in as a paste does, as one marker. */
  put(text: string): void {
    const long = text.length > MAX.characters;
    this.editor.setText(long ? '' : forEditor(text));
    if (long) this.editor.handleInput(PASTE_START + forEditor(text) + PASTE_END);
  }

  /** Hands text back, above what is being written. */
  putBefore(text: string): void {
    if (text) this.put([text, this.take()].filter(Boolean).join('\n'));
  }

  /** Empties the editor, and gives what it held. */
  take(): string {
    const text = this.text.trimEnd();
    this.editor.setText('');
    return text;
  }

  attach(path: string): void {
    this.editor.insertTextAtCursor(`${/\S$/.test(this.editor.getText()) ? ' ' : ''}${mention(path)} `);
  }

  key(data: string): void {
    const pasted = data.startsWith(PASTE_START);
    const image = pasted && droppedImage(data.slice(PASTE_START.length, -PASTE_END.length));
    if (matchesKey(data, 'enter')) this.#before = this.text;
    if (image) this.attach(image);
    else this.editor.handleInput(pasted ? data.replaceAll('\t', TAB) : data);
  }

  lines(width: number): string[] {
    const { scope } = this.#chat.session;
    const [start = '', more] = this.editor.getLines();
    const border = start.startsWith('!') && !more ? warning : scope.find('plan')?.isOn(scope) ? accent : quiet;
    // The editor paints its border a character at a time.
    this.editor.borderColor = (text) => text;
    const [top = '', first = '', ...rest] = this.editor.render(width);
    const hint = this.isEmpty ? quiet(HINTS.find((one) => one.length < width - 2) ?? '') : '';
    const line = `${bold(accent('❯'))}${first.slice(1).trimEnd()}${hint}`;
    return [border(top), line, ...rest.map((row) => (row.startsWith('─') ? border(row) : row))];
  }
}
