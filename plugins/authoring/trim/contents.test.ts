import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { contentsOf } from './contents.ts';
import { filesOf } from './found.ts';

test('a plugin that would hide a needed built-in of the same name is refused', async () => {
  const files = { 'mine.mjs': "export default { name: 'driver', setup() {} };" };
  const { agent } = await testAgent({ files, plugins: ['./mine.mjs'] });
  await expect(contentsOf(agent.scope)).rejects.toThrow(/mine\.mjs is named "driver", like a built-in/);
});

test.each([
  [{ instructions: () => 'Help' }, 'Instructions that are a function'],
  [{ guardrails: { output: './cards.ts' } }, 'plugins.guardrails.output.0 names a module'],
])('code that the build would lack is refused', async (config, why) => {
  const { agent } = await testAgent(config);
  await expect(contentsOf(agent.scope)).rejects.toThrow(why);
});

test('a build takes the imports that a run would read, and names the others', async () => {
  const numbered = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, at) => make(at + 1)));
  const many = numbered(60, (at) => [`many/${at}.md`, 'A rule']);
  const files = {
    ...numbered(7, (at) => [`deep/${at}.md`, `@${at + 1}.md`]),
    ...many,
    'huge.txt': 'x'.repeat(2 ** 20 + 1),
    'AGENTS.md': '@deep/1.md @huge.txt',
    'FOOTGUNS.md': `@${Object.keys(many).join(' @')}`,
  };
  const { scope, warnings } = await testAgent({ files, discover: true, plugins: { instructions: true } });
  const names = (await filesOf(scope, 'instructions', {}, new AbortController().signal)).map(({ name }) => name);
  const count = (start) => names.filter((name) => name.startsWith(start)).length;
  expect(['deep', 'many', 'huge'].map(count)).toEqual([5, 50, 0]);
  expect(warnings.join()).toMatch(/@huge.txt.*1 MiB.*@6.md.*5 levels.*@many\/51.md.*50 others/);
});
