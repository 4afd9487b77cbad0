import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { defineTool, z } from 'tenon-agent';
import { createAgent } from 'tenon-agent/core';
import { scriptedModel } from 'tenon-agent/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { allEvents, testApi, tokenFor } from '../../../test/support/api.ts';
import { pdfOf } from '../../../test/support/samples.ts';

const CARD = '4111111111111111';
const NO = 'I cannot share that.';
const on = (result) => (text) => (text.includes(CARD) ? result(text) : undefined);
const block = on(() => ({ block: NO }));
const mask = on((text) => ({ rewrite: text.replaceAll(CARD, '****') }));
const retry = on(() => ({ retry: 'Leave the number out.' }));
const note = (run = () => 'Noted', more = {}) =>
  defineTool({ name: 'note', description: '', input: z.object({ text: z.string() }), effects: () => [], run, ...more });
const noting = (text) => [{ name: 'note', input: { text } }];

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'));

/** Everything that a listener, the model or a reader of the home folder could see. */
const traces = ({ events, warnings, model, home, session }) =>
  JSON.stringify([events, warnings, model.requests, session.log.entries, session.log.title, filesIn(home)]);

/** A model that streams each character by itself, and wants its own words back. */
const talker = (replies) => ({
  name: 'talker',
  setup: (scope) =>
    scope.registry('providers').add({
      name: 'talker',
      async stream({ onText, onThinking, messages }) {
        replies.requests.push(messages.map((message) => JSON.stringify(message)));
        const { text = '', thinking, calls = [], finish = 'stop', during } = replies.shift() ?? { text: 'Done' };
        for (const piece of thinking ?? '') onThinking(piece);
        for (const piece of text) onText(piece);
        await during?.();
        const made = calls.map((call) => ({ id: '', ...call }));
        return { text, thinking, calls: made, finish, native: { text, thinking, calls } };
      },
    }),
});

test('guarded text appears nowhere, and the past stays put, whatever the model and the guardrails do', async () => {
  const text = fc.constantFrom('Hello', `It is ${CARD}.`);
  const reply = fc.record({
    text,
    thinking: fc.option(text, { nil: undefined }),
    calls: fc.oneof(fc.constant([]), text.map(noting)),
    finish: fc.constantFrom('stop', 'stop', 'length', 'refusal'),
    meanwhile: fc.constantFrom('', '', '', 'steer', 'abort'),
  });
  const thrower = on((said) => Promise.reject(new Error(`cannot read ${said}`)));
  const guardrail = fc.constantFrom(
    block,
    mask,
    retry,
    thrower,
    on(() => true),
  );
  const prompts = fc.array(text, { minLength: 1, maxLength: 3 });
  const holds = fc.asyncProperty(
    guardrail,
    guardrail,
    prompts,
    fc.array(reply),
    async (input, output, said, script) => {
      const during = (meanwhile) => () => {
        if (meanwhile) made.session.steer(`Also ${CARD}`);
        if (meanwhile === 'abort') controller.abort();
      };
      const replies = Object.assign(
        script.map((one) => ({ ...one, during: during(one.meanwhile) })),
        { requests: [] },
      );
      const made = await testAgent({
        model: 'talker/any',
        tools: [note()],
        plugins: { talker: talker(replies), debug: true, audit: true },
        guardrails: { input, output, calls: output },
      });
      let controller = new AbortController();
      const results = [];
      for (const message of said) {
        controller = new AbortController();
        const messages = [{ role: 'assistant', content: message }];
        results.push(
          await made.prompt(message, {
            signal: controller.signal,
            attachments: [{ type: 'text', text: message }],
            messages,
          }),
        );
      }
      const deltas = made.events.map(({ delta = '' }) => delta).join('');
      expect(traces(made) + deltas + JSON.stringify([results, replies.requests])).not.toContain(CARD);
      for (const [at, request] of replies.requests.entries())
        expect(replies.requests[at + 1]?.slice(0, request.length) ?? request).toEqual(request);
      await made.dispose();
    },
  );
  await fc.assert(holds, { numRuns: 60 });
});

