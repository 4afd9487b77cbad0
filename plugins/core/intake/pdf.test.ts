import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { pdfOf } from '../../../test/support/samples.ts';
import { testStrictHosts } from '../../../test/support/strict-hosts.ts';

const invoice = pdfOf([['Total due', '42 euros']]);
const data = Buffer.from(invoice).toString('base64');
const file = (pdf) => ({ type: 'file', mediaType: 'application/pdf', data: Buffer.from(pdf).toString('base64') });

test.each([
  ['openai/gpt-4.1', '"file_data":"data:application/pdf;base64,'],
  ['responses/gpt-4.1', '"type":"input_file","filename":"invoice.pdf"'],
  ['anthropic/claude-sonnet-4-5', '"type":"document"'],
  ['google/gemini-2.5-pro', '"mimeType":"application/pdf"'],
  ['bedrock/us.anthropic.claude-sonnet-4-5', '"format":"pdf"'],
  ['deepseek/deepseek-chat', '42 euros'],
])('%s is sent a PDF in a form that it takes', async (model, form) => {
  const { prompt, server, refusals } = await testStrictHosts({ model, files: { 'invoice.pdf': invoice } });
  await prompt('How much?', { attachments: ['invoice.pdf'] });
  const sent = JSON.stringify(server.requests.at(-1).json());
  expect([refusals, sent.includes(data)]).toEqual([[], form !== '42 euros']);
  expect(sent).toContain(form);
});

test('a host that refuses a PDF gets its text from then on, also after a resume', async () => {
  const refusal = Object.assign(new Error('Invalid content part type: file'), { status: 400 });
  const { agent, session, model } = await testAgent({ model: 'scripted/gpt-6', script: [refusal, 'a', 'b'] });
  await session.prompt('How much?', { attachments: [file(invoice)] });
  await session.close();
  await (await agent.session({ id: session.id })).prompt('Sure?');
  expect(model.requests.map(({ messages }) => messages[0].content[1].type)).toEqual(['file', 'text', 'text']);
  expect(model.requests[2].messages[0].content[1].text).toContain('42 euros');
});

test.each([
  [invoice.slice(0, 200), 'cut short'],
  ['%PDF-1.4\nnothing\n%%EOF', 'cannot be read'],
  ['plain words', 'must be a PDF'],
])('what is no whole PDF is refused, and not stored', async (pdf, why) => {
  const { prompt, session } = await testAgent();
  await expect(prompt('Read', { attachments: [file(pdf)] })).rejects.toThrow(why);
  expect(session.log.entries).toEqual([]);
});
