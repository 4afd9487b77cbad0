import fc from 'fast-check';
import { z } from 'tenon-agent';
import { describe, expect, test } from 'vitest';
import { call, testAgent } from '../../../test/support/agent.ts';

const log = (n, lines = 60) =>
  Array.from({ length: lines }, (_, at) =>
    at === 30 ? `planted_${n} is ${n * 7}` : `row ${at} of ${n}: nothing to see in it`,
  ).join('\n');
const dump = {
  name: 'dump',
  description: 'Dump',
  input: z.looseObject({}),
  effects: () => [],
  run: ({ n, lines }) => log(n, lines),
};
const dumps = (count) => Array.from({ length: count }, (_, n) => call('dump', { n }));
const sent = ({ system, tools, messages }) =>
  system +
  JSON.stringify(tools) +
  messages
    .map(({ text = '', calls = [], content = [] }) => text + JSON.stringify(calls) + content.map((part) => part.text))
    .join('');
const overflow = () => Object.assign(new Error('context_length_exceeded'), { status: 400 });

const agentWith = (traits, options = {}) =>
  testAgent({
    tools: [dump],
    ...options,
    plugins: { ladder: true, models: { 'scripted/model': traits }, ...options.plugins },
  });
const rebuilds = ({ events }) => events.filter(({ type }) => type === 'compacted').map(({ reason }) => reason);

test('a short session is left alone, and pays for no tool', async () => {
  const agent = await agentWith({ contextWindow: 100_000 }, { script: [...dumps(5), 'done'] });
  await agent.prompt('go');
  expect([rebuilds(agent), agent.model.requests.at(-1).tools.map(({ name }) => name)]).toEqual([[], ['dump']]);
});

describe('a session that outgrows the window', () => {
  async function outgrown() {
    const agent = await agentWith(
      { contextWindow: 12_000 },
      { instructions: 'Always rhyme.', script: [...dumps(60), 'done'] },
    );
    agent.scope.on('context', (notes, { input }) => [
      ...notes,
      ...(input ? [{ text: 'Skill: be kind.', keep: true }] : []),
    ]);
    await agent.prompt('What is planted_52?');
    return agent;
  }

  test('keeps the request, instructions and kept notes, and only grows between rebuilds', async () => {
    const agent = await outgrown();
    const texts = agent.model.requests.map(sent);
    for (const text of texts) expect(text).toMatch(/Always rhyme.*What is planted_52.*Skill: be kind/s);
    const breaks = texts.filter((text, at) => at > 0 && !text.startsWith(texts[at - 1]));
    expect(breaks.length).toBeGreaterThan(1);
    expect(rebuilds(agent)).toEqual(breaks.map(() => 'window'));
  });

  test('has every fact shown or recallable, after a resume too', async () => {
    const { agent, session, model } = await outgrown();
    await session.close();
    const resumed = await agent.session({ id: session.id });
    model.steps.push('again');
    await resumed.prompt('on');
    expect(model.requests.at(-1).tools).toEqual(model.requests.at(-2).tools);
    const recall = async (input) => (await resumed.log.scope.call({ id: 'r', name: 'recall', input })).content[0].text;
    for (let n = 10; n < 60; n++) expect(await recall({ query: `planted_${n}` })).toContain(`planted_${n} is ${n * 7}`);
    const id = Number(/\[(\d+)\] dump/.exec(await recall({ query: 'planted_11' }))[1]);
    expect(await recall({ id })).toBe(log(11));
  });
});

test('an older result keeps the lines that bear on the request, and a decision that would lose them is overruled', async () => {
  const agent = await agentWith({ contextWindow: 12_000 }, { script: [...dumps(16), 'done'] });
  agent.scope.on('decide', ({ point }) => (point === 'visibility' ? 'hidden' : undefined));
  await agent.prompt('What is planted_2?');
  const text = sent(agent.model.requests.at(-1));
  expect(text).toContain('planted_2 is 14');
  expect(text).not.toMatch(/row 5 of 2:|planted_3/);
});

test('no request exceeds the window, whatever the sizes', async () => {
  const size = fc.oneof(fc.nat(100), fc.nat(1400));
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(fc.constantFrom('result', 'argument', 'talk'), size), { maxLength: 25, size: 'max' }),
      async (turns) => {
        const agent = await agentWith({ contextWindow: 8000 });
        const pending = [];
        const reply = ({ system }) => (system.startsWith('Summarise') ? log(0, 400) : (pending.shift() ?? 'ok'));
        agent.model.steps.push(...Array(200).fill(reply));
        for (const [n, [kind, lines]] of turns.entries()) {
          if (kind === 'talk') await agent.prompt(log(n, lines));
          else pending.push(call('dump', kind === 'result' ? { n, lines } : { n, lines: 1, padding: log(n, lines) }));
        }
        await agent.prompt('finish');
        for (const request of agent.model.requests) expect(sent(request).length / 3).toBeLessThan(8000);
        await agent.dispose();
      },
    ),
    { numRuns: 25 },
  );
});

test('an overflow leads to a rebuild and a retry, even when one turn alone is too large', async () => {
  const picky = (request) => (sent(request).length > 12_000 ? Promise.reject(overflow()) : 'fits');
  const agent = await agentWith({}, { script: [call('dump', { n: 1, lines: 1200 }), ...Array(6).fill(picky)] });
  expect((await agent.prompt('go')).text).toBe('fits');
  expect(sent(agent.model.requests.at(-1))).toMatch(/row 0 of 1.*recall.*row 1199 of 1/s);
});

