import fc from 'fast-check';
import { parseData } from 'tenon-agent/lib';
import { expect, test } from 'vitest';

test('a comment changes nothing of what a JSON file holds', async () => {
  const texts = fc.json({ maxDepth: 3 });
  await fc.assert(
    fc.asyncProperty(texts, async (text) => {
      expect(await parseData('a.json', `// A comment\n${text}`)).toEqual(JSON.parse(text));
    }),
    { seed: Number(process.env.SEED ?? 1), examples: [['{ "__proto__": { "yes": true } }']] },
  );
  expect((await parseData('a.json', '{ "__proto__": { "yes": true }, }')).yes).toBeUndefined();
});
