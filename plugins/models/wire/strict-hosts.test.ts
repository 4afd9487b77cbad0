import { expect, test } from 'vitest';
import * as z from 'zod';
import { assertFits } from '../../../test/support/api-schemas.ts';
import { PNG_BYTES } from '../../../test/support/samples.ts';
import { testStrictHosts } from '../../../test/support/strict-hosts.ts';

const LONG = Array.from({ length: 400 }, (_, at) => `Line ${at} of a long file.`).join('\n');

/** Each model, with its thinking level. A session changes to the next in the list, and back. */
const MODELS = [
  ['anthropic/claude-sonnet-5-6', 'xhigh'],
  ['responses/gpt-6.2-sol', 'minimal'],
  ['anthropic/claude-haiku-4-5', 'high'],
  ['openai/gpt-4.1', 'low'],
  ['bedrock/us.anthropic.claude-sonnet-5-5', 'off'],
  ['google/gemini-3.8-flash', 'medium'],
  ['vertex/claude-sonnet-5-6', 'high'],
  ['gemini/gemini-3.8-flash', 'low'],
  ['bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0', 'medium'],
  ['deepseek/deepseek-v4-pro', 'high'],
  ['vertex/claude-haiku-4-5@20251001', 'low'],
  ['openrouter/anthropic/claude-sonnet-5.6', 'medium'],
  ['groq/openai/gpt-oss-120b', 'low'],
  ['mistral/mistral-large-latest', 'off'],
];

test.each(MODELS.map(([model, thinking], at) => [model, MODELS[(at + 1) % MODELS.length][0], thinking]))(
  'no host refuses any request of a whole session that changes from %s to %s and back',
  async (model, other, thinking) => {
    const { agent, scope, session, prompt, answers, refusals } = await testStrictHosts({
      extends: 'code',
      model,
      thinking,
      cache: 'long',
      files: { 'a.png': PNG_BYTES, 'long.txt': LONG, 'empty.txt': '' },
      plugins: { checkpoints: false, lsp: false, ladder: { keep: 1000 }, models: { '*': { temperature: 0.5 } } },
    });
    let calls = 0;
    const read = (path: string) => ({ id: `call_${++calls}`, name: 'read', args: JSON.stringify({ path }) });
    async function work(options = {}, answer = 'Done.') {
      answers.push(
        {
          thinking: 'Four at once.',
          text: ['Looking.'],
          calls: ['a.png', 'missing', 'long.txt', 'empty.txt'].map(read),
        },
        { thinking: 'One more.', calls: [read('a.png')] },
        { thinking: 'Enough.', text: [answer] },
      );
      const result = await prompt('Look at the files', options).catch((error) => error);
      expect(refusals).toEqual([]);
      expect(result).toMatchObject({ stopReason: 'done', text: answer });
    }

    await work({ attachments: ['a.png'] });
    const back = scope.replace('settings', { ...scope.get('settings'), model: other });
    await work();
    back();
    await work();
    const { data } = await agent.scope.get('driver').call(scope, 'compact', {}, new AbortController().signal);
    expect(data.after).toBeLessThan(data.before);
    await work({ schema: z.object({ count: z.int().min(1), note: z.string().nullable() }) }, '{"count":4,"note":null}');
    const authors = session.log.entries.flatMap((entry) => (entry.type === 'assistant' ? entry.model : []));
    expect([...new Set(authors)]).toEqual([model, other]);
  },
);

test.each([
  ['chat', { model: 'm', stream: true, messages: [{ role: 'user', content: 'Hi' }] }, 'messages'],
  ['responses', { model: 'm', stream: true, input: [{ role: 'user', content: 'Hi' }] }, 'input'],
  ['messages', { model: 'm', stream: true, max_tokens: 1, messages: [{ role: 'user', content: 'Hi' }] }, 'messages'],
  [
    'betaMessages',
    { model: 'm', stream: true, max_tokens: 1, messages: [{ role: 'user', content: 'Hi' }] },
    'messages',
  ],
])('the schema for %s refuses an unknown field, at the top and further down', async (api, body, list) => {
  await assertFits(api, body);
  await expect(assertFits(api, { ...body, colour: 1 })).rejects.toThrow('colour');
  await expect(assertFits(api, { ...body, [list]: [{ ...body[list][0], colour: 1 }] })).rejects.toThrow();
});
