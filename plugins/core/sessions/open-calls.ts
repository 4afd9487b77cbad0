import type { Approval, Effect, ToolCall, ToolOutcome, Verdict } from 'tenon-agent/kernel';
import type { AssistantMessage } from 'tenon-agent/plugins/models';
import { branchTo, type Entries, type Entry, type NewEntry } from './entries.ts';

/** A call that waits for a person's answer. Known secrets in it are masked. */
export interface PendingCall {
  /** Names this question. A call that has changed since it was asked about is a new question. */
  approvalId: string;
  callId: string;
  toolName: string;
  input: unknown;
  effects: readonly Effect[];
  /** What the tool shows of the call, such as a diff. */
  preview?: string;
  verdict: Verdict;
  /** The sub-agent that made the call, if one did. */
  agent?: string;
  /** When it was asked, in ms since 1970. */
  time: number;
}

/** What a run needs to go on in another process. `withheld` names the options that could not be stored. */
export type SavedOptions = { options: Record<string, unknown>; withheld: string[] };

export type StoredAnswer = Approval & { plugin: string; time: number };
type MissingResult = Extract<NewEntry, { type: 'tool' }>;

const WHY = {
  begun: 'Interrupted. It may have run in part or in full; check before calling it again.',
  queued: 'Not run: the work was interrupted before this call started.',
  asked: 'Not run: it waited for approval, and the conversation went on before anybody answered.',
  delegated: 'Not finished: a call that it made waited for approval, and the conversation went on without an answer.',
};

/** The calls of one reply, and what the log says of those that have no result yet. */
export class OpenCalls {
  /** The calls without a result, in the order they were asked for. */
  calls: readonly ToolCall[];
  /** The options of the run that made these calls, if it has asked anything. */
  saved: SavedOptions | undefined;
  /** The messages that came during that run, too late to be taken. */
  unread: readonly string[] = [];
  /** By `approvalId`. */
  readonly answers = new Map<string, StoredAnswer>();
  readonly #all: readonly ToolCall[];
  readonly #recordsStarts: boolean;
  readonly #started = new Set<string>();
  readonly #questions = new Map<string, Entries['question']>();

  constructor({ calls = [], recordsStarts = false }: Partial<AssistantMessage> = {}) {
    this.calls = calls;
    this.#all = calls;
    this.#recordsStarts = recordsStarts;
  }

  get pending(): PendingCall[] {
    return [...this.#questions.values()]
      .filter(({ call, under = call.callId }) => this.isUnstarted(under) && !this.answers.has(call.approvalId))
      .map(({ call }) => call);
  }

  /** Whether anybody was asked about one of the reply's calls. */
  get wasAsked(): boolean {
    return this.#questions.size > 0;
  }

  /** Whether the call has no result, and is certain not to be running or to have run. */
  isUnstarted(callId: string): boolean {
    return this.#recordsStarts && !this.#started.has(callId) && this.calls.some(({ id }) => id === callId);
  }

  /** The last question about a call, whether or not it is answered. `id` is the call's or the question's. */
  question(id: string): PendingCall | undefined {
    return (this.#questions.get(id) ?? [...this.#questions.values()].find(({ call }) => call.approvalId === id))?.call;
  }

  /** How many of the calls after this one have their result already. */
  resultsAfter(callId: string): number {
    const later = this.#all.slice(this.#all.findIndex(({ id }) => id === callId) + 1);
    return this.#recordsStarts ? later.filter((call) => !this.calls.includes(call)).length : 0;
  }

  /** What the model is told of each call, if no more is done about it. */
  missingResults(): MissingResult[] {
    return this.calls.map(({ id, name }) => {
      const why = this.#whyMissing(id);
      const status: ToolOutcome['status'] = why === 'queued' ? 'aborted' : 'unanswered';
      const { effects = [], verdict } = this.question(id) ?? {};
      const outcome = why === 'begun' ? undefined : { status, effects, verdict, ms: 0 };
      return { type: 'tool', callId: id, name, content: [{ type: 'text', text: WHY[why] }], isError: true, outcome };
    });
  }

  add(entry: NewEntry & { time?: number }): void {
    switch (entry.type) {
      case 'tool':
        this.calls = this.calls.filter(({ id }) => id !== entry.callId);
        break;
      case 'started':
        this.#started.add(entry.callId);
        // A call that goes on asks anew about whatever it still waits for.
        for (const [id, { under }] of this.#questions) if (under === entry.callId) this.#questions.delete(id);
        break;
      case 'question':
        this.#questions.set(entry.call.callId, entry);
        if (entry.under) this.#started.delete(entry.under);
        this.saved ??= entry.saved;
        break;
      case 'answer':
        this.answers.set(entry.approvalId, { ...entry.approval, time: entry.time ?? 0 });
        break;
      case 'suspended':
        [this.saved, this.unread] = [entry.saved, entry.unread];
        break;
      case 'branch':
        // The calls may go on where this branch was made from.
        for (const { id } of this.calls) this.#started.add(id);
    }
  }

  #whyMissing(callId: string): keyof typeof WHY {
    if (!this.isUnstarted(callId)) return 'begun';
    if ([...this.#questions.values()].some(({ under }) => under === callId)) return 'delegated';
    return this.pending.some((call) => call.callId === callId) ? 'asked' : 'queued';
  }
}

/** The calls of the reply that a log ends with. */
export function openCallsIn(entries: readonly Entry[]): OpenCalls {
  const branch = branchTo(entries, entries.length);
  const at = branch.findLastIndex(({ type }) => type === 'user' || type === 'assistant');
  const last = branch[at];
  const open = new OpenCalls(last?.type === 'assistant' ? last : undefined);
  for (const entry of branch.slice(at + 1)) open.add(entry);
  return open;
}
