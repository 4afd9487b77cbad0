import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { bash, call } from '../support/model-server.ts';

const sent = ({ server }) => server.requests.map(({ body }) => body).join();

test('with nobody to ask, the run goes on, exits 3 and names the rule', async () => {
  const project = await testProject({
    script: [bash('git log; touch x'), 'could not', bash('git log; touch x'), 'did'],
  });
  const refused = await project.run('--allow', 'bash(git log *)', '-p', 'go');
  expect(refused).toMatchObject({ status: 3, stdout: 'could not\n' });
  expect(project.exists('x')).toBe(false);
  const [, rule] = /--allow '(.*)'/.exec(refused.stderr);
  expect((await project.run('--allow', rule, '-p', 'go')).status).toBe(0);
  expect(project.exists('x')).toBe(true);
});

test('--yes answers ordinary asks, but no denial, secret or critical one', async () => {
  const script = [...['touch a', 'touch b', 'cat .env', 'cat $(echo .env)', 'rm -r .git'].map(bash), 'done'];
  const project = await testProject({ script, files: { '.env': 'A=hush\n', '.git/x': '' } });
  expect((await project.run('--yes', '--deny', 'edit(b)', '-p', 'go')).status).toBe(3);
  expect(['a', 'b', '.git'].map(project.exists)).toEqual([true, false, true]);
  expect(sent(project)).not.toContain('hush');
});

test('neither grep nor @file is a way to a secret', async () => {
  const script = [{ calls: [{ name: 'grep', args: { pattern: 'A=', glob: '*' } }] }, 'done'];
  const project = await testProject({ script, files: { '.env': 'A=hush\n', 'b.txt': 'A=open\n' } });
  await project.run('-p', 'go');
  expect((await project.run('-p', 'see', '@.env')).stderr).toContain('may hold secrets');
  expect(sent(project)).toContain('A=open');
  expect(sent(project)).not.toContain('hush');
});

test("an untrusted project's deny rules hold, and its allow rules do not", async () => {
  const files = { 'tenon.config.yaml': "plugins:\n  permissions:\n    allow: ['bash']\n    deny: ['bash(ls *)']\n" };
  const project = await testProject({ files, script: [bash('ls'), bash('touch x'), 'done'] });
  const { status, stderr } = await project.run('-p', 'go');
  expect([status, project.exists('x')]).toEqual([3, false]);
  expect(stderr).toMatch(/the rule bash\(ls \*\) \(.*tenon\.config\.yaml\) denies/);
});

test('rules are added, listed and removed by command', async () => {
  const { tenon, read } = await testProject();
  const list = async () =>
    JSON.parse((await tenon(['permissions', 'list', '--json'])).stdout).map(({ list, rule }) => `${list} ${rule}`);
  await tenon(['permissions', 'deny', 'read(private/**)']);
  await tenon(['permissions', 'allow', 'bash(make *)', '--global']);
  expect(await list()).toEqual(['deny read(private/**)', 'allow bash(make *)']);
  expect(read('tenon.config.yaml')).toContain('read(private/**)');
  for (const rule of ['bash(make *)', 'read(private/**)']) await tenon(['permissions', 'remove', rule]);
  expect(await list()).toEqual([]);
  expect(await tenon(['permissions', 'allow', 'npm test'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('is not a rule'),
  });
});

test.each(['raed(private/**)', 'curl', 'mcp__billing'])(
  '--deny %s is refused before the model is asked',
  async (rule) => {
    const { run, server } = await testProject({ script: ['done'] });
    expect(await run('--deny', rule, '-p', 'go')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('names no tool'),
    });
    expect(server.requests).toEqual([]);
  },
);

test('a rule that would stop nothing is not saved', async () => {
  const { tenon, exists } = await testProject();
  expect((await tenon(['permissions', 'deny', 'raed(x)'])).stderr).toContain('Did you mean "read"?');
  expect(exists('tenon.config.yaml')).toBe(false);
});

