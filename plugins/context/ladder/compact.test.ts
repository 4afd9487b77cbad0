import fc from 'fast-check';
import { z } from 'tenon-agent';
import { Stage, textOf } from 'tenon-agent/kernel';
import { describe, expect, test } from 'vitest';
import { call, testAgent } from '../../../test/support/agent.ts';
import { released } from '../../../test/support/released.ts';

const PRICE = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const rows = (name, count) => Array.from({ length: count }, (_, at) => `${name} row ${at} holds nothing`).join('\n');
const dump = {
  name: 'dump',
  description: 'Dump',
  input: z.looseObject({}),
  effects: () => [],
  run: ({ name, lines, keep }) => ({ content: rows(name, lines), isError: false, details: { keep } }),
};
const dumps = (n, sizes) => sizes.map((lines, at) => ({ name: 'dump', input: { name: `file_${n}_${at}`, lines } }));
const wordsOf = (one) => (one.type === 'assistant' ? one.text + JSON.stringify(one.calls) : textOf(one.content));
const said = ({ messages }) => messages.map(wordsOf).join('\n');
const sizeOf = (request) => Buffer.byteLength(request.system + JSON.stringify(request.tools) + said(request)) / 3;
const findingsIn = (text) => [...new Set(text.match(/FINDING_\d+_/g))];
const overflow = () => Object.assign(new Error('context_length_exceeded'), { status: 400 });

/** An agent whose model gives `turns` in order. Its summaries keep every finding that they are shown. */
async function agentWith(traits, turns, { summary, hostWindow = Number.POSITIVE_INFINITY, ...options } = {}) {
  const accepted = [];
  const reply = (request) => {
    if (sizeOf(request) > hostWindow) throw overflow();
    if (request.purpose === 'summary') return summary?.() ?? `Found: ${findingsIn(said(request)).join(' ')}`;
    accepted.push({ ...request, messages: [...request.messages] });
    const turn = turns.shift() ?? 'done';
    return typeof turn === 'function' ? turn(request) : turn;
  };
  const agent = await testAgent({
    tools: [dump],
    ...options,
    script: Array(1000).fill(reply),
    plugins: { ladder: true, models: { 'scripted/model': traits }, ...options.plugins },
  });
  return {
    ...agent,
    accepted,
    last: () => said(accepted.at(-1)),
    summaries: () => agent.model.requests.filter(({ purpose }) => purpose === 'summary').length,
    rebuilds: () => agent.events.filter(({ type }) => type === 'compacted').map(({ reason }) => reason),
  };
}

function expectSendable({ messages }) {
  expect(messages[0].type).toBe('user');
  let open = [];
  for (const message of messages) {
    if (message.type === 'tool') expect(open.shift()).toBe(message.callId);
    else {
      expect(open).toEqual([]);
      open = message.calls?.map(({ id }) => id) ?? [];
    }
  }
  expect(open).toEqual([]);
}

const findings = (count, sizes, words = 1) =>
  Array.from({ length: count }, (_, n) => ({ text: `FINDING_${n}_ ${'so '.repeat(words)}`, calls: dumps(n, sizes) }));

describe.each([
  ['cost', { contextWindow: 1e6, price: PRICE }, findings(12, Array(5).fill(300)), false],
  ['window', { contextWindow: 40_000 }, findings(12, Array(5).fill(300)), false],
  ['window', { contextWindow: 9000 }, findings(12, [100, 100], 600), true],
])('a rebuild for %s, with %j', (reason, traits, steps, summarised) => {
  test('keeps the findings, the todo list, the jobs, the changed files and what any plugin asks for', async () => {
    const todos = [{ content: 'Mend the parser', status: 'in_progress' }];
    const job = call('bash', { command: 'echo up; sleep 60', background: true });
    const turns = [
      call('todo', { todos }),
      job,
      call('write', { path: 'made.txt', content: rows('made', 50) }),
      ...steps,
    ];
    const agent = await agentWith(traits, turns, { plugins: { todo: true, files: true, shell: true } });
    agent.scope.registry('workingState').add({ name: 'lease', describe: () => 'You hold lease 7.' });
    await agent.prompt('Look into it');

    expect([...new Set(agent.rebuilds())]).toEqual([reason]);
    expect(agent.summaries() > 0).toBe(summarised);
    const text = agent.last();
    expect(findingsIn(text)).toHaveLength(12);
    expect(text).toMatch(/Look into it.*\[>\] Mend the parser.*You hold lease 7.*latest first: made\.txt/s);
    expect(text).toMatch(/Your background jobs.*\njob 1 +Running +echo up; sleep 60/);
    expect(text.match(/You hold lease/g)).toHaveLength(1);
    if (!summarised) for (const { input } of steps.flatMap(({ calls }) => calls)) expect(text).toContain(input.name);
  });
});

