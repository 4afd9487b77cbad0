import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineTool, z } from 'tenon-agent';
import type { HarnessOptions } from 'tenon-agent/testing';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

const skill = (fields: string, body = 'BODY') => `---\n${fields}\n---\n${body}\n`;
const at = (name: string) => `.tenon/skills/${name}/SKILL.md`;
const look = defineTool({
  name: 'look',
  description: 'Look at a file',
  input: z.object({ path: z.string() }),
  effects: ({ path }) => [{ kind: 'read', target: path }],
  run: () => 'seen',
});

async function start(options: HarnessOptions = {}) {
  const made = await testAgent({
    plugins: ['skills', 'commands', 'shell'],
    discover: true,
    tools: [look],
    approve: () => false,
    script: ['ok', 'ok', 'ok'],
    ...options,
  });
  const sent = (index = -1) => {
    const request = made.model.requests.at(index);
    return `${request?.system}${JSON.stringify(request?.messages.map((message) => message.type !== 'assistant' && message.content))}`;
  };
  const found = async () =>
    (await made.scope.get('skills').survey(made.scope)).skills.filter(({ shipped }) => !shipped);
  return { ...made, sent, found };
}

test('with no skills there is no tool and no token', async () => {
  const { prompt, model } = await start();
  await prompt('hi');
  expect(JSON.stringify(model.requests[0])).not.toMatch(/skill/i);
});

test('the description is in the prompt, the body comes on request, and the files can then be read', async () => {
  const { prompt, sent, call, home } = await start({
    homeFiles: {
      [at('pdf')]: skill('description: Merge PDFs', 'Run {baseDir}/a.py on $0'),
      '.tenon/skills/pdf/scripts/a.py': '',
    },
  });
  await prompt('hi');
  expect(sent()).toContain('- pdf: Merge PDFs');
  expect(sent()).not.toContain('a.py');
  const path = join(home, 'skills/pdf/scripts/a.py');
  expect((await call('skill', { name: 'pdf', args: 'x' })).text).toMatch(
    new RegExp(`Run ${home}/skills/pdf/a.py on x.*scripts/a.py`, 's'),
  );
  expect((await call('look', { path })).status).toBe('ok');
  expect((await call('look', { path: join(home, '../other') })).status).toBe('refused');
  expect((await call('skill', { name: 'pdf', args: 'x' })).text).toContain('loaded already');
});

test('skills as people really write them load', async () => {
  const { found, cwd } = await start({
    files: {
      [at('a')]:
        `\ufeff${skill('name: My Skill\ndescription: Use when: <testing>\nmetadata: {n: 1}\ntags: [x]')}`.replaceAll(
          '\n',
          '\r\n',
        ),
      [at('a/inner')]: '# Title\n\nFirst paragraph.\n\nSecond.',
      '.tenon/skills/group/b/SKILL.MD': skill('name: ns:b\ndescription: |\n  Two\n  lines\nwhen_to_use: Often.'),
      [at('c')]: skill(`name: My Skill\ndescription: ${'x'.repeat(5000)}`),
      '.agent/skills/d/skill.json': '// Typed by hand\n{ "name": "d", "description": "From JSON", }',
      '.agent/skills/d/prompt.md': 'BODY',
      'shared/e/SKILL.md': skill('description: Linked folder'),
      'shared/f.md': skill('description: Linked file'),
      '.tenon/skills/f/x': '',
    },
  });
  symlinkSync('../../shared/e', join(cwd, '.tenon/skills/e'));
  symlinkSync('../../../shared/f.md', join(cwd, at('f')));
  expect(Object.fromEntries((await found()).map(({ name, description }) => [name, description]))).toEqual({
    'my-skill': 'Use when: <testing>',
    inner: 'First paragraph.',
    'ns:b': 'Two lines Often.',
    c: 'x'.repeat(1536),
    d: 'From JSON',
    e: 'Linked folder',
    f: 'Linked file',
  });
});

