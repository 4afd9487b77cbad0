import type { JsonSchema } from 'tenon-agent/kernel';
import type { Model, OutputFormat } from './types.ts';

/** These choose between a call and an answer that fits. Most others, held to a schema, could no longer call a tool. */
const WITH_TOOLS = /(^|\/)(gpt-(4o|4\.|[5-9])|o[3-9]|gemini-[3-9])|claude-/i;
/** These came before their makers had structured output. */
const TOO_OLD = /(^|\/)gpt-(3|4(-|$))|claude-([1-3]|[a-z]+-4([-.][01])?([-@]\d{8}.*)?$)/i;
/** The keywords that every host enforces. The answer is still checked against the rest. */
const ENFORCED = /^(type|description|enum|const)$/;

/** The schema with every object closed. Nothing, if an answer may hold keys or values that it does not name. */
function closed(node: JsonSchema): JsonSchema | undefined {
  const kept: JsonSchema = Object.fromEntries(Object.entries(node).filter(([keyword]) => ENFORCED.test(keyword)));
  const types = [node.type].flat();
  const choices = node.anyOf ?? (node.oneOf as JsonSchema['anyOf']);
  if (node.$ref || node.allOf || node.prefixItems || node.patternProperties || node.additionalProperties) return;
  if (choices) {
    const anyOf = choices.map(closed);
    return !node.properties && anyOf.every((one) => one !== undefined) ? { ...kept, anyOf } : undefined;
  }
  if (types.includes('array')) {
    const items = node.items && closed(node.items);
    return items && { ...kept, items };
  }
  if (!types.includes('object')) return node.type || node.enum ? kept : undefined;
  const entries = Object.entries(node.properties ?? {}).map(([key, inner]) => [key, closed(inner)]);
  const properties = Object.fromEntries(entries);
  const { required = [] } = node;
  const named = entries.length > 0 && entries.every(([, inner]) => inner) && required.every((key) => key in properties);
  return named ? { ...kept, properties, required, additionalProperties: false } : undefined;
}

function requiresAll({ properties = {}, required = [], items, anyOf = [] }: JsonSchema): boolean {
  const inner = [...Object.values(properties), ...anyOf, ...(items ? [items] : [])];
  return Object.keys(properties).every((key) => required.includes(key)) && inner.every(requiresAll);
}

/** The schema in the form that hosts enforce, if it has such a form and this model can be held to it. */
export function outputFormatOf(schema: JsonSchema, model: Model, hasTools: boolean): OutputFormat | undefined {
  const takes = model.structuredOutput ?? (!TOO_OLD.test(model.name) && (!hasTools || WITH_TOOLS.test(model.name)));
  const fitted = takes && schema.type === 'object' ? closed(schema) : undefined;
  return fitted?.properties && { schema: fitted, strict: requiresAll(fitted) };
}