test("the newest step's results are cut before anything that the model said", async () => {
  const turns = [...findings(5, [3], 100), { calls: dumps(9, Array(5).fill(900)) }];
  const agent = await agentWith({ contextWindow: 12_000 }, turns);
  await agent.prompt('go');
  expect([findingsIn(agent.last()).length, agent.summaries()]).toEqual([5, 0]);
  expect(agent.last().match(/characters are left out here/g)).toHaveLength(5);
});

test('a result that must be kept does not keep the large ones beside it', async () => {
  const kept = { name: 'dump', input: { name: 'skill', lines: 40, keep: true } };
  const agent = await agentWith({ contextWindow: 12_000 }, [
    { calls: [kept, ...dumps(99, [500])] },
    ...findings(9, [200]),
  ]);
  await agent.prompt('go');
  expect(agent.last()).toContain(rows('skill', 40));
  expect(agent.last()).not.toContain('file_99_0 row 7 ');
});

test('no finding is lost without a real summary, and every request fits and can be sent', async () => {
  const step = fc.record({
    words: fc.oneof(fc.nat(20), fc.nat(2500)),
    sizes: fc.array(fc.oneof(fc.nat(10), fc.nat(900)), { maxLength: 5 }),
    padding: fc.oneof({ arbitrary: fc.constant(0), weight: 5 }, fc.nat(1200)),
  });
  const host = fc.constantFrom(
    [{ contextWindow: 8000 }, 8000],
    [{ contextWindow: 30_000 }, 30_000],
    [{ contextWindow: 1e6, price: PRICE }, 1e6],
    [{ contextWindow: 200_000 }, 9000],
    [{}, 14_000],
  );
  const property = fc.asyncProperty(
    host,
    fc.array(step, { maxLength: 20, size: 'max' }),
    async ([traits, hostWindow], steps) => {
      const turns = steps.map(({ words, sizes, padding }, n) => ({
        text: `${'so '.repeat(words)}\nFINDING_${n}_\n${'so '.repeat(words)}`,
        calls: dumps(n, sizes).map((one) => ({ ...one, input: { ...one.input, padding: rows('pad', padding) } })),
      }));
      const plugins = { ladder: { keep: 2000, floor: 4000 } };
      const agent = await agentWith(traits, turns, { hostWindow, plugins });
      while (agent.accepted.length <= steps.length) await agent.prompt('Go on');
      for (const [turn, request] of agent.accepted.entries()) {
        expect(findingsIn(said(request))).toHaveLength(turn);
        expect(said(request)).toContain('Go on');
        expectSendable(request);
      }
      if (traits.contextWindow === hostWindow) expect(agent.rebuilds()).not.toContain('overflow');
      if (traits.price) expect(agent.summaries()).toBe(0);
      await agent.dispose();
    },
  );
  await fc.assert(property, { numRuns: 20 });
}, 120_000);

test('when no model will summarise, steps stay while they fit, and then go with a word to both sides', async () => {
  const agent = await agentWith({ contextWindow: 8000 }, findings(14, [3], 600), { summary: () => '' });
  await agent.prompt('go');
  for (const [turn, request] of agent.accepted.entries()) {
    expect(sizeOf(request)).toBeLessThan(8000);
    if (findingsIn(said(request)).length < turn) expect(said(request)).toContain('left out with no summary');
  }
  expect(agent.warnings.join()).toContain('hidden without a summary');
});