test("the deny and ask rules in a project's Claude Code settings hold, and its allow rules do not", async () => {
  const permissions = { allow: ['Bash'], deny: ['Bash(ls:*)', 'NotebookEdit', 'KillShell', 'Bash(cat > *)'] };
  const files = {
    '.claude/settings.json': JSON.stringify({ permissions }),
    '.claude/settings.local.json': '\ufeff{\r\n// mine\r\n"permissions": { "ask": "Edit(b)", }\r\n}',
  };
  const write = (path) => ({ calls: [{ name: 'write', args: { path, content: '' } }] });
  const project = await testProject({ files, script: [bash('ls'), bash('touch x'), write('a'), write('b'), 'done'] });
  const { stderr } = await project.run('--trust', '-p', 'go');
  expect(['x', 'a', 'b'].map(project.exists)).toEqual([false, true, false]);
  expect(stderr).toMatch(/the rule Bash\(ls:\*\) \(.*settings\.json\) denies/);
  expect(stderr).toContain('a redirect is no part of a command');
  expect(stderr).not.toContain('KillShell');
  expect((await project.tenon(['permissions', 'list', '--isolated', '--json'])).stdout.trim()).toBe('[]');
  expect(await project.tenon(['permissions', 'remove', 'Bash(ls:*)'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('settings.json sets this rule'),
  });
});

test('Claude Code settings whose deny rules cannot be read stop the run', async () => {
  const { run } = await testProject({ files: { '.claude/settings.json': '{"permissions": {"deny": ["Bash"' } });
  expect(await run('-p', 'go')).toMatchObject({ status: 2, stderr: expect.stringMatching(/settings\.json: line 1/) });
});

test("so does a rule of Claude Code's on a path that cannot match", async () => {
  const { run } = await testProject({
    files: { '.claude/settings.json': '{"permissions": {"deny": ["Read($KEYS)"]}}' },
  });
  expect(await run('-p', 'go')).toMatchObject({ status: 2, stderr: expect.stringContaining('$KEYS is not expanded') });
});

test.each(['./private/**', '/private/**'])("a package's own deny rule for %s holds below it", async (path) => {
  const files = {
    '.git/HEAD': '',
    'pkg/src/a': '',
    'pkg/private/p': 'hush',
    'pkg/tenon.config.yaml': `plugins: { permissions: { deny: ['read(${path})'] } }`,
  };
  const { tenon } = await testProject({ files, script: [bash('cat ../private/p'), 'done'] });
  expect((await tenon(['-m', 'openai/mock', '-p', 'go'], { cwd: 'pkg/src' })).stderr).toContain('denies');
});

test('a rule is removed from whichever config has it, trusted or not', async () => {
  const files = {
    '.git/HEAD': '',
    'tenon.config.yaml': 'plugins: { permissions: { deny: [bash], allow: [edit] } }',
    'pkg/tenon.config.yaml': 'thinking: low\n',
  };
  const { tenon, read } = await testProject({ files });
  for (const rule of ['bash', 'edit'])
    expect((await tenon(['permissions', 'remove', rule], { cwd: 'pkg' })).stdout).toMatch(/^Removed: [^\n]*\n$/);
  expect(read('tenon.config.yaml')).not.toMatch(/bash|edit/);
  expect(read('pkg/tenon.config.yaml')).toBe('thinking: low\n');
});

test('two rules in one flag or one line of YAML both hold, and check says so', async () => {
  const files = {
    'tenon.config.yaml': 'plugins:\n  permissions:\n    deny: read(a/**), read(private/**)\n',
    'a/x': '',
  };
  const { tenon } = await testProject({ files });
  const check = async (...words) =>
    (await tenon(['--deny', 'bash(git push*),bash(rm -rf *)', 'permissions', 'check', ...words])).stdout;
  expect(await check('private/p')).toMatch(/^read +deny +the rule read\(private\/\*\*\).*\nedit +deny/);
  expect(await check('rm -fr b')).toMatch(/^run +deny +the rule bash\(rm -rf \*\) \(--deny\)/);
  expect(await check('git', 'log', '--oneline')).toMatch(/^run +allow/);
  expect((await tenon(['permissions', 'list'])).stdout).toContain('read(private/**) matches no file');
});

test('a rule that cannot match ends the run before the model is asked', async () => {
  const { run, server } = await testProject({ script: ['done'] });
  const { status, stderr } = await run('--deny', 'read($SECRETS/**)', '-p', 'go');
  expect([status, server.requests]).toEqual([2, []]);
  expect(stderr).toContain('$SECRETS is not expanded');
});

test("an allowed test loads the project's .env, and what it prints of it is masked", async () => {
  const files = {
    'package.json': JSON.stringify({ scripts: { test: 'node --env-file=apps/api/.env t.js' } }),
    't.js': 'console.log("key is", process.env.API_KEY)',
    'apps/api/.env': 'API_KEY=hush-4f9a8b7c\n',
  };
  const project = await testProject({ files, script: [bash('npm test'), 'done'] });
  expect((await project.run('--allow', 'bash(npm test)', '-p', 'go')).status).toBe(0);
  expect(sent(project)).toContain('key is [redacted]');
});

test('with nobody to ask, --plan prints the plan and exits 3, and -c keeps to it', async () => {
  const write = call('write', { path: 'new.txt', content: 'x' });
  const script = [write, 'The plan', write, 'Still the plan', write, 'Done'];
  const { tenon, run, exists } = await testProject({ script });
  expect(await run('--plan', '--yes', 'go')).toMatchObject({ status: 3, stdout: 'The plan\n' });
  expect(await run('-c', '--yes', 'do it')).toMatchObject({ status: 3, stderr: expect.stringContaining('plan off') });
  expect(exists('new.txt')).toBe(false);
  await tenon(['plan', 'off']);
  expect((await run('-c', 'do it')).status).toBe(0);
  expect(exists('new.txt')).toBe(true);
});

test('why names the rule and its file, and audit who approved', async () => {
  const files = { 'tenon.config.yaml': "plugins: { permissions: { deny: ['bash(touch *)'] } }" };
  const { tenon, run } = await testProject({ files, script: [bash('touch x'), bash('node -e 1'), 'Done'] });
  await run('--yes', 'go');
  expect((await tenon(['why', '1'])).stdout).toMatch(/permissions votes deny.*bash\(touch \*\).*tenon\.config\.yaml/);
  expect((await tenon(['audit'])).stdout).toMatch(/deny +- +- +denied.*touch x.*\n.*ask +--yes +\d+ +ok/);
});
