// Makes Tenon's tools of the AI SDK's, versions 6 and 7. It goes by their shape, and imports nothing of the AI SDK.
import {
  check,
  describeIssues,
  type Effect,
  type JsonSchema,
  jsonCopy,
  jsonSchemaOf,
  messageOf,
  type Part,
  type Schema,
  type Scope,
  type Tool,
  type ToolOutput,
  textOf,
  UsageError,
} from 'tenon-agent/kernel';
import { asMap, isMap, isPlainMap, quickHash } from 'tenon-agent/lib';
import type { Message } from 'tenon-agent/plugins/models';
import type { AiSdkTool } from './tools.ts';

type Wrapped = {
  jsonSchema: JsonSchema | PromiseLike<JsonSchema>;
  validate?(value: unknown): PromiseLike<{ success: boolean; value?: unknown; error?: unknown }>;
};

/** The parts of an AI SDK tool that are used. */
interface Known extends Pick<Tool, 'effects'> {
  type?: string;
  description?: unknown;
  inputSchema?: unknown;
  contextSchema?: unknown;
  needsApproval?: boolean | ((input: unknown, options: object) => unknown);
  onInputAvailable?(options: object): unknown;
  execute(input: unknown, options: object): unknown;
  toModelOutput?(options: object): PromiseLike<{ type: string; value?: unknown; reason?: string }>;
}

/** The AI SDK's schemas may be lazy, may be promised, and may have a `validate` of their own. */
async function schemaOf(given: unknown): Promise<Schema> {
  const schema = typeof given === 'function' && !('~standard' in given) ? given() : given;
  if (!(Symbol.for('vercel.ai.schema') in Object(schema))) return schema ?? { type: 'object' };
  const { jsonSchema, validate } = schema as Wrapped;
  const json = await jsonSchema;
  if (!validate) return json;
  return {
    '~standard': {
      jsonSchema: { input: () => json },
      async validate(input) {
        const { success, value, error } = await validate(input);
        return success ? { value } : { issues: [{ message: messageOf(error) }] };
      },
    },
  };
}

function modelMessage(message: Message): object {
  if (message.type === 'user') return { role: 'user', content: textOf(message.content) };
  if (message.type === 'tool') {
    const { callId: toolCallId, name: toolName, isError, content } = message;
    const output = { type: isError ? 'error-text' : 'text', value: textOf(content) };
    return { role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output }] };
  }
  const calls = message.calls.map(({ id, name, input }) => ({
    type: 'tool-call',
    toolCallId: id,
    toolName: name,
    input,
  }));
  return { role: 'assistant', content: [...(message.text ? [{ type: 'text', text: message.text }] : []), ...calls] };
}

/** The conversation before the reply that made the call. */
function messagesIn(scope: Scope): object[] {
  const messages = scope.find('session')?.transcript.messages ?? [];
  const reply = messages.findLastIndex(({ type }) => type === 'assistant');
  return messages.slice(0, Math.max(reply, 0)).map(modelMessage);
}

/** A call's input is frozen, and the AI SDK lets a tool change its own. */
function thawed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(thawed);
  return isPlainMap(value) ? Object.fromEntries(Object.entries(value).map(([key, one]) => [key, thawed(one)])) : value;
}

function partOf(given: unknown): Part {
  const { type, text, mediaType, data } = asMap(given);
  if (type === 'text') return { type, text: String(text) };
  const bytes = asMap(data).type === 'data' ? asMap(data).data : data;
  const base64 = bytes instanceof Uint8Array ? Buffer.from(bytes).toString('base64') : bytes;
  if (typeof base64 === 'string' && typeof mediaType === 'string' && mediaType.startsWith('image/'))
    return { type: 'image', mediaType, data: base64 };
  return {
    type: 'text',
    text: `[Left out: ${mediaType ?? type}. A result can hold only text and the data of images.]`,
  };
}

