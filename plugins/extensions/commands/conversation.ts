import { type Awaitable, messageOf, type Scope } from 'tenon-agent/kernel';
import type { AgentSession, ItemContent, MessageQueue } from 'tenon-agent/plugins/driver';
import type { OpenSessionOptions } from 'tenon-agent/plugins/sessions';

/** What a front end is told of its conversation. */
export interface ConversationListener {
  /** Awaited before a line is carried out. */
  starting?(line: string): Awaitable<void>;
  /** The line never reached the log, and should be handed back. */
  unsent(line: string): void;
  /** A line has been added or handed back, or work has started or ended. */
  changed?(): void;
}

/** One person's open session, and the typed lines that wait their turn. */
export class Conversation {
  readonly queue: MessageQueue;
  readonly #scope: Scope;
  readonly #listener: ConversationListener;
  #agent: AgentSession | undefined;
  /** Settles once the sessions that were left are closed, and so can be opened again. */
  #closing: Promise<unknown> | undefined;

  constructor(scope: Scope, listener: ConversationListener) {
    this.#scope = scope;
    this.#listener = listener;
    this.queue = scope.get('driver').queue({
      session: () => this.agent,
      run: (line, signal) => this.#perform(line, signal),
      steers: (line) => scope.get('slash').steers(this.agent.log.scope, line),
      changed() {
        listener.changed?.();
        scope.emit({ type: 'redraw' });
      },
    });
  }

  get agent(): AgentSession {
    if (!this.#agent) throw new Error('No session is open yet.');
    return this.#agent;
  }

  /** Moves to another session. If that cannot be opened, the present one stays. */
  async open(opening: OpenSessionOptions = {}): Promise<void> {
    const next = await this.#scope.get('driver').open(this.#scope, opening);
    const last = this.#agent;
    this.#agent = next;
    // Closing stops a session's work, which here is the command that has asked to move.
    const closed = this.queue.finished().then(() => last?.close());
    this.#closing = Promise.all([this.#closing, closed.catch((error) => this.#scope.warn(messageOf(error), error))]);
  }

  /** During a run plain text steers it, unless it is for `later`. All else waits. */
  submit(line: string, later = false): void {
    this.queue.send(line, later);
  }

  /** Stops the work in progress, and hands back the lines that were waiting for it. */
  interrupt(): string[] {
    return this.#agent ? this.queue.stop() : [];
  }

  /** As an event, it reaches every view of the session. */
  show(content: ItemContent): void {
    this.agent.log.scope.emit({ type: 'shown', content });
  }

  async #perform(line: string, signal: AbortSignal): Promise<void> {
    const show = (content: ItemContent): void => this.show(content);
    try {
      await this.#listener.starting?.(line);
      await this.#closing;
      const { unsent } = await this.#scope.get('slash').perform(this.agent, line, { signal, show });
      if (unsent) this.#listener.unsent(line);
    } catch (error) {
      show({ kind: 'notice', text: messageOf(error), tone: 'error' });
    }
  }
}
