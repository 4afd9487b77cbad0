import type { Part, ToolCall } from 'tenon-agent/kernel';
import { tryJson } from 'tenon-agent/lib';
import type { Block, MessageFilter, Retry } from 'tenon-agent/plugins/loop';
import type { AssistantMessage, UserMessage } from 'tenon-agent/plugins/models';
import type {} from 'tenon-agent/plugins/sessions';
import { type Judge, UNCHECKED } from './judge.ts';
import type { GuardrailInfo } from './types.ts';

type Place = Pick<GuardrailInfo, 'signal' | 'scope'>;

/** JSON can spell any character as an escape, which would hide it from a guardrail and not from the caller. */
const unescaped = (text: string): string =>
  text.replace(/\\u([\da-f]{4})|\\./gi, (whole, code?: string) =>
    code ? JSON.stringify(String.fromCharCode(Number.parseInt(code, 16))).slice(1, -1) : whole,
  );

async function judgeInput(judge: Judge, message: UserMessage, place: Place): Promise<UserMessage | Block> {
  const content: Part[] = [];
  for (const [at, part] of message.content.entries()) {
    const text = part.type === 'image' ? '' : part.text;
    if (text === undefined) {
      place.scope.warn('The text of a PDF cannot be read without the pdf plugin, so no guardrail can pass it.');
      return UNCHECKED;
    }
    const ruling = text && (await judge.rule('input', text, { ...place, kind: at === 0 ? 'message' : 'attachment' }));
    if (typeof ruling !== 'string') return 'block' in ruling ? ruling : { block: ruling.retry };
    content.push(ruling === text ? part : { type: 'text', text: ruling });
  }
  return { ...message, content };
}

async function judgeCall(judge: Judge, call: ToolCall, place: Place): Promise<ToolCall | Block | Retry> {
  const json = typeof call.input === 'string' ? unescaped(call.input) : JSON.stringify(call.input ?? {});
  const ruling = await judge.rule('calls', json, { ...place, kind: 'call', toolName: call.name });
  if (typeof ruling !== 'string') return ruling;
  // As with a model's own arguments, text that is not JSON makes the call fail unrun.
  return ruling === json ? call : { ...call, input: tryJson(ruling) ?? ruling };
}

async function judgeReply(
  judge: Judge,
  reply: AssistantMessage,
  place: Place,
): Promise<AssistantMessage | Block | Retry> {
  const said = place.scope.find('runOptions')?.schema ? unescaped(reply.text) : reply.text;
  const kind = reply.calls.length > 0 ? 'aside' : 'answer';
  const text = said && (await judge.rule('output', said, { ...place, kind }));
  if (typeof text !== 'string') return text;

  const calls: ToolCall[] = [];
  for (const call of reply.calls) {
    const ruling = await judgeCall(judge, call, place);
    if (!('id' in ruling)) return ruling;
    calls.push(ruling);
  }

  // Thinking that does not pass is dropped. It is no reason to withhold an answer that does.
  const thought = reply.thinking && (await judge.rule('output', reply.thinking, { ...place, kind: 'thinking' }));
  const thinking = typeof thought === 'string' ? thought : undefined;
  const isSame = text === said && thinking === reply.thinking && calls.every((call, at) => call === reply.calls[at]);
  return isSame ? reply : { ...reply, text, thinking, calls };
}

/** A filter that holds replies back only if a guardrail is to judge them. */
export function filterOf(judge: Judge): MessageFilter {
  const filter: MessageFilter = { name: 'guardrails' };
  if (judge.on('input').length > 0)
    filter.input = (message, signal, scope) => {
      const session = scope.find('session');
      // A sub-agent's brief is written by a model, and not sent by the user.
      return session === session?.top ? judgeInput(judge, message, { signal, scope }) : undefined;
    };
  if (judge.on('output').length + judge.on('calls').length > 0)
    filter.reply = (reply, signal, scope) => judgeReply(judge, reply, { signal, scope });
  return filter;
}
