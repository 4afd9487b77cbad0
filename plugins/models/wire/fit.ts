import type { ToolCall, ToolSpec } from 'tenon-agent/kernel';
import { isMap } from 'tenon-agent/lib';
import type { Message } from 'tenon-agent/plugins/models';
import { fitSchema } from './schemas.ts';

/** Nine letters and digits. It depends on the text alone, so a resumed session sends the same bytes. */
function digest(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36).padStart(9, '0').slice(-9);
}

/** A name that every host takes. */
const fitName = (name: string): string =>
  /^[a-zA-Z_][\w-]{0,63}$/.test(name)
    ? name
    : `${name.replace(/^[^a-zA-Z_]|[^\w-]/g, '_').slice(0, 54)}_${digest(name)}`;

export const fitTools = (tools: readonly ToolSpec[], plainSchemas: boolean | undefined): ToolSpec[] =>
  tools.map(({ name, description, input }) => ({
    name: fitName(name),
    description,
    input: fitSchema(input, plainSchemas),
  }));

/** JSON without half characters, which hosts refuse. `stringify` escapes those and no others this way. */
export function jsonOf(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\\\|\\ud[89a-f]\w\w/g, (found) => (found.length === 2 ? found : '\uFFFD'));
}

/** Hosts refuse a history whose arguments are not an object, though a model may well have written such. */
export function fitMessage(message: Message, shortIds: boolean | undefined): Message {
  const fitId = (id: string): string => ((shortIds ? /^[a-zA-Z\d]{9}$/ : /^[\w-]{1,40}$/).test(id) ? id : digest(id));
  if (message.type === 'user') return message;
  if (message.type === 'tool') return { ...message, callId: fitId(message.callId), name: fitName(message.name) };
  const calls = message.calls.map(({ id, name, input }) => ({
    id: fitId(id),
    name: fitName(name),
    input: JSON.parse(jsonOf(isMap(input) ? input : { invalid_arguments: input })),
  }));
  return { ...message, calls };
}

function parsed(text: string, cut: boolean): unknown {
  try {
    return JSON.parse(text.trim() || (cut ? '' : '{}'));
  } catch {
    return text;
  }
}

/** The call under its tool's real name, with its arguments parsed if they are JSON. */
export function restoreCall({ id, name, input }: ToolCall, tools: readonly ToolSpec[], cut: boolean): ToolCall {
  const real = tools.find((tool) => fitName(tool.name) === name)?.name ?? name;
  return { id, name: real, input: typeof input === 'string' ? parsed(input, cut) : (input ?? {}) };
}
