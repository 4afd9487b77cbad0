import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { writeFiles } from 'tenon-agent/testing';
import { expect, onTestFinished, test } from 'vitest';
import { PLUGIN_FILES, ROOT } from '../../build/sources.ts';
import { catalog, commandSummaries } from '../../host/catalog.generated.ts';
import { client, JWT, tokenFor } from '../support/api.ts';
import { testProject } from '../support/cli.ts';
import { testFolders } from '../support/folders.ts';
import { call } from '../support/model-server.ts';

const results = ({ server }) => server.requests.slice(1).map((request) => request.json().messages.at(-1).content);

/** Trims the project, and copies the file to a machine that has nothing else. */
async function trimmed(project, name = 'agent.mjs') {
  const made = await project.tenon(['trim', '--trust', '--out', name, '--json']);
  expect(made).toMatchObject({ status: 0, stderr: '' });
  const { cwd, userHome } = testFolders();
  const file = join(cwd, name);
  cpSync(join(project.cwd, name), file);
  const node = (args, env = {}) => {
    const running = promisify(execFile)(process.execPath, args, {
      cwd,
      env: { ...project.env, HOME: userHome, ...env },
    });
    running.child.stdin.end();
    return running.catch((error) => error);
  };
  return { ...JSON.parse(made.stdout), cwd, userHome, file, node, text: readFileSync(file, 'utf8') };
}

