import type { Part, Scope } from 'tenon-agent/kernel';
import type { AssistantMessage, Message, Model, ProviderRequest, Reply, ToolMessage } from 'tenon-agent/plugins/models';
import type { Endpoint } from 'tenon-agent/plugins/wire';
import { BINDING_BETA, limitsOf } from './limits.ts';
import { type Block, isThought, joined, reader } from './reader.ts';

type ClaudeMessage = { role: 'user' | 'assistant'; content: object[] };

const orElse = (blocks: object[], text: string): object[] => (blocks.length > 0 ? blocks : [{ type: 'text', text }]);

/** Blank text is refused. */
const blocksOf = (parts: readonly Part[]): object[] =>
  parts
    .filter((part) => part.type !== 'text' || /\S/.test(part.text))
    .map((part) =>
      part.type === 'text'
        ? part
        : {
            type: part.type === 'file' ? 'document' : 'image',
            source: { type: 'base64', media_type: part.mediaType, data: part.data },
          },
    );

function resultOf({ callId, content, isError }: ToolMessage): object {
  const parts = isError ? content.filter(({ type }) => type === 'text') : content;
  return {
    type: 'tool_result',
    tool_use_id: callId,
    content: orElse(blocksOf(parts), '(no output)'),
    is_error: isError || undefined,
  };
}

const thoughtsOf = (message: Message, model: Model): Block[] | undefined =>
  message.type === 'assistant' && message.model === model.id && Array.isArray(message.native)
    ? message.native
    : undefined;

/** Signed reasoning goes back unchanged and in its place, to the model that signed it. */
function assistantBlocks(message: AssistantMessage, model: Model): object[] {
  const calls = message.calls.map((call) => ({ type: 'tool_use', ...call }));
  const plain = [...blocksOf([{ type: 'text', text: message.text }]), ...calls];
  const own = (model.thinking !== 'off' && thoughtsOf(message, model)) || [];
  const kept = own.filter(({ type, text = '', signature }) =>
    type === 'text' ? /\S/.test(text) : type !== 'thinking' || signature,
  );
  const unchanged =
    joined(own, 'text') === message.text && own.filter(({ type }) => type === 'tool_use').length === calls.length;
  if (!unchanged || plain.length === 0) return [...kept.filter(isThought), ...orElse(plain, '(empty)')];
  // A message may not end in a thought.
  const followed = kept.slice(0, kept.findLastIndex((block) => !isThought(block)) + 1);
  return followed.map((block) => (block.type === 'tool_use' && calls.shift()) || block);
}

/** Results open the user's turn, because the transcript puts them straight after their calls. */
function encode(messages: readonly Message[], model: Model): ClaudeMessage[] {
  const turns: ClaudeMessage[] = [];
  for (const message of messages) {
    if (message.type === 'assistant') {
      turns.push({ role: 'assistant', content: assistantBlocks(message, model) });
      continue;
    }
    if (turns.at(-1)?.role !== 'user') turns.push({ role: 'user', content: [] });
    turns
      .at(-1)
      ?.content.push(...(message.type === 'tool' ? [resultOf(message)] : orElse(blocksOf(message.content), '(empty)')));
  }
  return turns;
}

export function stream(scope: Scope, endpoint: Endpoint, request: ProviderRequest): Promise<Reply> {
  const { model, output } = request;
  const limits = limitsOf(model, () => request.messages.some((message) => thoughtsOf(message, model)));
  const output_config = output
    ? { ...limits.output_config, format: { type: 'json_schema', schema: output.schema } }
    : limits.output_config;
  const cache_control =
    model.cache === 'none' ? undefined : { type: 'ephemeral', ttl: model.cache === 'long' ? '1h' : undefined };
  const markLast = (blocks: object[]): object[] | undefined =>
    blocks[0] && blocks.with(-1, { ...blocks.at(-1), cache_control });
  const betas = [
    endpoint.headers?.['anthropic-beta'],
    request.headers?.['anthropic-beta'],
    limits.thinking?.block_binding && BINDING_BETA,
  ];
  const headers = { ...request.headers, 'anthropic-beta': betas.filter(Boolean).join() || undefined };
  return scope.get('wire').exchange(
    scope,
    endpoint,
    { ...request, headers },
    {
      path: '/messages',
      variant: `${model.cache} ${model.thinking === 'off'}`,
      opening: (text, tools) => ({
        tools: markLast(tools.map(({ input, ...tool }) => ({ ...tool, input_schema: input }))),
        system: markLast(blocksOf([{ type: 'text', text }])),
        messages: [],
      }),
      encode: (messages, last) =>
        encode(messages, model).map((turn) => (last ? { ...turn, content: markLast(turn.content) } : turn)),
      fields: () => ({ model: model.name, stream: true, ...limits, output_config }),
      reader: reader(request),
    },
  );
}