describe('the way back', () => {
  test.each(['code', 'general', 'minimal', 'bare'])('works under %s, after a resume too', async (preset) => {
    const turns = findings(12, [200, 200]);
    const { agent, session, accepted, last } = await agentWith({ contextWindow: 16_000 }, turns, { extends: preset });
    await session.prompt('go');
    const follow = (request) => call('recall', JSON.parse(/file_0_1.*?recall (\{.*?\})/s.exec(said(request))[1]));
    for (const resume of [false, true]) {
      if (resume) await session.close();
      turns.push(follow);
      await (resume ? await agent.session({ id: session.id }) : session).prompt('Look again');
      expect(accepted.at(-2).tools.map(({ name }) => name)).toContain('recall');
      expect(last().split('Look again').at(-1)).toContain(rows('file_0_1', 150));
    }
  });

  test('reads on through a result that is larger than the window, in pages that arrive whole', async () => {
    const pages = [];
    const readOn = ({ messages }) => {
      pages.push(wordsOf(messages.findLast(({ type }) => type === 'tool')));
      const next = /recall (\{.*?\})/.exec(pages.at(-1));
      return next ? call('recall', JSON.parse(next[1])) : 'done';
    };
    const agent = await agentWith({ contextWindow: 8000 }, [{ calls: dumps(0, [900]) }, ...Array(40).fill(readOn)]);
    await agent.prompt('go');
    expect(pages.map((page) => page.split(/\n\[(?:More|\d+ characters)/)[0]).join('')).toBe(rows('file_0_0', 900));
  });

  test('gives back long arguments and images', async () => {
    const image = {
      type: 'image',
      mediaType: 'image/gif',
      data: 'R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7',
    };
    const shot = { ...dump, name: 'shot', run: () => ({ content: [image] }) };
    const turns = [call('shot', { script: 'click '.repeat(90) }), ...findings(20, [200], 200)];
    const agent = await agentWith({ contextWindow: 12_000 }, turns, { tools: [dump, shot] });
    await agent.prompt('go');
    const [, whole, result] = /- shot .*?recall (\{.*?\}).*?recall (\{.*?\})/.exec(agent.last());
    expect((await agent.call('recall', JSON.parse(whole))).text).toContain('click '.repeat(90));
    expect((await agent.call('recall', JSON.parse(result))).content).toContainEqual(image);
  });

  test('has another name beside a tool of the user that is called recall', async () => {
    const agent = await agentWith({ contextWindow: 8000 }, findings(6, [200]), {
      tools: [dump, { ...dump, name: 'recall' }],
    });
    await agent.prompt('go');
    expect(agent.last()).toContain('named recall_session');
    expect((await agent.call('recall_session', { query: 'file_0_0' })).text).toContain('file_0_0 row');
  });

  test('is offered in the request that follows an overflow', async () => {
    const agent = await agentWith({}, [{ calls: dumps(0, [900]) }], { hostWindow: 5000 });
    await agent.prompt('go');
    expect(agent.accepted.at(-1).tools.map(({ name }) => name)).toContain('recall');
  });
});

test('an overflow beside a large system prompt keeps the request, and room to work in', async () => {
  const options = { hostWindow: 9000, instructions: rows('rule', 750) };
  const agent = await agentWith({}, findings(8, [60]), options);
  expect((await agent.prompt('Mend the parser')).text).toBe('done');
  expect(agent.last()).toContain('Mend the parser');
  expect(findingsIn(agent.last())).toHaveLength(8);
});

test('the notes of a later plugin are counted, whatever its stage', async () => {
  const agent = await agentWith({ contextWindow: 12_000 }, [{ calls: dumps(0, [800]) }, 'seen']);
  await agent.prompt('go');
  agent.scope.on('context', (notes) => [...notes, { text: rows('late', 600) }], { stage: Stage.last + 1 });
  await agent.prompt('on');
  expect(sizeOf(agent.accepted.at(-1))).toBeLessThan(12_000);
});

test('a session that 0.1.0 compacted opens, goes on, and can be compacted again', async () => {
  const stored = released('compacted.jsonl');
  const turns = [call('recall', { query: 'old_0' }), ...findings(12, [200])];
  const { agent, session, accepted, last } = await agentWith({ contextWindow: 8000 }, turns);
  await session.log.append(
    ...stored
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  );
  await session.close();
  await (await agent.session({ id: session.id })).prompt('go');
  for (const request of accepted) expectSendable(request);
  expect(said(accepted[0])).toMatch(/They said hello.*Dump six.*old_7 ends/s);
  expect(said(accepted[1])).toContain('old_0 begins');
  expect(last()).toMatch(/They said hello.*- dump n=7.*FINDING_11_/s);
});

test('the record of a failed call says what failed', async () => {
  const content = `${rows('passing', 40)}\n  1) rejects an expired token\n${rows('trace', 40)}\n[Exit status 1]`;
  const failing = { ...dump, name: 'tests', run: () => ({ content, isError: true }) };
  const turns = [call('tests', {}), ...findings(8, [300, 300])];
  const { prompt, last } = await agentWith({ contextWindow: 9000 }, turns, { tools: [dump, failing] });
  await prompt('Go');
  expect(last()).toContain('failed, ending "[Exit status 1]", with "1) rejects an expired token", 82 lines');
});

test('large results in the newest step are cut before a small, older one loses its excerpt', async () => {
  const turns = [call('dump', { name: 'expiry', lines: 30 }), { calls: dumps(0, [700, 700, 700]) }];
  const { prompt, last, rebuilds } = await agentWith({ contextWindow: 16_000 }, turns);
  await prompt('Look into expiry');
  expect(rebuilds()).toEqual(['window']);
  expect(last()).toContain('expiry row 3 holds nothing');
  expect(last()).toContain('characters are left out here');
});
