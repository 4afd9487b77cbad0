import type {
  FunctionTool,
  Response,
  ResponseCreateParamsStreaming,
  ResponseFunctionToolCall,
  ResponseInputContent,
  ResponseInputItem,
  ResponseOutputItem,
  ResponseStreamEvent,
} from 'openai/resources/responses/responses';
import { type Part, textOf } from 'tenon-agent/kernel';
import type { AssistantMessage, Message, Model, ProviderRequest, Reply } from 'tenon-agent/plugins/models';
import type { Format, Reader } from 'tenon-agent/plugins/wire';
import { dataUrl, fileOf } from './chat.ts';
import type { Quirks } from './types.ts';

const LEAST_OUTPUT = 16;

type ResponseFields = Omit<ResponseCreateParamsStreaming, 'model' | 'stream'>;

const inputOf = (parts: readonly Part[]): ResponseInputContent[] =>
  parts.map((part) => {
    if (part.type === 'text') return { type: 'input_text', text: part.text };
    if (part.type === 'file') return { type: 'input_file', ...fileOf(part) };
    return { type: 'input_image', image_url: dataUrl(part), detail: 'auto' };
  });

const isCall = (item: ResponseOutputItem) => item.type === 'function_call';
const partsOf = (items: ResponseOutputItem[]) =>
  items.flatMap((item) => (item.type === 'message' ? (item.content ?? []) : []));
const saidIn = (items: ResponseOutputItem[]): string =>
  partsOf(items)
    .map((part) => (part.type === 'refusal' ? part.refusal : part.text))
    .join('');

/** A model gets its own items back as they were, unless a plugin has changed the message since. */
function assistantItems({ model: author, text, calls, native }: AssistantMessage, model: Model): object[] {
  const called = calls.map(
    ({ id, name, input }): ResponseFunctionToolCall => ({
      type: 'function_call',
      call_id: id,
      name,
      arguments: JSON.stringify(input),
    }),
  );
  const own: ResponseOutputItem[] = author === model.id && Array.isArray(native) ? native : [];
  if (own.length === 0 || own.filter(isCall).length !== calls.length || saidIn(own) !== text) {
    // In the form of an output it would need the id that only the host can give.
    const said: ResponseInputItem = { type: 'message', role: 'assistant', content: text };
    return text ? [said, ...called] : called;
  }
  // Reasoning that nothing follows is refused, and so is reasoning that the host neither stored nor encrypted.
  const followed = own.slice(0, own.findLastIndex(({ type }) => type !== 'reasoning') + 1);
  return followed
    .filter((item) => item.type !== 'reasoning' || item.encrypted_content || item.content?.length)
    .map((item) => (isCall(item) ? { ...item, ...called.shift() } : item));
}

function itemsOf(message: Message, model: Model, { images }: Quirks): object[] {
  if (message.type === 'assistant') return assistantItems(message, model);
  const plain = images === false || message.content.every(({ type }) => type === 'text');
  const content = plain ? textOf(message.content) : inputOf(message.content);
  const item: ResponseInputItem =
    message.type === 'user'
      ? { role: 'user', content: content || '(empty)' }
      : { type: 'function_call_output', call_id: message.callId, output: content || '(no output)' };
  return [item];
}

function replyOf(
  { output, usage, status, incomplete_details }: Partial<Response>,
  streamed: ResponseOutputItem[],
  streamedText: string,
): Reply {
  // Azure gives the encrypted reasoning only at the end, while other hosts leave the final list empty.
  const items = output?.length ? output : streamed;
  const refused = incomplete_details?.reason === 'content_filter' || partsOf(items).some((p) => p.type === 'refusal');
  const cached: { cached_tokens?: number; cache_write_tokens?: number } = usage?.input_tokens_details ?? {};
  return {
    text: saidIn(items) || streamedText,
    calls: items.filter(isCall).map((call) => ({ id: call.call_id, name: call.name, input: call.arguments })),
    finish: refused ? 'refusal' : status === 'incomplete' ? 'length' : 'stop',
    usage: {
      inputTokens: usage?.input_tokens,
      outputTokens: usage?.output_tokens,
      cacheReadTokens: cached.cached_tokens,
      cacheWriteTokens: cached.cache_write_tokens,
    },
    ...(items.some((item) => item.type === 'reasoning' || 'phase' in item) && { native: items }),
  };
}

function responsesReader({ onText, onThinking, onCall }: ProviderRequest): Reader<ResponseStreamEvent> {
  const items: ResponseOutputItem[] = [];
  let [text, thinking, openCalls] = ['', '', 0];
  let last: Partial<Response> | undefined;
  return {
    take(event) {
      switch (event.type) {
        case 'response.output_text.delta':
        case 'response.refusal.delta':
          text += event.delta ?? '';
          return void onText(event.delta ?? '');
        case 'response.reasoning_summary_text.delta':
        case 'response.reasoning_text.delta':
          thinking += event.delta ?? '';
          return void onThinking(event.delta ?? '');
        case 'response.output_item.added':
          if (event.item?.type !== 'function_call') return false;
          openCalls++;
          onCall?.(event.item.name);
          return false;
        case 'response.output_item.done':
          if (event.item?.type === 'function_call') openCalls--;
          if (event.item) items.push(event.item);
          return false;
        case 'response.failed': {
          const { message = 'the host gave no reason', code = 'server_error' } = event.response?.error ?? {};
          throw Object.assign(new Error(message), { code, status: 0 });
        }
        case 'response.completed':
        case 'response.incomplete':
          last = { status: event.type === 'response.completed' ? 'completed' : 'incomplete', ...event.response };
          return true;
        default:
          return false;
      }
    },
    reply(closed) {
      // A gateway may send `[DONE]` in place of the last event. That ends the reply, unless a call shows that it was cut.
      if (!last && !(closed && openCalls <= 0)) return undefined;
      if (last?.status === 'failed' || last?.status === 'cancelled') return undefined;
      return { ...replyOf(last ?? {}, items, text), ...(thinking && { thinking }) };
    },
  };
}

/** The Responses API, with nothing stored on the host. */
export function responses(quirks: Quirks, request: ProviderRequest): Format<ResponseStreamEvent> {
  const { model, output } = request;
  const { thinking, maxTokens, temperature } = model;
  return {
    path: '/responses',
    opening(system, specs, subscription): ResponseFields {
      const tools =
        specs[0] &&
        specs.map(
          ({ input, ...tool }): FunctionTool => ({
            type: 'function',
            ...tool,
            parameters: { ...input },
            strict: false,
          }),
        );
      const instructions = system || undefined;
      // A ChatGPT plan takes tools only as an item of the input.
      if (subscription && tools)
        return { instructions, input: [{ type: 'additional_tools', role: 'developer', tools }] };
      return { tools, instructions, input: [] };
    },
    encode: (messages) => messages.flatMap((message) => itemsOf(message, model, quirks)),
    fields: (credential): ResponseFields => ({
      store: false,
      text: output && { format: { type: 'json_schema', name: 'answer', ...output } },
      include: /^(chat)?gpt-[34]/.test(model.name) ? undefined : ['reasoning.encrypted_content'],
      reasoning: thinking && (thinking === 'off' ? { effort: 'none' } : { effort: thinking, summary: 'auto' }),
      ...(!credential?.subscription && {
        prompt_cache_retention: quirks.caching === 'key' && model.cache === 'long' ? '24h' : undefined,
        temperature,
        max_output_tokens: maxTokens && Math.max(LEAST_OUTPUT, maxTokens),
      }),
    }),
    reader: responsesReader(request),
  };
}
