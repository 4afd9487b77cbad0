import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { testFolders } from '../../../test/support/folders.ts';
import { Cleaner } from './cleaner.ts';
import { Output } from './output.ts';
import { OutputFile } from './output-file.ts';

const texts = fc
  .array(fc.tuple(fc.constantFrom('a', 'é', '€', '😀', ' ', '\n'), fc.integer({ min: 1, max: 900 })), { maxLength: 12 })
  .map((runs) => runs.map(([one, count]) => one.repeat(count)).join(''));

function cleaned(text, step, take) {
  const cleaner = new Cleaner({
    redact: (shown) => shown.replaceAll('s3cret-value', '[redacted]'),
    keepReturns: false,
  });
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += step) take(cleaner.write(bytes.subarray(at, at + step)));
  take(cleaner.end());
}

test('the pages and the file give the whole text, however it arrived', () => {
  const { cwd } = testFolders();
  let files = 0;
  const store = { open: () => new OutputFile(() => join(cwd, String(++files))), refuses: () => undefined };
  const property = fc.property(texts, fc.integer({ min: 1, max: 999 }), (text, step) => {
    const output = new Output(store, 1000);
    cleaned(text, step, (piece) => output.add(piece));
    output.save();
    let paged = '';
    for (let at = 0; at < output.length; ) {
      const page = output.page(at);
      paged += page.text;
      at = page.to;
    }
    expect([readFileSync(output.file.path, 'utf8'), paged]).toEqual([text, text]);
    expect(output.ends(0, 1000, () => '…')).not.toContain('\ufffd');
    output.close();
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a secret is found wherever the chunks part it, in a line of any length', () => {
  const property = fc.property(fc.nat(40), fc.integer({ min: 100, max: 70_000 }), (indent, step) => {
    let text = '';
    cleaned('x'.repeat(indent) + 's3cret-value😀'.repeat(12_000), step, (piece) => {
      text += piece.toWellFormed();
    });
    expect(text === 'x'.repeat(indent) + '[redacted]😀'.repeat(12_000)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
