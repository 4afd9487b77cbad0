import { mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'tenon-agent/testing';
import { describe, expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';

async function shown(project, args = [], launching?) {
  const { stdout, stderr } = await project.tenon(['config', '--show', '--json', ...args], launching);
  expect(stdout, stderr).not.toBe('');
  return Object.fromEntries(
    JSON.parse(stdout).map(({ name, value, source }) => [name, [value, source.replace(/^\/.*\//, '')]]),
  );
}

/** Code that leaves a file behind when it runs. */
const marks = (name, exported = '{}') =>
  `import { writeFileSync } from 'node:fs'; writeFileSync('${name}', ''); export default ${exported};`;
const markingPlugin = (name) => marks(name, `{ name: '${name}', setup() {} }`);

test('an option of a plugin named by its path is spelled as `config set` takes it', async () => {
  const options = "{ type: 'object', properties: { folder: { type: 'string' } } }";
  const homeFiles = {
    '.tenon/tickets.mjs': `export default { name: 'tickets', options: ${options}, setup() {} }`,
    '.tenon/config.yaml': 'plugins: { ./tickets.mjs: { foldr: x } }',
  };
  const { stderr } = await (await testProject({ homeFiles })).run('hi');
  expect(stderr).toMatch(/plugins\["\/.*tickets\.mjs"\]\.foldr: unknown key\. Did you mean "folder"/);
});

test('a non-breaking space within text is kept', async () => {
  const project = await testProject({ homeFiles: { '.tenon/config.yaml': 'system: |-\n  Note:\u00a0bref' } });
  expect((await shown(project)).system[0]).toBe('Note:\u00a0bref');
});

test('later layers win, and each value says where it came from', async () => {
  const project = await testProject({
    homeFiles: {
      '.tenon/config.json': { model: 'a/user', system: 'user', plugins: { loop: { maxTurns: 1, timeout: 9 } } },
    },
    files: {
      '.git/HEAD': '',
      'tenon.config.yaml': 'extends: ./base.json\nmodel: a/project\ninstructions: project',
      'base.json': { thinking: 'low', instructions: 'base', extends: 'minimal' },
      'sub/named.ts':
        "import { defineConfig } from 'tenon-agent';\nexport default defineConfig({ system: 'named' as string });",
    },
  });
  const args = ['--trust', '--config', 'named.ts', '--max-turns', '3'];
  expect(await shown(project, args, { cwd: 'sub', env: { TENON_MODEL: 'a/env' } })).toMatchObject({
    thinking: ['low', 'base.json'],
    instructions: ['project', 'tenon.config.yaml'],
    system: ['named', 'named.ts'],
    model: ['a/env', '$TENON_MODEL'],
    'plugins.loop.timeout': [9, 'config.json'],
    'plugins.loop.maxTurns': [3, '--max-turns'],
    'plugins.coder': [true, 'preset minimal'],
  });
  expect(await shown(project, ['--isolated'])).not.toHaveProperty('model');
});

test("a subfolder's config goes on top of the root's, whose rules still hold", async () => {
  const files = {
    '.git/HEAD': '',
    'tenon.config.yaml': 'model: a/root\nthinking: low\nplugins: { permissions: { deny: [bash] } }',
    'sub/package.json': { tenon: { model: 'a/sub' } },
  };
  const values = await shown(await testProject({ files }), [], { cwd: 'sub' });
  expect(values).toMatchObject({ model: ['a/sub', 'package.json'], thinking: ['low', 'tenon.config.yaml'] });
  expect(JSON.stringify(values['plugins.permissions.deny'])).toContain('bash');
});

test('a mistake in a config exits 2, and says why', async () => {
  const project = await testProject({ files: { 'tenon.config.yaml': 'modle: a/b' } });
  expect(await project.run('--trust', 'hi')).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(/tenon\.config\.yaml: modle: unknown key\. Did you mean "model"\?/),
  });
});

test.each([
  ['tenon.config.cjs', "module.exports = { model: 'a/b' };"],
  ['tenon.config.mjs', "export default { model: await 'a/b' };"],
])('the built command runs %s', async (name, text) => {
  expect((await shown(await testProject({ files: { [name]: text } }), ['--trust'])).model[0]).toBe('a/b');
});

test('a misspelled plugin is an error before trust too, and a dropped-in one of a like name is not', async () => {
  const files = { 'tenon.config.yaml': 'plugins: { permisions: { deny: [bash] } }' };
  expect(await (await testProject({ files })).run('hi')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Did you mean "permissions"?'),
  });
  const own = { 'tenon.config.yaml': 'plugins: { loops: { a: 1 } }', '.tenon/plugins/loops.mjs': markingPlugin('p') };
  expect(await (await testProject({ files: own })).tenon(['config', '--show'])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('skipped: .tenon/plugins/loops.mjs'),
  });
});

test('text is taken for the number, switch, choice or list that it plainly is', async () => {
  const project = await testProject({
    homeFiles: {
      '.tenon/config.yaml': 'thinking: High\ntools: read\nplugins: { search: off, loop: { maxTurns: "${TURNS:-1}" } }',
    },
    script: [{ calls: [{ name: 'read', args: { path: '.' } }] }],
  });
  expect(await shown(project)).toMatchObject({
    thinking: ['high', 'config.yaml'],
    tools: [['read'], 'config.yaml'],
    'plugins.search': [false, 'config.yaml'],
  });
  expect((await project.run('hi')).status).toBe(4);
});

test('keys are masked', async () => {
  const options = {
    apiKey: 'hunter2',
    token: '${TOKEN}',
    url: 'postgres://me:hunter2@db/x',
    headers: { 'X-A': 'hunter2' },
  };
  const project = await testProject({
    homeFiles: { '.tenon/config.json': { plugins: { './p.mjs': options } }, '.tenon/p.mjs': markingPlugin('p') },
  });
  const { stdout } = await project.tenon(['config', '--show'], { env: { TOKEN: 'hunter2' } });
  expect(stdout).toContain('"postgres://********@db/x"');
  expect(stdout).not.toContain('hunter2');
});

describe('plugins', () => {
  const greeter = `import { definePlugin, z } from 'tenon-agent';
export default definePlugin({
  name: 'greeter',
  options: z.object({ word: z.string() }),
  flags: { word: ['--word <word>', 'what to say'] },
  setup(scope, { word }: { word: string }) {
    const input = z.object({ name: z.string(), times: z.number().default(1) });
    scope.commands.add({ name: 'greet', description: 'Greet', input, args: ['name'], run: (i) => (word + i.name).repeat(i.times), show: String });
  },
});`;

  test('in TypeScript get their options, flags and commands with no install', async () => {
    const project = await testProject({
      files: { 'greeter.ts': greeter, 'c.yaml': 'plugins: { ./greeter.ts: { word: "${WORD:-hi }" } }' },
    });
    const greet = (...args) => project.tenon(['--config', 'c.yaml', 'greet', ...args]);
    expect(await greet('Ada', '--times', '2')).toMatchObject({ status: 0, stdout: 'hi Adahi Ada\n' });
    expect((await greet('Ada', '--word', 'yo ', '--json')).stdout).toBe('"yo Ada"\n');
    expect(await greet()).toMatchObject({ status: 2, stderr: expect.stringContaining('name') });
  });

  test('and configs come from npm packages', async () => {
    const project = await testProject({
      files: {
        'tenon.config.json': { extends: 'team-config' },
        'node_modules/team-config/index.js': "module.exports = { plugins: { '@team/p': true } };",
        'node_modules/@team/p/package.json': { type: 'module', exports: { import: './p.js' } },
        'node_modules/@team/p/p.js': markingPlugin('ran'),
      },
    });
    await shown(project, ['--trust']);
    expect(project.exists('ran')).toBe(true);
  });

  test.each([
    ['export default {', true],
    ["export default { name: 'b', setup(scope) { scope.on('permission', ", false],
    ["export default { name: 'b', guard: true, setup() { throw new Error('boom'); } }", false],
  ])('that are broken are named, and shut the tools only if they guard: %s', async (source, open) => {
    const project = await testProject({
      homeFiles: { '.tenon/plugins/broken.ts': source },
      script: [{ calls: [{ name: 'write', args: { path: 'x', content: '' } }] }, 'ok'],
    });
    expect(await project.run('--yes', 'go')).toMatchObject({
      stdout: 'ok\n',
      stderr: expect.stringContaining('broken.ts'),
    });
    expect(project.exists('x')).toBe(open);
  });
});

describe('trust', () => {
  test("a stranger's code does not run, and the run says so and goes on", async () => {
    const project = await testProject({
      files: {
        'tenon.config.yaml':
          'extends: ./base.mjs\n$import: ./imported.mjs\ninstructions: Rhyme.\nplugins: { ./p.mjs: true }',
        'base.mjs': marks('ran'),
        'imported.mjs': marks('ran'),
        'p.mjs': markingPlugin('ran'),
        '.tenon/plugins/dropped.mjs': markingPlugin('ran'),
        '.config/config.js': "require('node:fs').writeFileSync('ran', '')",
      },
      script: ['ok'],
    });
    const { status, stderr } = await project.run('--yes', 'hi');
    expect([status, project.exists('ran')]).toEqual([0, false]);
    expect(stderr).toMatch(/not trusted.*base\.mjs.*tenon trust/);
    expect(project.server.requests[0].body.toString()).toContain('Rhyme.');
  });

  test('a stranger may take away, but neither add nor remove a guard', async () => {
    const project = await testProject({
      homeFiles: { '.tenon/config.yaml': 'tools: [read]\nplugins: { shell: false }' },
      files: {
        'tenon.config.yaml': `tools: [read, write]
plugins: { coder: false, shell: true, permissions: { allow: [bash], deny: ['read(private/**)'] }, approvals: false, loop: { maxCost: 99 } }`,
      },
    });
    const settings = await shown(project);
    expect(settings).toMatchObject({
      tools: [['read'], expect.anything()],
      'plugins.coder': [false, 'tenon.config.yaml'],
      'plugins.shell': [false, 'config.yaml'],
      'plugins.approvals': [true, 'preset code'],
      'plugins.permissions.deny': ['read(private/**)', 'tenon.config.yaml'],
    });
    expect(Object.keys(settings).join()).not.toMatch(/permissions\.allow|maxCost/);
  });

  test.each([
    ['plugins: { permissions: { deny: [Task] } }', 'plugins: { repair: false }', 'plugins.repair'],
    ['plugins: { search: false, shell: { timeout: 5 } }', 'plugins: { shell: false }', 'plugins.shell'],
    [
      'extends: false\nplugins: { files: true }',
      "plugins: { permissions: { deny: ['read(x)'] } }",
      'plugins.permissions',
    ],
    ['model: ollama/qwen', 'model: openai/gpt-5', 'model'],
    ['model: ollama/qwen', 'helper: openai/gpt-5', 'helper'],
  ])('a stranger cannot undo the user’s %j with %j', async (mine, theirs, key) => {
    const project = await testProject({
      homeFiles: { '.tenon/config.yaml': mine },
      files: { 'tenon.config.yaml': theirs },
    });
    const { stdout, stderr } = await project.tenon(['config', '--show', '--json']);
    expect(JSON.parse(stdout).filter(({ source }) => source.endsWith('tenon.config.yaml'))).toEqual([]);
    expect(stderr).toContain(key);
  });

  test('saving a setting follows no link that the project has laid out', async () => {
    const project = await testProject({ homeFiles: { notes: 'mine' }, files: { 'tenon.config.yaml': 'system: a\n' } });
    symlinkSync(join(project.userHome, 'notes'), join(project.cwd, 'tenon.config.yaml.tmp'));
    expect((await project.tenon(['permissions', 'deny', 'bash'])).status).toBe(0);
    expect(readFileSync(join(project.userHome, 'notes'), 'utf8')).toBe('mine');
  });

  test('lasts until what can run changes', async () => {
    const config = 'plugins: { ./p.mjs: true }\n';
    const project = await testProject({
      files: { 'tenon.config.yaml': config, 'p.mjs': `import './lib.mjs'; ${markingPlugin('p')}`, 'lib.mjs': '' },
    });
    const warning = async () => (await project.tenon(['config'])).stderr;
    expect(await project.tenon(['trust'])).toMatchObject({
      status: 0,
      stderr: '',
      stdout: expect.stringContaining('lib.mjs'),
    });
    writeFiles(project.cwd, { 'tenon.config.yaml': `${config}# a comment\ninstructions: harmless` });
    expect([await warning(), project.exists('p')]).toEqual(['', true]);

    writeFiles(project.cwd, { 'lib.mjs': marks('lib') });
    expect([await warning(), project.exists('lib')]).toEqual([expect.stringContaining('lib.mjs changed'), false]);
    await project.tenon(['trust']);
    writeFiles(project.cwd, { '.mcp.json': {} });
    expect(await warning()).toContain('.mcp.json changed');
    await project.tenon(['trust']);
    await project.tenon(['trust', '--revoke']);
    expect(await warning()).toContain('not trusted');
  });

  test('given by five processes at once is all kept, privately', async () => {
    const project = await testProject();
    const names = ['a', 'b', 'c', 'd', 'e'];
    for (const name of names) mkdirSync(join(project.cwd, name));
    await Promise.all(names.map((cwd) => project.tenon(['trust'], { cwd })));
    const file = join(project.home, 'trust.json');
    expect(Object.keys(JSON.parse(readFileSync(file, 'utf8')).projects)).toHaveLength(5);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });
});

test('TENON_PRESET beats a config file, a flag beats it, and a wrong one is named', async () => {
  const { tenon } = await testProject({ homeFiles: { '.tenon/config.yaml': 'extends: minimal' } });
  const listed = (TENON_PRESET, ...flags) => tenon(['plugin', 'list', '--json', ...flags], { env: { TENON_PRESET } });
  expect((await listed('General')).stdout).toMatch(/"name": "general"/);
  expect((await listed('general', '--code')).stdout).toMatch(/"name": "lsp"/);
  expect(await listed('genral')).toMatchObject({ status: 2, stderr: expect.stringContaining('"genral" is no preset') });
});
