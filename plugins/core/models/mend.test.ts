import fc from 'fast-check';
import { expect, test } from 'vitest';
import { subjects } from '../../../test/support/dialects.ts';
import { chunks, events, look, raw, testHost } from '../../../test/support/host.ts';
import { PNG_BYTES } from '../../../test/support/samples.ts';
import { withinLimits } from './images.ts';

/** An image whose header says that it is this high. */
function image(height = 1) {
  const bytes = Buffer.from(PNG_BYTES);
  bytes.writeUInt32BE(height, 20);
  return { type: 'image', mediaType: 'image/png', data: bytes.toString('base64') };
}
const user = (...content) => ({ type: 'user', content });
const said = { type: 'assistant', model: 'a/b', text: 'Seen', calls: [], finish: 'stop', usage: {} };
const shots = (count, height) =>
  Array.from({ length: count }, () => [user(image(height)), said])
    .flat()
    .slice(0, -1);
const imagesIn = (body) => String(body).split('iVBORw0KGgo').length - 1;

test('a model that takes only text is told of an image, and is never sent it', async () => {
  const { prompt, session, server, warnings } = await testHost('groq/openai/gpt-oss-120b', ['One', 'Two']);
  await session.log.append(user(image()));
  await prompt('Look');
  await prompt('Again');
  expect(server.requests.map(({ body }) => [imagesIn(body), body.includes('you cannot see images')])).toEqual(
    Array(2).fill([0, true]),
  );
  expect(warnings).toEqual([expect.stringContaining('cannot see images')]);
});

test.each([
  [20, 2532, 20],
  [21, 2532, 10],
  [30, 2532, 19],
  [30, 2000, 30],
])('of %i screenshots %i pixels high, Claude is sent %i', async (count, height, sent) => {
  const { ask, server } = await testHost('anthropic/claude-sonnet-5-6', [
    raw(subjects.anthropic.stream({ text: ['ok'] })),
  ]);
  await ask({ messages: shots(count, height) });
  expect(imagesIn(server.requests[0].body)).toBe(sent);
});

test('whatever the history, a request keeps to the limit and holds the newest image', () => {
  const history = fc.array(fc.oneof(fc.constant(0), fc.nat(6)), { maxLength: 30 });
  const property = fc.property(history, fc.integer({ min: 1, max: 8 }), (counts, maxImages) => {
    const messages = counts.map((count) => (count ? user(...Array.from({ length: count }, () => image())) : said));
    const all = (list) => list.flatMap(({ content = [] }) => content.filter(({ type }) => type === 'image'));
    const kept = all(withinLimits({ maxImages }, messages));
    expect(kept.length).toBeLessThanOrEqual(maxImages);
    expect(kept.at(-1)).toBe(all(messages).at(-1));
  });
  fc.assert(property, { seed: 20 });
});

test.each([
  [400, 'messages[1].content must be a string'],
  [400, 'Bad request'],
  [404, 'No endpoints found that support image input'],
  [400, 'messages[1] does not match the schema'],
  [413, ''],
  [500, 'image input is not supported'],
])('an image that is refused with %i "%s" is left out from then on, for that model alone', async (status, message) => {
  const script = ({ body, json }) => (imagesIn(body) && json().model === 'm' ? { status, message } : 'ok');
  const { prompt, session, server, warnings, scope } = await testHost('openai/m', script);
  await session.log.append(user(image()));
  await prompt('Look');
  await prompt('Again');
  expect(server.requests.at(-1).body.includes('An image is left out here')).toBe(true);
  scope.replace('settings', { ...scope.get('settings'), model: 'openai/other' });
  await prompt('And you?');
  expect(server.requests.map(({ body }) => imagesIn(body))).toEqual([1, 0, 0, 1]);
  expect(warnings).toEqual([expect.stringContaining('Going on without the images')]);
});

