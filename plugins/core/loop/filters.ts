import { type Part, type Scope, untilAborted } from 'tenon-agent/kernel';
import type { AssistantMessage, UserMessage } from 'tenon-agent/plugins/models';
import type { Block, Retry } from './types.ts';

/** Ends a run as `blocked`. Its message is what the caller is told. */
export class Blocked extends Error {}

export const holdsReplies = (scope: Scope): boolean =>
  scope
    .registry('messageFilters')
    .list()
    .some((filter) => filter.reply);

/** A user's message as the filters get it. */
export async function withAttachments(
  scope: Scope,
  text: string,
  attachments: readonly (string | Part)[],
  signal: AbortSignal,
): Promise<UserMessage> {
  const parts = attachments.length > 0 ? await scope.get('intake').attach(scope, attachments, signal) : [];
  return { type: 'user', content: [{ type: 'text', text }, ...parts] };
}

export async function filterInput(
  scope: Scope,
  given: UserMessage,
  signal: AbortSignal,
  filters = scope.registry('messageFilters').list(),
): Promise<UserMessage | Block> {
  let message = given;
  for (const filter of filters) {
    const ruling = (await untilAborted(signal, filter.input?.(message, signal, scope))) ?? message;
    if ('block' in ruling) return ruling;
    message = ruling;
  }
  return message;
}

export async function filterReply(
  scope: Scope,
  given: AssistantMessage,
  signal: AbortSignal,
): Promise<AssistantMessage | Block | Retry> {
  let message = given;
  for (const filter of scope.registry('messageFilters').list()) {
    const ruling = (await untilAborted(signal, filter.reply?.(message, signal, scope))) ?? message;
    if ('block' in ruling || 'retry' in ruling) return ruling;
    // A provider would send `native`, which holds the old text, in place of the new.
    message = ruling === message ? message : { ...ruling, native: undefined };
  }
  return message;
}
