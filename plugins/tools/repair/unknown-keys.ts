// Handles arguments that a tool does not know. Dropping them silently could make the call do something unintended.
import { check, type Effect, type JsonSchema, type Scope, type Tool, UsageError } from 'tenon-agent/kernel';
import { isMap, mutates, shorten } from 'tenon-agent/lib';
import { branches, MAX_DEPTH, takes } from './mend.ts';

/** A key that the schema has no place for, and the keys that it has there. */
type UnknownKey = { path: string; known: string[] };

/** Keywords that admit keys beyond `properties`. Which keys they admit is left to the schema's validator. */
const OPENING = [
  'additionalProperties',
  'patternProperties',
  'unevaluatedProperties',
  'propertyNames',
  'dependentSchemas',
  'dependentRequired',
  'dependencies',
  'if',
];

/** Whether a key that the schema does not list is welcome. A plain JSON Schema that lists none takes any. */
function isOpen(schema: JsonSchema, plain: boolean): boolean {
  const { properties, additionalProperties, patternProperties } = schema;
  if (additionalProperties === false && !patternProperties) return false;
  if (OPENING.some((keyword) => schema[keyword])) return true;
  return properties === undefined || (plain && Object.keys(properties).length === 0);
}

/** In a tagged union, a branch whose tag differs says nothing about this value. */
const fitsTag = (value: Record<string, unknown>, { properties = {} }: JsonSchema): boolean =>
  Object.entries(properties).every(([key, inner]) => !(key in value) || (inner?.const ?? value[key]) === value[key]);

function schemasFor(key: string, { properties = {}, patternProperties, additionalProperties }: JsonSchema): unknown[] {
  if (Object.hasOwn(properties, key)) return [properties[key]];
  return additionalProperties && !patternProperties ? [additionalProperties] : [];
}

/** The input without the keys that its schema has no place for, at any depth. */
function withoutUnknown(input: unknown, root: JsonSchema, plain: boolean): { rest: unknown; unknown: UnknownKey[] } {
  const unknown: UnknownKey[] = [];
  function visit(value: unknown, schemas: unknown[], path: string[]): unknown {
    if (path.length > MAX_DEPTH || !schemas.every(isMap)) return value;
    const options = schemas.flatMap((schema) => branches(schema, root));
    if (Array.isArray(value)) {
      const lists = options.filter((one) => takes(one, 'array'));
      const itemsAt = (at: number): unknown[] =>
        lists.map(({ prefixItems, items }) => (Array.isArray(prefixItems) && prefixItems[at]) || items);
      return value.map((item, at) => visit(item, itemsAt(at), [...path, String(at)]));
    }
    if (!isMap(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
    const fitting = options.filter((one) => takes(one, 'object') && fitsTag(value, one));
    const required = fitting.flatMap((one) => one.required ?? []);
    // A branch that only requires keys adds a condition to the others.
    const maps = fitting.filter((one) => one.properties || !one.required);
    if (maps.length === 0) return value;
    const entries = Object.entries(value).flatMap(([key, inner]) => {
      const inners = maps.flatMap((one) => schemasFor(key, one));
      if (inners.length > 0) return [[key, visit(inner, inners, [...path, key])]];
      if (inner == null || required.includes(key) || maps.some((one) => isOpen(one, plain))) return [[key, inner]];
      const known = [...new Set(maps.flatMap(({ properties = {} }) => Object.keys(properties)))];
      unknown.push({ path: [...path, key].join('.'), known });
      return [];
    });
    return Object.fromEntries(entries);
  }
  return { rest: visit(input, [root], []), unknown };
}

function describe(tool: Tool, unknown: UnknownKey[]): string {
  const paths = shorten(unknown.map(({ path }) => `"${path}"`).join(', '), 300);
  const known = shorten(unknown[0]?.known.join(', ') || 'none', 500);
  return `${tool.name} has no argument ${paths} (it takes: ${known})`;
}

/** A request to a host may change something there, unless it only fetches a page. */
const mayChange = (tool: Tool, effect: Effect): boolean =>
  mutates(effect) || (effect.kind === 'net' && tool.name !== 'web_fetch');

/** Throws if a call with unknown keys may change something. One that only reads loses them, and gets a note. */
export async function settleUnknownKeys(
  input: unknown,
  tool: Tool,
  schema: JsonSchema,
  scope: Scope,
): Promise<{ input: unknown; note?: string }> {
  const { rest, unknown } = withoutUnknown(input, schema, !tool.input['~standard']);
  // A call that stands for another tool passes through here again as that tool. The kernel reports any other invalid
  // input.
  if (unknown.length === 0 || tool.standsFor?.(input)) return { input };
  const checked = await check(tool.input, input);
  if (checked.issues) return { input };
  const effects = await tool.effects?.(checked.value, scope);
  if (!effects || tool.delegates || effects.some((effect) => mayChange(tool, effect)))
    throw new UsageError(`Not run: ${describe(tool, unknown)}. Call it again with only those.`);
  return { input: rest, note: `[Ignored: ${describe(tool, unknown)}.]` };
}
