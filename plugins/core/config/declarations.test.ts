import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAgent, z } from 'tenon-agent';
import { writeFiles } from 'tenon-agent/testing';
import { expect, onTestFinished, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { testFolders } from '../../../test/support/folders.ts';
import { editFromMenu } from './edit/menu.ts';

const tickets = (declarations) => `export default {
  name: 'tickets', ...${JSON.stringify(declarations)}, setup: (scope, options) => scope.provide('tickets', options) };`;

/** `start` composes an agent anew from the same home folder and project. */
function folders(homeFiles, files = {}) {
  const { cwd, userHome: home } = testFolders();
  writeFiles(home, homeFiles);
  writeFiles(cwd, files);
  async function start(options = {}) {
    const warnings = [];
    const onWarning = (warning) => warnings.push(warning);
    const agent = await createAgent({ cwd, home, env: {}, extends: false, discover: true, onWarning, ...options });
    onTestFinished(agent.dispose);
    return { scope: agent.scope, warnings, options: agent.scope.find('tickets') };
  }
  return { cwd, home, start };
}

test("a plugin's lists add up and its variable sits between files and flags, only as it declares", async () => {
  const { start } = folders({
    'plugins/tickets.mjs': tickets({ additive: ['deny'], env: { url: 'TICKETS_URL' } }),
    'config.json': { plugins: { tickets: { deny: ['${AS_WRITTEN}'], labels: ['a'], url: 'file' } } },
  });
  const env = { TICKETS_URL: 'variable' };
  const { scope, options } = await start({ env, plugins: { tickets: { deny: ['b'], labels: ['b'] } } });
  expect(options).toEqual({ deny: ['${AS_WRITTEN}', 'b'], labels: ['b'], url: 'variable' });
  expect(scope.get('config').sourceOf(['plugins', 'tickets', 'url'])).toBe('$TICKETS_URL');
  expect((await start({ env, plugins: { tickets: { url: 'flag' } } })).options.url).toBe('flag');
  expect((await start({ env, plugins: { tickets: false } })).options).toBeUndefined();
});

test("a project's file that a plugin declares is trusted as it is", async () => {
  const trustFiles = { atStart: ['.tickets.json'], onUse: ['macros'] };
  const files = { '.tickets.json': '{}', 'macros/a': 'one' };
  const { cwd, start } = folders({ 'plugins/tickets.mjs': tickets({ trustFiles }) }, files);
  expect(await (await start()).scope.get('trust').grant()).toEqual(['.tickets.json']);
  const trusted = await start();
  expect([trusted.options, await trusted.scope.get('trust').covers(join(cwd, 'macros/a'))]).toEqual([{}, true]);

  writeFileSync(join(cwd, '.tickets.json'), '{ "run": "anything" }');
  const changed = await start();
  expect([changed.options, changed.warnings]).toEqual([
    undefined,
    [expect.stringMatching(/tickets.json.*tenon trust/)],
  ]);
  expect((await changed.scope.get('loader').reload())[0].problem).toContain('tenon trust');
  await changed.scope.get('trust').grant();
  expect((await start()).options).toEqual({});
});

test("a plugin's menu entries are offered, and a removed plugin's are not", async () => {
  const mine = { name: 'mine', menu: [{ option: 'url', label: 'where tickets are' }], setup() {} };
  const { scope } = await testAgent({ plugins: { mine, mcp: false } });
  const asking = scope.child('person');
  const offered = [];
  asking.provide('ui', { select: async (_, choices) => void offered.push(...choices.map(({ label }) => label)) });
  await editFromMenu(asking, false, new AbortController().signal);
  expect(offered).toContain('plugins.mine.url: not set  (where tickets are)');
  expect(offered.join()).not.toContain('MCP');
});

test("a plugin's schema sees its options once", async () => {
  let parses = 0;
  const got = [];
  const options = z.object({ count: z.number().transform((count) => count + ++parses) });
  await testAgent({ plugins: [[{ name: 'mine', options, setup: (_, given) => got.push(given) }, { count: 1 }]] });
  expect([parses, got]).toEqual([1, [{ count: 2 }]]);
});

test('a command that says it is a front end is not offered to other front ends', async () => {
  const command = (name, frontEnd) => ({ name, description: '', frontEnd, run: () => name });
  const setup = (scope) => [command('kiosk', true), command('count')].map((one) => scope.commands.add(one));
  const { scope } = await testAgent({ plugins: [{ name: 'mine', setup }] });
  const driver = await scope.load('driver');
  const names = driver.commands(scope).map(({ name }) => name);
  expect(['kiosk', 'count', 'serve', 'run'].filter((name) => names.includes(name))).toEqual(['count']);
  for (const name of ['kiosk', 'serve']) await expect(driver.call(scope, name, {})).rejects.toThrow('no command');
});

test('trust that 0.1.0 stored still holds, and outlasts a change to deny rules but not to allow rules', async () => {
  const config = (allow, deny) => JSON.stringify({ plugins: { permissions: { allow: [allow], deny: [deny] } } });
  const { cwd, home, start } = folders({});
  const projects = { [realpathSync(cwd)]: { 'tenon.config.json#': '9zL0PVEvNT2GHYtiWVAy5isFRRvR44qZnwKdozxbIXw' } };
  writeFiles(home, { 'trust.json': { version: 1, projects } });
  const trusted = async (...rules) => {
    writeFileSync(join(cwd, 'tenon.config.json'), config(...rules));
    return (await start()).scope.get('settings').trusted;
  };
  expect([
    await trusted('read(a)', 'read(b)'),
    await trusted('read(a)', 'read(c)'),
    await trusted('read(c)', 'read(b)'),
  ]).toEqual([true, true, false]);
});

test.each(['driver', 'tree'])(
  "a user's plugin may be named %s, like a built-in that is loaded on need",
  async (name) => {
    const needy = { name: 'needy', needs: ['driver'], setup() {} };
    const own = { name, setup: (scope) => scope.provide('tickets', 'mine') };
    const fromFile = folders({ [`plugins/${name}.mjs`]: `export default { name: '${name}', setup: ${own.setup} };` });
    for (const start of [
      () => fromFile.start({ plugins: [needy] }),
      () => folders({}).start({ plugins: [own, needy] }),
    ]) {
      const { scope, options, warnings } = await start();
      expect([options, warnings]).toEqual(['mine', []]);
      expect(await scope.load('driver')).toHaveProperty('open');
      expect(await scope.load('tree')).toHaveProperty('view');
    }
  },
);

test.each([
  [{ mcpServers: {} }, 'mcpServers'],
  [{ models: { reasoning: { model: 'oss' } } }, 'models.reasoning'],
])("another agent's config names the command that imports it: %#", async (config, key) => {
  await expect(folders({}).start(config)).rejects.toThrow(new RegExp(`${key}: that is another .* tenon setup --from`));
});
