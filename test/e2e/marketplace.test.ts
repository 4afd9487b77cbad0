import { execFile } from 'node:child_process';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { writeFiles } from 'tenon-agent/testing';
import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { commitAll } from '../support/git.ts';
import { testRegistry } from '../support/registry.ts';

const skill = (name, about) => `---\nname: ${name}\ndescription: ${about}\n---\nDo it.\n`;
const plugin = (name, says, head = '') =>
  `${head}\nexport default { name: '${name}', setup(scope) { scope.commands.add({ name: '${name}', run: () => ${says}, show: String }); } };`;

async function setUp(files) {
  const [project, registry] = await Promise.all([testProject({ files }), testRegistry()]);
  const repo = join(project.cwd, 'repo');
  const commit = (changes = {}) => {
    writeFiles(repo, changes);
    commitAll(repo);
    return `file://${repo}`;
  };
  const run = (line) => project.tenon(line.split(' '), { env: registry.env });
  const npm = (...args) =>
    promisify(execFile)('npm', args, { cwd: project.cwd, env: { ...project.env, ...registry.env } });
  return { ...project, registry, commit, run, npm };
}

test('a marketplace is remembered, searched along with npm, and installed from by name', async () => {
  const plugins = [
    { name: 'documents', source: './documents', description: 'Office files' },
    { name: 'clock', source: './clock' },
  ];
  const listing = () => ({ '.claude-plugin/marketplace.json': JSON.stringify({ name: 'team', plugins }) });
  const { run, commit, registry, home, read } = await setUp({
    'repo/documents/skills/forms/SKILL.md': skill('forms', 'Fills in PDF forms'),
    'repo/documents/skills/sheets/SKILL.md': skill('sheets', 'Reads spreadsheets'),
    'repo/clock/index.mjs': plugin('clock', 12),
    'other/.claude-plugin/marketplace.json': '\uFEFF{ "name": "team", "plugins": [], }',
  });
  const url = commit(listing());
  registry.publish({ name: 'pdf-kit', version: '1.0.0', keywords: ['tenon-skill'] });
  registry.publish({ name: 'pdf-lib', version: '1.0.0' });
  expect((await run(`marketplace add ${url}`)).stdout).toBe(`Added team (2 entries) from ${url}\n`);
  expect((await run('marketplace add other')).stderr).toContain(`"team" is already ${url}`);

  expect(JSON.parse((await run('skill search PDF --json')).stdout).map(({ command }) => command)).toEqual([
    'tenon skill install documents@team --only forms',
    'tenon skill install npm:pdf-kit',
  ]);
  expect(registry.searches).toEqual(['keywords:tenon-skill pdf']);
  expect((await run('persona search office --offline')).stdout).toContain('tenon persona install documents@team');
  expect((await run('plugin install documents@team')).stderr).toContain('tenon persona install documents@');

  await run('skill install forms --project --yes');
  expect(JSON.parse(read('.tenon/skills.lock.json')).packages).toEqual({
    forms: expect.objectContaining({ source: `documents@${url}` }),
  });
  await run('plugin install clock --yes');
  expect((await run('clock')).stdout).toBe('12\n');

  plugins.push({ name: 'late', source: { source: 'npm', package: 'late' } });
  commit(listing());
  await run('marketplace update');
  registry.close();
  expect(await run('plugin search late')).toMatchObject({
    stdout: expect.stringContaining('late@team'),
    stderr: expect.stringContaining('npm could not be searched'),
  });
  await run('marketplace remove team');
  expect([(await run('marketplace list --json')).stdout, readdirSync(join(home, 'marketplaces'))]).toEqual([
    '[]\n',
    [],
  ]);
  expect((await run('plugin search late')).status).toBe(1);
});

test('a plugin from git gets its dependencies, shows how its powers change, and stays if an update is broken', async () => {
  const manifest = { name: 'tenon-plugin-hi', type: 'module', exports: './src/hi.js', dependencies: { word: '^1' } };
  const head = "import word from 'word';";
  const { run, commit, registry, home } = await setUp({
    'repo/package.json': JSON.stringify(manifest),
    'repo/src/hi.js': plugin('hi', 'word', `${head} import 'node:fs';`),
  });
  registry.publish({ name: 'word', version: '1.0.0' }, { 'index.js': 'module.exports = "one";' });
  const url = commit();
  expect(await run(`plugin install ${url}`)).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('all your rights'),
  });
  expect(await run(`plugin install ${url} --yes`)).toMatchObject({ status: 0 });
  writeFiles(home, { 'config.yaml': 'plugins: { tenon-plugin-hi: {} }' });

  commit({ 'src/hi.js': plugin('hi', 'process.env.HI_TOKEN', `${head} import 'node:child_process'; null.x;`) });
  const { status, stderr } = await run('plugin update hi --yes');
  for (const fact of [
    'NEW: It starts programs',
    'NEW: It needs the secret HI_TOKEN',
    'no longer reads or writes files',
  ])
    expect(stderr).toContain(fact);
  expect([status, (await run('hi')).stdout]).toEqual([2, 'one\n']);

  rmSync(join(home, 'plugins/tenon-plugin-hi/node_modules'), { recursive: true });
  await run('plugin install --frozen');
  expect((await run('hi')).stdout).toBe('one\n');
  await run('plugin remove hi');
  expect(existsSync(join(home, 'plugins/tenon-plugin-hi'))).toBe(false);
  expect(await run('plugin list')).toMatchObject({ status: 0, stderr: '' });
});

test("a project's plugin from npm is updated with a preview, and survives npm ci --omit=dev", async () => {
  const { run, npm, registry, cwd } = await setUp({ 'package.json': '{}' });
  const publish = (version, head) =>
    registry.publish(
      { name: '@team/hi', version, main: 'index.mjs' },
      { 'index.mjs': plugin('hi', `'${version}'`, head) },
    );
  expect((await run('plugin install @team/hi')).stderr).toContain('Cannot install npm:@team/hi: npm failed');
  publish('1.0.0');
  await run('trust');
  expect(await run('plugin install @team/hi --project --yes')).toMatchObject({ status: 0 });
  publish('2.0.0', "import 'node:https';");
  expect(await run('plugin update')).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('NEW: It uses the network'),
  });
  expect(await run('plugin update hi --yes')).toMatchObject({ status: 0 });
  rmSync(join(cwd, 'node_modules'), { recursive: true });
  await npm('ci', '--omit=dev');
  expect(await run('hi')).toMatchObject({ stdout: '2.0.0\n', stderr: '' });
});

test('a trusted project stays trusted as plugins are copied into it and removed', async () => {
  const { run } = await setUp({ 'a/index.mjs': plugin('one', 1), 'b/plugin.mjs': plugin('two', 2) });
  await run('trust');
  for (const line of ['install a --yes', 'install b --yes', 'remove one']) await run(`plugin ${line} --project`);
  expect(await run('two')).toMatchObject({ stdout: '2\n', stderr: '' });
});
