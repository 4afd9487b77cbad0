import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { create, Header } from 'tar';
import { writeFiles } from 'tenon-agent/testing';
import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { commitAll, gitIn } from '../support/git.ts';
import { serve } from '../support/loopback.ts';

const skill = (name, body = 'One', more = '') =>
  `---\nname: ${name}\ndescription: About ${name}\n${more}---\n${body}\n`;

async function setUp(files, homeFiles) {
  const project = await testProject({ files, homeFiles });
  const at = (...steps) => join(project.cwd, ...steps);
  const git = gitIn(at('repo'));
  const commit = (changes = {}) => {
    writeFiles(at('repo'), changes);
    commitAll(at('repo'));
    return git('rev-parse', 'HEAD').trim();
  };
  const run = (...args) => project.tenon(['skill', ...args]);
  const installed = () => (project.exists('.tenon/skills') ? readdirSync(at('.tenon/skills')) : []);
  return {
    ...project,
    at,
    git,
    commit,
    run,
    installed,
    add: (...args) => run('install', '--project', '--yes', ...args),
  };
}

test('shows powers and needs, and installs nothing unasked', async () => {
  const { run, home } = await setUp({
    'a/SKILL.md': skill('a', 'Now !`date -u`', 'allowed-tools: Bash(jq:*)\nallow: [date -I*]\n'),
    'a/.mcp.json': '{"db":{"command":"uvx","args":["db"],"env":{"URL":"${DB_LOGIN}"}}}',
    'a/plugin.ts': '',
    'a/scripts/x.py': 'os.environ["API_TOKEN"]',
    'a/.env': 'A=1',
  });
  const { status, stderr } = await run('install', 'a');
  expect([status, existsSync(join(home, 'skills'))]).toEqual([3, false]);
  for (const fact of [
    'Bash(jq:*), bash(date -I*)',
    'server db: uvx db',
    'plugin.ts',
    'loads: date -u',
    'needs: date, jq, python3, uvx',
    'needs: API_TOKEN, DB_LOGIN',
  ])
    expect(stderr).toContain(fact);
  expect(JSON.parse((await run('install', 'a', '--yes', '--json')).stdout)).toMatchObject([
    { name: 'a', status: 'installed' },
  ]);
  expect(readdirSync(join(home, 'skills/a'))).toEqual(['.mcp.json', 'SKILL.md', 'plugin.ts', 'scripts']);
});

test('a git source is pinned, restored and updated, and runs no filter', async () => {
  const { add, run, commit, at, read, exists, userHome } = await setUp({
    'repo/skills/a/SKILL.md': skill('a'),
    'repo/skills/b/SKILL.md': skill('b'),
    'repo/.gitattributes': '* filter=x export-ignore eol=crlf',
  });
  writeFileSync(join(userHome, '.gitconfig'), `[filter "x"]\nsmudge = touch ${at('ran')}\n`);
  const first = commit();
  expect((await add(`file://${at('repo')}#main:skills/a`)).status).toBe(0);
  const lock = read('.tenon/skills.lock.json');
  expect(JSON.parse(lock).packages.a.resolved).toBe(`file://${at('repo')}#${first}:skills/a`);
  commit({ 'skills/a/SKILL.md': skill('a', 'Two', 'allowed-tools: Bash\n') });
  rmSync(at('.tenon/skills'), { recursive: true });
  expect((await run('install', '--frozen')).status).toBe(0);
  expect([read('.tenon/skills/a/SKILL.md'), read('.tenon/skills.lock.json'), exists('ran')]).toEqual([
    skill('a'),
    lock,
    false,
  ]);
  expect((await run('update', '--yes')).stderr).toMatch(/NEW: It uses without asking: Bash.*-One\n +\+Two/s);

  // A pull takes the lock file back: the folder differs from it, but holds no edit.
  writeFileSync(at('.tenon/skills.lock.json'), lock);
  expect((await run('install', '--frozen')).status).toBe(0);
  expect(read('.tenon/skills/a/SKILL.md')).toBe(skill('a'));
  writeFileSync(at('.tenon/skills.lock.json'), lock.replace('sha256-', 'sha256-0'));
  expect(await run('install', '--yes')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no longer has the hash'),
  });
  expect((await add('repo', '--ref', first.slice(0, 8), '--only', 'b')).stdout).toMatch(/^Installed b [^\n]*\n$/);
});

