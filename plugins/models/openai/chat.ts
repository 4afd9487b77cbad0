import type {
  ChatCompletionContentPart,
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
  ChatCompletionTool,
} from 'openai/resources/chat/completions';
import type { ReasoningEffort } from 'openai/resources/shared';
import { type FilePart, type ImagePart, type Part, textOf } from 'tenon-agent/kernel';
import type { AssistantMessage, Message, Model, ProviderRequest } from 'tenon-agent/plugins/models';
import type { Format } from 'tenon-agent/plugins/wire';
import { type Chunk, chatReader, type Native, type ReasoningField } from './chat-reader.ts';
import type { Quirks } from './types.ts';

/** What Gemini documents for calls that it did not make itself. */
const UNSIGNED = { google: { thought_signature: 'skip_thought_signature_validator' } };

/** OpenAI's own fields, which the compiler checks, and those that other hosts add. */
type ChatItem = ChatCompletionMessageParam &
  Partial<Record<ReasoningField, string>> & { reasoning_details?: Native['details'] };
type ChatFields = Omit<ChatCompletionCreateParamsStreaming, 'model' | 'messages' | 'stream'> & {
  reasoning?: { effort: ReasoningEffort } | { enabled: boolean };
  thinking?: { type: 'enabled' | 'disabled' };
};

export const dataUrl = ({ mediaType, data }: FilePart | ImagePart): string => `data:${mediaType};base64,${data}`;

export const fileOf = (part: FilePart): { filename: string; file_data: string } => ({
  filename: `${part.name?.replace(/^.*[\\/]|\.pdf$/gi, '') || 'document'}.pdf`,
  file_data: dataUrl(part),
});

function contentOf(part: Part): ChatCompletionContentPart {
  if (part.type === 'file') return { type: 'file', file: fileOf(part) };
  return part.type === 'text' ? part : { type: 'image_url', image_url: { url: dataUrl(part) } };
}

function userItem(parts: readonly Part[], { images }: Quirks): ChatItem {
  if (images === false || parts.every(({ type }) => type === 'text'))
    return { role: 'user', content: textOf(parts) || '(empty)' };
  const content = parts.filter((part) => part.type !== 'text' || part.text).map(contentOf);
  return { role: 'user', content };
}

function assistantItem(message: AssistantMessage, model: Model, { replay, signatures }: Quirks): ChatItem {
  // Claude signs its reasoning together with all that came before, and refuses it once that has changed.
  const usable = message.model === model.id && !(message.beforeRebuild && /claude/i.test(model.name));
  const { field, details, extras }: Native = (usable && message.native) || {};
  const calls = message.calls.map(({ id, name, input }, at) => ({
    id,
    type: 'function' as const,
    function: { name, arguments: JSON.stringify(input) },
    extra_content: extras?.[at] ?? (signatures && at === 0 ? UNSIGNED : undefined),
  }));
  return {
    role: 'assistant',
    content: message.text,
    ...(replay === 'always' && { reasoning_content: '' }),
    ...(replay !== 'never' && (details ? { reasoning_details: details } : field && { [field]: message.thinking })),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

function encode(messages: readonly Message[], model: Model, quirks: Quirks): ChatItem[] {
  const items: ChatItem[] = [];
  const images: Part[] = [];
  const addUser = (parts: readonly Part[]): void => {
    if (quirks.alternates && items.at(-1)?.role === 'tool') items.push({ role: 'assistant', content: 'Noted.' });
    items.push(userItem(parts, quirks));
  };
  for (const [at, message] of messages.entries()) {
    if (message.type === 'user') addUser(message.content);
    else if (message.type === 'assistant') items.push(assistantItem(message, model, quirks));
    else {
      items.push({ role: 'tool', tool_call_id: message.callId, content: textOf(message.content) || '(no output)' });
      // A result holds only text, so its images follow the last result as the user's.
      if (quirks.images !== false) images.push(...message.content.filter(({ type }) => type === 'image'));
      if (images.length > 0 && messages[at + 1]?.type !== 'tool')
        addUser([{ type: 'text', text: 'Images from the tool results:' }, ...images.splice(0)]);
    }
  }
  return items;
}

function marked(item: ChatItem, { cache }: Model): object {
  const parts: object[] = Array.isArray(item.content) ? item.content : [{ type: 'text', text: item.content }];
  const cache_control = { type: 'ephemeral', ttl: cache === 'long' ? '1h' : undefined };
  return { ...item, content: parts.with(-1, { ...parts.at(-1), cache_control }) };
}

function thinkingFields(
  { thinking, thinkingLevels }: Model,
  { thinkingField = 'reasoning_effort' }: Quirks,
): ChatFields {
  if (!thinking || thinkingField === 'none') return {};
  if (thinkingField === 'reasoning.enabled') return { reasoning: { enabled: thinking !== 'off' } };
  if (thinkingField === 'thinking') {
    if (thinking === 'off') return { thinking: { type: 'disabled' } };
    return { thinking: { type: 'enabled' }, reasoning_effort: thinkingLevels && thinking };
  }
  const effort = thinking === 'off' ? 'none' : thinking;
  return thinkingField === 'reasoning' ? { reasoning: { effort } } : { reasoning_effort: effort };
}

/** Chat Completions. */
export function chat(quirks: Quirks, request: ProviderRequest): Format<Chunk> {
  const { model, output } = request;
  const marks = quirks.caching === 'markers' && model.cache !== 'none' && /^~?anthropic\//.test(model.name);
  const markLast = (items: ChatItem[]): object[] =>
    marks ? items.map((item, at) => (at === items.length - 1 ? marked(item, model) : item)) : items;
  return {
    path: '/chat/completions',
    variant: model.cache,
    opening: (system, tools) => ({
      tools:
        tools[0] &&
        tools.map(
          ({ input, ...tool }): ChatCompletionTool => ({
            type: 'function',
            function: { ...tool, parameters: { ...input } },
          }),
        ),
      messages: markLast(system ? [{ role: 'system', content: system }] : []),
    }),
    encode: (messages, last) => (last ? markLast(encode(messages, model, quirks)) : encode(messages, model, quirks)),
    fields: (): ChatFields => ({
      stream_options: { include_usage: true },
      temperature: model.temperature,
      [quirks.capField ?? 'max_tokens']: model.maxTokens,
      response_format: output && { type: 'json_schema', json_schema: { name: 'answer', ...output } },
      ...thinkingFields(model, quirks),
    }),
    reader: chatReader(request),
  };
}
