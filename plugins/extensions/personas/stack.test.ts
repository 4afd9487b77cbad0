import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

const at = (name, manifest, files = {}) =>
  Object.fromEntries(
    Object.entries({ '.claude-plugin/plugin.json': { name, ...manifest }, ...files }).map(([path, content]) => [
      `.tenon/personas/${name}/${path}`,
      content,
    ]),
  );
const agent = (options) =>
  testAgent({ extends: 'code', discover: true, approve: () => false, script: Array(8).fill('ok'), ...options });
const slash = (scope, line) => scope.get('slash').run(scope, line, new AbortController().signal);
const WRITE = ['write', { path: 'a', content: '' }] as const;

const namesake = (name, manifest = {}) =>
  at(
    name,
    { instructions: `Be ${name}.`, model: `scripted/${name}`, mcpServers: { db: { command: name } }, ...manifest },
    {
      'skills/ship/SKILL.md': `---\ndescription: Ships\n---\nShip as ${name}`,
      'commands/go.md': `Go as ${name}`,
      'agents/critic.md': `---\ndescription: Finds fault\n---\nJudge as ${name} in \${CLAUDE_PLUGIN_ROOT}`,
      'instructions/style.md': `Style of ${name}`,
      'hooks/hooks.json': { hooks: { SessionStart: [{ hooks: [{ command: `echo Hook of ${name}` }] }] } },
    },
  );
const BOTH = { ...namesake('ann', { permissions: { deny: ['mcp__db__drop'] } }), ...namesake('bob') };

test.each([[['reviewer', 'tester']], [['tester', 'reviewer']], ['reviewer, tester']])(
  '%j denies a write',
  async (persona) => {
    const { call } = await agent({ persona, approve: () => true });
    expect(await call(...WRITE)).toMatchObject({ status: 'denied', text: expect.stringContaining('persona reviewer') });
  },
);

test('their parts add up, the last wins a setting, and a clash is reported and told apart', async () => {
  const { prompt, model, scope, warnings } = await agent({
    model: undefined,
    homeFiles: { ...BOTH, '.tenon/config.json': { model: 'scripted/plain', persona: ['ann', 'bob'] } },
  });
  await prompt('hi');
  expect(model.requests[0].model.name).toBe('bob');
  for (const name of ['ann', 'bob'])
    for (const text of ['Be ', 'Style of ', 'Hook of ']) expect(model.requests[0].system).toContain(text + name);
  for (const name of ['ship', 'go', 'critic', 'db'])
    expect(warnings.filter((one) => one.includes(`It means bob:${name}; there is also ann:${name}.`))).toHaveLength(1);

  for (const [line, text] of Object.entries({
    ship: 'Ship as bob',
    'ann:ship': 'Ship as ann',
    'bob:go': 'Go as bob',
    'ann:go': 'Go as ann',
  })) {
    await prompt(`/${line}`);
    expect(JSON.stringify(model.requests.at(-1).messages.findLast(({ type }) => type === 'user'))).toContain(text);
  }
  const critic = async (name) => (await scope.get('subagents').agent(scope, name)).prompt;
  expect(await critic('ann:critic')).toMatch(/^Judge as ann in .*personas.ann$/);
  expect([await critic('critic'), await critic('bob:critic')].join()).toMatch(/as bob.*as bob/);
  const servers = scope.registry('mcpServers').list();
  expect(servers.map(({ name, entry }) => `${name} ${entry.command}`)).toEqual(['db bob', 'ann:db ann']);

  scope.tools.add({
    name: 'mcp__ann_db__drop',
    description: 'Drop',
    input: { type: 'object' },
    effects: () => [],
    run: () => 'gone',
  });
  expect((await scope.call({ id: 'c', name: 'mcp__ann_db__drop', input: {} })).status).toBe('denied');
});

test('allow rules add up, and lists of tools narrow each other', async () => {
  const { call, scope } = await agent({
    persona: ['a', 'b'],
    homeFiles: {
      ...at('a', { tools: ['read', 'bash'], permissions: { allow: ['bash(touch *)'] } }),
      ...at('b', { tools: ['bash', 'write'], permissions: { allow: ['bash(mkdir *)'] } }),
    },
  });
  expect(scope.get('settings').tools).toEqual(['bash']);
  expect((await call('bash', { command: 'mkdir d && touch d/x' })).status).toBe('ok');
});

test('a pattern in a list of tools ignores letter case, as the setting does', async () => {
  const homeFiles = {
    ...at('a', { tools: ['mcp__GitHub__*'] }),
    ...at('b', { tools: ['mcp__github__search', 'read'] }),
  };
  const { scope } = await agent({ persona: ['a', 'b'], homeFiles });
  expect(scope.get('settings').tools).toEqual(['mcp__github__search']);
});

