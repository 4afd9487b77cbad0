// Every list here comes from the catalog, so a new built-in is held to the same promises without being named.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { createAgent } from 'tenon-agent';
import { harness } from 'tenon-agent/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../build/sources.ts';
import { call, testAgent } from '../test/support/agent.ts';
import { testFolders } from '../test/support/folders.ts';
import { leftoversOf } from '../test/support/leftovers.ts';
import { call as sending, startModelServer } from '../test/support/model-server.ts';
import { catalog } from './catalog.generated.ts';

/** These read the config, so no config can take them out. */
const BOOT = ['state', 'config'];
const NAMES = Object.keys(catalog).filter((name) => !BOOT.includes(name));
/** Stores that cannot load without an address. They are loaded and never used; test/services uses them. */
const REMOTE = { postgres: { url: 'postgres://127.0.0.1/unused' }, bucket: { url: 's3://unused/sessions' } };
const LOCAL = NAMES.filter((name) => !(name in REMOTE));
/** Confining needs programs that a machine may lack, so test/services tries that. */
const optionsOf = (name) => (name === 'sandbox' ? { confine: false } : true);

const echo = { name: 'echo', description: 'Echo', input: { type: 'object' }, effects: () => [], run: () => 'echoed' };
const outcomes = (events) =>
  events.flatMap((one) => (one.type === 'tool_call_end' ? [[one.toolName, one.isError]] : []));

describe('alone, with only what it needs', () => {
  test.each(NAMES)('%s loads, adds what the catalog says, and takes all of it back', async (name) => {
    const { cwd, userHome } = testFolders();
    const plugins = { [name]: REMOTE[name] ?? true };
    const agent = await createAgent({ cwd, home: userHome, env: {}, extends: false, plugins });
    onTestFinished(agent.dispose);
    const started = agent.scope.get('loader').started();
    const own = started.find(({ key }) => key === name).scope;
    const added = own.registered().filter(({ table }) => table !== 'hooks');
    for (const service of catalog[name].adds.services ?? [])
      expect(added).toContainEqual({ table: 'services', name: service });
    for (const command of catalog[name].adds.commands ?? [])
      expect(added).toContainEqual({ table: 'commands', name: command });

    const asked = started.flatMap(({ plugin }) => plugin.needs ?? []);
    const unasked = started.filter(
      ({ key, plugin }) =>
        key !== name && key in catalog && !plugin.provides?.some((service) => asked.includes(service)),
    );
    expect(unasked.map(({ key }) => key)).toEqual([]);

    await own.dispose();
    const seen = ({ table, name }) =>
      table === 'services' ? agent.scope.find(name) : agent.scope.registry(table).get(name);
    expect(added.filter(seen)).toEqual([]);
  });

  test.each(LOCAL)('%s works beside the loop, and leaves nothing running', async (name) => {
    const leftovers = await leftoversOf(async () => {
      const script = [call('echo'), 'Done'];
      const made = await harness({
        approve: () => true,
        extends: false,
        plugins: { loop: true, [name]: optionsOf(name) },
        tools: [echo],
        script,
      });
      try {
        expect((await made.prompt('Go')).text).toBe('Done');
        expect(outcomes(made.events)).toEqual([['echo', false]]);
        for (const command of catalog[name].adds.commands?.filter((one) => one.endsWith(' list')) ?? []) {
          await made.scope.get('driver').call(made.scope, command, {});
        }
        expect(made.warnings.filter((warning) => !warning.startsWith('Recording requests'))).toEqual([]);
      } finally {
        await made.dispose();
      }
    });
    await expect.poll(leftovers).toEqual([]);
  });
});

test.each(NAMES)('without %s, the default preset still calls tools, or says what needs it', async (name) => {
  const calls = [call('write', { path: 'a.txt', content: 'one' }), call('bash', { command: 'cat a.txt' })];
  const script = [...calls, 'Done'];
  const made = await testAgent({ extends: 'code', plugins: { [name]: false }, script }).catch((error) => error);
  if (made instanceof Error) {
    expect(made.message).toContain(`plugins.${name}: it is removed`);
    const [, user, service] = /plugin "([\w-]+)" needs the "(\w+)" service/.exec(made.message);
    expect(catalog[name].adds.services).toContain(service);
    return expect((await catalog[user].load()).default.needs).toContain(service);
  }
  expect((await made.prompt('Go')).text).toBe('Done');
  const failing = { files: ['write', 'bash'], shell: ['bash'] }[name] ?? [];
  expect(outcomes(made.events)).toEqual(['write', 'bash'].map((tool) => [tool, failing.includes(tool)]));
  expect(made.warnings).toEqual([]);
});

test('after real work, unloading every plugin leaves no timer, handle or process', async () => {
  const steps = [
    sending('write', { path: 'a.txt', content: 'one' }),
    sending('grep', { pattern: 'one' }),
    sending('bash', { command: 'sleep 600 & echo left' }),
    sending('bash', { command: 'sleep 600', background: true, timeout: 600 }),
    sending('mcp__shop__echo', { count: 1 }),
    sending('run_code', { code: 'return tools.read({ path: "a.txt" })' }),
    sending('task', { tasks: [{ goal: 'Look' }] }),
  ];
  const server = await startModelServer((_, at) => steps[at] ?? 'Done');
  onTestFinished(server.close);
  const shop = { command: process.execPath, args: [join(ROOT, 'test/support/mcp-server.mjs'), 'well'] };
  const leftovers = await leftoversOf(async () => {
    const made = await harness({
      approve: () => true,
      extends: 'code',
      model: 'openai/mock',
      env: { OPENAI_BASE_URL: server.url },
      plugins: {
        ...Object.fromEntries(
          LOCAL.filter((name) => !catalog[name].adds.services?.includes('store')).map((name) => [
            name,
            optionsOf(name),
          ]),
        ),
        general: false,
        mcp: { servers: { shop } },
      },
    });
    try {
      execFileSync('git', ['init', '--quiet'], { cwd: made.cwd });
      expect((await made.prompt('Go')).text).toBe('Done');
      expect(outcomes(made.events)).toEqual(expect.arrayContaining(steps.map(({ calls }) => [calls[0].name, false])));
    } finally {
      await made.dispose();
    }
  });
  await expect.poll(leftovers).toEqual([]);
});
