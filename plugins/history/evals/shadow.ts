import { messageOf, type Scope } from 'tenon-agent/kernel';
import type { AssistantMessage } from 'tenon-agent/plugins/models';
import type { Session } from 'tenon-agent/plugins/sessions';
import type { Shadow } from './types.ts';

/** How much of each text the judge is shown. */
const SAMPLE = 6000;

export type Shadowing = { model: string; request: string; reply: AssistantMessage; signal: AbortSignal };

const wordsOf = (text: string): string =>
  text
    .toLowerCase()
    .match(/[\p{L}\p{N}]+|[-+<>=!](?=[\d=])/gu)
    ?.join(' ') ?? '';

/** One word can reverse an answer, so without a decision model only the same words count as the same answer. */
async function judge(
  scope: Scope,
  request: string,
  a: string,
  b: string,
): Promise<{ equivalent: number; judge: string }> {
  let by = 'rule';
  const stop = scope.on('event', (event) => {
    if (event.type === 'decision' && event.point === 'equivalent') by = event.by;
  });
  const equivalent = await scope
    .decide({
      kind: 'probability',
      point: 'equivalent',
      question: 'Would the two answers serve the request equally well, and agree on every fact that matters?',
      state: { request: request.slice(0, SAMPLE), first: a.slice(0, SAMPLE), second: b.slice(0, SAMPLE) },
      rule: () => Number(wordsOf(a) === wordsOf(b)),
    })
    .finally(stop);
  return { equivalent, judge: by };
}

/** Sends the request that `reply` answered to another model. Nothing of it enters the conversation. */
export async function shadow(
  session: Session,
  { model, request, reply, signal }: Shadowing,
): Promise<Shadow | undefined> {
  const { scope } = session;
  const { system, tools, messages: all } = session.transcript;
  // An empty reply is not among the messages.
  const messages = reply.text
    ? all.slice(
        0,
        all.findLastIndex(({ type }) => type === 'assistant'),
      )
    : [...all];
  try {
    const other = await scope
      .get('models')
      .complete(scope, { purpose: 'shadow', model, once: true, system, tools, messages, signal });
    signal.throwIfAborted();
    const calls = other.calls.map(({ name }) => name);
    const verdict =
      calls.length > 0 ? { equivalent: 0, judge: 'rule' } : await judge(scope, request, reply.text, other.text);
    return { model: other.model, answer: other.text, calls, usage: other.usage, against: reply.usage.cost, ...verdict };
  } catch (error) {
    if (signal.aborted) return undefined;
    scope.warn(`The shadow model ${model} gave no answer: ${messageOf(error)}`);
    return { model, error: messageOf(error) };
  }
}