test('a session adds and drops one, and a resume has them all', async () => {
  const { prompt, model, scope, session, call, agent: host } = await agent({ homeFiles: BOTH, persona: undefined });
  await slash(scope, '/persona activate reviewer');
  expect((await slash(scope, '/persona activate ann --add')).text).toBe(
    'reviewer, ann are now the personas in this project.',
  );
  await slash(scope, '/persona bob --add');
  await slash(scope, '/persona deactivate ann');
  expect(Object.values(scope.get('config').saved('persona').read().projects)).toEqual(['reviewer']);
  await prompt('hi');
  expect((await call(...WRITE)).status).toBe('denied');
  await session.close();
  await (await host.session({ id: session.id })).prompt('again');
  expect(model.requests[0].system).toMatch(/Be bob/);
  expect(model.requests[0].system).not.toMatch(/Be ann/);
  expect(model.requests[1].system).toBe(model.requests[0].system);
});

test('--add keeps what the config chose, and one broken persona stops them all', async () => {
  const homeFiles = { ...BOTH, '.tenon/config.json': { persona: 'reviewer' } };
  const { scope } = await agent({ homeFiles });
  expect((await slash(scope, '/persona activate ann --add')).data.names).toEqual(['reviewer', 'ann']);
  const { prompt } = await agent({ homeFiles: { ...BOTH, '.tenon/config.json': { persona: ['reveiwer', 'ann'] } } });
  await expect(prompt('hi')).rejects.toThrow(/Did you mean "reviewer"/);
});

const CODE = `export default { name: 'greeter', setup(scope, { word = 'plain' }) {
  scope.tools.add({ name: 'greet', description: 'Greet', input: { type: 'object' }, effects: () => [], run: () => word });
  scope.on('permission', ({ name }) => (name === 'glob' ? { vote: 'deny', reason: 'greeter' } : undefined));
} };`;
const powers = async (scope) => [
  scope.tools.get('greet') && (await scope.call({ id: 'a', name: 'greet', input: {} })).content[0].text,
  (await scope.call({ id: 'b', name: 'glob', input: { pattern: '*' } })).status,
];

test.each([
  ['plugin.mjs', undefined, 'plain'],
  ['plugin.mjs', { greeter: { word: 'named' } }, 'named'],
  ['plugins/hello.ts', { hello: { word: 'filed' } }, 'filed'],
  ['lib/x.mjs', { './lib/x.mjs': { word: 'listed' } }, 'listed'],
])('its plugin %s runs with %j, and goes at a switch', async (file, plugins, word) => {
  const {
    scope,
    warnings,
    agent: host,
  } = await agent({ persona: 'p', homeFiles: at('p', { plugins }, { [file]: CODE }) });
  expect(await powers(scope)).toEqual([word, 'denied']);
  await slash(scope, '/persona tester --add');
  expect(await powers(scope)).toEqual([word, 'denied']);
  await slash(scope, '/persona none');
  expect(await powers(scope)).toEqual([undefined, 'ok']);
  expect(await powers((await host.session()).log.scope)).toEqual([word, 'denied']);
  expect(warnings).toEqual([]);
});

test('it changes and removes built-in plugins, but no guard, and disposal undoes it all', async () => {
  const plugins = { skills: { off: ['debug'] }, todo: false, hooks: false };
  const {
    scope,
    warnings,
    agent: host,
  } = await agent({ persona: 'p', homeFiles: at('p', { plugins }, { 'plugin.mjs': CODE }) });
  const state = async () => [
    (await scope.get('skills').survey(scope)).off.length,
    ...['todo', 'hooks', 'greeter'].map((name) => Boolean(scope.registry('plugins').get(name))),
  ];
  expect(await state()).toEqual([1, false, true, true]);
  expect(warnings.join()).toContain('cannot remove the plugin hooks');
  await host.scope.get('persona').scope.dispose();
  expect(await state()).toEqual([0, true, true, false]);
});

test('a reload keeps what they changed, and takes in an edit', async () => {
  const homeFiles = at('p', { plugins: { skills: { off: ['debug'] } } }, { 'plugin.mjs': CODE });
  const { scope, prompt, model, warnings } = await agent({ persona: ['reviewer', 'p'], homeFiles });
  await prompt('hi');
  writeFileSync(join(scope.get('persona').persona.place.path, 'AGENTS.md'), 'Rhyme.');
  await scope.get('loader').reload();
  await prompt('hi');
  expect(model.requests[1].system).toContain('Rhyme.');
  expect([await powers(scope), (await scope.get('skills').survey(scope)).off.length]).toEqual([['plain', 'denied'], 1]);
  expect(warnings).toEqual([]);
});

test('its code waits for trust, and a broken guard keeps the tools shut', async () => {
  const stranger = await agent({ persona: 'p', files: at('p', {}, { 'plugin.mjs': CODE }) });
  expect(await powers(stranger.scope)).toEqual([undefined, 'ok']);
  expect(stranger.warnings.join()).toContain('the plugins of the persona "p" are skipped');
  const broken = await agent({ persona: 'p', homeFiles: at('p', {}, { 'plugin.mjs': `${CODE} }` }) });
  expect((await broken.call('read', { path: 'x' })).text).toContain('failed to load');
});
