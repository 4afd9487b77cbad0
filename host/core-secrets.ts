// What `tenon-agent/core` masks without the permissions plugin: the secrets that it was given, and keys of a known shape.
import { type Scope, Stage, textOf } from 'tenon-agent/kernel';
import { MASK, mutates } from 'tenon-agent/lib';
import { keysIn } from '../plugins/permissions/permissions/key-shapes.ts';
import { longestFirst, mapTexts, redact } from '../plugins/permissions/permissions/redact.ts';
import { givenSecrets } from '../plugins/permissions/permissions/secret-values.ts';

const REFUSAL = `this call holds ${MASK}, which is shown to you in place of a secret and is not its value.`;

const wasShownMask = (scope: Scope): boolean =>
  scope.find('session')?.entries.some((entry) => entry.type === 'tool' && textOf(entry.content).includes(MASK)) ??
  false;

export function maskSecrets(scope: Scope, options: object): void {
  const given = longestFirst(givenSecrets(scope, [options]));
  scope.provide('redactor', (value) =>
    mapTexts(value, (text) => redact(text, longestFirst([...given, ...keysIn(text)]))),
  );
  // Before any tap cuts the text, since half a secret cannot be recognised.
  scope.on(
    'toolResult',
    (result) => ({
      ...result,
      content: result.content.map((part) => (part.type === 'text' ? scope.redact(part) : part)),
    }),
    { stage: Stage.first },
  );
  scope.on('permission', ({ effects, input }, caller) =>
    effects.some(mutates) && JSON.stringify(input).includes(MASK) && wasShownMask(caller)
      ? { vote: 'deny', reason: REFUSAL }
      : undefined,
  );
}
