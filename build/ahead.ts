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

/** Gives what zod makes of a value that is plainly right. Any other is left to zod, which also words the errors. */
type Parser = (value: unknown) => unknown;

/** A part's parser is made when a value first reaches it, since most options are never given. */
function lazily(schema: PlainSchema): Parser {
  let parse: Parser | undefined;
  return (value) => {
    parse ??= parserOf(schema);
    return parse(value);
  };
}

function mapParser({ properties = {}, required = [], additionalProperties, propertyNames = {} }: PlainSchema): Parser {
  const fields = Object.entries(properties).map(([key, inner]) => ({ key, inner, parse: lazily(inner) }));
  const known = new Set(Object.keys(properties));
  const parseName = lazily(propertyNames);
  const parseOther = lazily(typeof additionalProperties === 'object' ? additionalProperties : { inexact: true });
  return (map) => {
    if (!isPlainObject(map) || required.some((key) => map[key] === undefined)) return UNSURE;
    const result: Record<string, unknown> = {};
    for (const { key, inner, parse } of fields) {
      const given = map[key];
      if (given === undefined && !('default' in inner || key in map)) continue;
      const value = given === undefined ? structuredClone(inner.default) : parse(given);
      if (value === UNSURE) return UNSURE;
      result[key] = value;
    }
    for (const key of Object.keys(map)) {
      if (known.has(key)) continue;
      const value = parseName(key) === key ? parseOther(map[key]) : UNSURE;
      if (value === UNSURE) return UNSURE;
      result[key] = value;
    }
    return result;
  };
}

function listParser({ items = {}, minItems = 0 }: PlainSchema): Parser {
  const parse = lazily(items);
  return (list) => {
    if (!Array.isArray(list)) return UNSURE;
    const parsed = [...list].map(parse);
    return parsed.length < minItems || parsed.includes(UNSURE) ? UNSURE : parsed;
  };
}

function parserOf(schema: PlainSchema): Parser {
  const { type, anyOf, minimum = -Infinity, maximum = Infinity, exclusiveMinimum = -Infinity } = schema;
  const { minLength = 0, pattern } = schema;
  if (schema.inexact) return () => UNSURE;
  if (type === 'object') return mapParser(schema);
  if (type === 'array') return listParser(schema);
  if (anyOf) {
    const options = anyOf.map((one) => ({ one, parse: lazily(one) }));
    return (value) => {
      const first = options.find(({ one }) => mayTake(one, value));
      return first ? first.parse(value) : UNSURE;
    };
  }
  const choices = 'const' in schema ? [schema.const] : schema.enum;
  function fits(value: unknown): boolean {
    if (!mayTake(schema, value) || choices?.includes(value) === false) return false;
    if (typeof value === 'number') return !(value < minimum || value > maximum || value <= exclusiveMinimum);
    // zod counts characters, and one character may be two units of `length`.
    return (
      typeof value !== 'string' || (value.length >= 2 * minLength - 1 && (!pattern || new RegExp(pattern).test(value)))
    );
  }
  return (value) => (fits(value) ? value : UNSURE);
}

/** Describes itself, and passes what is plainly right, without the real schema. That is built only for the rest. */
export function ahead<T>(build: () => Awaitable<StandardSchema<T>>, json: string, plain = json): StandardSchema<T> {
  let real: Awaitable<StandardSchema<T>> | undefined;
  let parse: Parser | undefined;
  function validate(given: unknown) {
    parse ??= parserOf(JSON.parse(plain));
    const value = parse(given);
    if (value !== UNSURE) return { value: value as T };
    real ??= build();
    return Promise.resolve(real).then((schema) => schema['~standard'].validate(given));
  }
  return { '~standard': { validate, jsonSchema: { input: () => JSON.parse(json) } } };
}
