import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'tenon-agent/testing';
import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { serve } from '../support/loopback.ts';

const PLUGIN = `export default { name: 'weigh', needs: ['peers'], setup(scope) {
  scope.commands.add({ name: 'weigh', description: '', show: String, run: async (_, { scope }) =>
    (await scope.get('peers').import(scope, { name: 'heavy-thing', version: '1.2.3', neededBy: 'Weighing' })).weight });
} };`;
const MANIFEST = { name: 'heavy-thing', version: '1.2.3', scripts: { postinstall: 'touch "$HOME/script-ran"' } };
const KINDS = {
  CommonJS: [{}, 'exports.weight = 7;'],
  ESM: [{ type: 'module', exports: { import: './index.js' } }, 'export const weight = 7;'],
  'ESM that awaits': [{ type: 'module', exports: './index.js' }, 'export const weight = await 7;'],
};

const packageIn = (folder, [manifest, source] = KINDS.ESM) => ({
  [`${folder}/package.json`]: { ...MANIFEST, ...manifest },
  [`${folder}/index.js`]: source,
});
const setUp = (files = {}) =>
  testProject({
    files,
    homeFiles: { '.tenon/weigh.mjs': PLUGIN, '.tenon/config.json': { plugins: { './weigh.mjs': true } } },
  });

/** An npm registry on loopback that has the one package. */
async function registry(folder) {
  writeFiles(folder, packageIn('package'));
  execFileSync('tar', ['czf', 'heavy.tgz', 'package'], { cwd: folder });
  const origin = await serve((request, response) => {
    const versions = { '1.2.3': { ...MANIFEST, dist: { tarball: `http://${request.headers.host}/heavy.tgz` } } };
    const tarball = request.url === '/heavy.tgz';
    response.end(tarball ? readFileSync(join(folder, 'heavy.tgz')) : JSON.stringify({ ...MANIFEST, versions }));
  });
  return { npm_config_registry: origin, npm_config_update_notifier: 'false' };
}

test.each(Object.keys(KINDS))('a peer that is %s loads from a trusted project', async (kind) => {
  const { tenon } = await setUp(packageIn('node_modules/heavy-thing', KINDS[kind]));
  expect(await tenon(['weigh', '--trust'])).toMatchObject({ status: 0, stdout: '7\n' });
});

test("an untrusted project's copy is not used, and with no terminal the command is printed", async () => {
  const { tenon, home } = await setUp(packageIn('node_modules/heavy-thing'));
  const { status, stderr } = await tenon(['weigh']);
  expect(status).toBe(2);
  expect(stderr).toContain(`npm install --ignore-scripts --prefix ${home}/peers/heavy-thing@1.2.3 heavy-thing@1.2.3`);
});

test('--yes installs it under the home folder without scripts, twice at once too', async () => {
  const { tenon, home, userHome } = await setUp();
  const env = await registry(userHome);
  const both = await Promise.all([1, 2].map(() => tenon(['weigh', '--yes'], { env })));
  expect(both).toMatchObject([{ stdout: '7\n' }, { stdout: '7\n' }]);
  expect(readdirSync(join(home, 'peers'))).toEqual(['heavy-thing@1.2.3']);
  expect(existsSync(join(userHome, 'script-ran'))).toBe(false);
  expect(await tenon(['weigh'])).toMatchObject({ status: 0, stdout: '7\n', stderr: '' });
});
