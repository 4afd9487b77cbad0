import type { Approval, Events, ToolOutcome, ToolSpec } from 'tenon-agent/kernel';
import { asMap } from 'tenon-agent/lib';
import type { Note } from 'tenon-agent/plugins/loop';
import type { AssistantMessage, ToolMessage, UserMessage } from 'tenon-agent/plugins/models';
import type { PendingCall, SavedOptions } from './open-calls.ts';

/** Names the sub-agent's session, if it happened there. */
type Origin = { session?: string };

/** What each type of entry holds. Plugins add theirs by module augmentation; readers pass over types they don't know. */
export interface Entries {
  user: UserMessage;
  assistant: AssistantMessage;
  /** A tool's result. `ran` is the call as it was judged and run, if that differs from what the model wrote. */
  tool: ToolMessage & {
    outcome?: Omit<ToolOutcome, 'id' | 'name' | 'input' | 'content' | 'isError'>;
    ran?: { name: string; input: unknown };
  };
  /** One of the last reply's calls is about to run. */
  started: { callId: string };
  /** A person is about to be asked. `under` is the reply's call that waits, if this one is a sub-agent's. */
  question: { call: PendingCall; under?: string; saved?: SavedOptions };
  answer: { approvalId: string; approval: Approval & { plugin: string } };
  /** The run has ended while calls wait. `unread` are the messages that it had yet to take. */
  suspended: { saved: SavedOptions; unread: string[] };
  note: Note;
  /** Sets the system prompt and the tool list from here on. */
  rebuild: { notes: Note[]; tools: ToolSpec[] };
  /**
   * Changes how earlier entries are shown, by id: as the given text, or not at all. Hiding a reply also hides its
   * results, as does folding it into a note through `folded`. `notice` goes first, and replaces any earlier one. A
   * `rebuild` entry follows.
   */
  compact: { shown: Record<number, string | null>; folded?: Record<number, string>; notice: string };
  /** Names the session, whatever branch it is on. The last one counts. */
  title: { title: string };
  /** Starts a branch at its parent. */
  branch: object;
  /** A call that this session's model did not ask for has begun: a tool's, an attachment's or a sub-agent's. */
  call: Origin & { callId: string; parentId?: string; name: string; input: unknown };
  /** How that call ended. */
  outcome: Origin & {
    callId: string;
    outcome: Omit<ToolOutcome, 'id' | 'name' | 'input' | 'content' | 'isError' | 'details'>;
  };
  /** A run ended without an answer. */
  stopped: Pick<Events['agent_end'], 'stopReason' | 'error'>;
  decision: Origin & Events['decision'];
  /** A call to a model that is not one of this session's turns. */
  model: Origin & Events['model_end'];
}

/** An entry before it is stored, so without its id, parent and time. */
export type NewEntry = { [Type in keyof Entries]: { type: Type } & Entries[Type] }[keyof Entries];

/** One record in a session's log. `id` counts from 1 in the order of writing, and `time` is in ms since 1970. */
export type Entry = NewEntry & { id: number; parent: number | null; time: number };

/**
 * Returns why an entry restricts its session, if it does. No model may then be asked unless the model guard named after
 * the entry's type is loaded. A plugin's entry declares this with a `binding` field, which the `sensitive` entries of
 * 0.1.0 lack.
 */
export function bindingOf(entry: Entry): string | undefined {
  if ('binding' in entry && typeof entry.binding === 'string') return entry.binding;
  const { type, cause } = asMap(entry);
  return type === 'sensitive' ? String(cause) : undefined;
}

/** The entries from the root down to `head`. */
export function branchTo(entries: readonly Entry[], head: number | null): Entry[] {
  const branch: Entry[] = [];
  for (let entry = entries[(head ?? 0) - 1]; entry; entry = entries[(entry.parent ?? 0) - 1]) branch.push(entry);
  return branch.reverse();
}

declare module 'tenon-agent/plugins/models' {
  interface AssistantMessage {
    /** Each of its calls gets a `started` entry before it runs. Without this, any of them may have run. */
    recordsStarts?: boolean;
  }

  interface UserMessage {
    /** What the user typed, if `content` is its expansion, as with `/skill`. The model does not see it. */
    typed?: string;
    /** It joined a run in progress, and did not start one. */
    steers?: true;
  }
}