test('a repository is fetched once, and only the subfolder is unpacked unless a link leads to it', async () => {
  const { add, commit, at, read, userHome } = await setUp({
    'repo/skills/[a]/SKILL.md': skill('a'),
    'repo/skills/b/SKILL.md': skill('b'),
    'repo/skills/c/SKILL.md': skill('c'),
  });
  symlinkSync('skills', at('repo/all'));
  symlinkSync('skills/c', at('repo/one'));
  commit();
  writeFileSync(join(userHome, '.gitconfig'), `[trace2]\nnormalTarget = ${at('trace')}\n`);
  const url = `file://${at('repo')}`;
  expect((await add(url, '--path', 'skills/[a]')).stdout).toMatch(/^Installed a /);
  expect(read('trace').match(/ start git --git-dir=repo .* (fetch|archive) .*/g)).toEqual([
    expect.stringContaining(' fetch '),
    expect.stringMatching(/ archive .* -- '?skills\/\[a\]\/'?$/),
  ]);
  expect((await add(url, '--path', 'all/b')).stdout).toMatch(/^Installed b /);
  expect((await add(url, '--path', 'one')).stdout).toMatch(/^Installed c /);
  expect((await add(url, '--path', 'none')).stderr).toContain('it has no folder none');
});

test('edits are never lost', async () => {
  const { add, run, at, read, installed } = await setUp({
    'a/SKILL.md': skill('a'),
    '.tenon/skills/own/SKILL.md': skill('own'),
  });
  await add('a');
  writeFiles(at(), { '.tenon/skills/a/.env': 'mine', 'a/SKILL.md': skill('a', 'Two') });
  for (const args of [['update'], ['remove', 'a'], ['install', '--frozen']])
    expect(await run(...args, '--yes')).toMatchObject({ status: 1, stderr: expect.stringContaining('--force') });
  const [{ backup }] = JSON.parse((await run('update', '--yes', '--force', '--json')).stdout);
  expect([readFileSync(join(backup, '.env'), 'utf8'), read('.tenon/skills/a/SKILL.md')]).toEqual([
    'mine',
    skill('a', 'Two'),
  ]);
  writeFiles(at(), { '.tenon/skills/a/__pycache__/x.pyc': '' });
  await run('remove', 'a');
  expect(installed()).toEqual(['own']);
  const [own] = JSON.parse((await run('remove', 'own', '--json')).stdout);
  expect(readFileSync(join(own.backup, 'SKILL.md'), 'utf8')).toBe(skill('own'));
});

test('one refused skill stops them all, and nothing leaves its folder', async () => {
  const { add, run, at, commit, installed, userHome } = await setUp({
    'repo/a/SKILL.md': skill('a'),
    'repo/b/SKILL.md': skill('b'),
    'x.txt': 'x',
  });
  symlinkSync(at('x.txt'), at('repo/b/leak'));
  commit();
  const header = new Header({ path: '../escaped', type: 'File', size: 0, mode: 0o644 });
  header.encode();
  writeFileSync(at('bad.tar'), Buffer.concat([header.block, Buffer.alloc(1024)]));
  const causes = {
    repo: 'leak is a link',
    'repo#main': 'leak is a link',
    'repo#main:../..': 'leads out',
    'bad.tar': 'escapes',
    'repo#--upload-pack=x': 'is no branch',
    'npm:a@../x': 'is no branch',
    'https://': 'There is nothing at',
    'ext::true': 'There is nothing at',
  };
  for (const [source, cause] of Object.entries(causes)) expect((await add(source)).stderr).toContain(cause);
  expect(installed()).toEqual([]);
  writeFiles(at(), {
    '.tenon/skills.lock.json': '{"version":1,"packages":{"../../x.txt":{"source":"","resolved":"","hash":""}}}',
  });
  expect((await run('install')).status).toBe(2);
  rmSync(at('.tenon/skills.lock.json'));
  symlinkSync(userHome, at('.tenon/skills'));
  expect((await add('repo/a')).stderr).toContain('leads out of the project');
});

