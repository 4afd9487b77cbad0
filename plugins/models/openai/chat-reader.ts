import { isDeepStrictEqual } from 'node:util';
import type { CompletionUsage } from 'openai/resources/completions';
import { asList } from 'tenon-agent/lib';
import type { ProviderRequest, Reply } from 'tenon-agent/plugins/models';
import type { Reader } from 'tenon-agent/plugins/wire';
import { splitThinking } from './think-tags.ts';

const REASONING_FIELDS = ['reasoning_content', 'reasoning', 'reasoning_text'] as const;
/** Hosts add reasons of their own, such as Gemini's "function_call_filter: MALFORMED_FUNCTION_CALL". */
const FINISHES = {
  malformed: /malformed|unexpected_tool|too_many_tool|function_call_filter/i,
  failed: /error|abort|cancel|insufficient_system|overload|time_?out/i,
  refusal: /filter|refus|safety|sensitive|prohibited|blocklist|recitation|spii|guardrail/i,
  length: /length|max_?(output_)?tokens|context_window/i,
};

export type ReasoningField = (typeof REASONING_FIELDS)[number];
type ContentPiece = { text?: string; thinking?: ContentPiece[] };
type ReasoningDetail = { type?: string; index?: number; text?: string; summary?: string; signature?: string };
type CallDelta = {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: unknown };
  extra_content?: object;
};
type StreamedCall = { index?: number; id: string; name: string; input: string; extra?: object };
type ChatDelta = Partial<Record<ReasoningField, unknown>> & {
  content?: string | ContentPiece[] | null;
  refusal?: string | null;
  reasoning_details?: ReasoningDetail[];
  tool_calls?: CallDelta[];
};
type HostUsage = CompletionUsage & {
  cost?: number;
  prompt_cache_hit_tokens?: number;
  prompt_tokens_details?: { cache_write_tokens?: number };
};

/** A chunk as hosts really send it, which is looser than OpenAI's own. */
export type Chunk = {
  choices?: {
    delta?: ChatDelta;
    message?: ChatDelta;
    finish_reason?: string | null;
    /** OpenRouter's `finish_reason` may be "stop" where the model's own was a failure. */
    native_finish_reason?: string | null;
    usage?: HostUsage;
  }[];
  usage?: HostUsage | null;
};

/** What goes back to the same model: the field its reasoning came in, OpenRouter's details, Gemini's signatures. */
export type Native = { field?: string; details?: ReasoningDetail[]; extras?: (object | undefined)[] };

/** A list may come as `null`, hold a `null`, or be a lone item. */
const listOf = <Item>(given: Item[] | null | undefined): Item[] => asList(given).filter(Boolean);

function isWhole(json: string): boolean {
  try {
    return json.trimEnd().endsWith('}') && JSON.parse(json) !== undefined;
  } catch {
    return false;
  }
}

/** Whether a delta holds the whole of a call that has been streamed, in full or in part. */
function repeats(call: StreamedCall, id: string | undefined, name: string | undefined, input: string): boolean {
  if (!input.startsWith('{') || (name && !(name === call.name && id && id === call.id)) || !isWhole(input))
    return false;
  return isWhole(call.input)
    ? isDeepStrictEqual(JSON.parse(call.input), JSON.parse(input))
    : Boolean(name) && input.startsWith(call.input);
}

/** Some hosts leave `index` out or always send 0, and some give every call the same id. */
function addCall(calls: StreamedCall[], { index, id, function: called, extra_content }: CallDelta): void {
  const { name, arguments: input } = called ?? {};
  let call = calls.findLast((one) => (!id || !one.id || one.id === id) && (index ?? one.index) === one.index);
  if (!call && !name) call = calls.findLast((one) => one.index === index) ?? calls.at(-1);
  const text = typeof input === 'string' ? input : input ? JSON.stringify(input) : '';
  if (!id && !name && !text && !call) return;
  if (call?.input && repeats(call, id, name, text)) {
    call.input = text;
    return;
  }
  if (!call || (name && call.name && (input || name !== call.name) && isWhole(call.input))) {
    call = { index, id: '', name: '', input: '' };
    calls.push(call);
  }
  call.id ||= id ?? '';
  call.name ||= name ?? '';
  call.extra ??= extra_content;
  call.input += text;
}

