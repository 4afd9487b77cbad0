import {
  check,
  didYouMean,
  type Issue,
  type JsonSchema,
  jsonSchemaOf,
  type Schema,
  UsageError,
} from 'tenon-agent/kernel';
import { coerce, isPlainMap, THINKING_LEVELS } from 'tenon-agent/lib';
import * as z from 'zod/mini';
import type { DeclarationsByKey } from './declarations.ts';
import { declaredKeys } from './read/keys.ts';
import type { AgentKeys, Config } from './types.ts';
import { keyOf, valueAt } from './values.ts';

const text = (description: string) => z.optional(z.string().check(z.describe(description)));

const configSchema: Schema = z.object({
  $schema: z.optional(z.string()),
  extends: z.optional(
    z.union([z.string(), z.array(z.string()), z.literal(false)], 'expected a preset, file or package'),
  ),
  model: text('provider/name'),
  helper: text('The cheap model for titles and summaries'),
  cache: z.optional(z.enum(['none', 'short', 'long'])),
  instructions: text('Added to the system prompt'),
  system: text('Replaces the system prompt'),
  thinking: z.optional(z.enum(THINKING_LEVELS)),
  tools: z.optional(z.array(z.string())),
  discover: z.optional(z.boolean()),
  plugins: z.optional(z.union([z.record(z.string(), z.unknown()), z.array(z.unknown())], 'expected a map of plugins')),
});

/**
 * Lists the keys that the schema would silently drop, so that a misspelled `deny` is an error and not a missing rule.
 */
function unknownKeys(schema: JsonSchema | undefined, value: unknown, path: string[] = []): Issue[] {
  if (Array.isArray(value)) return value.flatMap((item, at) => unknownKeys(schema?.items, item, [...path, `${at}`]));
  if (!schema || !isPlainMap(value)) return [];
  const maps = schema.anyOf?.filter(({ type }) => type === 'object');
  if (maps) return maps.length === 1 ? unknownKeys(maps[0], value, path) : [];
  const { properties = {}, additionalProperties: others } = schema;
  const known = Object.keys(properties);
  return Object.entries(value).flatMap(([key, inner]) => {
    if (known.includes(key)) return unknownKeys(properties[key], inner, [...path, key]);
    if (others || !schema.properties)
      return typeof others === 'object' ? unknownKeys(others, inner, [...path, key]) : [];
    const hint = didYouMean(key, known) || ` The keys here are: ${known.join(', ')}.`;
    return [{ path: [...path, key], message: `unknown key.${hint}` }];
  });
}

const keepsKeys = (given: unknown, parsed: unknown): boolean =>
  given === parsed ||
  !(given instanceof Object) ||
  (parsed instanceof Object &&
    Object.entries(given).every(
      ([key, inner]) => Object.hasOwn(parsed, key) && keepsKeys(inner, Reflect.get(parsed, key)),
    ));

/** Names the source of the value at a path. */
type SourceOf = (path: string[]) => string;

function refuse(issues: Issue[], given: unknown, at: string[], sourceOf: SourceOf): never {
  const lines = issues.map(({ path, message }) => {
    const full = [...at, ...path];
    const source = sourceOf(full);
    // Whoever typed a flag does not know the key that it stands for.
    if (source.startsWith('--')) return `${[source, valueAt(given, path) ?? []].flat().join(' ')}: ${message}`;
    return [source, keyOf(full), message].filter(Boolean).join(': ');
  });
  throw new UsageError(lines.join('\n'));
}

/** Throws if the value, which stands at `at` in the config, has a key that the schema does not know. */
export function checkKeys(schema: Schema, given: unknown, at: string[], sourceOf: SourceOf): void {
  const issues = unknownKeys(jsonSchemaOf(schema), given);
  if (issues.length > 0) refuse(issues, given, at, sourceOf);
}

/**
 * Parses the value at the path `at` in the config. Text is coerced to the expected type where that is unambiguous. Any
 * other error names the file and the key.
 */
export async function parse(schema: Schema, given: unknown, at: string[], sourceOf: SourceOf): Promise<unknown> {
  let checked = await check(schema, given);
  // This is the usual case, and needs no conversion to JSON Schema.
  if (schema['~standard'] && !checked.issues && keepsKeys(given, checked.value)) return checked.value;
  checkKeys(schema, given, at, sourceOf);
  if (checked.issues) checked = await check(schema, coerce(given, jsonSchemaOf(schema)));
  return checked.issues ? refuse(checked.issues, given, at, sourceOf) : checked.value;
}

/** The top level of a config as JSON Schema, with the keys that plugins declare. */
export function topLevelSchema(catalog: DeclarationsByKey): JsonSchema {
  const one = { type: 'string' };
  const declared = declaredKeys(catalog).map(({ name, description, list }) => [
    name,
    { ...(list ? { anyOf: [one, { type: 'array', items: one }] } : one), description },
  ]);
  return { type: 'object', properties: { ...jsonSchemaOf(configSchema).properties, ...Object.fromEntries(declared) } };
}

/** Checks the top level of a config. Each plugin's options are checked when it is loaded. */
export async function parseConfig(
  given: object,
  catalog: DeclarationsByKey,
  source: string,
): Promise<Config & AgentKeys> {
  checkKeys(topLevelSchema(catalog), given, [], () => source);
  const names = declaredKeys(catalog).map(({ name }) => name);
  const declared = Object.entries(given).filter(([key]) => names.includes(key));
  // The schema is for files too, which cannot hold a function.
  const code = Object.entries(given).filter(([key, value]) => key === 'instructions' && typeof value === 'function');
  const others = Object.entries(given).filter(([key]) => !names.includes(key) && key !== code[0]?.[0]);
  for (const [key, value] of declared) {
    const list = declaredKeys(catalog).find(({ name }) => name === key)?.list;
    if ((list ? [value].flat() : [value]).some((one) => typeof one !== 'string'))
      refuse(
        [{ path: [key], message: `expected string${list ? ', or a list of them' : ''}` }],
        given,
        [],
        () => source,
      );
  }
  const parsed = await parse(configSchema, Object.fromEntries(others), [], () => source);
  return { ...(parsed as Config & AgentKeys), ...Object.fromEntries([...declared, ...code]) };
}