test('npm packages, downloads and marketplace entries come from their servers, and run no script', async () => {
  const { add, run, at, installed, read, exists, userHome } = await setUp({
    'package/skills/n/SKILL.md': skill('n'),
    'market/p/skills/m/SKILL.md': skill('m'),
  });
  const manifest = {
    name: '@team/kit',
    version: '1.2.0',
    scripts: Object.fromEntries(['prepare', 'prepack', 'postinstall'].map((name) => [name, `touch ${at('ran')}`])),
  };
  writeFiles(at(), { 'package/package.json': JSON.stringify(manifest) });
  create({ file: at('kit.tgz'), cwd: at(), gzip: true, sync: true }, ['package']);
  const bytes = readFileSync(at('kit.tgz'));
  const url = await serve((request, response) => {
    if (request.url.endsWith('.tgz')) return response.end(bytes);
    if (request.headers.authorization !== 'Bearer letmein') return response.writeHead(401).end();
    const dist = { tarball: `${url}/kit.tgz`, shasum: createHash('sha1').update(bytes).digest('hex') };
    response.setHeader('content-type', 'application/json');
    response.end(
      JSON.stringify({
        name: manifest.name,
        'dist-tags': { latest: '1.2.0' },
        versions: { '1.2.0': { ...manifest, dist } },
      }),
    );
  });
  writeFileSync(join(userHome, '.npmrc'), `registry=${url}/\n${url.slice(5)}/:_authToken=letmein\n`);
  const plugins = [
    { name: 'near', source: './p' },
    { name: 'far', source: { source: 'archive', url: `${url}/kit.tgz`, sha256: '00' } },
    { name: 'runs', source: { source: 'command', command: `touch ${at('ran')}` } },
  ];
  writeFiles(at(), { 'market/.claude-plugin/marketplace.json': JSON.stringify({ plugins }) });
  expect((await add('far@market')).stderr).toContain('does not have the hash');
  expect((await add('runs@market')).stderr).toContain('does not fetch');
  for (const source of [`${url}/kit.tgz`, 'npm:@team/kit', 'near@market'])
    expect(await add(source)).toMatchObject({ status: 0 });
  expect(JSON.parse(read('.tenon/skills.lock.json')).packages).toMatchObject({
    m: { source: 'near@./market', resolved: './market#:p/skills/m' },
    n: { source: 'npm:@team/kit', resolved: 'npm:@team/kit@1.2.0#:skills/n' },
  });
  rmSync(at('.tenon/skills'), { recursive: true });
  await run('install', '--frozen');
  expect([installed(), exists('ran')]).toEqual([['m', 'n'], false]);
});

test("a private repository opens with the user's credentials, which stay out of the lock file", async () => {
  const { add, at, commit, git, read, userHome } = await setUp({ 'repo/SKILL.md': skill('a') });
  commit();
  git('update-server-info');
  const url = await serve(({ url, headers }, response) => {
    if (headers.authorization !== `Basic ${btoa('ada:hunter22')}`)
      return response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    const path = at('repo', url.split('?')[0]);
    existsSync(path) ? response.end(readFileSync(path)) : response.writeHead(404).end();
  });
  expect((await add(`${url}/.git`)).status).toBe(1);
  const given = await add(`${url.replace('//', '//ada:hunter22@')}/.git`);
  expect(given.status, given.stderr).toBe(0);
  expect(given.stderr + given.stdout + read('.tenon/skills.lock.json')).not.toContain('hunter22');
  writeFiles(userHome, {
    '.gitconfig': '[credential]\nhelper = store\n',
    '.git-credentials': url.replace('//', '//ada:hunter22@'),
  });
  expect((await add(`${url}/.git`)).stdout).toBe('a is unchanged\n');
});

test('installs that run at once are all recorded', async () => {
  const names = ['a', 'b', 'c'];
  const { add, read } = await setUp(Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, skill(name)])));
  await Promise.all(names.map((name) => add(name)));
  expect(Object.keys(JSON.parse(read('.tenon/skills.lock.json')).packages)).toEqual(names);
});
