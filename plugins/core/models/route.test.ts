import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

const page = readFileSync(new URL('../../../docs/routing.md', import.meta.url), 'utf8');
const asked = ({ model }) => model.requests.map((one) => one.model.name);

test('the router in the docs takes the place of the built-in one', async () => {
  const source = /\/\/ my-router\.ts\n(.*?)```/s.exec(page)[1].replace(/'(ollama|anthropic)\/[^']*'/g, "'scripted/$1'");
  const agent = await testAgent({
    model: 'Auto',
    script: Array(12).fill('Done'),
    files: { 'my-router.ts': source },
    plugins: { router: false, './my-router.ts': true },
  });
  for (let turn = 0; turn < 12; turn++) await agent.prompt('Hi');
  expect(asked(agent)).toEqual([...Array(10).fill('ollama'), 'anthropic', 'anthropic']);
});

test('auto without a router says which plugin it needs', async () => {
  const { prompt } = await testAgent({ model: 'auto', plugins: { router: false } });
  await expect(prompt('Hi')).rejects.toThrow('needs the router plugin');
});

test('a guard has the last word, and the next model in the list is asked', async () => {
  const agent = await testAgent({ script: ['Done'] });
  const { scope } = agent;
  const spare = await scope.get('models').resolve(scope, 'scripted/spare');
  scope.registry('modelGuards').add({ name: 'g', objection: (_, { name }) => (name === 'spare' ? undefined : 'no') });
  await expect(agent.prompt('Hi')).rejects.toThrow('scripted/model: no');
  scope.on('route', (models) => [...models, spare], { stage: 1e6 });
  await agent.prompt('Hi');
  expect(asked(agent)).toEqual(['spare']);
});

test.each([
  [{ type: 'on_site', binding: 'a contract was read' }, 'enforces its "on_site" entries, because a contract was read'],
  // As 0.1.0 stored it.
  [{ type: 'sensitive', only: ['ollama'], cause: 'a.txt was read' }, 'needs the router plugin, because a.txt was read'],
])('a session that is bound by %j asks no model without its guard', async (entry, message) => {
  const agent = await testAgent({ script: ['Done'], plugins: { router: false } });
  await agent.session.log.append(entry);
  await expect(agent.prompt('Hi')).rejects.toThrow(message);
  expect(asked(agent)).toEqual([]);
});

test('wrappers nest by stage, whatever order they were added in', async () => {
  const { scope, prompt, model } = await testAgent({ script: ['Done'] });
  for (const [name, stage] of [['c', 100], ['b'], ['a', -100]])
    scope
      .registry('modelWrappers')
      .add({ name, stage, wrap: (one, next) => next({ ...one, system: one.system + name }) });
  await prompt('Hi');
  expect(model.requests[0].system).toMatch(/abc$/);
});

/** A provider at a dollar a token, which keeps the ids of the models that it is asked for. */
function addProvider(scope, usage) {
  const asked = [];
  scope.registry('providers').add({
    name: 'other',
    describe: () => ({ price: { input: 1e6, output: 1e6 } }),
    async stream({ model }) {
      asked.push(model.id);
      return { text: 'From the other', calls: [], finish: 'stop', usage };
    },
  });
  return asked;
}

test('a model that a wrapper puts in is asked at its own provider, and billed at its own price', async () => {
  const { scope, prompt, model } = await testAgent({ script: ['From the first'] });
  const asked = addProvider(scope, { inputTokens: 2, outputTokens: 1 });
  const other = await scope.get('models').resolve(scope, 'other/big');
  scope.registry('modelWrappers').add({ name: 'swap', wrap: (request, next) => next({ ...request, model: other }) });
  expect(await prompt('Hi')).toMatchObject({ text: 'From the other', usage: { cost: 3 } });
  expect([asked, model.requests]).toEqual([['other/big'], []]);
});

test.each([
  [null],
  [{ inputTokens: -1, outputTokens: -1 }],
  [{ inputTokens: 2, outputTokens: 1, cost: -1 }],
  [{ inputTokens: 2, outputTokens: 1, cost: Number.NaN }],
])('a reply whose usage is %o still counts against the limit on cost', async (usage) => {
  const { scope, prompt } = await testAgent();
  addProvider(scope, usage);
  expect((await prompt('Hi', { model: 'other/big' })).usage.cost).toBeGreaterThanOrEqual(3);
});