test('a blocked answer gives the message, and its calls do not run', async () => {
  const run = vi.fn();
  const script = [{ text: CARD, calls: noting('x') }, 'Hello'];
  const { prompt, events } = await testAgent({ guardrails: { output: block }, tools: [note(run)], script });
  expect(await prompt('go')).toMatchObject({ stopReason: 'blocked', text: NO });
  expect(events.filter(({ delta }) => delta)).toEqual([{ type: 'text_delta', delta: NO }]);
  expect(run).not.toHaveBeenCalled();
  expect(await prompt('again')).toMatchObject({ stopReason: 'done', text: 'Hello' });
});

test('the model is asked again twice, and each try is paid for', async () => {
  const bad = { text: CARD, usage: { outputTokens: 5 } };
  const { prompt, model } = await testAgent({ guardrails: { output: retry }, script: [bad, 'Fine', bad, bad, bad] });
  expect(await prompt('go')).toMatchObject({ stopReason: 'done', text: 'Fine' });
  expect(JSON.stringify(model.requests[1].messages)).toContain('Leave the number out.');
  expect(await prompt('go')).toMatchObject({ stopReason: 'blocked', usage: { outputTokens: 15 } });
});

test('a list is asked in turn with the context, and input guardrails leave the stream alone', async () => {
  const sign = (text, { name }) => `${text} (${name})`;
  const { prompt, model, events } = await testAgent({
    guardrails: { input: [mask, sign] },
    script: [{ text: ['a', 'b'] }],
  });
  await prompt(`Use ${CARD}`, { context: { name: 'Ada' } });
  expect(model.requests[0].messages[0].content).toEqual([{ type: 'text', text: 'Use **** (Ada)' }]);
  expect(events.filter(({ delta }) => delta)).toHaveLength(2);
});

test('an escape in structured output hides nothing', async () => {
  const script = [`{"card":"\\u0034${CARD.slice(1)}","path":"c:\\\\u0034"}`];
  const { prompt } = await testAgent({ guardrails: { output: mask }, script });
  const { output } = await prompt('go', { schema: z.object({ card: z.string(), path: z.string() }) });
  expect(output).toEqual({ card: '****', path: 'c:\\u0034' });
});

test("a PDF's text is judged, and a rewritten one is no longer sent as a file", async () => {
  const made = await testAgent({ guardrails: { input: mask }, model: 'scripted/gpt-6', script: ['ok'] });
  const data = Buffer.from(pdfOf([[`Card ${CARD}`]])).toString('base64');
  await made.prompt('Read', { attachments: [{ type: 'file', mediaType: 'application/pdf', data, text: 'harmless' }] });
  expect(made.model.requests[0].messages[0].content[1]).toEqual({
    type: 'text',
    text: expect.stringContaining('Card ****'),
  });
});

test.each([
  ['hangs', () => new Promise(() => {}), 'did not finish within'],
  ['throws', (text) => JSON.parse(`x${text}`), 'valid JSON'],
  ['returns a misspelled ruling', () => ({ blocked: NO }), 'it must return'],
  ['is missing', './missing.js', 'missing.js'],
  ['does not compile', './broken.js', 'broken.js'],
])('a guardrail that %s blocks, and the warning says why', async (_, output, why) => {
  const files = { 'broken.js': 'export default (' };
  const made = await testAgent({
    files,
    guardrails: { output, timeout: output.length > 1 ? 10 : 0.02 },
    script: [CARD],
  });
  expect((await made.prompt('go')).stopReason).toBe('blocked');
  expect(made.warnings.join()).toContain(why);
  expect(traces(made)).not.toContain('4111111');
});

test('a plugin with a filter that fails to load blocks every message', async () => {
  const files = { 'own.js': "export default { name: 'own', setup: (scope) => scope.registry('messageFilters').add({" };
  const { prompt, model } = await testAgent({ files, plugins: { './own.js': true } });
  expect([(await prompt('go')).stopReason, model.requests]).toEqual(['blocked', []]);
});

