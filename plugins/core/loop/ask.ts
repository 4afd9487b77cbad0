import { jsonSchemaOf } from 'tenon-agent/kernel';
import type { AssistantMessage, ModelRequest } from 'tenon-agent/plugins/models';
import type { Session } from 'tenon-agent/plugins/sessions';
import { filterReply, holdsReplies } from './filters.ts';
import type { PromptOptions } from './types.ts';

/** What the caller is told when no answer was accepted. */
export const NO_ANSWER = 'I cannot give an answer to that.';

/** How often in a row a filter may have the model try again. */
const RETRIES = 2;

type Asking = PromptOptions & { signal: AbortSignal };

function requestFor(
  { transcript }: Session,
  { signal, schema, thinking, temperature, maxTokens }: Asking,
): ModelRequest {
  const { system, tools, messages } = transcript;
  const given = Object.entries({ thinking, temperature, maxTokens }).filter(([, value]) => value !== undefined);
  const settings = given.length > 0 ? Object.fromEntries(given) : undefined;
  return { purpose: 'turn', system, tools, messages, schema: schema && jsonSchemaOf(schema), settings, signal };
}

/** What is stored in the place of a reply that was blocked. */
export const standIn = ({ model, usage }: AssistantMessage, text: string): AssistantMessage => ({
  type: 'assistant',
  model,
  usage,
  text,
  calls: [],
  finish: 'stop',
  blocked: true,
});

/** A reply that has passed the filters, or one that stands in for it. Of any other, only the cost is stored. */
async function filteredReply(session: Session, options: Asking): Promise<AssistantMessage> {
  const { scope } = session;
  const { signal } = options;
  for (let retries = 0; ; retries++) {
    const began = Date.now();
    const reply = await scope.get('models').complete(scope, requestFor(session, options));
    const { model, usage } = reply;
    const blank: AssistantMessage = { type: 'assistant', model, usage, text: '', calls: [], finish: 'aborted' };
    if (signal.aborted) return blank;
    const ruling = await filterReply(scope, reply, signal).catch((error) => {
      if (!signal.aborted) throw error;
      return blank;
    });
    if ('type' in ruling) return ruling;
    if ('block' in ruling || retries === RETRIES) return standIn(reply, 'block' in ruling ? ruling.block : NO_ANSWER);
    await session.append(
      { type: 'model', model, usage, purpose: 'withheld reply', ms: Date.now() - began },
      { type: 'note', text: `Your last reply was withheld: nobody saw it, and no call in it ran. ${ruling.retry}` },
    );
  }
}

/** Asks the model for one reply and stores it. If the user interrupts, what had been shown of it is stored instead. */
export async function ask(session: Session, options: Asking): Promise<AssistantMessage> {
  const { scope } = session;
  const onText = (delta: string): void => scope.emit({ type: 'text_delta', delta });
  const onThinking = (delta: string): void => scope.emit({ type: 'thinking_delta', delta });
  function onCall(name: string): void {
    if (!session.transcript.tools?.some((shown) => shown.name === name)) return;
    scope.tools
      .get(name)
      ?.prepare?.(scope)
      .catch(() => {});
  }
  const held = holdsReplies(scope);
  const message = await (held
    ? filteredReply(session, options)
    : scope.get('models').complete(scope, { ...requestFor(session, options), onText, onThinking, onCall }));
  if (held && message.thinking) onThinking(message.thinking);
  if (held && message.text) onText(message.text);
  await session.append(message.calls.length > 0 ? { ...message, recordsStarts: true } : message);
  scope.emit({ type: 'reply', message });
  return message;
}