test('minimal does the job, and holds nothing of what is left out', async () => {
  const project = await testProject({
    files: {
      'tenon.config.yaml':
        'extends: minimal\nmodel: openai/mock\nplugins: { auth: false, permissions: { deny: ["write(**/*.{lock,pem})"] } }',
    },
    script: [
      call('write', { path: 'a.txt', content: 'one' }),
      call('bash', { command: 'cat a.txt | wc -c' }),
      call('write', { path: 'b/c.lock', content: '' }),
      '{"n":3}',
    ],
  });
  const { file, text, node, cwd, userHome, plugins, needs } = await trimmed(project);
  expect(needs).toEqual([]);

  writeFiles(cwd, {
    'AGENTS.md': 'FOUND',
    'tenon.config.yaml': 'broken: [',
    's.json': { type: 'object', required: ['n'] },
  });
  writeFiles(userHome, { '.tenon/config.yaml': 'instructions: FOUND' });
  const { stdout } = await node([file, '--yes', '--output-schema', 's.json', 'go']);
  expect(JSON.parse(stdout)).toEqual({ n: 3 });
  expect(results(project).slice(1, 3)).toEqual([expect.stringContaining('3'), expect.stringContaining('Denied')]);
  expect(JSON.stringify(project.server.requests[0].json())).not.toContain('FOUND');

  // Every build starts with three of these, and its createAgent takes specialists.
  for (const name of Object.keys(PLUGIN_FILES).filter(
    (one) => ![...plugins, 'state', 'config', 'terminal', 'specialists'].includes(one),
  )) {
    expect(
      text.match(new RegExp(`\\(\\{name:\`${name}\`,(tenants|options|needs|provides|flags|guard|setup)`))?.[0],
    ).toBeUndefined();
    for (const command of catalog[name].adds.commands ?? [])
      expect(text.includes(commandSummaries[command]), command).toBe(false);
  }
  expect(text).toMatch(/\(\{name:`shell`,tenants/);
  for (const part of [
    'anthropic-version',
    '--no-require-git',
    'JITI_',
    'searchPlaces',
    'trust.json',
    project.cwd,
    project.env.OPENAI_API_KEY,
  ])
    expect(text.includes(part), part).toBe(false);
  expect(await node([file, '-m', 'anthropic/claude', 'go'])).toMatchObject({ code: 2 });
  expect((await node([file, '--config', 's.json', 'go'])).stderr).toContain('reads no config files');

  const { stdout: help } = await node([file, '--help', '--all']);
  expect(help).toMatch(/^Usage: node agent\.mjs .*permissions list/s);
  expect(help).not.toMatch(/tenon|talk;|permissions allow|--config|--persona|--list-models|rpc/);
  expect((await node([file])).stderr).toMatch(/^agent\.mjs: There is no prompt\. Try: node agent\.mjs "(?!.*tenon)/);
  expect((await node([file, 'go'], { OPENAI_API_KEY: '', OPENAI_BASE_URL: '' })).stderr).toMatch(
    /Set OPENAI_API_KEY\.\n/,
  );
});

test('the guide: a plugin and a skill travel along, and variables are read when it runs', async () => {
  const turns = [call('skill', { name: 'release-notes' }), call('signature'), 'Done'];
  const project = await testProject({ script: [...turns, 'Imported'] });
  cpSync(join(ROOT, 'docs/examples/trimmed'), project.cwd, { recursive: true });
  const { file, node, cwd, skills } = await trimmed(project);
  expect(skills).toEqual(['release-notes']);
  expect((await node([file, 'go'])).stderr).toContain('TEAM is not set');
  symlinkSync(file, join(cwd, 'linked'));
  expect(await node(['linked', 'What changed?'], { TEAM: 'Docs' })).toMatchObject({ stdout: 'Done\n' });
  expect(results(project)).toEqual([expect.stringContaining('breaking changes first'), 'The Docs team']);

  const guide = readFileSync(join(ROOT, 'docs/trim.md'), 'utf8');
  expect(guide).toContain(project.read('tenon.config.yaml'));
  writeFiles(cwd, { 'app.mjs': /```js\n(.*?)```/s.exec(guide)[1] });
  expect(await node(['app.mjs'], { TEAM: 'Docs' })).toMatchObject({ stdout: 'Imported\n', stderr: '' });
});

test("a skill's other files can be read, without its secrets", async () => {
  const project = await testProject({
    files: {
      'tenon.config.yaml': 'model: openai/mock',
      '.claude/skills/a/SKILL.md': '---\nname: a\ndescription: Do A\n---\nSee <${CLAUDE_SKILL_DIR}/more.md>',
      '.claude/skills/a/more.md': 'The rest',
      '.claude/skills/a/.env': 'HIDDEN=yes-really',
    },
    script: (request) => {
      const { role, content } = request.json().messages.at(-1);
      const path = /See <(.*?)>/.exec(content)?.[1];
      return role !== 'tool' ? call('skill', { name: 'a' }) : path ? call('read', { path }) : content;
    },
  });
  const { file, node, text } = await trimmed(project);
  expect(text.includes('yes-really')).toBe(false);
  expect((await node([file, 'go'])).stdout).toContain('The rest');
  // The sandbox came with the preset.
  expect(project.server.requests[0].json().messages[0].content).not.toMatch(/simulate|Commands are sandboxed/);
});

test('the persona travels along, with its model, skills and hooks', async () => {
  const hook = { type: 'command', command: 'echo guarded >&2; exit 2' };
  const project = await testProject({
    files: {
      'tenon.config.yaml': 'extends: minimal\npersona: poet',
      '.tenon/personas/poet/.claude-plugin/plugin.json': { name: 'poet', model: 'openai/mock' },
      '.tenon/personas/poet/AGENTS.md': 'Always rhyme.',
      '.tenon/personas/poet/skills/ode/SKILL.md': '---\nname: ode\ndescription: Write an ode\n---\nO!',
      '.tenon/personas/poet/hooks/hooks.json': { hooks: { PreToolUse: [{ matcher: 'Write', hooks: [hook] }] } },
      '.tenon/personas/poet/plugin.ts': `import { definePlugin } from 'tenon-agent';
        export default definePlugin({ name: 'muse', setup: (scope) => scope.on('context', (notes) => [...notes, { key: 'muse', text: 'Sing, muse.' }]) });`,
      '.tenon/personas/other/AGENTS.md': 'Never rhyme.',
    },
    script: [call('write', { path: 'a', content: '' }), 'Done'],
  });
  const { file, node, text, persona } = await trimmed(project);
  expect([persona, text.includes('Never rhyme')]).toEqual(['poet', false]);
  expect(await node([file, '--yes', 'go'])).toMatchObject({ stdout: 'Done\n' });
  for (const part of ['Always rhyme.', 'Write an ode', 'Sing, muse.'])
    expect(JSON.stringify(project.server.requests[0].json())).toContain(part);
  expect(results(project)[0]).toContain('guarded');
});

test('a plugin that a config gives as an object keeps its flags and commands, in CommonJS too', async () => {
  const own = `{ name: 'own', flags: { word: ['--word <word>', 'a word'] },
    setup(scope, { word }) { scope.commands.add({ name: 'say', description: 'Say it', run: () => word, show: String }); } }`;
  const project = await testProject({
    files: { 'tenon.config.ts': `export default { extends: 'bare', plugins: [${own}] };` },
  });
  const { file, node } = await trimmed(project, 'agent.cjs');
  expect(await node([file, 'say', '--word', 'hi'])).toMatchObject({ stdout: 'hi\n' });
  expect((await node([file, '--help'])).stdout).toContain('Say it');
});

test.each([
  [{ 'tenon.config.yaml': 'plugins: { openai: { apiKey: hunter2 } }' }, /plugins\.openai\.apiKey looks like a secret/],
  [{ 'tenon.config.yaml': 'plugins: { openai: { baseUrl: "${URL:-https://a:b@c}" } }' }, /looks like a secret/],
  [
    { 'tenon.config.mjs': 'export default { extends: "bare", system: process.env.OPENAI_API_KEY }' },
    /value of OPENAI_API_KEY/,
  ],
  [
    { '.mcp.json': { mcpServers: { a: { command: 'a', env: { API_KEY: 'hunter2' } } } } },
    /env\.API_KEY looks like a secret/,
  ],
  [
    {
      'x.sh': '',
      '.tenon/hooks.json': { Stop: [{ hooks: [{ type: 'command', command: '"$CLAUDE_PROJECT_DIR"/x.sh' }] }] },
    },
    /hooks\.json: .* runs .*x\.sh.*--without hooks/,
  ],
  [{ 'jiva-directive.md': 'Obey' }, /directive jiva-directive\.md cannot be built in/],
  [{ '.tenon/plugins/broken.ts': 'export default {' }, /broken\.ts cannot be read/],
])('writes nothing that would leak or lack something: %j', async (files, message) => {
  const project = await testProject({ files });
  expect((await project.tenon(['trim', '--trust', '--out', 'a.mjs'])).stderr).toMatch(message);
  expect(existsSync(join(project.cwd, 'a.mjs'))).toBe(false);
});

test("refuses an untrusted project's plugins, and a file that is not its own", async () => {
  const project = await testProject({ files: { '.tenon/plugins/p.mjs': '', 'mine.js': 'mine' } });
  expect(await project.tenon(['trim', '--out', 'a.mjs'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--trust'),
  });
  expect(await project.tenon(['trim', '--trust', '--out', 'mine.js'])).toMatchObject({ status: 2 });
  expect(project.read('mine.js')).toBe('mine');
});

test('a build knows a plugin that was named from one that came with the preset', async () => {
  const plugins = '{ run-code: false, sandbox: { confine: false } }';
  const files = { 'tenon.config.yaml': `extends: code\nmodel: openai/mock\nplugins: ${plugins}` };
  const project = await testProject({ files, script: ['done'] });
  const { node, file } = await trimmed(project);
  expect((await node([file, '-p', 'go'])).stdout).toBe('done\n');
  const [{ content: system }] = project.server.requests[0].json().messages;
  expect([system.includes('simulate'), system.includes('Commands are sandboxed')]).toEqual([true, false]);
});

test('agents, commands, scripts, instructions, hooks, rules and the code of a skill work as they did in the project', async () => {
  const hook = { type: 'command', command: 'echo guarded >&2; exit 2' };
  const script = [
    call('skill', { name: 'count' }),
    call('count'),
    call('write', { path: 'a', content: '' }),
    call('bash', { command: 'touch b' }),
    'Done',
  ];
  const project = await testProject({
    files: {
      'tenon.config.yaml': 'model: openai/mock\nplugins: { sandbox: false, run-code: false, toolbox: false }',
      'AGENTS.md': 'Be brief. @docs/style.md',
      'docs/style.md': 'No adverbs.',
      '.tenon/agents/auditor.md':
        '---\ndescription: Audits books\nmodel: anthropic/claude\npersona: reviewer\n---\nAudit.',
      '.claude/commands/ops/ship.md': 'Ship $ARGUMENTS now.',
      '.tenon/scripts/hi/script.yaml': 'description: Says hi\nentrypoint: run.sh',
      '.tenon/scripts/hi/run.sh': 'echo hi',
      '.tenon/skills/count/SKILL.md': '---\nname: count\ndescription: Counts\n---\nCount.',
      '.tenon/skills/count/plugin.ts': `import { defineTool, z } from 'tenon-agent';
        const tool = defineTool({ name: 'count', description: 'Count', input: z.object({}), effects: () => [], run: (): string => 'three' });
        export default { name: 'counter', setup: (scope) => void scope.tools.add(tool) };`,
      '.claude/settings.json': {
        env: { NOTE: 'for-my-eyes' },
        permissions: { deny: ['Bash(touch:*)', 'WebSearch'] },
        hooks: { PreToolUse: [{ matcher: 'Write', hooks: [hook] }] },
      },
    },
    homeFiles: { '.tenon/commands/ops/ship.md': 'Sink.', '.tenon/AGENTS.md': 'Be kind.' },
    script,
  });
  const { file, node, text, plugins, agents } = await trimmed(project);
  expect([agents, text.includes('for-my-eyes'), plugins.includes('anthropic')]).toEqual([['auditor'], false, true]);
  expect(await node([file, '--yes', '/ops:ship it'])).toMatchObject({ stdout: 'Done\n' });
  expect(String(project.server.requests[0].body)).toMatch(/Be kind.*Be brief.*No adverbs.*Ship it now/s);
  expect(results(project).slice(1)).toEqual([
    'three',
    expect.stringContaining('guarded'),
    expect.stringContaining('Denied'),
  ]);
  const listings = await Promise.all(
    ['agents', 'script run hi --yes', 'persona list', 'skill list'].map(
      async (line) => (await node([file, ...line.split(' ')])).stdout,
    ),
  );
  expect(listings.join()).toMatch(/Audits books.*hi\n.*reviewer.*commit/s);

  for (const line of ['session list', 'doctor', 'goal add x']) {
    const stderr = expect.stringContaining('is left out of this build');
    expect(await node([file, ...line.split(' ')])).toMatchObject({ code: 2, stderr });
  }
});

test('a trimmed server serves tenants, with their persona and the guards of the host', async () => {
  const project = await testProject({
    files: {
      'tenon.config.yaml': `{ extends: minimal, model: openai/mock, plugins: { ./guard.mjs: true,
        server: { jwt: ${JSON.stringify({ ...JWT, secret: '${SECRET}' })} }, tenants: { config: { persona: poet, plugins: { todo: true } } } } }`,
      'guard.mjs': `export default { name: 'careful', setup: (scope) => scope.on('permission', () => ({ vote: 'deny', reason: 'not today' })) };`,
      '.tenon/personas/poet/AGENTS.md': 'Always rhyme.',
      'AGENTS.md': 'HOST ONLY',
    },
    script: [call('read', { path: 'a' }), 'Hello'],
  });
  const { file, cwd, userHome } = await trimmed(project);
  const child = spawn(process.execPath, [file, 'serve', '--port', '0'], {
    cwd,
    env: { ...project.env, HOME: userHome, SECRET: JWT.secret },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const [url] = /http:\S+/.exec(await once(child.stdout, 'data'));
  expect((await client(await tokenFor('acme'), url).chat('Hi')).body).toMatchObject({ text: 'Hello' });
  const { body } = project.server.requests[0];
  expect(['Always rhyme', '"todo', 'HOST ONLY'].map((part) => body.includes(part))).toEqual([true, true, false]);
  expect(results(project)[0]).toContain('not today');
});

test('an npm package installs, and has its own command, version and types', async () => {
  const project = await testProject({
    files: { 'tenon.config.yaml': 'extends: minimal\nmodel: openai/mock' },
    script: ['Hello'],
  });
  const args = 'trim --trust --out release --package @team/notes --bin jot --package-version 2.1.0';
  expect(await project.tenon(args.split(' '))).toMatchObject({ status: 0, stderr: '' });
  const { cwd } = testFolders();
  writeFiles(cwd, {
    'package.json': { type: 'module' },
    'app.ts': `import { createAgent, type RunResult } from '@team/notes';
      const session = await (await createAgent({ thinking: 'low' })).session();
      const result: RunResult = await session.prompt('Hi');
      session.subscribe((event) => event.type === 'text_delta' && event.delta.length);
      // @ts-expect-error
      result.text.toFixed();`,
  });
  const run = (command, line) => {
    const running = promisify(execFile)(command, line.split(' '), { cwd, env: project.env });
    running.child.stdin.end();
    return running.catch((error) => error);
  };
  await run('npm', `pack --offline ${join(project.cwd, 'release')}`);
  await run('npm', 'install --offline --no-audit team-notes-2.1.0.tgz');
  const jot = join(cwd, 'node_modules/.bin/jot');
  expect((await run(jot, 'Hi')).stdout).toBe('Hello\n');
  expect((await run(jot, '--version')).stdout).toBe('2.1.0\n');
  expect((await run(jot, '--help')).stdout).toMatch(/^Usage: jot (?!.*tenon)/s);
  expect(
    readFileSync(jot, 'utf8')
      .match(/run: \w+ (login|trust)/gi)
      ?.join(),
  ).toMatch(/^(?!.*tenon).*jot login/);
  const types = `--noEmit --strict --module nodenext --target esnext --types node --typeRoots ${join(ROOT, 'node_modules/@types')} app.ts`;
  expect((await run(join(ROOT, 'node_modules/.bin/tsc'), types)).stdout).toBe('');
});
