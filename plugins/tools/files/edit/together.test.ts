import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { testAgent } from '../../../../test/support/agent.ts';
import { edit } from './edit.ts';
import { editTogether } from './together.ts';

const textOf = (parts, maxLength) => fc.string({ unit: fc.constantFrom(...parts), maxLength, size: 'max' });
const WORDS = ['a', 'b', 'c', 'é', ' ', '\n'];

test('edits that are made together give what they give one after another', () => {
  const filler = ['....\n', '........................\r\n', '...........................\n'];
  const file = textOf([...WORDS, '\r\n', '\r', ...filler, ...filler], 60);
  const edits = fc.array(
    fc.record({ old_string: textOf(WORDS, 2), new_string: textOf([...WORDS, '.'], 3), replace_all: fc.boolean() }),
    { minLength: 2, maxLength: 6 },
  );
  let several = 0;
  const property = fc.property(file, edits, (text, list) => {
    const { bytes, counts } = editTogether(Buffer.from(text), list, []);
    let expected = Buffer.from(text);
    for (const [at, count] of counts.entries()) {
      const edited = edit(expected, list[at]);
      expect(edited).toMatchObject({ count, forgiven: undefined });
      expected = edited.bytes;
    }
    expect(bytes.toString()).toBe(expected.toString());
    if (counts.length > 1) several++;
  });
  fc.assert(property, { seed: Number(process.env.SEED ?? 7), numRuns: 3000 });
  expect(several).toBeGreaterThan(30);
});

const FAR = 'filler\n'.repeat(200);
const swap = (old_string, new_string, replace_all?) => ({ old_string, new_string, replace_all });
const TOKEN = `ghp_${'a1B2c3D4e5'.repeat(4)}`;

async function edited(text, edits) {
  const { call, cwd } = await testAgent({ extends: 'minimal', files: { 'a.txt': text } });
  return { said: (await call('edit', { path: 'a.txt', edits })).text, text: readFileSync(join(cwd, 'a.txt'), 'utf8') };
}

test('a list may mix exact and loose edits, and build on its own changes', async () => {
  const edits = [
    swap('one', 'uno'),
    swap('uno', 'eins'),
    swap('t(a, b)', 't()'),
    swap('x', 'y', true),
    swap('y\n', ''),
  ];
  const { said, text } = await edited(`one\n${FAR}t( a,b )\n${FAR}x x\n`, edits);
  expect(said).toBe('Edited a.txt (5 edits, edit 3: matched despite spacing, edit 4: 2 places).');
  expect(text).toBe(`eins\n${FAR}t()\n${FAR}y `);
});

test.each([
  ['an earlier one made ambiguous', [swap('one', 'two'), swap('two', '2')], /edit 2 of 2: .*2 places, at lines 1, 202/],
  ['changes a secret', [swap('one', '1'), swap('ghp_a', 'x'), swap('x1B2', 'ghp_a1B2')], /edit 2 of 3: .*a secret/],
])('a list fails at an edit that %s', async (_, edits, message) => {
  const before = `one\n${FAR}two\n${FAR}${TOKEN}\n`;
  expect(await edited(before, edits)).toEqual({ said: expect.stringMatching(message), text: before });
});

test('a chain of edits that eats its way out of its excerpt still sees what lies beyond', async () => {
  const edits = Array.from({ length: 200 }, () => swap('@\nfiller', '@'));
  const { said } = await edited(`@\n${FAR}end\n`, [...edits, swap('@\nend', 'done')]);
  expect(said).toBe('Edited a.txt (201 edits).');
});