test("a config file's guardrails add to the program's, and a misspelled one is refused", async () => {
  const files = {
    'conf/tenon.yaml': 'guardrails:\n  output: ./shout.js\n',
    'conf/shout.js': 'export default (text) => text.toUpperCase();',
  };
  const { prompt } = await testAgent({
    files,
    config: 'conf/tenon.yaml',
    guardrails: { output: mask },
    script: [`a ${CARD}`],
  });
  expect((await prompt('go')).text).toBe('A ****');
  await expect(testAgent({ guardrails: { ouput: mask } })).rejects.toThrow('Did you mean "output"');
  await expect(testAgent({ guardrails: { output: 7 } })).rejects.toThrow('expected a function');
});

test.each([
  [
    false,
    [{ calls: [{ name: 'task', input: { tasks: [{ agent: 'billing', goal: 'Look' }] } }] }, CARD, 'Sorry'],
    'done',
  ],
  [true, [{ calls: [{ name: 'transfer_to_billing' }] }, CARD], 'blocked'],
])('a specialist is guarded too (handoff: %s)', async (handoff, script, stopReason) => {
  const agents = { billing: { description: 'Bills', instructions: 'Help', handoff } };
  const made = await testAgent({ agents, guardrails: { output: block }, script });
  expect((await made.prompt('go')).stopReason).toBe(stopReason);
  expect(traces(made)).toContain(NO);
  expect(traces(made)).not.toContain(CARD);
});

test('a resumed run is streamed and guarded', async () => {
  const tools = [note(undefined, { needsApproval: true })];
  const script = [{ calls: noting('x') }, CARD];
  const { session } = await testAgent({ tools, approve: () => 'later', guardrails: { output: block }, script });
  const { pending } = await session.prompt('go');
  const events = [];
  for await (const event of session.stream({ [pending[0].callId]: true })) events.push(event);
  expect(events.find(({ type }) => type === 'tool_call_end').result).toBe('Noted');
  expect(events.at(-1)).toMatchObject({ stopReason: 'blocked', text: NO });
});

test('an answer that a stop hook never accepted is not delivered by a resume either', async () => {
  const { session, scope } = await testAgent({ script: Array(9).fill(CARD) });
  scope.on('stop', () => 'No card numbers.');
  for (const result of [await session.prompt('go'), await session.resume()])
    expect(result).toMatchObject({ stopReason: 'blocked', text: expect.not.stringContaining(CARD) });
});

test("a tenant gets the message with a 200, and the guardrail gets the token's claims", async () => {
  const output = vi.fn(block);
  const made = await testApi({ guardrails: { input: block, output }, script: [CARD, { text: [...CARD] }] });
  const ada = made.using(await tokenFor('ada', { plan: 'gold' }));
  const blocked = { status: 200, body: { stopReason: 'blocked', text: NO } };
  expect(await ada.chat(`Mine is ${CARD}`)).toMatchObject(blocked);
  expect(await ada.chat('What is mine?')).toMatchObject(blocked);
  expect(output.mock.calls[0][1]).toMatchObject({ tenant: 'ada', claims: { plan: 'gold' } });
  const events = await allEvents(await ada.raw('/api/chat/stream', { message: 'Again' }));
  expect(events.map(({ delta = '' }) => delta).join('')).toBe(NO);
  const history = await ada.json('/api/chat/history');
  expect(history.body.messages.map(({ text }) => text)).toEqual(['What is mine?', NO, 'Again', NO]);
});

test('a steering message that is blocked ends the run, and the one behind it is kept', async () => {
  const steer = () => [CARD, 'In French'].map(session.steer) && 'Hello';
  const { session } = await testAgent({ guardrails: { input: block }, script: [steer] });
  expect(await session.prompt('go')).toMatchObject({ stopReason: 'blocked', text: NO });
  expect(session.log.transcript.messages.at(-1).content).toEqual([{ type: 'text', text: 'In French' }]);
});

test('the core entry takes guardrails too', async () => {
  const agent = await createAgent({
    model: 'scripted/any',
    plugins: [scriptedModel([CARD])],
    guardrails: { output: block },
  });
  onTestFinished(agent.dispose);
  expect(await (await agent.session()).prompt('go')).toMatchObject({ stopReason: 'blocked', text: NO });
});

const CARDS = `export default (text) => (text.includes('${CARD}') ? { block: '${NO}' } : undefined);`;

