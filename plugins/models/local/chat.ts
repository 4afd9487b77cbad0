import { type JsonSchema, type ToolSpec, textOf } from 'tenon-agent/kernel';
import type { Message } from 'tenon-agent/plugins/models';

type LlamaCall = { type: 'functionCall'; name: string; params: unknown; result: string; startsNewChunk: boolean };
export type LlamaItem = { type: 'system' | 'user'; text: string } | { type: 'model'; response: (string | LlamaCall)[] };

/** The history as node-llama-cpp wants it: a result sits with its call, and the last item is the one to write. */
export function historyOf(system: string, messages: readonly Message[]): LlamaItem[] {
  const items: LlamaItem[] = system ? [{ type: 'system', text: system }] : [];
  const called = new Map<string, LlamaCall>();
  function response(): (string | LlamaCall)[] {
    const last = items.at(-1);
    if (last?.type === 'model') return last.response;
    items.push({ type: 'model', response: [] });
    return response();
  }
  for (const message of messages) {
    if (message.type === 'user') items.push({ type: 'user', text: textOf(message.content) });
    else if (message.type === 'tool')
      Object.assign(called.get(message.callId) ?? {}, { result: textOf(message.content) });
    else {
      if (message.text) response().push(message.text);
      for (const [at, { id, name, input }] of message.calls.entries()) {
        const call: LlamaCall = { type: 'functionCall', name, params: input, result: '', startsNewChunk: at === 0 };
        called.set(id, call);
        response().push(call);
      }
    }
  }
  response();
  return items;
}

const SCALARS = ['string', 'number', 'boolean', 'null'];
const ANYTHING = { oneOf: [{ type: SCALARS }, { type: 'array' }, { type: 'object', additionalProperties: true }] };

/** The grammar knows a part of JSON Schema, and makes every key required. So an optional one may be null instead. */
function grammarOf(schema: JsonSchema = {}): object {
  const { type, description, properties, required = [], items, anyOf = schema.oneOf } = schema;
  if (schema.enum || 'const' in schema) return { description, enum: schema.enum ?? [schema.const] };
  if (Array.isArray(anyOf)) return { description, oneOf: anyOf.map((one) => grammarOf(one)) };
  if (Array.isArray(type)) return { description, oneOf: type.map((one) => grammarOf({ ...schema, type: one })) };
  if (type === 'array') return { description, type, items: grammarOf(items) };
  if (type !== 'object') return type ? { description, type } : ANYTHING;
  if (!properties) return { description, type, additionalProperties: true };
  const keys = Object.entries(properties).map(([key, inner]) => [
    key,
    required.includes(key) ? grammarOf(inner) : { oneOf: [{ type: 'null' }, grammarOf(inner)] },
  ]);
  return { description, type, properties: Object.fromEntries(keys) };
}

/** Takes out the nulls that stand for keys left out. */
export function withoutFillers(value: unknown, schema: JsonSchema = {}): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutFillers(item, schema.items));
  const { properties, required = [] } = schema;
  if (!properties || !(value instanceof Object)) return value;
  const given = Object.entries(value).filter(([key, inner]) => inner !== null || required.includes(key));
  return Object.fromEntries(given.map(([key, inner]) => [key, withoutFillers(inner, properties[key])]));
}

export const functionsOf = (tools: readonly ToolSpec[]): object | undefined =>
  tools.length === 0
    ? undefined
    : Object.fromEntries(
        tools.map(({ name, description, input }) => [name, { description, params: grammarOf(input) }]),
      );
