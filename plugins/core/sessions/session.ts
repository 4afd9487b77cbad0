import { type AgentEvent, NotFoundError, type Scope, type Undo } from 'tenon-agent/kernel';
import { bindingOf, branchTo, type Entry, type NewEntry } from './entries.ts';
import type { Lease, SessionHeader } from './store.ts';
import { titleAfter } from './title.ts';
import { Transcript } from './transcript.ts';
import type { WaitingList } from './waiting.ts';

/**
 * Events of a sub-agent that are not passed up, because the parent's listeners would mistake them for the parent's own.
 */
const PRIVATE = new Set(['agent_start', 'agent_end', 'text_delta', 'thinking_delta', 'reply']);

/** Masks secrets in the fields that can hold text from a program, a hook or another tool. */
function redacted(entry: NewEntry, scope: Scope): NewEntry {
  if (entry.type === 'note') return { ...entry, text: scope.redact(entry.text) };
  if (entry.type === 'call') return { ...entry, input: scope.redact(entry.input) };
  if (entry.type === 'stopped') return { ...entry, error: scope.redact(entry.error) };
  return entry.type === 'decision' ? { ...entry, question: scope.redact(entry.question) } : entry;
}

/** Takes the lease on a session again. A `Session` that is given this lets go of it while calls wait for approval. */
type Reopen = () => Promise<Lease | undefined>;

type Opening = { ephemeral: boolean; label?: string; reopen?: Reopen; waitingList?: WaitingList };

/** An open session: an append-only tree of entries, and the branch of it that is being continued. */
export class Session {
  readonly id: string;
  readonly header: SessionHeader;
  /** What is registered here lasts as long as the session is open. Disposing it closes the session. */
  readonly scope: Scope;
  /** The entries of every branch, in the order of writing. */
  readonly entries: readonly Entry[];
  /**
   * The top-level session that this one works for. For a session that is not a sub-agent's, it is the session itself.
   */
  readonly top: Session;
  /** Whether it is kept in memory only, so that nothing about it may be left on disk. */
  readonly ephemeral: boolean;
  /** What a sub-agent is called. */
  readonly label: string | undefined;
  /**
   * Set it if the work may be taken up again after a crash. That a call has started is then synced before it runs, in
   * sub-agents too, so that not even a power cut has it run twice.
   */
  syncsCalls = false;
  readonly #entries: Entry[];
  /** Undefined while the session is left to others. */
  #lease: Lease | undefined;
  readonly #reopen: Reopen | undefined;
  readonly #waitingList: WaitingList | undefined;
  #isListed: boolean;
  /** How many questions wait that are not among the transcript's. */
  #asking = 0;
  #hasWaited: boolean;
  #runs = 0;
  #title: string;
  readonly #last = new Map<string, Entry>();
  readonly #readers = new Set<(entry: Entry) => void>();
  #transcript = new Transcript();
  #writing: Promise<unknown> = Promise.resolve();
  /** What has been written to since the last sync began: the log, and the session's mark on the waiting list. */
  #unsynced: { log?: Lease; mark?: Pick<Lease, 'sync'> } = {};
  #syncing: Promise<unknown> = Promise.resolve();

  constructor(scope: Scope, lease: Lease, { ephemeral, label, reopen, waitingList }: Opening) {
    this.label = label;
    this.top = scope.find('session')?.top ?? this;
    this.ephemeral = ephemeral;
    this.id = lease.header.id;
    this.header = lease.header;
    this.scope = scope;
    this.entries = lease.entries;
    this.#entries = lease.entries;
    this.#lease = lease;
    this.#reopen = reopen;
    this.#waitingList = waitingList;
    this.#title = titleAfter(lease.entries);
    for (const entry of lease.entries) this.#last.set(entry.type, entry);
    this.#replay();
    this.#hasWaited = this.#waits;
    this.#isListed = this.#waits;
    scope.onDispose(() => this.#writing.then(() => this.#lease?.release()));
  }

  /** One line: the last title it was given, else the start of its first message. */
  get title(): string {
    return this.#title;
  }

  get transcript(): Transcript {
    return this.#transcript;
  }

  /** Tells `listener` of this session's events, and of its sub-agents' work, marked with their label as `agent`. */
  subscribe(listener: (event: AgentEvent & { agent?: string }) => unknown): Undo {
    return this.scope.on('event', (event, caller) => {
      const from = caller.find('session');
      if (from === this) return listener(event);
      return PRIVATE.has(event.type) ? undefined : listener({ ...event, agent: from?.label });
    });
  }

  /** Tells `reader` of each entry from now on, once it is stored. */
  onAppend(reader: (entry: Entry) => void): Undo {
    this.#readers.add(reader);
    return () => void this.#readers.delete(reader);
  }

  /** The last entry of a type, on any branch. It costs the same however long the session is. */
  last<Type extends Entry['type']>(type: Type): Extract<Entry, { type: Type }> | undefined {
    return this.#last.get(type) as Extract<Entry, { type: Type }> | undefined;
  }

  /** The types of the entries that restrict this session, on any branch, each with the reason. See `bindingOf`. */
  bindings(): [type: string, reason: string][] {
    return [...this.#last].flatMap(([type, entry]) => {
      const reason = bindingOf(entry);
      return reason === undefined ? [] : [[type, reason]];
    });
  }

