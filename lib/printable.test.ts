import fc from 'fast-check';
import { printable } from 'tenon-agent/lib';
import { expect, test } from 'vitest';

test('printable text holds no control character but tab and newline', () => {
  expect(printable('a\r\n\x1b[2J\tb\r')).toBe('a\n\\u{1b}[2J\tb\\u{d}');
  fc.assert(fc.property(fc.string({ unit: 'binary' }), (text) => !/[^\P{Cc}\t\n]/u.test(printable(text))));
});
