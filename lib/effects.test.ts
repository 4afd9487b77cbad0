import { conflicts } from 'tenon-agent/lib';
import { expect, test } from 'vitest';

test.each([
  ['read /a', 'read /a', false],
  ['write /a', 'read /a', true],
  ['write /a/b', 'read /a', true],
  ['write /ab', 'read /a', false],
  ['write /a', 'read /', true],
  ['opaque x', 'net y', true],
  ['exec x', 'write x', false],
])('%s and %s conflict: %s', (a, b, expected) => {
  const effects = (text) => [{ kind: text.split(' ')[0], target: text.split(' ')[1] }];
  expect([conflicts(effects(a), effects(b)), conflicts(effects(b), effects(a))]).toEqual([expected, expected]);
});
