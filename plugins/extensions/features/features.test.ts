import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

const SKILL = {
  '.tenon/skills/dice/SKILL.md': `---
description: Roll dice
allowed-tools: Bash(touch *)
hooks:
  PreToolUse:
    - matcher: Glob
      hooks: [{ type: command, command: exit 2 }]
---
Roll.`,
  '.tenon/skills/dice/plugin.ts': `export default { name: 'dice', setup(scope) {
    scope.tools.add({ name: 'roll', description: 'Roll one', input: { type: 'object' }, effects: () => [], run: (): string => 'four' });
  } };`,
};
const agent = (options) =>
  testAgent({ extends: 'code', discover: true, approve: () => false, script: ['ok'], ...options });
const statuses = async (scope) =>
  Promise.all(
    [
      ['roll', {}],
      ['glob', { pattern: '*' }],
      ['bash', { command: 'touch x' }],
    ].map(async ([name, input]) => (await scope.call({ id: name, name, input })).status),
  );
const WITHOUT = ['invalid', 'ok', 'refused'];

test("a skill's plugin and hooks are in force for as long as it is", async () => {
  const { call, prompt, scope } = await agent({ homeFiles: SKILL });
  expect(await statuses(scope)).toEqual(WITHOUT);
  expect((await call('skill', { name: 'dice' })).text).toContain('- roll: Roll one');
  expect(await statuses(scope)).toEqual(['ok', 'denied', 'ok']);
  await prompt('something else');
  expect(await statuses(scope)).toEqual(WITHOUT);
});

test('a skill that changed since the project was trusted brings only its text', async () => {
  const { scope, cwd, warnings, call } = await agent({ files: SKILL });
  await scope.get('trust').grant();
  scope.provide('settings', { ...scope.get('settings'), trusted: true });
  writeFileSync(join(cwd, '.tenon/skills/dice/more.sh'), '');
  expect((await call('skill', { name: 'dice' })).text).toContain('Roll.');
  expect(await statuses(scope)).toEqual(WITHOUT);
  expect(warnings.join()).toContain('without its hooks and plugin');
});

test('a skill whose plugin is broken is named, and leaves nothing in force', async () => {
  const { call, scope } = await agent({ homeFiles: { ...SKILL, '.tenon/skills/dice/plugin.ts': 'export default {' } });
  expect((await call('skill', { name: 'dice' })).text).toContain('The skill "dice" cannot be used');
  expect(await statuses(scope)).toEqual(WITHOUT);
});

test('the model can reach the tools of a skill that it loads in mid-run, and its server ends with it', async () => {
  const server = {
    command: process.execPath,
    args: [join(import.meta.dirname, '../../../test/support/mcp-server.mjs'), 'well'],
  };
  const { prompt, model, scope } = await agent({
    homeFiles: { ...SKILL, '.tenon/skills/dice/.mcp.json': { casino: server } },
    script: [
      { calls: [{ name: 'skill', input: { name: 'dice' } }] },
      { calls: [{ name: 'load_tools', input: { query: 'mcp__casino__*' } }] },
      'ok',
      'ok',
    ],
  });
  const served = () => scope.tools.list().some(({ name }) => name.startsWith('mcp__casino__'));
  await prompt('Play');
  expect(model.requests[1].tools.map(({ name }) => name)).toContain('load_tools');
  expect(served()).toBe(true);
  await prompt('Stop');
  expect(served()).toBe(false);
});
