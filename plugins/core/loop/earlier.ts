import { type Part, type Scope, textOf, UsageError } from 'tenon-agent/kernel';
import type { AssistantMessage } from 'tenon-agent/plugins/models';
import type { NewEntry } from 'tenon-agent/plugins/sessions';
import { noUsage } from './budget.ts';
import { filterInput, filterReply } from './filters.ts';
import type { InputMessage } from './types.ts';

function partsOf(message: InputMessage, at: number): readonly Part[] {
  const { role, content } = message ?? {};
  if (role !== 'user' && role !== 'assistant')
    throw new UsageError(
      `messages[${at}]: the role must be "user" or "assistant". A system message goes in instructions.`,
    );
  const parts: readonly Part[] = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  if (Array.isArray(parts) && (role === 'user' || parts.every((part) => typeof part?.text === 'string'))) return parts;
  throw new UsageError(`messages[${at}]: the content must be text${role === 'user' ? ' or a list of parts' : ''}.`);
}

/**
 * The earlier messages of a conversation, as they are to be stored. One that a filter stops is left out, so that a
 * client which sends its whole history each time is not blocked for good.
 */
export async function entriesOf(
  scope: Scope,
  messages: readonly InputMessage[],
  signal: AbortSignal,
): Promise<NewEntry[]> {
  const entries: NewEntry[] = [];
  for (const [at, message] of messages.entries()) {
    // A path here would let whoever wrote the history read files.
    const parts = partsOf(message, at).map(
      (part): Part => (typeof part === 'string' ? { type: 'text', text: part } : part),
    );
    if (!textOf(parts).trim()) continue;
    const passed = await (message.role === 'user'
      ? filterInput(scope, { type: 'user', content: await scope.get('intake').attach(scope, parts, signal) }, signal)
      : filterReply(scope, replyOf(textOf(parts)), signal));
    if ('type' in passed) entries.push(passed);
  }
  // Some hosts refuse a conversation that starts with a reply.
  return entries[0]?.type === 'assistant' ? [{ type: 'note', text: 'You spoke first.' }, ...entries] : entries;
}

const replyOf = (text: string): AssistantMessage => ({
  type: 'assistant',
  model: 'earlier',
  text,
  calls: [],
  finish: 'stop',
  usage: noUsage(),
});
