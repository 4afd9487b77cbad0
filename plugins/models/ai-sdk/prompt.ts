import type {
  LanguageModelV4Message,
  LanguageModelV4ReasoningPart,
  LanguageModelV4TextPart,
  SharedV4ProviderOptions,
} from '@ai-sdk/provider';
import { type Part, textOf } from 'tenon-agent/kernel';
import { asMap } from 'tenon-agent/lib';
import type { AssistantMessage, Message, ProviderRequest } from 'tenon-agent/plugins/models';

/** A part of a reply with what the host attached to it, such as a signature. A call's arguments are in the message. */
export type NativePart =
  | LanguageModelV4TextPart
  | LanguageModelV4ReasoningPart
  | { type: 'tool-call'; providerOptions?: SharedV4ProviderOptions };

/** What the prompt depends on, beside the request. */
export interface PromptRules {
  version: string;
  /** Whether the parts of this reply go back as they came. */
  replays(message: AssistantMessage): boolean;
  /** The host takes no calls in a request that offers no tools. */
  callsNeedTools: boolean;
  /** Put on the system prompt and on the last message. */
  cacheMarker?: SharedV4ProviderOptions;
}

type Content<Role> = (LanguageModelV4Message & { role: Role })['content'];

const textPart = (text: string): Part & { type: 'text' } => ({ type: 'text', text });

export const nativePartsOf = ({ native }: AssistantMessage): NativePart[] =>
  (asMap(native).parts ?? []) as NativePart[];

/** Hosts refuse blank text. A file's data is the one thing here that v3 writes differently from v4. */
function userMessage(parts: readonly Part[], version: string): LanguageModelV4Message {
  const content = parts
    .filter((part) => part.type !== 'text' || /\S/.test(part.text))
    .map((part) => {
      if (part.type === 'text') return part;
      const { mediaType, data } = part;
      return { type: 'file', mediaType, data: version === 'v3' ? data : { type: 'data', data } };
    }) as Content<'user'>;
  return { role: 'user', content: content.length > 0 ? content : [textPart('(empty)')] };
}

/** A model gets its own parts back in their order, unless a plugin has changed the message since. */
function assistantContent(message: AssistantMessage, replays: boolean): Content<'assistant'> {
  const calls = message.calls.map(({ id, name, input }) => ({
    type: 'tool-call' as const,
    toolCallId: id,
    toolName: name,
    input,
  }));
  const own = replays ? nativePartsOf(message) : [];
  const said = own.map((part) => (part.type === 'text' ? part.text : '')).join('');
  const unchanged = said === message.text && own.filter(({ type }) => type === 'tool-call').length === calls.length;
  const parts: Content<'assistant'> = unchanged
    ? own.flatMap(
        (part): Content<'assistant'> =>
          part.type === 'tool-call' ? calls.splice(0, 1).map((call) => ({ ...part, ...call })) : [part],
      )
    : [textPart(message.text), ...calls];
  const kept = parts.filter((part) => part.type !== 'text' || /\S/.test(part.text));
  // A message may not end in a thought.
  const followed = kept.slice(0, kept.findLastIndex(({ type }) => type !== 'reasoning') + 1);
  return followed.length > 0 ? followed : [textPart('(empty)')];
}

function withCallsAsText(message: Message): Message {
  if (message.type === 'tool')
    return { type: 'user', content: [textPart(`Result of ${message.name}:`), ...message.content] };
  if (message.type === 'user' || message.calls.length === 0) return message;
  const calls = message.calls.map(({ name, input }) => `Called ${name} with ${JSON.stringify(input)}`);
  return { ...message, text: [message.text, ...calls].join('\n').trim(), calls: [] };
}

export function promptOf({ system, tools, messages }: ProviderRequest, rules: PromptRules): LanguageModelV4Message[] {
  const history = rules.callsNeedTools && tools.length === 0 ? messages.map(withCallsAsText) : messages;
  const prompt: LanguageModelV4Message[] = /\S/.test(system) ? [{ role: 'system', content: system }] : [];
  const [results, images]: [Content<'tool'>, Part[]] = [[], []];
  for (const [at, message] of history.entries()) {
    if (message.type === 'user') prompt.push(userMessage(message.content, rules.version));
    else if (message.type === 'assistant')
      prompt.push({ role: 'assistant', content: assistantContent(message, rules.replays(message)) });
    else {
      const { callId, name, content, isError } = message;
      const value = /\S/.test(textOf(content)) ? textOf(content) : '(no output)';
      const output = { type: isError ? ('error-text' as const) : ('text' as const), value };
      results.push({ type: 'tool-result', toolCallId: callId, toolName: name, output });
      images.push(...content.filter(({ type }) => type === 'image'));
      if (history[at + 1]?.type === 'tool') continue;
      prompt.push({ role: 'tool', content: results.splice(0) });
      // Many packages would send an image in a result as text, so images follow the results as the user's.
      if (images.length > 0)
        prompt.push(userMessage([textPart('Images from the tool results:'), ...images.splice(0)], rules.version));
    }
  }
  const { cacheMarker: providerOptions } = rules;
  return prompt.map((message, at) =>
    providerOptions && (message.role === 'system' || at === prompt.length - 1)
      ? { ...message, providerOptions }
      : message,
  );
}
