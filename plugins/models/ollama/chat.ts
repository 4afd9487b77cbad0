import { type ToolCall, textOf } from 'tenon-agent/kernel';
import type { Message, Model, ProviderRequest, Reply } from 'tenon-agent/plugins/models';
import type { Format, Reader } from 'tenon-agent/plugins/wire';

const LEVELS = { off: 'low', minimal: 'low', low: 'low', medium: 'medium', high: 'high', xhigh: 'high' };

type OllamaCall = { id?: string; function: { name: string; arguments: unknown } };
type OllamaLine = {
  message?: { content?: string; thinking?: string; tool_calls?: OllamaCall[] };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
};

function itemOf(message: Message, model: Model, sees: boolean): object {
  if (message.type === 'assistant') {
    const calls = message.calls.map(
      ({ id, name, input }): OllamaCall => ({ id, function: { name, arguments: input } }),
    );
    const thinking = message.model === model.id ? message.thinking : undefined;
    return { role: 'assistant', content: message.text, thinking, tool_calls: calls[0] && calls };
  }
  const images = message.content.flatMap((part) => (sees && part.type === 'image' ? [part.data] : []));
  const item = { role: message.type, content: textOf(message.content), images: images.length > 0 ? images : undefined };
  return message.type === 'tool' ? { ...item, tool_name: message.name, tool_call_id: message.callId } : item;
}

function reader({ onText, onThinking }: ProviderRequest): Reader<OllamaLine> {
  const calls: ToolCall[] = [];
  let [text, thinking] = ['', ''];
  let last: OllamaLine | undefined;
  return {
    take(line) {
      const { content, thinking: thought, tool_calls = [] } = line.message ?? {};
      text += content ?? '';
      thinking += thought ?? '';
      if (thought) onThinking(thought);
      if (content) onText(content);
      for (const { id = '', function: called } of tool_calls)
        calls.push({ id, name: called.name, input: called.arguments });
      if (line.done) last = line;
      return line.done;
    },
    reply(): Reply | undefined {
      if (!last) return undefined;
      const usage = { inputTokens: last.prompt_eval_count, outputTokens: last.eval_count };
      return {
        text,
        calls,
        finish: last.done_reason === 'length' ? 'length' : 'stop',
        usage,
        ...(thinking && { thinking }),
      };
    },
  };
}

/** Ollama's own API: its OpenAI route ignores the window, and drops the oldest messages without a word. */
export function chat(request: ProviderRequest, capabilities?: readonly string[]): Format<OllamaLine> {
  const { model } = request;
  const can = (what: string): boolean => capabilities?.includes(what) ?? true;
  const level = can('thinking') ? model.thinking : undefined;
  return {
    path: '/api/chat',
    lines: true,
    variant: capabilities?.join(),
    plainSchemas: true,
    opening: (system, tools) => ({
      tools:
        tools[0] && tools.map(({ input, ...tool }) => ({ type: 'function', function: { ...tool, parameters: input } })),
      messages: system ? [{ role: 'system', content: system }] : [],
    }),
    encode: (messages) => messages.map((message) => itemOf(message, model, can('vision'))),
    fields: () => ({
      model: model.name,
      stream: true,
      truncate: false,
      shift: false,
      format: request.output?.schema,
      think: level && (model.name.includes('gpt-oss') ? LEVELS[level] : level !== 'off'),
      options: { num_ctx: model.contextWindow, num_predict: model.maxTokens, temperature: model.temperature },
    }),
    reader: reader(request),
  };
}
