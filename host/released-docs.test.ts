// The configs and plugins that the manual of release 0.1.0 showed still load and run.
import { join } from 'node:path';
import { createAgent } from 'tenon-agent';
import { writeFiles } from 'tenon-agent/testing';
import { expect, test } from 'vitest';
import { testAgent } from '../test/support/agent.ts';
import { testFolders } from '../test/support/folders.ts';
import { released } from '../test/support/released.ts';

const examples = JSON.parse(released('examples.json'));
const [configs, code] = [true, false].map((yaml) => examples.filter(({ language }) => (language === 'yaml') === yaml));
const stub = (name: string) => `export default { name: '${name}', options: { type: 'object' }, setup() {} };`;
const variables = [
  'TRACKER_TOKEN',
  'TRIAGE_SECRET',
  'DOCS_KEY',
  'OTEL_TOKEN',
  'TEAM',
  'AWS_ACCESS_KEY_ID',
  'AWS_SECRET_ACCESS_KEY',
];
const env = {
  ...Object.fromEntries(variables.map((name) => [name, 'made-up-for-a-test'])),
  DATABASE_URL: 'postgres://127.0.0.1/none',
};

// No session is opened, so nothing that a config names is contacted.
test.each(configs)('the config in $page loads (%#)', async ({ text }) => {
  const { cwd, userHome } = testFolders();
  const own = ['careful.ts', 'customers.mjs', 'plugins/tickets.ts', 'tickets.ts', 'sign.ts'];
  writeFiles(cwd, { 'tenon.config.yaml': text, ...Object.fromEntries(own.map((path) => [path, stub('own')])) });
  const warnings: string[] = [];
  const options = { cwd, home: join(userHome, '.tenon'), env: { ...env, HOME: userHome }, discover: true, trust: true };
  await (await createAgent({ ...options, onWarning: (message) => warnings.push(message) })).dispose();
  expect(warnings).toEqual([]);
});

/** A snippet becomes the body of a plugin, with the names that its page took for granted. */
function pluginOf(text: string): string {
  const imports = text.includes('import ') ? '' : "import { definePlugin, z } from 'tenon-agent';\n";
  if (text.includes('export default')) return imports + text;
  return `${imports}const onCall = () => 'Ada';\nexport default { name: 'snippet', setup(scope) {\n${text}} };`;
}

test.each(code)('the plugin in $page loads, and a run goes through it (%#)', async ({ text }) => {
  const { prompt, warnings } = await testAgent({
    extends: 'code',
    files: { 'example.ts': pluginOf(text), 'a.txt': 'a' },
    plugins: { './example.ts': true },
    script: [{ calls: [{ name: 'read', input: { path: 'a.txt' } }] }, 'Done'],
  });
  expect((await prompt('Go')).text).toBe('Done');
  expect(warnings).toEqual([]);
});