/** The model gets what `toModelOutput` makes of the output, and a chat page the output itself. */
async function resultOf(tool: Known, call: { toolCallId: string; input: unknown; output: unknown }): Promise<unknown> {
  const { output } = call;
  // Tenon would take an object with `content` for a `ToolOutput`.
  if (!tool.toModelOutput) return isMap(output) && 'content' in output ? { toJSON: () => output } : output;
  const { type, value, reason = 'The tool refused this call.' } = await tool.toModelOutput(call);
  const result = (content: ToolOutput['content'], isError: boolean): ToolOutput => ({
    content,
    isError,
    details: { uiOutput: output },
  });
  if (type === 'execution-denied') return result(reason, true);
  if (type === 'content') return result((value as unknown[]).map(partOf), false);
  return result(
    type.endsWith('text') ? String(value) : JSON.stringify(jsonCopy(value ?? null)),
    type.startsWith('error'),
  );
}

function faultOf({ type, execute, description }: Known): string | undefined {
  if (type?.startsWith('provider')) return "is a provider's own tool. Write it as a tool with a schema and `execute`";
  if (typeof execute !== 'function')
    return 'has no `execute`. Tools run on the server; to ask the user, use `needsApproval`';
  if (typeof description === 'function') return 'has a description that is a function. Give it as text';
  return undefined;
}

/** The AI SDK runs calls side by side. An opaque one would run alone, and so hold up every other user's. */
const ownEffect = (name: string, input: unknown, scope: Scope): Effect => ({
  kind: 'external',
  target: `${name}#${quickHash(JSON.stringify([scope.find('session')?.top.id, jsonCopy(input)]))}`,
});

/** As in the AI SDK, the tool runs unasked unless it has `needsApproval`. */
export async function adapt(name: string | undefined, given: AiSdkTool): Promise<Tool> {
  const tool = given as Known;
  if (!name)
    throw new UsageError(
      "An AI SDK tool has no name of its own. Pass a map, as in tools: { weather }, or list it as { ...weather, name: 'weather' }.",
    );
  const fault = faultOf(tool);
  if (fault) throw new UsageError(`The tool "${name}" ${fault}.`);
  const input = await schemaOf(tool.inputSchema);
  try {
    jsonSchemaOf(input);
  } catch (error) {
    throw new UsageError(`The tool "${name}": ${messageOf(error)}. For zod 3, wrap it in the AI SDK's zodSchema().`);
  }
  const contextSchema = tool.contextSchema ? await schemaOf(tool.contextSchema) : undefined;

  async function optionsFor(
    toolCallId: string,
    scope: Scope,
    own: unknown,
    abortSignal?: AbortSignal,
  ): Promise<object> {
    const checked = contextSchema ? await check(contextSchema, own) : { value: own, issues: undefined };
    if (checked.issues) throw new Error(`The prompt's context does not fit ${name}: ${describeIssues(checked.issues)}`);
    const context = checked.value;
    return { toolCallId, abortSignal, context, experimental_context: context, messages: messagesIn(scope) };
  }

  return {
    name,
    description: String(tool.description ?? ''),
    input,
    effects: tool.effects ?? ((value, scope) => [ownEffect(name, value, scope)]),
    async needsApproval(value, context, { callId, scope }) {
      if (typeof tool.needsApproval !== 'function') return Boolean(tool.needsApproval);
      return Boolean(await tool.needsApproval(thawed(value), await optionsFor(callId, scope, context)));
    },
    async *run(frozen, { callId, scope, context, signal }) {
      const [value, options] = [thawed(frozen), await optionsFor(callId, scope, context, signal)];
      await tool.onInputAvailable?.({ input: value, ...options });
      let output = await tool.execute(value, options);
      if (Symbol.asyncIterator in Object(output)) {
        const steps = output as AsyncIterable<unknown>;
        output = undefined;
        for await (output of steps) yield output;
      }
      return resultOf(tool, { toolCallId: callId, input: value, output });
    },
  };
}
