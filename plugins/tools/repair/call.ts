import { type JsonSchema, messageOf, type Scope, type Tool, type ToolCall, UsageError } from 'tenon-agent/kernel';
import { isMap, tryJson } from 'tenon-agent/lib';
import { accepts, mendInput } from './mend.ts';
import { folded, toolNames } from './names.ts';
import { fromForeign, JOB_TOOLS, type MendedInput } from './shapes.ts';
import { settleUnknownKeys } from './unknown-keys.ts';

const WRAPPERS = ['arguments', 'args', 'input', 'parameters'];

/** Models leak their own markup into names. */
const withoutMarkup = (name: string): string => name.trim().replace(/^(functions|tools|default_api)[.:]|<\|.*$/gs, '');

/** The one tool that a wrong name can mean. */
export function meantTool(asked: string, scope: Scope): Tool | undefined {
  const name = withoutMarkup(asked);
  const alike = scope.tools.list().filter((tool) => folded(tool.name) === folded(name));
  if (alike.length > 1) return undefined;
  return alike[0] ?? scope.tools.get(JOB_TOOLS.has(folded(name)) ? 'bash' : toolNames.ours(name));
}

async function fromText(text: string, tool: Tool, schema: JsonSchema): Promise<unknown> {
  if (text.trim() === '') return {};
  // Codex's apply_patch takes bare text.
  if (schema.properties?.input && text.trimStart().startsWith('*** Begin Patch')) return { input: text };
  const value = tryJson(text);
  if (value !== undefined) return typeof value === 'string' ? fromText(value, tool, schema) : value;
  try {
    const repaired = (await import('./json.ts')).parseLoosely(text);
    if (!isMap(repaired)) throw new Error('they must be one object');
    // A stray quote can turn the rest of a string into keys, which would then be dropped unseen.
    const keys = Object.keys(mendInput(repaired, schema) as object);
    const stray = keys.find((key) => schema.properties && !Object.hasOwn(schema.properties, key));
    if (stray !== undefined && !schema.additionalProperties) throw new Error(`"${stray}" is not one of its keys`);
    return repaired;
  } catch (error) {
    throw new UsageError(`The arguments for ${tool.name} are not valid JSON: ${messageOf(error)}. Call it again.`);
  }
}

function unwrapped(input: unknown, { properties, additionalProperties }: JsonSchema): unknown {
  const [[key = '', inner] = [], ...others] = isMap(input) ? Object.entries(input) : [];
  if (others.length > 0 || !WRAPPERS.includes(key) || !properties || key in properties || additionalProperties)
    return input;
  const value = typeof inner === 'string' ? tryJson(inner) : inner;
  return isMap(value) ? value : input;
}

async function mendArguments(asked: string, given: unknown, tool: Tool, schema: JsonSchema): Promise<MendedInput> {
  if (!accepts(schema, 'object') || (typeof given === 'string' && accepts(schema, 'string')))
    return { input: mendInput(given, schema) };
  const input = unwrapped(typeof given === 'string' ? await fromText(given, tool, schema) : (given ?? {}), schema);
  const reshaped = isMap(input) ? fromForeign(withoutMarkup(asked), tool.name, input, schema) : { input };
  return { ...reshaped, input: mendInput(reshaped.input, schema) };
}

/** The call's input for `tool`, and a note for the model if some of it is guessed at or ignored. */
export async function mendCall(call: ToolCall, tool: Tool, schema: JsonSchema, scope: Scope): Promise<MendedInput> {
  const mended = await mendArguments(call.name, call.input, tool, schema);
  const { input, note } = await settleUnknownKeys(mended.input, tool, schema, scope);
  return { input, note: [mended.note, note].filter(Boolean).join('\n') };
}
