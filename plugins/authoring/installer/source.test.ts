import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseSource, spell } from './source.ts';

test('a source reads back as it was spelled', () => {
  const word = fc.stringMatching(/^[a-z][a-z0-9-]{0,8}$/);
  const maybe = fc.option(word, { nil: undefined });
  const place = fc.constantFrom(
    ...['https://host.test/a/b.git', 'git@host.test:a/b.git', 'ssh://git@host.test:22/a'].map((location) => ({
      type: 'git',
      location,
    })),
    { type: 'npm', location: '@a/b' },
  );
  fc.assert(
    fc.property(place, maybe, maybe, maybe, (base, ref, path, entry) => {
      const source = { ...base, ref, path, entry };
      expect(parseSource(spell(source), '/nowhere')).toEqual(source);
    }),
  );
});