test('each broken skill is named once with its cause, and costs only itself', async () => {
  const { prompt, sent, warnings, cwd, call } = await start({
    files: {
      [at('fine')]: skill('description: FINE'),
      [at('code')]: '---js\n{}\n---\n',
      [at('empty')]: '',
      [at('flag')]: skill('user-invocable: maybe'),
      [at('yaml')]: skill('name: [open'),
      '.tenon/skills/json/skill.json': '{',
      '.tenon/skills/json/prompt.md': 'x',
      '.tenon/skills/zip.skill': 'text',
      '.tenon/skills/leak/x': '',
      '.env': 'SECRET',
    },
    homeFiles: { 'private/SKILL.md': 'SECRET', [at('fine')]: skill('description: Mine') },
  });
  symlinkSync('nowhere', join(cwd, '.tenon/skills/gone'));
  symlinkSync('../../../.env', join(cwd, at('leak')));
  symlinkSync('../../../home/private', join(cwd, '.tenon/skills/out'));
  await prompt('a');
  await prompt('b');
  expect(sent().match(/FINE|SECRET|Mine/g)).toEqual(['FINE']);
  const causes = [
    /gone.*link to nothing/,
    /leak.*another kind/,
    /out .*out of the project/,
    /code.*only YAML/,
    /empty.*is empty/,
    /flag.*true or false/,
    /skill\.json: line 1 is not valid JSON/,
    /yaml.*not YAML/,
    /zip.*not a ZIP/,
    /fine.*same name/,
  ];
  expect(warnings).toEqual(causes.map((cause) => expect.stringMatching(cause)));
  expect((await call('skill', { name: 'yaml' })).text).toContain('not YAML');
});

test('an edit is seen at the next message, and a damaged cache changes nothing', async () => {
  const { prompt, sent, cwd, home, found } = await start({ files: { [at('a')]: skill('description: OLD') } });
  await prompt('a');
  writeFileSync(join(cwd, at('a')), skill('description: NEW'));
  await prompt('b');
  expect(sent().match(/OLD|NEW/g)).toEqual(['OLD', 'NEW']);
  await found();
  for (const name of readdirSync(join(home, 'cache/resources')))
    writeFileSync(join(home, 'cache/resources', name), '{"ver');
  expect(await found()).toMatchObject([{ description: 'NEW' }]);
});

test('however many there are, the catalogue stays small, and those that fit are offered once', async () => {
  const { prompt, sent, scope, call, events, model } = await start();
  for (let n = 0; n < 1000; n++)
    scope
      .registry('skills')
      .add({ name: `report-${n}`, description: `Publish the weekly report of service ${n}.`, body: 'x' });
  scope.registry('skills').add({ name: 'zebra', description: 'Rotates database passwords.', body: 'x' });
  scope.registry('skills').add({ name: 'yak', description: 'Shaves a yak.', body: 'x' });
  await prompt('rotate the password');
  await prompt('rotate it again');
  expect(sent().match(/- \w+: [^.]*/g)).toEqual(['- zebra: Rotates database passwords']);
  expect(sent().length).toBeLessThan(8000);
  expect(model.requests[1]?.system).toBe(model.requests[0]?.system);
  expect(events).toContainEqual(expect.objectContaining({ type: 'decision', point: 'skills', by: 'rule' }));
  expect((await call('skill', { query: 'shaving' })).text).toBe('- yak: Shaves a yak.');

  scope.on('decide', () => ['report-7']);
  await prompt('weekly report');
  expect(sent().match(/- report-\d+/g)).toEqual(['- report-7']);
});

test('a skill with paths is offered only once they are touched', async () => {
  const { prompt, sent, model, cwd } = await start({
    files: { [at('sql')]: skill('description: QUERIES\npaths: "*.sql"') },
    approve: () => true,
  });
  model.steps.unshift({ calls: [{ name: 'look', input: { path: join(cwd, 'db/a.sql') } }] });
  await prompt('queries');
  expect([sent(0).includes('QUERIES'), sent(1).includes('QUERIES')]).toEqual([false, true]);
});

test('a skill can be for the user alone or for the model alone, and wins over a command', async () => {
  const { prompt, sent, call } = await start({
    files: {
      [at('ship')]: skill('description: SHIPS\ndisable-model-invocation: yes', 'SKILL $ARGUMENTS'),
      [at('lore')]: skill('description: LORE\nuser-invocable: off'),
      '.tenon/commands/ship.md': 'COMMAND',
    },
  });
  await prompt('/ship now');
  expect(sent().match(/SHIPS|LORE|SKILL now|COMMAND/g)).toEqual(['LORE', 'SKILL now']);
  expect((await call('skill', { name: 'ship' })).text).toContain('Only the user');
  await expect(prompt('/lore')).rejects.toThrow('for the model alone');
});

