import type { Scope } from 'tenon-agent/kernel';
import type { Conversation } from 'tenon-agent/plugins/commands';
import type { AgentKeys } from 'tenon-agent/plugins/config';
import type { AgentSession, LiveView, MessageQueue } from 'tenon-agent/plugins/driver';
import type {} from 'tenon-agent/plugins/history';
import type { OpenSessionOptions, Session } from 'tenon-agent/plugins/sessions';
import type { ChatView } from './types.ts';

/** A conversation in the terminal, with its view. */
export class Chat {
  readonly root: Scope;
  readonly scope: Scope;
  readonly view: ChatView;
  readonly queue: MessageQueue;
  readonly ephemeral: boolean;
  /** Aborts when the chat is over. */
  readonly signal: AbortSignal;
  readonly #leaving = new AbortController();
  readonly #conversation: Conversation;
  #live: LiveView | undefined;

  constructor(root: Scope, ephemeral: boolean, signal: AbortSignal, createView: (chat: Chat) => ChatView) {
    this.root = root;
    this.scope = root.child('chat');
    this.ephemeral = ephemeral;
    this.signal = AbortSignal.any([signal, this.#leaving.signal]);
    this.signal.addEventListener('abort', () => this.interrupt());
    this.#conversation = root.get('slash').conversation(this.scope, {
      starting: (line) => this.view.showPrompt(line),
      unsent: (line) => this.view.draft(line),
      changed: () => this.view.refresh(),
    });
    this.queue = this.#conversation.queue;
    this.view = createView(this);
    if (this.view.ui) this.scope.provide('ui', this.view.ui);
    this.scope.on('event', (event, caller) => {
      const from = caller.find('session');
      this.view.showEvent?.(event, from?.top === from ? undefined : from);
    });
  }

  get agent(): AgentSession {
    return this.#conversation.agent;
  }

  get session(): Session {
    return this.agent.log;
  }

  /** Moves to another session. If that cannot be opened, the present one stays. */
  async open(opening: OpenSessionOptions = {}): Promise<void> {
    const ephemeral = this.ephemeral && !opening.id && !opening.latest;
    await this.#conversation.open({ ...opening, ephemeral });
    const { session } = this;
    this.#live?.close();
    // A script that pipes lines in should not pay for a title.
    if (process.stdin.isTTY) this.scope.get('history').autoTitle(session);
    this.#live = await this.scope.get('driver').watch(session, {
      changed: (item) => this.view.showItem(item),
      reset: (items) => void this.view.showSession(session, items),
    });
    await this.view.showSession(session, this.#live.items());
  }

  /** Changes settings for the rest of this chat. */
  override(keys: AgentKeys): void {
    // A persona may have given the session settings of its own.
    for (const scope of [this.scope, this.session.scope]) Object.assign(scope.get('settings'), keys);
  }

  /** Takes a typed line. During a run plain text steers it, unless it is for `later`; all else waits. */
  submit(line: string, later = false): void {
    if (/^\s*\/(exit|quit)$/.test(line)) this.leave();
    else if (!this.signal.aborted) this.#conversation.submit(line, later);
  }

  /** Stops the work in progress, and hands back the lines that were waiting for it. */
  interrupt(): string[] {
    return this.#conversation.interrupt();
  }

  leave(): void {
    this.#leaving.abort();
  }

  async ended(): Promise<void> {
    if (!this.signal.aborted) await new Promise((resolve) => this.signal.addEventListener('abort', resolve));
    await this.queue.idle();
  }
}
