import { messageOf, type Scope } from 'tenon-agent/kernel';
import { InstanceConsole } from './console.ts';
import { openConversation } from './conversation.ts';
import { OpenQuestions } from './questions.ts';
import type { AnnounceOptions, FrontEnd, Instance, SuspendedAnswer } from './types.ts';

/** The work of an announced process, as it is watched and steered from outside. */
export class LiveInstance {
  readonly console: InstanceConsole;
  readonly questions: OpenQuestions;
  readonly #outer: Scope;
  readonly #waiting: AnnounceOptions['waiting'];
  /** The suspended runs of other sessions that go on here. */
  readonly #resumed = new Set<AbortController>();
  #front: FrontEnd | undefined;
  #opening: Promise<FrontEnd> | undefined;

  constructor(scope: Scope, { front, waiting }: AnnounceOptions) {
    this.#outer = scope;
    this.#front = front;
    this.#waiting = waiting;
    this.console = new InstanceConsole(scope, () => this.#front?.agent.log);
    this.questions = new OpenQuestions(scope, this.console);
    const local = front && scope.find('ui');
    if (local) scope.replace('ui', this.questions.sharedWith(local));
  }

  /** Where commands run: in the conversation, if there is one yet. */
  get scope(): Scope {
    return this.#front?.agent.log.scope ?? this.#outer;
  }

  get #working(): boolean {
    return this.console.running || this.#resumed.size > 0 || (this.#front?.queue.working ?? false);
  }

  /** The process's own front end, or else a conversation that is opened on first need. */
  async front(): Promise<FrontEnd> {
    if (this.#front) return this.#front;
    this.#opening ??= this.#open();
    return this.#opening;
  }

  async status(): Promise<Instance['status']> {
    if (this.questions.list().length > 0 || (await this.#waiting?.())) return 'waiting';
    return this.#working ? 'working' : 'idle';
  }

  /** Takes up what the user has changed through Tenon. A run that is under way keeps the plugins that it has. */
  async refresh(): Promise<void> {
    if (!this.#working) await this.#outer.find('loader')?.refresh(this.#outer);
  }

  /** Stops what was started from the console, and hands back the messages that were waiting. */
  async stop(): Promise<string[]> {
    for (const stopping of this.#resumed) stopping.abort();
    return this.#front?.interrupt() ?? [];
  }

  /** Answers a call that a suspended run waits on. The run goes on in the console, where its errors show too. */
  async resume({ approved, ...input }: SuspendedAnswer): Promise<void> {
    const { agent } = await this.front();
    const scope = input.session === agent.id ? agent.log.scope.child('resumed') : this.#askingOutside('resumed');
    const stopping = new AbortController();
    this.#resumed.add(stopping);
    void scope
      .get('driver')
      .call(scope, `approval ${approved ? 'approve' : 'deny'}`, input, stopping.signal)
      .catch((error) => this.console.add({ kind: 'notice', text: messageOf(error), tone: 'error' }))
      .finally(() => {
        this.#resumed.delete(stopping);
        this.console.changed();
        return scope.dispose();
      });
  }

  #askingOutside(name: string): Scope {
    const scope = this.#outer.child(name);
    scope.provide('ui', this.questions.sharedWith());
    return scope;
  }

  async #open(): Promise<FrontEnd> {
    const scope = this.#askingOutside('console');
    try {
      this.#front = await openConversation(scope);
      await this.console.catchUp();
      return this.#front;
    } catch (error) {
      this.#opening = undefined;
      await scope.dispose();
      throw error;
    }
  }
}