/** Text arrives in pieces that must go back as one block, or its signature does not hold. */
function addDetail(details: ReasoningDetail[], detail: ReasoningDetail): void {
  const last = details.at(-1);
  const field = detail.type === 'reasoning.summary' ? 'summary' : 'text';
  if (!last || last.type !== detail.type || last.index !== detail.index || detail.type === 'reasoning.encrypted') {
    details.push({ ...detail });
    return;
  }
  last[field] = (last[field] ?? '') + (detail[field] ?? '');
  last.signature ||= detail.signature;
}

const usageOf = (usage: HostUsage): Reply['usage'] => ({
  inputTokens: usage.prompt_tokens ?? 0,
  // Some hosts count reasoning only in the total.
  outputTokens: Math.max(usage.completion_tokens ?? 0, usage.total_tokens - usage.prompt_tokens || 0),
  cacheReadTokens: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
  cacheWriteTokens: usage.prompt_tokens_details?.cache_write_tokens ?? 0,
  cost: typeof usage.cost === 'number' ? usage.cost : undefined,
});

export function chatReader({ onText, onThinking, onCall }: ProviderRequest): Reader<Chunk> {
  const [calls, details]: [StreamedCall[], ReasoningDetail[]] = [[], []];
  let [text, thinking, reason, refused] = ['', '', '', false];
  let field: string | undefined;
  let usage: HostUsage | undefined;
  let whole: ChatDelta | undefined;
  function think(delta: string): void {
    thinking += delta;
    onThinking(delta);
  }
  const content = splitThinking((delta) => {
    text += delta;
    onText(delta);
  }, think);

  function addContent(given: string | ContentPiece[]): void {
    for (const piece of typeof given === 'object' ? listOf(given) : [{ text: String(given) }]) {
      if (piece.thinking)
        think(
          listOf(piece.thinking)
            .map((inner) => inner.text ?? inner)
            .join(''),
        );
      else if (piece.text) content.push(piece.text);
    }
  }

  function addDelta(delta: ChatDelta): void {
    const thought = delta.reasoning_content || delta.reasoning || delta.reasoning_text;
    if (thought && typeof thought === 'string') {
      field ??= REASONING_FIELDS.find((name) => delta[name]);
      think(thought);
    }
    if (delta.content) addContent(delta.content);
    if (delta.refusal) {
      refused = true;
      addContent(delta.refusal);
    }
    if (delta.reasoning_details) for (const detail of listOf(delta.reasoning_details)) addDetail(details, detail);
    for (const call of listOf(delta.tool_calls)) {
      addCall(calls, call);
      if (call.function?.name) onCall?.(call.function.name);
    }
  }

  return {
    take(chunk) {
      const choice = chunk.choices?.[0];
      usage = chunk.usage ?? choice?.usage ?? usage;
      if (choice?.finish_reason)
        reason = [choice.finish_reason, choice.native_finish_reason].filter(Boolean).join(': ');
      whole = choice?.message ?? whole;
      if (choice?.delta) addDelta(choice.delta);
    },
    reply(closed) {
      // A host may send the whole message, in place of the deltas or after them. It adds only what they lacked.
      if (whole && calls.length === 0)
        addDelta(text || thinking ? { content: text ? null : whole.content, tool_calls: whole.tool_calls } : whole);
      // With no reason, `[DONE]` ends the reply, unless a call shows that it was cut.
      if (!reason && !(closed && calls.every(({ input }) => !input || isWhole(input)))) return undefined;
      const malformed = FINISHES.malformed.test(reason);
      if (malformed || FINISHES.failed.test(reason)) {
        const fields = { kind: 'transient', ...(malformed && { code: 'malformed_reply', badReply: true }) };
        throw Object.assign(new Error(`the reply ended with "${reason}"`), fields);
      }
      content.end();
      const extras = calls.some(({ extra }) => extra) ? calls.map(({ extra }) => extra) : undefined;
      const native: Native = { field, details: details[0] && details, extras };
      return {
        text,
        calls,
        finish: refused || FINISHES.refusal.test(reason) ? 'refusal' : FINISHES.length.test(reason) ? 'length' : 'stop',
        usage: usage && usageOf(usage),
        ...(thinking && { thinking }),
        ...(Object.values(native).some(Boolean) && { native }),
      };
    },
  };
}
