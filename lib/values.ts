/**
 * Whether a value is an object with keys, as a JSON object or a YAML mapping is. Arrays and `null` are not.
 *
 * @example
 * if (isMap(parsed)) console.log(parsed.name);
 */
export const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/**
 * The value if it is an object with keys, and else an empty one. It reads fields of outside data without a cast.
 *
 * @example
 * const { message } = asMap(asMap(body).error);
 */
export const asMap = (value: unknown): Record<string, unknown> => (isMap(value) ? value : {});

/**
 * A list as it is, any other value as a list of one, and nothing as an empty list.
 *
 * @example
 * asList('a'); // ['a']
 */
export const asList = <Item>(value: Item | readonly Item[] | null | undefined): Item[] =>
  [value ?? []].flat() as Item[];

/**
 * Whether a value is a map of plain data. Unlike `isMap`, it is false for a `Date`, a `URL` or any other instance of a
 * class, so code that copies maps can leave those whole.
 *
 * @example
 * const copy = isPlainMap(value) ? { ...value } : value;
 */
export const isPlainMap = (value: unknown): value is Record<string, unknown> =>
  isMap(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));

/**
 * The value that a text spells in JSON, or undefined if it is not JSON.
 *
 * @example
 * const input = tryJson(text) ?? text;
 */
export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