test('an overflow that nothing can mend is reported', async () => {
  const agent = await agentWith({}, { script: [overflow(), 'never'] });
  await expect(agent.prompt('go')).rejects.toThrow('context window');
});

test('talk is summarised only when nothing else is left to hide', async () => {
  const reply = ({ system }) => (system.startsWith('Summarise') ? 'They talked of rows.' : 'ok');
  const agent = await agentWith({ contextWindow: 8000 }, { script: Array(20).fill(reply) });
  for (let n = 0; n < 12; n++) await agent.prompt(log(n));
  expect(sent(agent.model.requests.at(-1))).toMatch(/They talked of rows.*planted_11/s);
});

test.each([
  ['a known price', { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 }, ['cost']],
  ['no price', undefined, []],
])('a large window with %s is rebuilt for: %j', async (_, price, reasons) => {
  const agent = await agentWith({ contextWindow: 1e6, price }, { script: [...dumps(110), 'done'] });
  await agent.prompt('go');
  expect(rebuilds(agent)).toEqual(reasons);
});

test('compact keeps what bears on its focus, and context accounts for it', async () => {
  const { scope, prompt, model } = await agentWith({}, { script: [...dumps(20), 'done', 'ok'] });
  await prompt('go');
  const run = (name, input) => scope.commands.get(name).run(input, { scope, signal: new AbortController().signal });
  const { before, after } = await run('compact', { focus: 'planted_4' });
  expect(after).toBeLessThan(before / 2);
  expect((await run('context')).shortened).toBeGreaterThan(10);
  await prompt('on');
  expect(sent(model.requests.at(-1))).toContain('planted_4 is 28');
});

const PRICE = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };

test('the cache is not given up for a saving that would not pay for it', async () => {
  const script = Array.from({ length: 40 }, (_, n) => [call('dump', { n }), log(n, 300)]).flat();
  const agent = await agentWith({ contextWindow: 1e6, price: PRICE }, { script });
  for (let n = 0; n < 40; n++) await agent.prompt('more');
  expect(rebuilds(agent)).toEqual([]);
});

test('a session that is resumed for every prompt is rebuilt for cost too', async () => {
  const { agent, model, ...first } = await agentWith({ contextWindow: 1e6, price: PRICE });
  let { session } = first;
  for (let n = 0; n < 12; n++) {
    model.steps.push(call('dump', { n, lines: 600 }), 'done');
    await session.prompt('more');
    await session.close();
    session = await agent.session({ id: session.id });
  }
  expect(session.log.last('ladder')?.reason).toBe('cost');
});

test('a request outlasts the messages that only add to it', async () => {
  const agent = await agentWith({ contextWindow: 8000 });
  let turn = 0;
  const reply = ({ system }) => {
    if (system.startsWith('Summarise')) return 'Rows.';
    if (++turn > 12) return 'done';
    agent.session.steer(log(turn, 30));
    return call('dump', { n: turn, lines: 200 });
  };
  agent.model.steps.push(...Array(40).fill(reply));
  await agent.prompt('Rename every widget.');
  expect(sent(agent.model.requests.at(-1))).toMatch(/Rows\..*Rename every widget/s);
});

test('recall works for an agent whose tools are listed', async () => {
  const script = [...dumps(20), call('recall', { query: 'planted_1' }), 'done'];
  const agent = await agentWith({ contextWindow: 8000 }, { script });
  agent.scope.provide('settings', { ...agent.scope.get('settings'), tools: ['dump'] });
  await agent.prompt('go');
  expect(agent.model.requests.at(-1).messages.at(-1).content[0].text).toContain('planted_1 is 7');
});

test('a window learned from one model does not bind the next', async () => {
  const agent = await agentWith({}, { script: [...dumps(10), overflow(), 'done', ...dumps(30), 'done'] });
  await agent.prompt('go');
  agent.scope.provide('settings', { ...agent.scope.get('settings'), model: 'scripted/larger' });
  await agent.prompt('on');
  expect(rebuilds(agent)).toEqual(['overflow']);
});

test('a window learned from an overflow holds after a resume, until the user sets another', async () => {
  const { agent, model, session: first } = await agentWith({}, { script: [...dumps(10), overflow(), 'done'] });
  await first.prompt('go');
  await first.close();
  const session = await agent.session({ id: first.id });
  model.steps.push(...dumps(30), 'done');
  await session.prompt('on');
  expect(session.log.last('ladder')?.reason).toBe('window');

  const { scope } = session.log;
  const models = scope.get('models');
  const resolve = async (...args) => ({ ...(await models.resolve(...args)), contextWindow: 500_000 });
  const shown = async () => (await scope.commands.get('context').run({}, { scope })).window;
  expect(await shown()).toBe(session.log.last('window').tokens);
  scope.provide('models', { ...models, resolve });
  expect(await shown()).toBe(500_000);
});

test('an older message keeps what was typed, and of its attachments what bears on the request', async () => {
  const agent = await agentWith({ contextWindow: 12_000 }, { script: ['seen', ...dumps(20), 'done'] });
  await agent.prompt('Keep this in mind.', { attachments: [{ type: 'text', text: log(99, 200) }] });
  await agent.prompt('What is planted_99?');
  const text = sent(agent.model.requests.at(-1));
  expect(text).toMatch(/Keep this in mind\.\nplanted_99 is 693\n.*recall/);
  expect(text).not.toContain('row 5 of 99');
});
