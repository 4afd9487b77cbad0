import { randomBytes } from 'node:crypto';
import photon from '@silvia-odwyer/photon-node';
import fc from 'fast-check';
import { imageMeta } from 'image-meta';
import { isAboutAttachment } from 'tenon-agent/lib';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { PNG_BYTES } from '../../../test/support/samples.ts';

const GIF = Buffer.from('R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7', 'base64');
const WEBP = Buffer.from('UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==', 'base64');
const image = (bytes) => ({ type: 'image', mediaType: 'image/jpeg', data: bytes.toString('base64') });
const echo = { name: 'echo', description: 'Echo', input: { type: 'object' }, effects: () => [], run: (input) => input };

test("a stranger's result is cut between characters, keeping its head and tail", async () => {
  const { call } = await testAgent({ tools: [echo], plugins: { intake: { maxResult: 2000 } } });
  const unit = fc.string({ unit: fc.constantFrom('😀', '😀', '😀', 'é', 'x', '\n'), minLength: 1, maxLength: 4 });
  const cutWell = async (piece) => {
    const { text } = await call('echo', { content: `START${piece.repeat(3000)}END` });
    expect(text).toMatch(/^START.*characters are cut here\. To see them.*END$/s);
    expect([text.length <= 2000, text.isWellFormed()]).toEqual([true, true]);
  };
  await fc.assert(fc.asyncProperty(unit, cutWell), { seed: 7 });
  const many = Array(5000).fill({ type: 'text', text: 'x' });
  expect((await call('echo', { content: many })).text.length).toBeLessThanOrEqual(2000);
});

test('a cut never leaves part of a secret', async () => {
  const key = `sk-${'Zq7'.repeat(12)}`;
  const { call } = await testAgent({ tools: [echo], env: { OPENAI_API_KEY: key } });
  expect((await call('echo', { content: key.repeat(20_000) })).text).not.toContain('Zq7');
});

test('images are judged by their bytes', async () => {
  const { call } = await testAgent({ tools: [echo] });
  const sent = async (bytes) => (await call('echo', { content: [image(bytes)] })).text;
  const wide = Buffer.from(PNG_BYTES);
  wide.writeUInt32BE(8001, 16);
  expect([await sent(PNG_BYTES), await sent(GIF), await sent(WEBP)]).toEqual([
    '[image/png]',
    '[image/gif]',
    '[image/webp]',
  ]);
  expect(await sent(Buffer.from('text'))).toMatch(/left out: it is not a PNG/);
  expect(await sent(wide)).toMatch(/left out: the PNG image is damaged/);
  for (const at of [16, 20]) wide.writeUInt32BE(50_000, at);
  expect(await sent(wide)).toMatch(/50000x50000 pixels, too many/);
  for (const whole of [PNG_BYTES, GIF, WEBP])
    for (let end = 0; end < whole.length; end++) expect(await sent(whole.subarray(0, end))).toMatch(/left out/);
});

test('read gives an image whatever its name, and refuses a broken one', async () => {
  const { call } = await testAgent({
    plugins: { files: true },
    files: { a: PNG_BYTES, 'b.png': PNG_BYTES.subarray(0, 50) },
  });
  expect((await call('read', { path: 'a' })).content).toEqual([{ ...image(PNG_BYTES), mediaType: 'image/png' }]);
  expect((await call('read', { path: 'b.png' })).text).toMatch(/b.png: the PNG image is damaged/);
});

test('attachments have their own limit, and ready-made parts are checked', async () => {
  const { scope, warnings } = await testAgent({ files: { long: 'x'.repeat(1e5), huge: 'x'.repeat(1e6) } });
  const attach = (one) => scope.get('intake').attach(scope, [one], new AbortController().signal);
  expect((await attach('long'))[0].text).toContain('x'.repeat(1e5));
  for (const one of ['huge', { type: 'text', text: 'x'.repeat(1e6) }])
    expect((await attach(one))[0].text.length).toBeLessThanOrEqual(400_000);
  expect(warnings).toHaveLength(2);
  expect((await attach(image(PNG_BYTES)))[0].mediaType).toBe('image/png');
  await expect(attach(image(Buffer.from('text')))).rejects.toThrow(/Cannot attach an image/);
});

test('whatever is wrong with an attachment, the message is one that its sender is shown', async () => {
  const { scope } = await testAgent();
  const attach = (one) => scope.get('intake').attach(scope, [one], new AbortController().signal);
  for (const one of ['missing', { type: 'video' }, { type: 'file', data: 'AA==' }, image(Buffer.from('text'))])
    await expect(attach(one)).rejects.toSatisfy(({ message }) => isAboutAttachment(message));
});

test('a screenshot of over 5 MB is scaled down, whether read or attached', async () => {
  const shot = Buffer.from(new photon.PhotonImage(randomBytes(2400 * 600 * 4), 2400, 600).get_bytes());
  expect(shot.length).toBeGreaterThan(5e6);
  const { call, scope } = await testAgent({ plugins: { files: true }, files: { 'shot.png': shot } });
  const attached = await scope.get('intake').attach(scope, ['shot.png'], new AbortController().signal);
  for (const [sent, note] of [attached, (await call('read', { path: 'shot.png' })).content]) {
    expect(sent.data.length).toBeLessThanOrEqual(5 * 2 ** 20);
    expect(imageMeta(Buffer.from(sent.data, 'base64'))).toMatchObject({ width: 2000, height: 500 });
    expect(note.text).toMatch(/2000x500 pixels. The image has 2400x600/);
  }
});

test('a photo that is scaled down stays upright', async () => {
  // It is stored on its side, with the white half on the left. Orientation 6 says that this is the top.
  const pixels = Buffer.alloc(8200 * 82 * 4).map((_, at) => (at % 4 === 3 || (at / 4) % 8200 < 4100 ? 255 : 0));
  const jpeg = Buffer.from(new photon.PhotonImage(pixels, 8200, 82).get_bytes_jpeg(80));
  const exif = Buffer.from('ffe100224578696600004d4d002a00000008000101120003000000010006000000000000', 'hex');
  const afterHeader = 4 + jpeg.readUInt16BE(4);
  const photo = Buffer.concat([jpeg.subarray(0, afterHeader), exif, jpeg.subarray(afterHeader)]);
  const { call } = await testAgent({ tools: [echo] });
  const [{ data }] = (await call('echo', { content: [image(photo)] })).content;
  const sent = photon.PhotonImage.new_from_base64(data);
  const brightness = (row) => Math.round(sent.get_raw_pixels()[(row * 20 + 10) * 4] / 255);
  expect([sent.get_width(), sent.get_height(), brightness(100), brightness(1900)]).toEqual([20, 2000, 1, 0]);
});

test('an attachment in UTF-16 is text', async () => {
  const { scope } = await testAgent({ files: { a: Buffer.from('\ufeffhé', 'utf16le') } });
  expect((await scope.get('intake').attach(scope, ['a'], new AbortController().signal))[0].text).toContain('\nhé\n');
});
