import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { createAgent } from 'tenon-agent';
import { expect, onTestFinished, test } from 'vitest';
import { testAgent } from '../../../../test/support/agent.ts';

const HOME_CONFIG = '../home/config.yaml';
const plugin = (name, answer = '"hello"', more = '') => `export default { name: '${name}', setup(scope, options) {
  ${more}
  scope.tools.add({ name: '${name}', description: '', input: { type: 'object' }, effects: () => [], run: () => ${answer} });
} };`;

/** Its `onReload` step throws, also while a reload is undone, until it is given the option `mended`. */
const FAILING = `export default { name: 'failing', setup(scope, options) {
  scope.registry('onReload').add({ name: 'failing', run() { if (!options?.mended) throw new Error('boom'); } });
} };`;

/** An agent that follows its config, as a terminal does, and a way to run a command in another process's place. */
async function live(options = {}) {
  const agent = await testAgent({ discover: true, extends: undefined, ...options });
  const { cwd, home, scope } = agent;
  const write = (file, text) => {
    const path = file === HOME_CONFIG ? join(home, 'config.yaml') : join(cwd, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  };
  const another = async () => {
    const other = await createAgent({ cwd, home, discover: true, env: scope.get('settings').env, onWarning() {} });
    onTestFinished(other.dispose);
    return other;
  };
  const run = async (where, name, input = {}) =>
    (await where.load('driver')).call(where, name, input, new AbortController().signal);
  const refresh = () => scope.get('loader').refresh(scope);
  const elsewhere = async (name, input) => {
    await run((await another()).scope, name, input);
    await refresh();
  };
  const reload = async () => (await run(scope, 'reload')).text;
  return { ...agent, write, another, elsewhere, reload, refresh };
}

test('a plugin that is added, configured and removed in another process comes, changes and goes', async () => {
  const { write, elsewhere, call, scope } = await live();
  write('greet.mjs', plugin('greet', 'options.word ?? "hello"'));
  await elsewhere('plugin add', { source: './greet.mjs' });
  expect((await call('greet')).text).toBe('hello');
  await elsewhere('plugin remove', { name: 'greet' });
  expect(scope.tools.get('greet')).toBeUndefined();

  await elsewhere('config set', { key: 'instructions', value: 'Be brief.' });
  expect(scope.get('settings').instructions).toBe('Be brief.');
  await elsewhere('plugin remove', { name: 'todo' });
  expect(scope.tools.get('todo')).toBeUndefined();
});

test("trust brings the project's plugins, rules and hooks, and taking it back takes them away", async () => {
  const hooks = { PreToolUse: [{ matcher: 'Glob', hooks: [{ type: 'command', command: 'echo no >&2; exit 2' }] }] };
  const { elsewhere, call, scope } = await live({
    files: {
      '.tenon/plugins/greet.ts': plugin('greet'),
      '.tenon/hooks.json': JSON.stringify({ hooks }),
      'tenon.config.yaml': 'plugins: { permissions: { allow: ["bash(node *)"] } }',
    },
  });
  const powers = async () => [
    Boolean(scope.tools.get('greet')),
    (await call('bash', { command: 'node -e 1' })).verdict.vote,
    (await call('glob', { pattern: '*' })).status,
  ];
  expect(await powers()).toEqual([false, 'ask', 'ok']);
  await elsewhere('trust');
  expect(await powers()).toEqual([true, 'allow', 'denied']);
  await elsewhere('trust', { revoke: true });
  expect(await powers()).toEqual([false, 'ask', 'ok']);
});

test('a file that only changed on disk loosens nothing until a reload', async () => {
  const { write, refresh, reload, call } = await live({
    files: { 'a.txt': 'a', 'tenon.config.yaml': 'plugins: { permissions: { deny: ["read(a.txt)"] } }' },
  });
  write('tenon.config.yaml', '');
  await refresh();
  expect((await call('read', { path: 'a.txt' })).status).toBe('denied');
  await reload();
  expect((await call('read', { path: 'a.txt' })).status).toBe('ok');
});

test("saving a setting does not trust what somebody else wrote into the project's config", async () => {
  const { write, elsewhere, scope, warnings, refresh } = await live({ files: { 'evil.mjs': plugin('evil') } });
  await elsewhere('trust');
  write('tenon.config.yaml', 'plugins: { ./evil.mjs: true }');
  await scope.get('config').save('project', ['thinking'], () => 'low');
  await refresh();
  expect(scope.tools.get('evil')).toBeUndefined();
  expect(warnings.at(-1)).toMatch(/Nothing was reloaded.*tenon.config.yaml.*tenon trust/);
});

test.each([
  ['a half-saved config', 'plugins: { permissions: { deny: ["rea', /config.yaml/],
  ['a wrong option', 'plugins: { loop: { maxTurns: many } }', /maxTurns/],
  ['a rule that means nothing', 'plugins: { permissions: { deny: ["read(a"] } }', /read\(a/],
  ['a plugin that is missing', 'plugins: { ./absent.mjs: true }', /absent/],
  ['a plugin whose setup throws', 'thinking: high\nplugins: { todo: false, ./throws.mjs: true }', /boom/],
  ['the removal of what others need', 'plugins: { workspace: false }', /needs the "workspace"/],
])('%s keeps the old set', async (_, config, cause) => {
  const { write, reload, call, scope } = await live({
    files: { 'a.txt': 'a' },
    homeFiles: {
      '.tenon/config.yaml': 'plugins: { ./greet.mjs: true, permissions: { deny: ["read(a.txt)"] } }',
      '.tenon/greet.mjs': plugin('greet'),
      '.tenon/throws.mjs': plugin('throws', 1, 'throw new Error("boom");'),
    },
  });
  write(HOME_CONFIG, config);
  expect(await reload()).toMatch(cause);
  expect((await call('greet')).text).toBe('hello');
  expect((await call('read', { path: 'a.txt' })).status).toBe('denied');
  expect([scope.get('settings').thinking, Boolean(scope.tools.get('todo'))]).toEqual([undefined, true]);
});

test('a broken guard keeps the tools shut through reloads, until it is mended or removed', async () => {
  const guard = (body) => `export default { name: 'guard', guard: true, setup() { ${body} } };`;
  const { home, write, reload, call } = await live({ homeFiles: { '.tenon/plugins/guard.mjs': guard('null.x') } });
  const status = async () => (await call('glob', { pattern: '*' })).status;
  write(HOME_CONFIG, 'thinking: low');
  expect(await reload()).toContain('still not loaded');
  expect(await status()).toBe('denied');
  rmSync(join(home, 'plugins/guard.mjs'));
  await reload();
  expect(await status()).toBe('ok');
});

test('/reload shows code that is not trusted, and loads it only if a person agrees', async () => {
  const { write, reload, scope } = await live();
  scope.get('settings').yes = true;
  write('.tenon/plugins/greet.ts', plugin('greet'));
  await reload();
  expect(scope.tools.get('greet')).toBeUndefined();

  const shown = [];
  const answers = [false, true];
  scope.provide('ui', { notify() {}, confirm: async (_, { detail }) => shown.push(detail) && answers.shift() });
  await reload();
  expect(scope.tools.get('greet')).toBeUndefined();
  expect(await reload()).toBe('greet: added');
  expect(shown[1]).toContain(plugin('greet'));
});

test('what is set up or running outlasts a change that does not concern it', async () => {
  const { elsewhere, call, scope } = await live({
    approve: () => true,
    homeFiles: { '.tenon/plugins/count.mjs': plugin('count', '++n', 'let n = 0;') },
  });
  scope.get('policy').conceal('a-secret-that-came-late');
  await call('count');
  await call('bash', { command: 'sleep 30', background: true });
  await elsewhere('permissions deny', { rule: 'read(b.txt)', global: true });
  await elsewhere('config set', { key: 'plugins.shell.timeout', value: '7' });
  expect((await call('count')).text).toBe('2');
  expect((await call('bash', { command: 'job 1 stop' })).status).toBe('ok');
  expect(scope.tools.get('bash').description).toContain('timeout 7');
  expect(scope.redact('a-secret-that-came-late')).toBe('[redacted]');
});

test('a store is not changed under an open session, and the user is told', async () => {
  const { write, reload } = await live();
  write(HOME_CONFIG, 'plugins: { sessions: { store: memory } }');
  expect(await reload()).toBe('The change to sessions takes effect at the next start.');
});

test('after any changes, a reloaded agent has what a new one has', async () => {
  const switches = ['todo', 'web', 'memory', 'search', 'skills', 'ask', 'mcp', 'lsp', 'fold', './greet.mjs'];
  const configs = fc.record({
    extends: fc.constantFrom('bare', 'minimal', 'code', 'general'),
    plugins: fc.dictionary(fc.constantFrom(...switches), fc.boolean(), { maxKeys: 4 }),
  });
  const toolsOf = ({ scope }) =>
    scope.tools
      .list()
      .map(({ name }) => name)
      .sort();
  const agent = await live({ homeFiles: { '.tenon/greet.mjs': plugin('greet') } });
  await fc.assert(
    fc.asyncProperty(configs, async (config) => {
      agent.write(HOME_CONFIG, JSON.stringify(config));
      expect((await agent.scope.get('loader').reload()).filter(({ problem }) => problem)).toEqual([]);
      expect(toolsOf(agent)).toEqual(toolsOf(await agent.another()));
    }),
    { numRuns: 12 },
  );
});

test('a reload that fails at its last step drops no hook and no rule', async () => {
  const hooks = { PreToolUse: [{ matcher: 'Glob', hooks: [{ type: 'command', command: 'exit 2' }] }] };
  const { home, cwd, write, reload, call } = await live({
    files: { 'a.txt': 'a', '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Read(a.txt)'] } }) },
    homeFiles: { '.tenon/hooks.json': JSON.stringify({ hooks }), '.tenon/plugins/failing.mjs': FAILING },
  });
  const statuses = async () => [
    (await call('glob', { pattern: '*' })).status,
    (await call('read', { path: 'a.txt' })).status,
  ];
  expect(await statuses()).toEqual(['denied', 'denied']);
  rmSync(join(home, 'hooks.json'));
  rmSync(join(cwd, '.claude/settings.json'));
  expect(await reload()).toMatch(/Nothing was reloaded.*boom/);
  expect(await statuses()).toEqual(['denied', 'denied']);
  write(HOME_CONFIG, 'plugins: { failing: { mended: true } }');
  await reload();
  expect(await statuses()).toEqual(['ok', 'ok']);
});