test.each([
  [true, 'ok'],
  [false, 'refused'],
])('pre-approvals need trust (%s), refusals do not, and both end with the next message', async (trust, status) => {
  const fields = 'allowed-tools: Read Bash(touch a:*)\ndisallowed-tools: Bash(echo *)';
  const { prompt, call } = await start({ trust, files: { [at('a')]: skill(fields) } });
  const statuses = async () => [
    (await call('bash', { command: 'touch a' })).status,
    (await call('bash', { command: 'echo a' })).status,
  ];
  await prompt('/a');
  expect(await statuses()).toEqual([status, 'denied']);
  expect((await call('bash', { command: 'touch a; touch b' })).status).toBe('refused');
  await prompt('next');
  expect(await statuses()).toEqual(['refused', 'ok']);
});

test.each([
  [true, 'ok'],
  [false, 'refused'],
])("a pikaara skill's allow globs need trust (%s)", async (trust, status) => {
  const { prompt, call } = await start({
    trust,
    files: { '.pikaara/skills/a/SKILL.md': skill('allow: ["touch a*"]') },
  });
  await prompt('/a');
  expect((await call('bash', { command: 'touch ab' })).status).toBe(status);
  expect((await call('bash', { command: 'touch b' })).status).toBe('refused');
});

test.each([
  [{ '.agent/commands/a.md': skill('tools: [fs.read, git.status]') }],
  [{ '.agent/skills/a/skill.json': '{"tools": ["fs.read", "git.status"]}', '.agent/skills/a/prompt.md': 'BODY' }],
])('tools restricts until the next message (%#)', async (files) => {
  const { prompt, call } = await start({ extends: 'code', approve: () => true, files });
  const denied = async (name, input) => (await call(name, input)).status === 'denied';
  await prompt('/a');
  expect([await denied('read', { path: '.' }), await denied('bash', { command: 'git status -s' })]).toEqual([
    false,
    false,
  ]);
  for (const command of ['ls', 'git status; touch x', 'git status > x'])
    expect(await denied('bash', { command }), command).toBe(true);
  expect(await denied('write', { path: 'x', content: '' })).toBe(true);
  await prompt('next');
  expect(await denied('write', { path: 'x', content: '' })).toBe(false);
});

test('a tools field that names no tool is reported, and restricts nothing', async () => {
  const { prompt, call, warnings } = await start({ files: { [at('a')]: skill('tools: [claude-code, c++]') } });
  await prompt('/a');
  expect([(await call('look', { path: 'a' })).status, warnings.join()]).toEqual([
    'ok',
    expect.stringContaining('nothing is restricted'),
  ]);
});

test('model, effort and directive count while it is active, and a keyword keeps it so', async () => {
  const { prompt, model, sent } = await start({
    files: {
      [at('a')]: skill('model: big\neffort: max\nkeywords: deploy'),
      '.tenon/skills/a/directive.md': 'BE CAREFUL',
    },
  });
  for (const message of ['/a', 'deploy it', 'thanks']) await prompt(message);
  expect(model.requests.map((request) => `${request.model.name} ${request.model.thinking}`)).toEqual([
    'big xhigh',
    'big xhigh',
    'model undefined',
  ]);
  expect(sent()).toMatch(/BE CAREFUL.*No longer applies: Directive of the skill a/s);
});

test("an activator's additions end with the skill, and one that fails leaves nothing", async () => {
  const { prompt, scope, sent } = await start({ files: { [at('a')]: skill('context: fork'), [at('b')]: 'B' } });
  scope.registry('activators').add({
    name: 'extras',
    activate(activation) {
      activation.scope.tools.add({ ...look, name: 'extra' });
      if (activation.fields.text('context') !== 'fork') throw new Error('no fork');
      activation.content = [{ type: 'text', text: 'FORKED' }];
    },
  });
  await prompt('/a');
  expect([sent().includes('FORKED'), scope.tools.get('extra')?.name]).toEqual([true, 'extra']);
  await expect(prompt('/b')).rejects.toThrow('The skill "b" cannot be used: no fork');
  expect([scope.tools.get('extra'), scope.get('templates').active(scope)]).toEqual([undefined, []]);
});

test("a root's skills answer to its name, and go with it", async () => {
  const { prompt, scope, cwd, sent, found } = await start({
    files: { 'p/skills/a/SKILL.md': 'In ${CLAUDE_PLUGIN_ROOT}!' },
  });
  const undo = scope.registry('roots').add({ name: 'kit', path: join(cwd, 'p'), trust: 'user' });
  await prompt('/kit:a');
  expect(sent()).toContain(`In ${cwd}/p!`);
  undo();
  expect(await found()).toEqual([]);
});

