// This file is bundled: it is what a built-in's schema becomes. See schemas.ts.
import type { Awaitable, JsonSchema, StandardSchema } from 'tenon-agent/kernel';

/** The JSON form of a schema. A part that does more than its keywords say is marked `inexact`. */
interface PlainSchema extends JsonSchema, Partial<Record<Bound, number>> {
  inexact?: true;
  enum?: unknown[];
  pattern?: string;
  propertyNames?: PlainSchema;
}
type Bound = 'minimum' | 'maximum' | 'exclusiveMinimum' | 'minItems' | 'minLength';

const UNSURE = Symbol('unsure');

/** Stricter than lib's `isMap`: zod treats an own `__proto__` and instances of classes in its own way. */
const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  value instanceof Object && Object.getPrototypeOf(value) === Object.prototype && !Object.hasOwn(value, '__proto__');

function mayTake({ type, inexact }: PlainSchema, value: unknown): boolean {
  if (inexact || type === undefined) return true;
  if (type === 'object') return isPlainObject(value);
  if (type === 'array') return Array.isArray(value);
  if (type === 'integer') return Number.isInteger(value);
  return type === 'number' ? Number.isFinite(value) : typeof value === type;
}

function parsedMap(schema: PlainSchema, map: Record<string, unknown>): unknown {
  const { properties = {}, required = [], additionalProperties: others, propertyNames } = schema;
  if (required.some((key) => map[key] === undefined)) return UNSURE;
  const result: Record<string, unknown> = {};
  for (const key of Object.keys(properties)) {
    const inner = properties[key] as PlainSchema;
    if (map[key] !== undefined) result[key] = parsed(inner, map[key]);
    else if ('default' in inner || key in map) result[key] = structuredClone(inner.default);
    if (result[key] === UNSURE) return UNSURE;
  }
  for (const key of Object.keys(map)) {
    if (Object.hasOwn(properties, key)) continue;
    if (typeof others !== 'object' || (propertyNames && parsed(propertyNames, key) !== key)) return UNSURE;
    result[key] = parsed(others, map[key]);
    if (result[key] === UNSURE) return UNSURE;
  }
  return result;
}

/** What zod makes of a value that is plainly right. Any other is left to zod, which also words the errors. */
function parsed(schema: PlainSchema, value: unknown): unknown {
  const { anyOf, enum: choices, minimum = -Infinity, maximum = Infinity, exclusiveMinimum = -Infinity } = schema;
  const { minItems = 0, minLength = 0, pattern } = schema;
  if (schema.inexact || !mayTake(schema, value)) return UNSURE;
  if (choices?.includes(value) === false || ('const' in schema && value !== schema.const)) return UNSURE;
  if (anyOf) return parsed(anyOf.find((one) => mayTake(one, value)) ?? { inexact: true }, value);
  if (schema.type === 'object') return parsedMap(schema, value as Record<string, unknown>);
  if (schema.type === 'array') {
    const items = Array.from(value as unknown[], (item) => parsed(schema.items ?? {}, item));
    return items.length < minItems || items.includes(UNSURE) ? UNSURE : items;
  }
  if (typeof value === 'number' && (value < minimum || value > maximum || value <= exclusiveMinimum)) return UNSURE;
  if (typeof value !== 'string') return value;
  // zod counts characters, and one character may be two units of `length`.
  return value.length >= 2 * minLength - 1 && (!pattern || new RegExp(pattern).test(value)) ? value : UNSURE;
}

/** Describes itself, and passes what is plainly right, without the real schema. That is built only for the rest. */
export function ahead<T>(build: () => Awaitable<StandardSchema<T>>, json: string, plain = json): StandardSchema<T> {
  let real: Awaitable<StandardSchema<T>> | undefined;
  let form: PlainSchema | undefined;
  function validate(given: unknown) {
    form ??= JSON.parse(plain) as PlainSchema;
    const value = parsed(form, given);
    if (value !== UNSURE) return { value: value as T };
    real ??= build();
    return Promise.resolve(real).then((schema) => schema['~standard'].validate(given));
  }
  return { '~standard': { validate, jsonSchema: { input: () => JSON.parse(json) } } };
}