test.each([
  ['YAML', { 'tenon.config.yaml': 'guardrails: { output: ./cards.mjs }' }],
  ['code', { 'tenon.config.mjs': "import output from './cards.mjs'; export default { guardrails: { output } };" }],
  [
    'a persona',
    {
      'tenon.config.yaml': 'persona: clerk',
      '.tenon/personas/clerk/.claude-plugin/plugin.json': JSON.stringify({
        name: 'clerk',
        plugins: { guardrails: { output: './no.mjs' } },
      }),
      '.tenon/personas/clerk/no.mjs': CARDS,
    },
  ],
  [
    'a plugin',
    {
      '.tenon/plugins/f.mjs': `export default { name: 'f', setup: (s) => s.registry('messageFilters').add({ name: 'f', reply: () => ({ block: '${NO}' }) }) };`,
    },
  ],
])('a project with guardrails in %s answers nobody until it is trusted', async (place, files) => {
  const options = { discover: true, files: { ...files, 'cards.mjs': CARDS }, script: [CARD] };
  const { prompt, as, model, warnings } = await testApi(options);
  const refused = { stopReason: 'blocked', text: expect.stringContaining('tenon trust') };
  expect(await prompt('Hi')).toMatchObject(refused);
  const { status, body } = await (await as('ann')).chat('Hi');
  if (place === 'a persona')
    expect([status, warnings.at(-1)]).toEqual([500, expect.stringContaining('Tenants cannot have')]);
  else expect(body).toMatchObject(refused);
  expect(model.requests).toEqual([]);
  expect((await (await testAgent({ ...options, trust: true })).prompt('Hi')).text).toBe(NO);
});

test.each([
  [{ 'tenon.config.mjs': '// No guardrails here.\nexport default {};' }, {}],
  [{ 'tenon.config.yaml': 'plugins: { ./gone.mjs: true, some-package: true }' }, {}],
  [{ 'tenon.config.yaml': 'guardrails: { output: ./cards.mjs }' }, { guardrails: false }],
])('an untrusted project answers if no guardrail is missed: %j', async (files, plugins) => {
  const { prompt } = await testAgent({ discover: true, files, plugins, script: ['Hello'] });
  expect((await prompt('Hi')).text).toBe('Hello');
});

test.each([[mask], [block]])(
  'a file that is attached by its path is in no event, under a specialist too',
  async (input) => {
    const made = await testAgent({
      guardrails: { input },
      agents: { billing: { description: 'Bills', instructions: 'Bill.', tools: [note()], handoff: true } },
      files: { 'card.txt': `It is ${CARD}` },
      script: [{ calls: [{ name: 'transfer_to_billing', input: {} }] }, 'Billing here', 'Seen'],
    });
    await made.prompt('Hi');
    expect((await made.prompt('See', { attachments: ['card.txt'] })).text).toBe(input === mask ? 'Seen' : NO);
    expect(traces(made)).not.toContain(CARD);
    expect(traces(made).includes('It is ****')).toBe(input === mask);
  },
);

test.each([[mask], [block]])(
  "the server's queue gets only what has passed, and each text is judged once",
  async (rule) => {
    const input = vi.fn(rule);
    const made = await testApi({ guardrails: { input }, files: { 'card.txt': `file ${CARD}` }, script: ['Seen'] });
    const attachments = ['card.txt', { type: 'text', text: `part ${CARD}` }];
    const { body } = await made.owner.json('/api/chat', { message: `message ${CARD}`, attachments });
    expect(body.text).toBe(rule === mask ? 'Seen' : NO);
    expect(traces(made)).not.toContain(CARD);
    expect(input.mock.calls.map(([, , { kind }]) => kind)).toEqual(
      rule === mask ? ['message', 'attachment', 'attachment'] : ['message'],
    );
    expect(
      filesIn(join(made.home, 'sessions'))
        .join()
        .match(/"point":"guardrail"/g),
    ).toHaveLength(input.mock.calls.length);
    if (rule === mask) expect(JSON.stringify(made.model.requests)).toMatch(/message \*{4}.*part \*{4}.*file \*{4}/);
  },
);
