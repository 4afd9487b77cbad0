import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

/** As the command does, with `--trust`. */
const FOUND = { discover: true, trust: true, extends: undefined };

test.each([
  ['tenon.config.json', '\uFEFF{\r\n  // mine\r\n  "model": "a/b",\r\n}\r\n'],
  ['tenon.config.yml', '\uFEFF\r\n---\r\nmodel: a/b\r\nplugins:\r\ninstructions:\r\n'],
  ['Tenon.Config.YAML', 'model: a/b'],
  ['.tenon/config.yaml', 'model: a/b'],
  ['package.json', '{ "name": "x", "tenon": { "model": "a/b" } }'],
])('reads %s', async (name, text) => {
  const { scope } = await testAgent({ files: { [name]: text }, ...FOUND, model: undefined });
  expect(scope.get('settings').model).toBe('a/b');
});

test.each([
  ['modle: a/b', /tenon\.config\.yaml: modle: unknown key\. Did you mean "model"\?/],
  ['plugins: { loop: { maxTurn: 1 } }', /tenon\.config\.yaml: plugins\.loop\.maxTurn: .*"maxTurns"/],
  ['plugins: { models: { a/b: { contextwindow: 1 } } }', /plugins\.models\.a\/b\.contextwindow: .*"contextWindow"/],
  ['plugins: { loop: { maxTurns: many } }', /tenon\.config\.yaml: plugins\.loop\.maxTurns: .*expected/],
  ['plugins: { loop: { timeout: "1.000" } }', /plugins\.loop\.timeout: .*expected number/],
  ['plugins: { lop: true }', /plugins\.lop: there is no such plugin\. Did you mean "loop"/],
  ['plugins: { lop: false }', /plugins\.lop: there is no such plugin\. Did you mean "loop"/],
  ['permissions: { deny: [bash] }', /permissions: unknown key\. Did you mean "plugins\.permissions"/],
  ['plugins: { fixtures2: true }', /no such plugin\. To install it/],
  ['plugins: { ./gone.ts: true }', /plugins\["\/.*gone\.ts"\]: there is no such plugin/],
  ['system: a\nmodel:\u00a0a/b\nhelper: a/c', /line 2 has a non-breaking space/],
  ['plugins:\n  loop:\n    timeout:\u00a05', /line 3 has a non-breaking space/],
  ['plugins: { sessions: false }', /"[\w-]+" needs the "sessions" service/],
  ['plugins: { sessions: { store: "${NOPE}" } }', /plugins\.sessions\.store: NOPE is not set/],
  ['extends: minimol', /extends: .*Did you mean "minimal"/],
  ['extends: ./tenon.config.yaml', /extend each other/],
  ['model: [', /tenon\.config\.yaml: /],
  ['- model', /expected a map/],
])('%s is a usage error that says why', async (text, message) => {
  await expect(testAgent({ files: { 'tenon.config.yaml': text }, ...FOUND })).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringMatching(message),
  });
});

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
