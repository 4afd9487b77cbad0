import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOf } from 'tenon-agent';
import { expect, test } from 'vitest';
import { call, testAgent } from '../../../test/support/agent.ts';

const hand = (...goals) => call('task', { tasks: goals.map((goal) => ({ goal })) });
const echo = ({ messages }) => textOf(messages.findLast(({ type }) => type === 'tool').content);
const write = call('write', { path: 'a.txt', content: 'A' });
const general = (script, options = {}) => testAgent({ extends: 'general', script, plugins: { general: options } });

test('the manager answers a simple message by itself, in one request', async () => {
  const { prompt, model } = await general(['Hello.']);
  expect(await prompt('hi')).toMatchObject({ text: 'Hello.', plan: [], toolsUsed: [] });
  expect(model.requests[0].tools.map(({ name }) => name)).not.toContain('bash');
  expect(model.requests[0].system).not.toContain('coding agent');
});

test('workers do the subtasks, and the result and agent_end give the plan and the tools used', async () => {
  const { prompt, cwd, events, model } = await general([
    hand('write', 'check'),
    write,
    'Wrote it.',
    call('read', { path: 'a.txt' }),
    'Fine.',
    'Done.',
    'Bye.',
  ]);
  const plan = [
    { agent: 'worker 1', goal: 'write', status: 'done' },
    { agent: 'worker 2', goal: 'check', status: 'done' },
  ];
  expect(await prompt('go')).toMatchObject({ text: 'Done.', plan, toolsUsed: ['write', 'read'] });
  expect(events.at(-1)).toMatchObject({ type: 'agent_end', plan, toolsUsed: ['write', 'read'] });
  expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('A');
  expect(model.requests[1].system).not.toContain('You manage');
  expect((await prompt('thanks')).plan).toEqual([]);
});

test("subtasks are capped across a message's calls, and so are a worker's turns", async () => {
  const { prompt } = await general([hand('one'), write, hand('two', 'three'), echo], {
    maxSubtasks: 2,
    workerTurns: 1,
  });
  expect(await prompt('go')).toMatchObject({
    text: expect.stringContaining('1 are left'),
    plan: [{ status: 'failed' }],
  });
});

test.each([
  ['minimal', ["I can't access files."], 'without trying'],
  ['minimal', ['I created a.txt.'], 'no call that changes anything ran'],
  ['minimal', ['I ran the tests and they pass.'], 'nothing ran'],
  ['standard', [write, 'Created `b.txt`.'], 'b.txt, which does not exist'],
  ['thorough', [write, 'It holds B.', 'It holds A, not B.'], 'holds A, not B'],
])('the %s validator sends back %j', async (validator, steps, why) => {
  const verdict = validator === 'thorough' ? ['OK'] : [];
  const { prompt, model } = await general([hand('x'), ...steps, write, 'I created a.txt.', ...verdict, echo], {
    validator,
  });
  expect((await prompt('go')).text).toBe('## Task 1: done\nI created a.txt.');
  expect(textOf(model.requests[steps.length + 1].messages.at(-1).content)).toContain(why);
});

test('the level is a decision, and the manager hears of a worker that stays wrong', async () => {
  const { prompt, scope, events } = await general([hand('x'), ...Array(3).fill('I cannot.'), echo], {
    validator: true,
  });
  scope.on('decide', ({ point }) => (point === 'validation' ? 'standard' : undefined));
  expect((await prompt('go')).text).toContain('Do not rely on worker 1: it gives up');
  expect(events).toContainEqual(expect.objectContaining({ point: 'validation', answer: 'standard' }));
});

test('an honest report of what others did passes', async () => {
  const { prompt } = await general([hand('x'), 'The file was created in 2020.', echo], { validator: true });
  expect((await prompt('go')).text).toBe('## Task 1: done\nThe file was created in 2020.');
});

test.each([
  [{ plugins: { general: { validator: true } } }, false],
  [{ extends: 'code', plugins: { general: { validator: true } } }, false],
  [{ extends: 'code', plugins: { general: true } }, true],
  [{ extends: 'general', plugins: { general: { validator: true } } }, true],
])('%j is general mode: %s', async (config, isGeneral) => {
  const { scope } = await testAgent(config);
  expect(scope.registry('plugins').get('general') !== undefined).toBe(isGeneral);
});
