import { type Part, textOf } from 'tenon-agent/kernel';
import { asMap } from 'tenon-agent/lib';
import type { Message } from 'tenon-agent/plugins/models';
import type { Session, TranscriptMessage } from 'tenon-agent/plugins/sessions';
import type {} from 'tenon-agent/plugins/templates';

const MAX_FOLLOW_UPS = 4;

export type StoredMessage = TranscriptMessage & { id: number };

/** What is shown or hidden as one: a user's message, a note, or a reply with its results. */
export interface ConversationStep {
  head: StoredMessage;
  results: StoredMessage[];
  /** The results that may be shortened. */
  expendable: StoredMessage[];
  /**
   * `work` is a reply with calls, or a passing note. `talk` is what the user and the model said to each other. `record`
   * is work that an earlier rebuild folded, and `state` is how the work stood then. `kept` stays as it is.
   */
  kind: 'work' | 'talk' | 'record' | 'state' | 'kept';
}

export const messagesOf = ({ head, results }: ConversationStep): StoredMessage[] => [head, ...results];

export const wordsOf = (message: Message): string =>
  message.type === 'assistant' ? message.text : textOf(message.content);

/** The entry as it was stored, whatever is shown of it now. */
export function fullText({ entries }: Session, id: number): string {
  const entry = entries[id - 1];
  if (entry?.type === 'note') return entry.text;
  return entry?.type === 'user' || entry?.type === 'tool' || entry?.type === 'assistant' ? wordsOf(entry) : '';
}

export function imagesOf({ entries }: Session, id: number): Part[] {
  const entry = entries[id - 1];
  return entry?.type === 'user' || entry?.type === 'tool' ? entry.content.filter(({ type }) => type === 'image') : [];
}

export const hasImages = (session: Session, id: number): boolean => imagesOf(session, id).length > 0;

function isKept({ entries, transcript }: Session, { id, note }: StoredMessage): boolean {
  if (note) return note.key === undefined ? note.keep === true : transcript.notes.get(note.key) === note;
  const entry = entries[id - 1];
  return entry?.type === 'tool' && asMap(entry.outcome?.details).keep === true;
}

/** Where each skill or command in force was given to the model, whoever started it. */
function inForce({ scope }: Session, messages: readonly StoredMessage[]): Set<StoredMessage | undefined> {
  const texts = (scope.find('templates')?.active(scope) ?? []).map(({ content }) => textOf(content.slice(0, 1)));
  // The start of the text is enough to recognise it, and survives if a hook has cut or extended the rest.
  const starts = texts.filter(Boolean).map((text) => text.slice(0, 200));
  return new Set(
    starts.map((start) =>
      messages.findLast((one) => one.type !== 'assistant' && !one.folded && wordsOf(one).includes(start)),
    ),
  );
}

function kindOf(head: StoredMessage): ConversationStep['kind'] {
  if (head.type === 'assistant') return head.calls.length > 0 ? 'work' : 'talk';
  if (head.folded) return 'record';
  if (head.note) return head.note.state ? 'state' : 'work';
  return 'talk';
}

/** What is shown now, in steps. The request and what is in force are always `kept`. */
export function stepsOf(session: Session): ConversationStep[] {
  const steps: ConversationStep[] = [];
  const messages = session.transcript.messages.filter((one): one is StoredMessage => one.id !== undefined);
  const active = inForce(session, messages);
  for (const message of messages) {
    if (message.type === 'tool') steps.at(-1)?.results.push(message);
    else steps.push({ head: message, results: [], expendable: [], kind: kindOf(message) });
    const step = steps.at(-1);
    if (step && (active.has(message) || isKept(session, message))) step.kind = 'kept';
    else if (message.type === 'tool') step?.expendable.push(message);
  }
  // Results that are still to come need their calls.
  const unanswered = session.transcript.open.calls.length > 0 ? steps.slice(-1) : [];
  for (const step of [...requestIn(steps), ...unanswered]) step.kind = 'kept';
  return steps;
}

/** The user's latest message, and those before it that have had no answer: "go on" is not the whole request. */
export function requestIn(steps: readonly ConversationStep[]): ConversationStep[] {
  const asks = ({ head }: ConversationStep): boolean => head.type === 'user' && !head.note;
  const answers = ({ head }: ConversationStep): boolean =>
    head.type === 'assistant' && head.calls.length === 0 && head.finish === 'stop';
  const upToLatest = steps.slice(0, steps.findLastIndex(asks) + 1);
  const open = upToLatest.slice(upToLatest.findLastIndex(answers) + 1).filter(asks);
  return open.filter((_, at) => at === 0 || at >= open.length - MAX_FOLLOW_UPS);
}
