// The secret values that a file holds, in the formats in which people keep them.
import { readFileSync, statSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { encodingOf } from 'tenon-agent/lib';
import { secretValues } from './secret-values.ts';

export const MAX_FILE_BYTES = 1 << 20;

/** The text of a small file. Any other, and one that cannot be read, has none. */
export function smallFileText(path: string): string {
  try {
    const stats = statSync(path);
    const bytes = stats.isFile() && stats.size < MAX_FILE_BYTES && readFileSync(path);
    return bytes ? new TextDecoder(encodingOf(bytes)).decode(bytes) : '';
  } catch {
    return '';
  }
}

const STRUCTURED = /\.(json|ya?ml|toml|tfvars|npmrc)$/i;
const VARIABLES = /\.(env|dev\.vars)[^\\/]*$/i;
/** A name and its value, on a line of TOML or YAML or anywhere in JSON. */
const SETTING = /(?<![\w.-])([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"((?:\\.|[^"\\\n])*)"|'([^'\n]*)'|([^\s{["']\S*))/g;
/** A password as `.netrc` and `.pgpass` have it, or a file that is nothing but a key. */
const UNNAMED = /(?:\bpassword[ \t]+|(?<![^\n])(?:[^\s:]+:){4})([^\s=]\S*)|^([\w+/.-]+=*)\s*$/g;

const inSettings = (text: string): string[] =>
  [...text.matchAll(SETTING)].flatMap(([, name = '', double, single, bare]) =>
    secretValues({ [name]: double?.replaceAll('\\n', '\n') ?? single ?? bare }, true),
  );

/** The secret values in the text of a secret file. Its path tells the format. */
export function valuesInText(text: string, path: string): string[] {
  if (STRUCTURED.test(path)) return inSettings(text);
  const variables = secretValues(parseEnv(text), true);
  if (VARIABLES.test(path)) return variables;
  const unnamed = [...text.matchAll(UNNAMED)].flatMap(([, password, key]) =>
    secretValues({ password: password ?? key }),
  );
  return [...variables, ...inSettings(text), ...unnamed];
}
