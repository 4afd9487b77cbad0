import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { PNG, PNG_BYTES } from '../../../test/support/samples.ts';

const files = { 'a.png': PNG_BYTES };
const plugins = { vision: { model: 'scripted/eyes' } };
const attachments = ['a.png'];
const sent = ({ messages }) => JSON.stringify(messages);

test('an image is described once, kept in the session, and never sent to the model that cannot see', async () => {
  const { prompt, model, session } = await testAgent({ files, plugins, script: ['A red dot', 'Red', 'Still red'] });
  await prompt('Which colour?', { attachments });
  await prompt('And this?', { attachments });
  const [eyes, first, second] = model.requests;
  expect([eyes.model.name, sent(eyes)]).toEqual(['eyes', expect.stringContaining(PNG)]);
  expect(sent(second).match(/A red dot/g)).toHaveLength(2);
  expect(sent(second)).not.toContain(PNG);
  expect(second.messages[0]).toBe(first.messages[0]);
  expect(session.log.entries.filter(({ type }) => type === 'image_description')).toHaveLength(1);
});

test('a model that sees gets the image itself', async () => {
  const seeing = { ...plugins, models: { 'scripted/model': { images: true } } };
  const { prompt, model } = await testAgent({ files, plugins: seeing, script: ['Red'] });
  await prompt('Which colour?', { attachments });
  expect(model.requests.map(sent)).toEqual([expect.stringContaining(PNG)]);
});

test('a describer that fails costs only the image, and is named', async () => {
  const { prompt, warnings } = await testAgent({ files, plugins, script: [new Error('down'), 'No idea'] });
  expect((await prompt('Which colour?', { attachments })).text).toBe('No idea');
  expect(warnings.join()).toMatch(/could not be described.*scripted\/eyes: down/);
});
