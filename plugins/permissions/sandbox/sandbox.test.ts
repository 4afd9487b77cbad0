// What holds on any machine. The tests under a real sandbox are in test/services/sandbox.
import { join } from 'node:path';
import fc from 'fast-check';
import { contains } from 'tenon-agent/lib';
import { writeFiles } from 'tenon-agent/testing';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { testFolders } from '../../../test/support/folders.ts';
import { AccessMap } from './access.ts';

test('no exception widens access, and the most specific path decides', () => {
  const { cwd } = testFolders();
  writeFiles(cwd, { 'a/b/c': '', 'a/bc': '', 'ab/c': '' });
  const all = ['', 'a', 'a/b', 'a/b/c', 'a/bc', 'ab', 'ab/c'].map((path) => join(cwd, path));
  const some = fc.shuffledSubarray(all, { maxLength: 3 });
  fc.assert(
    fc.property(fc.record({ readable: some, writable: some, readOnly: some, hidden: some }), (limits) => {
      const access = new AccessMap(limits);
      for (const path of all) {
        const nearest = (list) => Math.max(0, ...list.filter((one) => contains(one, path)).map((one) => one.length));
        const [readable, writable, readOnly, hidden] = ['readable', 'writable', 'readOnly', 'hidden'].map((name) =>
          nearest(limits[name]),
        );
        const expected =
          Math.max(readable, writable) <= hidden ? 'none' : writable > Math.max(readOnly, hidden) ? 'write' : 'read';
        expect([path, access.at(path)]).toEqual([path, expected]);
      }
    }),
  );
});

test('a call that was approved as confined does not run where there is no sandbox', async () => {
  const { call } = await testAgent({ extends: 'minimal', approve: () => ({ approved: true, confined: true }) });
  expect(await call('bash', { command: 'node -p 6*7' })).toMatchObject({
    status: 'failed',
    text: expect.stringContaining('defaultSandbox'),
  });
});

test('a preset adds no tool that the model sees, and naming the plugin adds simulate', async () => {
  const names = async (plugins) => {
    const { scope } = await testAgent({ extends: 'code', plugins, env: { TENON_SANDBOX: undefined } });
    const { shown, hidden } = await scope.get('toolbox').survey(scope);
    return [...shown, ...hidden].map(({ name }) => name);
  };
  const without = await names({ sandbox: false });
  expect(await names({})).toEqual(without);
  expect((await names({ sandbox: { confine: false } })).filter((name) => !without.includes(name))).toEqual([
    'simulate',
  ]);
});

test('the preset still runs without the shell or the permissions', async () => {
  const options = { extends: 'code', env: { TENON_SANDBOX: undefined }, approve: undefined };
  expect((await testAgent({ ...options, plugins: { shell: false } })).scope.tools.get('bash')).toBeUndefined();
  const { call } = await testAgent({ ...options, plugins: { permissions: false } });
  expect((await call('bash', { command: 'node -p 1' })).status).toBe('unanswered');
});

test('hosts cannot be listed for commands that run unasked', async () => {
  const sandbox = { confine: 'auto', network: ['example.com'] };
  await expect(testAgent({ extends: 'code', plugins: { sandbox } })).rejects.toThrow('needs confine: true');
});
