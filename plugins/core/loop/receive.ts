import { messageOf, type Scope, untilAborted } from 'tenon-agent/kernel';
import type { UserMessage } from 'tenon-agent/plugins/models';
import type { Session } from 'tenon-agent/plugins/sessions';
import { Blocked, filterInput, withAttachments } from './filters.ts';
import type { PromptOptions } from './types.ts';

/** Checks and stores a user's message, after the earlier ones that came with it. Nothing is stored if it is blocked. */
export async function receive(
  session: Session,
  text: string,
  signal: AbortSignal,
  {
    attachments = [],
    messages = [],
    screening,
    steers,
  }: Pick<PromptOptions, 'attachments' | 'messages' | 'screening'> & Pick<UserMessage, 'steers'> = {},
): Promise<UserMessage> {
  const { scope } = session;
  signal.throwIfAborted();
  const passed = await (screening
    ? (await import('./screen.ts')).finish(scope, text, attachments, screening, signal)
    : filterInput(scope, await withAttachments(scope, text, attachments, signal), signal));
  if ('block' in passed) throw new Blocked(passed.block);
  const earlier = messages.length > 0 ? await (await import('./earlier.ts')).entriesOf(scope, messages, signal) : [];
  const message = await untilAborted(signal, scope.waterfall('input', passed, signal));
  // A stop has handed it back.
  if (steers) signal.throwIfAborted();
  // What still waits is withdrawn, and the record says that nobody answered.
  const { open } = session.transcript;
  await session.append(
    ...(open.wasAsked ? open.missingResults() : []),
    ...earlier,
    steers ? { ...message, steers } : message,
  );
  return message;
}

/** Those of the messages that a run has yet to take which may be kept. */
export async function passedLate(scope: Scope, texts: string[]): Promise<UserMessage[]> {
  // The run's own signal may have aborted by now.
  const { signal } = new AbortController();
  const rulings = await Promise.all(
    texts.map((text) => filterInput(scope, { type: 'user', content: [{ type: 'text', text }] }, signal)),
  );
  for (const ruling of rulings) if ('block' in ruling) scope.warn(ruling.block);
  return rulings.filter((ruling): ruling is UserMessage => !('block' in ruling));
}

/** Stores the messages that came too late to be answered, for the next run. */
export async function keepLate(session: Session, texts: string[]): Promise<void> {
  try {
    await session.append(...(await passedLate(session.scope, texts)));
  } catch (error) {
    session.scope.warn(messageOf(error));
  }
}