  /** The entries from the root to the last one written. */
  branch(): Entry[] {
    return branchTo(this.entries, this.entries.length);
  }

  /** Resolves once the entries are stored. Await it before acting on them. */
  append(...entries: NewEntry[]): Promise<void> {
    return this.#write(entries);
  }

  /** Resolves once what is stored, here and in the top session, would outlast a power cut. `append` outlasts a crash. */
  async sync(): Promise<void> {
    await this.#writing;
    const { log, mark } = this.#unsynced;
    this.#unsynced = {};
    const syncing = Promise.all([this.#syncing, log?.sync?.(), mark?.sync?.()]).then(
      () => {},
      (error) => {
        this.#unsynced = { log, mark, ...this.#unsynced };
        this.#syncing = Promise.resolve();
        throw error;
      },
    );
    this.#syncing = syncing;
    await Promise.all([syncing, this.top !== this && this.top.sync()]);
  }

  /** Continues from an earlier entry, or from the start. Later entries are kept on their own branch. */
  async branchFrom(id: number | null): Promise<void> {
    if (id !== null && !this.entries[id - 1]) throw new Error(`Session ${this.id} has no entry ${id}.`);
    await this.#write([{ type: 'branch' }], id);
    this.#replay();
  }

  /**
   * Keeps others out of the session during a run. That is always so, unless it was opened with `letGo` and has waited
   * for approval: it is then free between runs, and each starts by reading what others have added.
   */
  async during<Result>(run: () => Promise<Result>): Promise<Result> {
    this.#runs++;
    try {
      if (this.#isShared) await this.#inTurn(() => this.#take());
      return await run();
    } finally {
      this.#runs--;
      this.#hasWaited ||= this.#waits;
      if (this.#isShared) await this.#inTurn(async () => {});
    }
  }

  /** Keeps the session on the waiting list while `ask` waits for an answer that the loop knows nothing of. */
  async asking<Result>(ask: () => Promise<Result>): Promise<Result> {
    this.#asking++;
    try {
      await this.#inTurn(() => this.#list());
      return await ask();
    } finally {
      this.#asking--;
      await this.#inTurn(() => this.#list());
    }
  }

  get #waits(): boolean {
    return this.#asking > 0 || this.#transcript.open.pending.length > 0;
  }

  async #list(waits = this.#waits): Promise<void> {
    if (waits !== this.#isListed) this.#unsynced.mark = await this.#waitingList?.set(this.header, waits);
    this.#isListed = waits;
  }

  get #isShared(): boolean {
    return this.#hasWaited && this.#reopen !== undefined;
  }

  async #take(): Promise<Lease> {
    if (this.#lease) return this.#lease;
    const lease = await this.#reopen?.();
    if (lease?.header.created !== this.header.created) {
      await lease?.release();
      throw new NotFoundError(`Session ${this.id} has been deleted. Start a new one.`);
    }
    this.#lease = lease;
    const added = lease.entries.slice(this.entries.length);
    this.#keep(added, titleAfter(added, this.#title));
    if (added.some(({ type }) => type === 'branch')) this.#replay();
    this.#isListed = this.#waits;
    return lease;
  }

  /** Does one thing to the store at a time. */
  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const worked = this.#writing.then(work);
    const done = this.#isShared ? worked.finally(() => this.#letGo()) : worked;
    this.#writing = done.catch(() => {});
    return done;
  }

  async #letGo(): Promise<void> {
    if (this.#runs > 0) return;
    const lease = this.#lease;
    this.#lease = undefined;
    await lease?.release();
  }

  #replay(): void {
    this.#transcript = new Transcript();
    for (const entry of this.branch()) this.#transcript.add(entry);
  }

  #keep(entries: readonly Entry[], title: string): void {
    this.#title = title;
    for (const entry of entries) {
      this.#entries.push(entry);
      this.#last.set(entry.type, entry);
      this.#transcript.add(entry);
    }
    for (const reader of this.#readers) entries.forEach(reader);
  }

  #write(added: NewEntry[], from?: number | null): Promise<void> {
    return this.#inTurn(async () => {
      if (added.length === 0) return;
      const lease = this.#lease ?? (await this.#take());
      const last = this.entries.length;
      const entries = added.map((entry, at): Entry => {
        const parent = from === undefined ? last + at || null : from;
        return {
          ...redacted(entry, this.scope),
          id: last + at + 1,
          parent,
          time: Date.now(),
        };
      });
      const title = titleAfter(entries, this.#title);
      // The session is listed first, so that no crash can leave a question that nobody finds.
      if (entries.some(({ type }) => type === 'question')) await this.#list(true);
      await lease.append(entries, last, title === this.#title ? undefined : title);
      this.#unsynced.log = lease;
      this.#keep(entries, title);
      if (this.#isListed) await this.#list();
    });
  }
}
