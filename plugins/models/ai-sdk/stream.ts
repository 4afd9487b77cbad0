import type { JSONSchema7, LanguageModelV4, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import { type Scope, UsageError, untilAborted } from 'tenon-agent/kernel';
import type { ModelObject } from 'tenon-agent/plugins/config';
import type { AssistantMessage, ProviderRequest, Reply } from 'tenon-agent/plugins/models';
import { providerErrorOf } from './errors.ts';
import { nativePartsOf, promptOf } from './prompt.ts';
import { mergeOptions, readReply } from './reply.ts';
import { claudeSettings, isBedrock, isClaude, otherSettings } from './settings.ts';
import type { ProviderOptions } from './types.ts';

/** By the scope of a session, the warnings that it has been given. */
const warned = new WeakMap<Scope, Set<string>>();

function warnOnce(scope: Scope, warning: string): void {
  const given = warned.get(scope) ?? new Set();
  if (!given.has(warning)) scope.warn(warning);
  warned.set(scope, given.add(warning));
}

async function callOptionsOf(
  scope: Scope,
  object: ModelObject,
  request: ProviderRequest,
  configured: ProviderOptions | undefined,
): Promise<LanguageModelV4CallOptions> {
  const { model, tools, messages, output, headers, signal } = request;
  const { specificationVersion: version } = object;
  if (version !== 'v3' && version !== 'v4')
    throw new UsageError(
      `It follows version ${version} of the AI SDK's specification, and Tenon takes v3 and v4. Use another version of its package.`,
    );
  // Claude signs its reasoning together with all that came before, and refuses it once that has changed.
  const replays = (message: AssistantMessage): boolean =>
    message.model === model.id &&
    !(/claude/i.test(object.modelId) && (message.beforeRebuild || model.thinking === 'off'));
  const hasThought = (): boolean =>
    messages.some((one) => one.type === 'assistant' && replays(one) && nativePartsOf(one).length > 0);
  const { cacheMarker, providerOptions, ...settings } = isClaude(object)
    ? claudeSettings(object, model, (await scope.load('claude')).limits(model, hasThought))
    : otherSettings(object, model);
  // For Bedrock's other models the package would add a tool, and force the model to call one.
  const enforced = output && (isClaude(object) || !isBedrock(object));
  const strictness =
    output && /^(openai|azure)/.test(object.provider) ? { openai: { strictJsonSchema: output.strict } } : undefined;
  return {
    ...settings,
    prompt: promptOf(request, { version, replays, cacheMarker, callsNeedTools: isBedrock(object) }),
    tools:
      tools[0] &&
      tools.map(({ name, description, input }) => ({
        type: 'function',
        name,
        description,
        inputSchema: input as JSONSchema7,
      })),
    responseFormat: enforced ? { type: 'json', name: 'answer', schema: output.schema as JSONSchema7 } : undefined,
    providerOptions: mergeOptions(providerOptions, strictness, configured),
    headers,
    abortSignal: signal,
  };
}

/** One attempt at a language model of the AI SDK. `objectFor` gets the `fetch` that a new one should use. */
export function stream(
  scope: Scope,
  asked: ProviderRequest,
  objectFor: (fetch: typeof globalThis.fetch) => ModelObject,
  configured?: ProviderOptions,
): Promise<Reply> {
  return scope.get('wire').delegate(scope, asked, async (call) => {
    const { model, signal } = call.request;
    const warn = (feature: string): void =>
      warnOnce(scope, `${model.id} does not take ${feature}, so that is left out.`);
    let streaming = false;
    try {
      const object = objectFor(call.fetch);
      const options = await callOptionsOf(scope, object, call.request, configured);
      // A model may ignore its signal, and a stall must end the attempt all the same.
      const { stream: parts } = await untilAborted(
        signal,
        Promise.resolve((object as LanguageModelV4).doStream(options)),
      );
      streaming = true;
      return await untilAborted(signal, readReply(parts, call, warn));
    } catch (error) {
      throw error instanceof UsageError ? error : providerErrorOf(error, streaming, call);
    }
  });
}
