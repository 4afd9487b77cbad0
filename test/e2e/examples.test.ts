import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { writeFiles } from 'tenon-agent/testing';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../build/sources.ts';
import { testProject } from '../support/cli.ts';
import { call } from '../support/model-server.ts';

const ROLLDOWN = join(ROOT, 'node_modules/rolldown/bin/cli.mjs');

/** A copy of an example, in a project that has the built package installed. */
async function example(name, script) {
  const project = await testProject({ script });
  const { cwd, env, server } = project;
  cpSync(join(ROOT, 'docs/examples', name), cwd, { recursive: true });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/tenon-agent'));
  return {
    ...project,
    node: async (...args) => (await promisify(execFile)(process.execPath, args, { cwd, env })).stdout,
    told: (at) => server.requests[at].json().messages.map(({ content }) => content),
  };
}

test('structured.mjs gets a checked answer by way of its tool', async () => {
  const { node, told } = await example('sdk', [call('weather', { city: 'Oslo' }), '{"warm":true}']);
  expect(await node('structured.mjs')).toBe('Warm\n');
  expect(JSON.parse(told(1).at(-1))).toEqual({ city: 'Oslo', celsius: 21 });
});

test('approve.mjs refuses a command, and the model is told why', async () => {
  const script = [call('write', { path: 'a', content: '' }), call('bash', { command: 'touch b' }), 'Done'];
  const { node, told, exists } = await example('sdk', script);
  expect(await node('approve.mjs', 'Go')).toMatch(/^write: ok\nbash: (?!ok)\w+\nDone\n$/);
  expect(told(2).at(-1)).toContain('Only npm test may run here.');
  expect([exists('a'), exists('b')]).toEqual([true, false]);
});

test('resume.mjs goes on in a second process', async () => {
  const { node, told } = await example('sdk', ['Hello', { text: ['A', 'da'] }]);
  await node('resume.mjs', 'My name is Ada');
  expect(await node('resume.mjs', 'Who am I?')).toBe('Ada');
  expect(told(1).slice(1)).toEqual(['My name is Ada', 'Hello', 'Who am I?']);
});

test('the web app, bundled, answers from a folder that holds nothing else', async () => {
  const script = [call('order', { id: '1001' }), { text: ['It has ', 'shipped.'] }, { status: 401 }];
  const { node, told, cwd, userHome, env } = await example('web-app', script);
  await node(ROLLDOWN, '-c');
  cpSync(join(cwd, 'dist'), userHome, { recursive: true });
  const app = spawn(process.execPath, ['server.mjs'], { cwd: userHome, env: { ...env, PORT: '0' } });
  onTestFinished(() => void app.kill());
  const url = String(await once(app.stdout, 'data')).trim();
  const ask = (headers = { 'x-help-desk': '1' }) => fetch(url, { method: 'POST', headers, body: 'Where is 1001?' });

  expect(await (await fetch(url)).text()).toContain('<title>Help desk</title>');
  expect(await (await ask()).text()).toBe('It has shipped.');
  expect(told(1).at(-1)).toBe('shipped on Monday');
  expect([(await ask()).status, (await ask({})).status]).toEqual([502, 403]);
});

test('a bundle beside its dependencies loads plugin files and runs scripts', async () => {
  const { node, told, cwd } = await example('sdk', [call('run_code', { code: 'return tools.six()' }), 'Done']);
  for (const name of ['jiti', '@jitl']) symlinkSync(join(ROOT, 'node_modules', name), join(cwd, 'node_modules', name));
  writeFiles(cwd, {
    'six.ts': `export default { name: 'six', setup: (scope: any) =>
      scope.tools.add({ name: 'six', description: '6', input: { type: 'object' }, effects: () => [], run: () => '6' }) };`,
    'app.mjs': `import { createAgent } from 'tenon-agent';
      createAgent({ model: 'openai/mock', plugins: { './six.ts': true } })
        .then(async (agent) => (await agent.session()).prompt('Go').finally(agent.dispose));`,
  });
  await node(ROLLDOWN, 'app.mjs', '--platform=node', '--format=cjs', '--no-codeSplitting', '--file=out/app.cjs');
  await node('out/app.cjs');
  expect(told(1).at(-1)).toBe('6');
});
