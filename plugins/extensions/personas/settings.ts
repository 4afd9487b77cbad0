import { delimiter } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Scope } from 'tenon-agent/kernel';
import { matchesName } from 'tenon-agent/lib';
import type { Settings } from 'tenon-agent/plugins/config';
import type { AppliedPersona, Persona, PersonaKeys } from './types.ts';

/** A persona, and whether it may have privileges. */
export type JudgedPersona = { persona: Persona; trusted: boolean };

const among = (tools: string[], patterns: string[]): string[] =>
  tools.filter((tool) => patterns.some((pattern) => matchesName(pattern, tool)));
const inBoth = (one: string[], other = one): string[] => [...new Set([...among(one, other), ...among(other, one)])];

/**
 * The keys that take effect, for each persona in turn. A list of tools forbids the others, so each list narrows those
 * before it. Only a trusted persona, at start-up, may have tools that the config below lacks.
 */
export function effectiveKeys(
  scope: Scope,
  base: Settings,
  how: AppliedPersona['how'],
  personas: readonly JudgedPersona[],
): PersonaKeys[] {
  const above = how === 'nest' ? [] : scope.get('config').layers.filter(({ level }) => level === 'run');
  let tools: string[] | undefined;
  return personas.map(({ persona, trusted }) => {
    const keys: PersonaKeys = Object.fromEntries(
      Object.entries(persona.keys).filter(
        ([key]) => !above.some(({ config }) => Reflect.get(config, key) !== undefined),
      ),
    );
    // Changing the provider changes where data is sent, so only a trusted persona may do it.
    for (const key of ['model', 'helper'] as const) {
      if (trusted || !base.model || !keys[key] || keys[key].split('/')[0] === base.model.split('/')[0]) continue;
      scope.warn(`The ${key} of the persona "${persona.name}" is skipped. To allow another provider, run: tenon trust`);
      delete keys[key];
    }
    if (!keys.tools) return keys;
    const own = how === 'start' && trusted ? keys.tools : inBoth(keys.tools, base.tools);
    tools = inBoth(own, tools);
    const lost = own.filter((tool) => !tools?.includes(tool));
    if (lost.length > 0)
      scope.warn(`The persona "${persona.name}" goes without ${lost.join(', ')}, which an earlier one leaves out.`);
    return { ...keys, tools };
  });
}

/** The personas' `bin` folders come last on the `PATH`, so that none takes the place of a program of the user's. */
export function withPrograms({ env }: Settings, personas: readonly JudgedPersona[]): Partial<Settings> {
  const folders = personas.toReversed().flatMap(({ persona, trusted }) => (trusted && persona.bin) || []);
  const key = Object.keys(env).find((name) => name.toUpperCase() === 'PATH');
  return folders.length > 0 && key ? { env: { ...env, [key]: [env[key], ...folders].join(delimiter) } } : {};
}

/** What was chosen in the conversation, as with `/model`, where the personas and the config still say what they said. */
export function chosenSince(before: Settings, now: Settings, next: Settings): Partial<Settings> {
  const was = (key: string, value: unknown): boolean => isDeepStrictEqual(Reflect.get(before, key), value);
  return Object.fromEntries(
    Object.entries(now).filter(([key, value]) => !was(key, value) && was(key, Reflect.get(next, key))),
  );
}
