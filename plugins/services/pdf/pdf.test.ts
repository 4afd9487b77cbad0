import { constants, deflateRawSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { pdfOf } from '../../../test/support/samples.ts';

const numbered = (count) => pdfOf(Array.from({ length: count }, (_, at) => [`Text ${at + 1}`]));

/** A PDF of a few megabytes whose last page unpacks to 2 GiB. */
function endingInABomb(pages) {
  const mebibyte = deflateRawSync(Buffer.alloc(2 ** 20, ' '), { finishFlush: constants.Z_FULL_FLUSH });
  const stream = `x\x9c${mebibyte.toString('latin1').repeat(2048)}\x03\0`;
  const last = /<<\/Length \d+>>\nstream\n[^\n]*\nendstream(?=\nendobj\ntrailer)/;
  const packed = `<</Length ${stream.length}/Filter/FlateDecode>>\nstream\n${stream}\nendstream`;
  return Buffer.from(
    numbered(pages).replace(last, () => packed),
    'latin1',
  );
}

test('a long PDF is read only as far as asked, and a page that unpacks without end costs only that call', async () => {
  const files = { 'long.pdf': endingInABomb(60), 'a.pdf': pdfOf([['First']]), 'b.pdf': pdfOf([['Second']]) };
  const { call } = await testAgent({ plugins: { files: true }, files });
  const read = async (path, offset, options) => (await call('read', { path, offset, limit: 2 }, options)).text;
  expect(await read('long.pdf', 1)).toMatch(/Text 1\n\[lines 1-2 \(.*read on with offset 3/);
  expect(await read('long.pdf', 119, { signal: AbortSignal.timeout(200) })).not.toContain('takes over');
  expect(await Promise.all([read('long.pdf', 119), read('a.pdf'), read('long.pdf', 99), read('b.pdf')])).toEqual(
    [/page 60 takes over .* pdftotext/, /First$/, /Text 50\n/, /Second$/].map((text) => expect.stringMatching(text)),
  );
});

test('an attachment of too many pages is refused at the first', async () => {
  const { prompt } = await testAgent({ files: { 'a.pdf': numbered(2001) } });
  await expect(prompt('Read', { attachments: ['a.pdf'] })).rejects.toThrow('over 2000 pages; attach a part');
});