test('an active skill is given again if the history loses it', async () => {
  const { call, session, scope } = await start({ files: { [at('a')]: skill('description: A') } });
  const notes = () => scope.waterfall('context', [], { signal: new AbortController().signal });
  await call('skill', { name: 'a' });
  await notes();
  await session.log.branchFrom(null);
  expect(await notes()).toContainEqual({ text: expect.stringContaining('BODY') });
});

test('a rule can deny one skill, or the tool and its catalogue', async () => {
  const files = { [at('a')]: 'A', [at('b')]: 'B' };
  const one = await start({ files, plugins: { skills: true, permissions: { deny: ['Skill(a *)'] } } });
  const statuses = [await one.call('skill', { name: 'a' }), await one.call('skill', { name: 'b' })];
  expect(statuses.map(({ status }) => status)).toEqual(['denied', 'ok']);
  const all = await start({ files, plugins: { skills: true, permissions: { deny: ['Skill'] } } });
  await all.prompt('hi');
  expect(JSON.stringify(all.model.requests[0])).not.toMatch(/skill/i);
});

test('the skill that the catalogue names is the one that loads, not one inside another', async () => {
  const { call, scope } = await testAgent({
    plugins: ['skills'],
    discover: true,
    files: {
      '.tenon/skills/kit/SKILL.md': 'A kit',
      '.tenon/skills/kit/examples/deploy/SKILL.md': 'Only an example',
      '.claude/skills/deploy/SKILL.md': 'The real one',
    },
  });
  expect((await call('skill', { name: 'deploy' })).text).toContain('The real one');
  const { skills } = await scope.get('skills').survey(scope);
  expect(skills.find(({ name }) => name === 'deploy').description).toBe('The real one');
});

const THREE = Object.fromEntries(['ant', 'bee', 'cow'].map((name) => [at(name), skill(`description: About ${name}`)]));

test.each([
  [{ skills: { off: ['Ant'] } }, 'bee cow'],
  [{ skills: { only: ['ant', 'b*'], off: ['ant'] } }, 'bee'],
  [{ skills: true, permissions: { deny: ['skill(ant)'] } }, 'bee cow'],
])('with %j the model knows only of %s', async (plugins, names) => {
  const { prompt, sent, call } = await start({ files: THREE, plugins });
  await prompt('hi');
  expect(
    sent()
      .match(/(?<=About )\w+/g)
      ?.join(' '),
  ).toBe(names);
  expect((await call('skill', { query: 'about' })).text).not.toContain('ant');
  for (const name of ['ant', '/ANT']) expect((await call('skill', { name })).status).not.toBe('ok');
});

test.each([
  ['', true],
  [' --project', true],
  [' --project', false],
])('a skill is turned off%s and on again, in the config and in the session (trust: %s)', async (flag, trust) => {
  const { prompt, sent, scope } = await start({ files: THREE, trust });
  const run = (line) => scope.get('slash').run(scope, line, new AbortController().signal);
  const [file] = (await run(`/skill disable ant${flag}`)).data.files;
  expect(readFileSync(file, 'utf8')).toMatch(/off:\s+- ant/);
  await expect(prompt('/ant')).rejects.toThrow('tenon skill enable ant');
  await expect(run('/skill disable amt')).rejects.toThrow('Did you mean "ant"');
  await prompt('hi');
  expect(sent()).not.toContain('About ant');
  await run('/skill enable ant');
  expect(readFileSync(file, 'utf8')).not.toContain('ant');
  await prompt('hi');
  expect(sent()).toContain('About ant');
});

test.each([30, 60, 100, 150])('%i long descriptions are cut evenly, and fill the budget', async (count) => {
  const { prompt, scope, model } = await start();
  const description = 'Publishes the weekly report of one service, with its costs and its incidents. '.repeat(5);
  for (let n = 0; n < count; n++) scope.registry('skills').add({ name: `report-${n}`, description, body: 'x' });
  await prompt('hi');
  const lines = model.requests[0].system.match(/^- report-.*/gm);
  expect(lines).toHaveLength(count);
  expect(new Set(lines.map((line) => line.replace(/.*: /, ''))).size).toBe(1);
  expect(lines.join('\n').length).toBeGreaterThan(3000);
  expect(lines.join('\n').length).toBeLessThan(8000);
});
