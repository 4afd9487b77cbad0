import { asMap, looseName, parseBoolean } from 'tenon-agent/lib';
import type { FrontMatterFields } from './types.ts';

function split(text: string, separator: RegExp): string[] {
  const items = [''];
  let depth = 0;
  for (const character of text) {
    if ('({['.includes(character)) depth++;
    else if (')}]'.includes(character) && depth > 0) depth--;
    if (depth === 0 && separator.test(character)) items.push('');
    else items[items.length - 1] += character;
  }
  return items;
}

/** `[file]` is a list to YAML and `{name}` a map, but where text is wanted the writer meant what they typed. */
function asText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(asText).join(', ')}]`;
  if (!(value instanceof Object)) return String(value ?? '');
  return Object.entries(value)
    .map(([key, inner]) => (inner === null ? `{${key}}` : `${key}: ${asText(inner)}`))
    .join(', ');
}

export function fields(data: Record<string, unknown>): FrontMatterFields {
  const values = new Map<string, unknown>();
  for (const source of [asMap(data.metadata), data])
    for (const [key, value] of Object.entries(source)) values.set(looseName(key), value);
  const raw = (key: string): unknown => values.get(looseName(key)) ?? undefined;
  const text = (key: string): string | undefined => asText(raw(key)).trim() || undefined;
  return {
    raw,
    text,
    list(key, separators = 'commas') {
      const value = raw(key);
      if (value === undefined) return undefined;
      const items = Array.isArray(value)
        ? value.map(asText)
        : split(asText(value).replace(/^\[(.*)\]$/s, '$1'), separators === 'commas' ? /[,\n]/ : /[,\s]/);
      return items.map((item) => item.trim().replace(/^(["'])(.*)\1$/, '$2')).filter(Boolean);
    },
    flag(key) {
      const value = text(key);
      if (value === undefined) return undefined;
      const flag = parseBoolean(value);
      if (flag !== undefined) return flag;
      throw new Error(`${key} is "${value}"; write true or false`);
    },
  };
}
