import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAgent } from 'tenon-agent';
import { writeFiles } from 'tenon-agent/testing';
import { expect, onTestFinished, test } from 'vitest';
import { testAgent } from '../../../../test/support/agent.ts';
import { testFolders } from '../../../../test/support/folders.ts';

const echo = { name: 'echo', description: 'Echo', input: { type: 'object' }, effects: () => [], run: () => 'echoed' };

/** A project whose config names `p.ts`. `start` gives how a tool call fares in a new agent there. */
function project(files) {
  const { cwd, userHome } = testFolders();
  writeFiles(cwd, files);
  async function start() {
    const options = { cwd, home: userHome, env: {}, extends: false, tools: [echo], onWarning: () => {} };
    const { scope, dispose } = await createAgent({ ...options, plugins: { permissions: true, './p.ts': true } });
    onTestFinished(dispose);
    return (await scope.call({ id: '1', name: 'echo', input: {} })).status;
  }
  return { cwd, start };
}

test.each([
  "// TODO: guard against empty input\nexport default { name: 'p', setup() { ",
  "// guard: true, scope.on('permission')\n/* scope.on('approve') */ export default { name: 'p, setup() {} }",
  "export default { name: 'p', guard: false, about: 'guard: true, and relies on permission', setup() { ",
  "const kinds = ['approve', 'reject']; export default { name: 'p', setup(scope) { scope.on('event', ",
  "export default { name: 'p', setup() { /* a guard clause */ throw new Error('no permission to guard'); } }",
])('a broken plugin that guards nothing leaves the tools open: %s', async (source) => {
  expect(await project({ 'p.ts': source }).start()).toBe('ok');
});

test.each([
  "export default { name: 'p', guard: true, setup() { ",
  "export default { name: 'p', 'guard': !0, setup() { ",
  "import 'missing-package'; export default { name: 'p', setup: (s) => s.on(`approve`, () => {}) }",
  "export default { name: 'p, setup(scope) { scope.on('permission', () => {}) } }",
  "const a = `; export default { name: 'p', setup(scope) { scope.on('permission', () => `no`) } }",
  "/* export default { name: 'p', setup(scope) { scope.on('permission', () => {}) } }",
  "const HOOK = 'permission'; export default { name: 'p', setup(scope) { scope.on(HOOK, ",
  "export default { name: 'p', setup(scope) { JSON.parse(''); scope.on('permission', () => {}); } }",
  "export default { name: 'p', api: 99, setup: (scope) => scope.on('permission', () => {}) }",
  "import { tap } from './tap.ts'; export default { name: 'p', setup: tap, ",
])('a broken guard that has never loaded keeps the tools shut: %s', async (source) => {
  const tap = "export const tap = (scope) => scope.on('permission', () => {});";
  expect(await project({ 'p.ts': source, 'tap.ts': tap }).start()).toBe('denied');
});

test('a guard whose code does not show it is remembered from when it last loaded', async () => {
  const source = "import guard from 'rules'; export default guard;";
  const rules = "module.exports = { name: 'p', setup: (scope) => scope.on('permission', () => {}) };";
  const { cwd, start } = project({ 'p.ts': source, 'node_modules/rules/index.js': rules });
  expect(await start()).toBe('ok');
  const { scope, dispose } = await createAgent({
    cwd,
    home: join(cwd, 'elsewhere'),
    env: {},
    extends: false,
    plugins: ['./p.ts'],
  });
  onTestFinished(dispose);
  // Reloading a broken version makes this process forget the good one.
  writeFileSync(join(cwd, 'p.ts'), `${source} {`);
  await scope.get('loader').reload();
  expect(await start()).toBe('denied');
});

test('a plugin that misspells the permission hook keeps tools shut', async () => {
  const homeFiles = {
    '.tenon/plugins/p.mjs': "export default { name: 'p', setup: (s) => s.on('permision', () => {}) };",
  };
  const { call } = await testAgent({ extends: 'minimal', discover: true, homeFiles });
  expect((await call('read', { path: '.' })).status).toBe('denied');
});