test('a host that takes only a few images loses the earlier ones first', async () => {
  const { ask, server } = await testHost('openai/m', ({ body }) =>
    imagesIn(body) > 2 ? { status: 400, message: 'Too many images' } : 'ok',
  );
  await ask({ messages: shots(3) });
  expect(server.requests.map(({ body }) => imagesIn(body))).toEqual([3, 1]);
});

test('reasoning that is refused is left out, and later reasoning goes back again', async () => {
  const signed = (signature) =>
    chunks({ reasoning_details: [{ type: 'reasoning.text', signature }] }, { content: 'ok' });
  const refusal = { status: 400, message: 'Invalid `signature` in `thinking` block.' };
  const { prompt, sent } = await testHost('openai/m', [signed('old'), refusal, signed('new'), 'ok']);
  for (const text of ['1', '2', '3']) await prompt(text);
  expect(sent().messages.flatMap((one) => one.reasoning_details?.[0].signature ?? [])).toEqual(['new']);
});

test("what a content filter refuses is left out, but never the user's latest words", async () => {
  const calls = [{ calls: [{ name: 'look' }] }];
  const script = ({ body }) =>
    body.includes('taboo') ? { status: 400, message: 'See our content management policy' } : (calls.shift() ?? 'ok');
  const { prompt, sent } = await testHost('openai/m', script, { tools: [{ ...look, run: () => 'taboo' }] });
  expect((await prompt('Look')).text).toBe('ok');
  expect(sent().messages.at(-1).content).toContain('content filter refused it');
  await expect(prompt('taboo')).rejects.toThrow('content management policy');
  expect((await prompt('Something else')).text).toBe('ok');
});

test('a thinking level that is refused gives way to the nearest, once', async () => {
  const script = ({ json }) =>
    json().reasoning_effort === 'none' ? { status: 400, message: "Unsupported value: 'reasoning_effort'" } : 'ok';
  const { prompt, server } = await testHost('openai/m', script, { thinking: 'off' });
  for (const text of ['1', '2']) await prompt(text);
  expect(server.requests.map(({ json }) => json().reasoning_effort)).toEqual(['none', 'low', 'low']);
});

test('a refusal that nothing mends is reported as it came, and costs the session nothing', async () => {
  const { prompt, session, server } = await testHost('openai/m', [
    { status: 400, message: 'First' },
    { status: 400 },
    'ok',
  ]);
  await session.log.append(user(image()));
  await expect(prompt('Look')).rejects.toThrow('400 First');
  await prompt('Again');
  expect(imagesIn(server.requests.at(-1).body)).toBe(1);
});

test('an image that is refused inside a stream is left out', async () => {
  const refusal = events({ error: { code: 'invalid_image', message: 'It cannot be decoded' } });
  const { ask } = await testHost('openai/m', ({ body }) => (imagesIn(body) ? refusal : 'ok'));
  expect((await ask({ messages: shots(1) })).text).toBe('ok');
});

test('a result that moderation refuses with a 403 is left out, and is not blamed on the key', async () => {
  const refusal = { status: 403, message: 'This model requires moderation and your input was flagged' };
  const { prompt } = await testHost('openai/m', [{ calls: [{ name: 'look' }] }, refusal, 'ok', refusal], {
    tools: [look],
  });
  expect((await prompt('Look')).text).toBe('ok');
  await expect(prompt('Again')).rejects.toThrow(/flagged$/);
});

test('a host that refuses two things, and names one at a time, is asked without both', async () => {
  function script({ body, json }) {
    if (json().reasoning_effort) return { status: 400, message: '`reasoning_effort` is not supported with this model' };
    return imagesIn(body) ? { status: 400, message: 'content must be a string' } : 'ok';
  }
  const { prompt, session, server } = await testHost('openai/m', script, { thinking: 'high' });
  await session.log.append(user(image()));
  for (const text of ['1', '2']) expect((await prompt(text)).text).toBe('ok');
  expect(server.requests).toHaveLength(4);
});
