// Which of the values that have a name, as in the environment or a `.env` file, are secret.
import type { Scope } from 'tenon-agent/kernel';
import type {} from 'tenon-agent/plugins/models';
import { mapTexts } from './redact.ts';

const SHORTEST = 8;

// These are matched against a name in the form `db_password`.
const ENDS_IN_SECRET =
  /(secret|token|passw(or)?d|passphrase|credentials?|authorization|(api|access|private|secret|auth|master|signing|encryption|license)_?key|(^|_)(pass|pwd|pat))(_\d+)?$/;
const MAY_BE_SECRET = /secret|passw|credential|key$|pass$|(^|_)(token|api_?key|salt|pepper|auth$)(_|$)/;
const DESCRIBES =
  /(^|_)(id|ur[il]|region|name|path|file|dir|host|port|type|ttl|expiry|length|header|prefix|endpoint|store|provider|backend|algo(rithm)?|model|version|sha|commit|arn|bucket)$/;
const IS_HOOK = /(^|_)(dsn|(web)?hook)(_|$)/;

/** A plain word, such as the password `postgres`, or a path, is not hidden: that would garble ordinary files. */
export const isDistinctive = (value: string): boolean =>
  value.length >= SHORTEST && !/^([a-z]{1,11}$|[/~]|\.\.?\/|\$\{|[A-Za-z]:[\\/])/.test(value);

/** Such as `created_at`, `tenantId` or `user-cache:v2`. */
const isPlainWords = (value: string): boolean =>
  value
    .split(/[-_.:/# ]+|(?<=[a-z]{2})(?=[A-Z][a-z])/)
    .every((word) => /^([A-Z]?[a-z]{0,15}|[A-Z]{1,15}|v?\d{1,2})$/.test(word));

/** Names of models, regions and releases have digits too, but in short pieces of their own. */
export const looksRandom = (value: string): boolean =>
  value.length >= 16 &&
  /^[\w+/=.-]*$/.test(value) &&
  value
    .split(/[-_./]/)
    .some((piece) => piece.length >= 8 && (/\d[a-z]+\d/i.test(piece) || (piece.length >= 16 && !isPlainWords(piece))));

/** The parts of an address or a connection string that grant access. All of a webhook's address does. */
function secretParts(name: string, value: string): string[] {
  const [, user = '', password = ''] = /^(?:[\w+:]+:\/\/)?([^/:@\s]*)(?::([^/\s]+))?@/.exec(value) ?? [];
  const settings = value.matchAll(/(?:^|[?&; ])\w*(?:password|pwd|secret|token|key|sig)=([^&; ]+)/gi);
  const parts = [password, ...[...settings].map(([, setting = '']) => setting)].filter(isDistinctive);
  const [, path] = /^\w[\w+]*:\/\/[^/]*(.*)/s.exec(value) ?? [];
  if (path === undefined) return parts;
  if (!IS_HOOK.test(name)) return looksRandom(user) ? [...parts, user] : parts;
  const tokens = [user, ...path.split(/[/?&=]/)].filter((piece) => isDistinctive(piece) && !isPlainWords(piece));
  return parts.length + tokens.length > 0 ? [value, ...parts, ...tokens.filter(looksRandom)] : [];
}

function isSecretValue(name: string, value: string, inSecretFile: boolean): boolean {
  if (ENDS_IN_SECRET.test(name)) return true;
  if (MAY_BE_SECRET.test(name)) return DESCRIBES.test(name) ? looksRandom(value) : !isPlainWords(value);
  return inSecretFile && !DESCRIBES.test(name) && looksRandom(value);
}

/** The values to hide among named ones, at any depth. In a file of secrets, whatever looks random counts too. */
export function secretValues(named: object, inSecretFile = false): string[] {
  return Object.entries(named).flatMap(([key, value]): string[] => {
    if (typeof value !== 'string') return value?.constructor === Object ? secretValues(value, inSecretFile) : [];
    if (value.length < SHORTEST) return [];
    const name = key.replace(/(?<=[a-z])(?=[A-Z])|\W/g, '_').toLowerCase();
    const whole = value.replace(/^Bearer /, '');
    return [
      ...(isDistinctive(whole) && isSecretValue(name, whole, inSecretFile) ? [whole] : []),
      ...secretParts(name, value),
    ];
  });
}

/** The secrets that Tenon was given: its providers' keys, and what its variables and these options of plugins hold. */
export function givenSecrets(scope: Scope, options: readonly object[]): string[] {
  const { env, keys } = scope.get('settings');
  const providers = scope.registry('providers').list();
  const apiKeys = [...Object.values(keys), ...providers.map(({ keyVariable = '' }) => env[keyVariable])];
  const filled = mapTexts(options, (text) => text.replace(/\$\{(\w+)[^}]*\}/g, (whole, name) => env[name] ?? whole));
  return [...apiKeys.map((key) => ({ apiKey: key?.trim() })), env, ...filled].flatMap((named) => secretValues(named));
}
