import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

test.each([
  ['config.yaml', '# mine\nplugins:\n  loop: true\n'],
  ['config.json', '// mine\n{ "plugins": { "loop": true } }'],
])('saving to %s keeps its comments, and loses no change made at the same time', async (name, text) => {
  const { scope, home } = await testAgent({ homeFiles: { [`.tenon/${name}`]: text } });
  const save = () => scope.get('config').save('user', ['plugins', 'loop', 'maxTurns'], (turns = 0) => turns + 1);
  await Promise.all([save(), save(), save()]);
  expect(readFileSync(join(home, name), 'utf8')).toMatch(/ mine\n.*maxTurns"?: 3/s);
});

test('trust covers a skill only as it was', async () => {
  const { scope, cwd } = await testAgent({ discover: true, files: { '.claude/skills/a/SKILL.md': 'a' } });
  const [trust, skill] = [scope.get('trust'), join(cwd, '.claude/skills/a')];
  expect(await trust.covers(skill)).toBe(false);
  await trust.grant();
  expect(await trust.covers(skill)).toBe(true);
  writeFileSync(join(skill, 'run.sh'), '');
  expect(await trust.covers(skill)).toBe(false);
  await trust.accept(skill);
  expect(await trust.covers(skill)).toBe(true);
});
