import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { testAgent } from '../support/agent.ts';
import { fromCondaForge } from '../support/programs.ts';

const offered = async ({ scope }) => (await scope.get('toolbox').survey(scope)).hidden.map(({ name }) => name);

test('ast_grep is offered where installed, matches by syntax and keeps to the rules', {
  timeout: 600_000,
}, async () => {
  const agent = await testAgent({
    extends: 'code',
    env: { PATH: dirname(await fromCondaForge('ast-grep', ['ast-grep'])) },
    plugins: { permissions: { deny: ['read(private/**)'] } },
    files: { 'a.ts': '// log(1)\nlog(2, 3);\n', 'private/b.ts': 'log(4)', 'sgconfig.yml': 'not: [a config' },
  });
  const find = async (input) => (await agent.call('ast_grep', input)).text;
  expect(await find({ pattern: 'log($$$A)' })).toMatch(/^a.ts:2:log\(2, 3\);\n\[Any file .* is withheld/);
  expect(await find({ pattern: 'absent()' })).toMatch(/^No matches/);
  expect(await find({ pattern: 'a', language: 'klingon' })).toContain('klingon');
  expect(await offered(agent)).toContain('ast_grep');
  expect(await offered(await testAgent({ extends: 'code', env: { PATH: '' } }))).not.toContain('ast_grep');
});