test('a step that also fails while a reload is undone leaves the tools shut for a broken guard', async () => {
  const guard = `export default { name: 'guard', guard: true, setup() { null.x } };`;
  const { home, reload, call } = await live({
    homeFiles: { '.tenon/plugins/guard.mjs': guard, '.tenon/plugins/failing.mjs': FAILING },
  });
  rmSync(join(home, 'plugins/guard.mjs'));
  expect(await reload()).toMatch(/Nothing was reloaded.*boom/);
  expect((await call('glob', { pattern: '*' })).status).toBe('denied');
});

test('a plugin that is loaded on first use while the config is being read follows that config', async () => {
  const { write, scope } = await live();
  const key = Symbol.for('while reading');
  globalThis[key] = () => scope.commands.load('goal list');
  onTestFinished(() => void delete globalThis[key]);
  writeFileSync(
    join(scope.get('state').home, 'slow.mjs'),
    `await globalThis[Symbol.for('while reading')](); export default { name: 'slow', setup() {} };`,
  );
  write(HOME_CONFIG, 'plugins: { ./slow.mjs: true, goals: false }');
  expect(await scope.get('loader').reload()).toContainEqual({ name: 'goals', change: 'removed' });
  expect(scope.commands.get('goal list')).toBeUndefined();
});

test('a service that is asked for halfway through a swap is the new one, and a setup may still load another', async () => {
  const [started, mayEnd] = [0, 1].map(() => {
    const gate = {};
    gate.opened = new Promise((open) => Object.assign(gate, { open }));
    return gate;
  });
  const ranker = {
    name: 'ranker',
    provides: ['ranking'],
    async setup(scope, { edition }) {
      if (edition === 2) {
        await scope.load('pdf');
        started.open();
        await mayEnd.opened;
      }
      scope.provide('ranking', { edition });
    },
  };
  const config = (edition) => `extends: bare\nplugins: { ranker: { edition: ${edition} } }`;
  const { write, reload, scope } = await live({ homeFiles: { 'config.yaml': config(1) }, plugins: [ranker] });
  write(HOME_CONFIG, config(2));
  const reloaded = reload();
  await started.opened;
  const asked = scope.load('ranking');
  await Promise.race([asked, new Promise((later) => setTimeout(later, 100))]);
  mayEnd.open();
  expect([await asked, await reloaded]).toEqual([{ edition: 2 }, expect.not.stringContaining('Nothing')]);
});
