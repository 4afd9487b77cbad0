import {
  definePlugin,
  type JsonSchema,
  jsonSchemaOf,
  type Scope,
  Stage,
  type Tool,
  type ToolCall,
} from 'tenon-agent/kernel';
import { type Amended, amendCalls, asMap, isMap } from 'tenon-agent/lib';
import { isMilliseconds, toolNames } from './names.ts';

export type { ToolNames } from 'tenon-agent/plugins/loop';

/** The common case, told without loading the code that mends: known keys with plain values of the right type. */
const isPlainlyRight = (input: unknown, { properties }: JsonSchema): boolean =>
  isMap(input) &&
  Object.entries(input).every(([key, value]) => {
    const { type, enum: choices } = properties?.[key] ?? {};
    if (Array.isArray(choices)) return choices.includes(value);
    return typeof value !== 'object' && typeof value === (type === 'integer' ? 'number' : type);
  });

/** These have the right type and the wrong meaning: a time-out in milliseconds, and a list of words as JSON. */
function isForeignCommand({ name, input }: ToolCall): boolean {
  const { command, timeout } = asMap(input);
  return name === 'bash' && (isMilliseconds(Number(timeout)) || String(command).startsWith('["'));
}

function describe(tool: Tool): JsonSchema | undefined {
  try {
    return jsonSchemaOf(tool.input);
  } catch {
    return undefined; // It can still check its input; there is just nothing to mend by.
  }
}

async function repair(call: ToolCall, caller: Scope): Promise<Amended | undefined> {
  const named = caller.tools.get(call.name);
  const tool = named ?? (await import('./call.ts')).meantTool(call.name, caller);
  if (!tool) return undefined;
  const schema = describe(tool);
  if (!schema || (named && isPlainlyRight(call.input, schema) && !isForeignCommand(call)))
    return { call: { ...call, name: tool.name } };
  const { input, note } = await (await import('./call.ts')).mendCall(call, tool, schema, caller);
  return { call: { ...call, name: tool.name, input }, note };
}

/** Mends a call's name and arguments where the meaning is plain. No argument is dropped in silence. */
export default definePlugin({
  name: 'repair',
  tenants: true,
  // Without its names, a deny rule in another agent's spelling would match nothing.
  guard: true,
  uses: ['workspace'],
  provides: ['toolNames'],
  setup(scope) {
    scope.provide('toolNames', toolNames);
    // Other taps see the mended call.
    amendCalls(scope, Stage.early, repair);
  },
});
