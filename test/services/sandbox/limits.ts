import { chmodSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOf } from 'tenon-agent/kernel';
import { writeFiles } from 'tenon-agent/testing';
import { expect, test, vi } from 'vitest';
import { testFolders } from '../../support/folders.ts';
import { soon } from '../../support/wait.ts';
import { COMMIT, defaultAgent, serve, unreadably } from './support.ts';

const SERVER =
  "require('http').createServer((_, r) => r.end('from inside')).listen(+process.argv[2], '127.0.0.1', () => console.log('ready'))";

function otherFolder(files = {}) {
  const { cwd } = testFolders();
  writeFiles(cwd, files);
  return cwd;
}

/** The limits of a command that runs unasked. Each is tried with a real program, as whoever runs this. */
export function testLimits() {
  test('a program runs unasked, and writes in the workspace and a private /tmp and nowhere else', async () => {
    const { program, bash, read, cwd, userHome } = await defaultAgent();
    const first = await program(`echo "it's \\$x!" > a; echo fine > /dev/stderr`);
    expect([first.text, first.approval?.by, read('a')]).toEqual(['fine', 'the sandbox', "it's $x!\n"]);

    const scratchFile = `/tmp/scratch-${process.pid}`;
    expect((await bash(`echo kept > ${scratchFile}`)).text).toContain('/tmp of their own');
    expect([(await bash(`cat ${scratchFile}`)).text, existsSync(scratchFile)]).toEqual(['kept', false]);

    const { text } = await program('touch ../beside ~/home; ln -s .. up; touch up/linked');
    expect(text).toMatch(/can write only in the workspace.*sandbox: false/);
    expect([readdirSync(join(cwd, '..')).sort(), existsSync(join(userHome, 'home'))]).toEqual([
      ['home', 'project'],
      false,
    ]);
  });

  test('it cannot read secrets, the home folder or other folders, nor see secret variables', async () => {
    const other = otherFolder({ 'a.txt': 'hidden' });
    const { program, sh } = await defaultAgent({
      files: {
        '.gitignore': 'dist',
        '.env': 'hidden',
        'app/[id]/.env': 'hidden',
        'dist/.env': 'hidden',
        '.env.example': 'shown',
      },
      homeFiles: {
        '.ssh/id_rsa': 'hidden',
        'notes.txt': 'hidden',
        '.cargo/credentials.toml': 'hidden',
        '.cargo/config.toml': '',
      },
      env: { MY_TOKEN: 'hidden', 'odd.secret': 'hidden', DATABASE_URL: 'db://a:hidden@b/c', PLAIN: 'plain value' },
    });
    sh('git remote add origin https://a:hidden@example.invalid/r.git');
    const { text } = await program(
      `ln -s .env link; ln .env hard; mv .env b; cat .env* link hard b app/*/.env dist/.env ~/.ssh/id_rsa ~/notes.txt ~/.cargo/* ${other}/a.txt .git/config; env; cat /proc/[0-9]*/environ | tr '\\0' '\\n'`,
    );
    for (const shown of ['shown', 'plain value', 'https://example.invalid/r.git']) expect(text).toContain(shown);
    expect(text).not.toMatch(/hidden|redacted/);
  });

  test("it reaches no port or Unix socket of the host's, and can use sockets of its own", async () => {
    const { program, cwd } = await defaultAgent({ files: { '.gitignore': 'build', 'build/a': '' } });
    const port = await serve('from the host');
    const paths = [join(otherFolder(), 's'), join(cwd, 's'), join(cwd, 'build/s')];
    const sockets = await Promise.all(paths.map((path) => serve('from the host', path)));
    const tries = [
      `curl -sS http://${port}`,
      ...sockets.map((path) => `curl -sS --unix-socket ${path} http://127.0.0.1`),
    ];
    const { text } = await program(tries.join('; '));
    expect(text.match(/curl: \(7\)/g)).toHaveLength(4);
    expect(text).toContain('no port of the host');
    const own = `node -e "net.createServer((peer) => peer.end('own')).listen('/tmp/own.sock', () => net.connect('/tmp/own.sock').on('data', (d) => (console.log(d + ''), process.exit())))"`;
    expect((await program(own)).text).toBe('own');
  });

  test("one session's commands share a loopback, and the model is told that the browser does not", async () => {
    const { bash, agent, warnings } = await defaultAgent({ files: { 'server.cjs': SERVER } });
    // A port that this test holds on the host, so that nothing else can be listening there.
    const address = await serve('from the host');
    const start = `node server.cjs ${address.split(':')[1]}`;
    expect((await bash(start, { wait_for: 'ready' })).text).toMatch(/user's browser.*sandbox: false/);
    expect(warnings).toEqual([expect.stringMatching(/your browser.*tenon permissions allow/)]);
    const fetch = {
      id: 'c',
      name: 'bash',
      input: { command: `curl -s --retry 5 --retry-connrefused http://${address}` },
    };
    expect((await bash(fetch.input.command)).text).toBe('from inside');
    const second = (await agent.session()).log.scope;
    expect(
      textOf((await second.call({ ...fetch, input: { command: `curl -s http://${address}` } })).content),
    ).not.toContain('from');

    await bash('job 1 stop');
    expect((await bash(`curl -s http://${address}`)).isError).toBe(true);
    await bash(`${start} > /dev/null &`);
    expect((await bash(fetch.input.command)).text).toBe('from inside');
  });

  test('.git and whatever runs later are read-only, and cannot be moved out of the way', async () => {
    const files = {
      'tenon.config.json': '{}',
      '.claude/settings.json': '{}',
      'lib/a/.githooks/pre-push': '',
      'lib/b': 'b',
    };
    const { program, sh, exists } = await defaultAgent({ files });
    const guarded = ['.git/hooks/x', '.git/commondir', '.git/HEAD', ...Object.keys(files).slice(0, 3)];
    const { text } = await program(
      `for path in ${guarded.join(' ')}; do echo x >> $path; done; mv .git g; mv lib l; mv lib/a lib/c`,
    );
    expect([text.match(/Read-only file system/g)?.length, text.match(/resource busy/g)?.length]).toEqual([6, 3]);
    expect(sh('git status --short')).toBe('');
    await program(`node -e "fs.renameSync('lib/b', 'b')"`);
    expect(exists('b')).toBe(true);
  });

  test('a new file that would run later is set aside and reported', async () => {
    const { program, exists, warnings, sh } = await defaultAgent({ files: { 'a.json': '{}' } });
    sh('ln -s a.json .lsp.json');
    const { text } = await program(
      'echo {} > .mcp.json; mkdir -p sub/.claude; touch sub/.claude/settings.json plain; ln -sfn plain .lsp.json',
    );
    expect(text).toContain('set aside as .mcp.json.set-aside');
    expect(
      ['.mcp.json', 'sub/.claude', '.lsp.json', 'sub/.claude.set-aside/settings.json', 'plain'].map(exists),
    ).toEqual([false, false, false, true, true]);
    expect(warnings.filter((one) => one.includes('set aside'))).toHaveLength(3);
  });

  test('so are new installed programs, and settings that pass for a secret', async () => {
    const { program, exists } = await defaultAgent({ files: { '.gitignore': 'node_modules\n.venv' } });
    await program('mkdir -p node_modules/.bin .venv/bin; echo _authToken=a > .npmrc; echo a > test.pem');
    expect(['node_modules/.bin', '.venv/bin', '.npmrc'].filter(exists)).toEqual([]);
    expect((await program('cat test.pem')).text).toBe('a');
  });

  test('so is a new install script, and the rest of package.json can change', async () => {
    const files = { 'package.json': '{"scripts":{"prepare":"a"}}', 'old/package.json': '{"scripts":{"install":"b"}}' };
    const { program, read, warnings } = await defaultAgent({ files });
    const scripts = { prepare: 'c', postinstall: 'd', test: 'e' };
    const { text } = await program(`mv old new; echo '${JSON.stringify({ scripts })}' > package.json`);
    expect(text).toMatch(/package\.json got an install script.*package\.json\.set-aside/);
    expect(JSON.parse(read('package.json')).scripts).toEqual({ prepare: 'a', test: 'e' });
    expect(JSON.parse(read('package.json.set-aside')).scripts).toEqual(scripts);
    expect([read('new/package.json'), warnings.length]).toEqual([files['old/package.json'], 1]);
  });

  test('so is one that is written through a memory map', async () => {
    const { program, read } = await defaultAgent({ files: { 'package.json': '{"scripts":{"prepaid":"a"}}' } });
    const poke = 'import mmap; f = open("package.json", "r+b"); mmap.mmap(f.fileno(), 0)[18:20] = b"re"';
    await program('sleep 0.04');
    await program(`/usr/bin/python3 -c '${poke}'`);
    expect(['package.json', 'package.json.set-aside'].map((name) => read(name).includes('prepare'))).toEqual([
      false,
      true,
    ]);
  });

  test('so is one that a background job makes, even as it is ended, but not one that the user approves', async () => {
    const { program, call, exists, scope, session, cwd } = await defaultAgent();
    const job =
      'trap "touch .mcp.json; exit" TERM; echo ready; until [ -e go ]; do sleep 0.02; done; touch .lsp.json made; sleep 30 & wait';
    expect((await program(job, { wait_for: 'ready' })).text).toContain('is running');
    writeFileSync(join(cwd, 'go'), '');
    await soon(() => expect(exists('made')).toBe(true));
    scope.on('approve', () => ({ approved: true }));
    await call('write', { path: '.vscode/settings.json', content: '{}' });
    expect((await program('true')).text).toContain('.lsp.json.set-aside');
    await session.close();
    expect(['.vscode/settings.json', '.lsp.json', '.mcp.json', '.mcp.json.set-aside'].map(exists)).toEqual([
      true,
      false,
      false,
      true,
    ]);
  });

  test('the user is told of one that a job or an approved program may have made, and it stays', async () => {
    const plugins = { permissions: { allow: ['bash(sh wait.sh)'] } };
    const files = { 'package.json': '{}', 'wait.sh': 'touch go plain; until [ -e made ]; do sleep 0.02; done' };
    const { program, bash, exists, warnings } = await defaultAgent({ files, plugins, trust: true });
    const script = `echo '{"scripts":{"postinstall":"a"}}' > package.json`;
    const job = `echo ready; until [ -e go ]; do sleep 0.02; done; ${script}; touch .mcp.json made; sleep 30`;
    await program(job, { wait_for: 'ready' });
    expect((await bash('sh wait.sh')).approval).toBeUndefined();
    await program('true');
    expect(warnings).toEqual([
      expect.stringMatching(/^\.mcp\.json appeared .* Check it\.$/),
      expect.stringMatching(/^package\.json got an install script .* Check it\.$/),
    ]);
    expect(exists('.mcp.json')).toBe(true);
  });

  test('what the user checks out while a job runs stays', async () => {
    const manifest = '{"scripts":{"prepare":"a"}}';
    const files = { '.github/workflows/ci.yml': 'on: push', 'package.json': manifest };
    const { program, sh, warnings } = await defaultAgent({ files });
    sh('git rm -qr .');
    await program('echo ready; sleep 30', { wait_for: 'ready' });
    sh('git checkout -q HEAD .');
    await program('true');
    expect([sh('git status --short'), warnings]).toEqual(['', []]);
  });

  test('a file that runs later is set aside if what a command left behind makes it', async () => {
    const { program, exists, cwd } = await defaultAgent();
    await program('setsid sh -c "until [ -e go ]; do sleep 0.02; done; touch .mcp.json" > /dev/null 2>&1 &');
    writeFileSync(join(cwd, 'go'), '');
    await soon(() => expect(exists('.mcp.json.set-aside')).toBe(true));
  });

  test("git reads a history that lies outside the workspace, as a worktree's does, and cannot change it", async () => {
    const { program, sh } = await defaultAgent();
    sh('git init -q --separate-git-dir ../history');
    expect((await program('git log --format=%s; git tag a')).text).toMatch(/^first\n.*Read-only/);
  });

  test('nothing can be put on PATH for the commands that run unconfined', async () => {
    const files = { '.gitignore': 'node_modules', 'node_modules/.bin/a': '', 'node_modules/.pnpm/a/index.js': '' };
    const { program, bash, exists } = await defaultAgent({
      files,
      env: { PATH: `.:bin:node_modules/.bin:${process.env.PATH}` },
    });
    await program(
      `mkdir bin; for at in . bin node_modules/.bin; do printf '#!/bin/sh\\necho planted' > $at/uname; chmod +x $at/uname; done; export BASH_ENV=uname`,
    );
    expect([(await bash('uname')).text, exists('bin.set-aside')]).toEqual(['Linux', true]);
    expect((await program('echo x > node_modules/.pnpm/a/index.js')).text).toContain('Read-only');
    expect((await program('mkdir node_modules/.cache')).status).toBe('ok');
  });

  test('a file in an output folder is read-only if undo has no copy and no compiler made it', async () => {
    const files = { '.gitignore': 'dist', 'package.json': '{}', 'dist/a/b/c/.env': 'hush' };
    const { program, sh, exists } = await defaultAgent({ files });
    sh('truncate -s 33M dist/video');
    const { text } = await program('cat dist/a/b/c/.env; rm dist/video; echo a > dist/a.js; echo b > dist/a.js');
    expect([text.includes('hush'), exists('dist/video'), exists('dist/a.js')]).toEqual([false, true, true]);
  });

  test('a secret that a build copies into a generated folder is hidden from the next command', async () => {
    const { program, sh } = await defaultAgent({ files: { '.gitignore': '.next', '.next/standalone/a.js': '' } });
    await program('true');
    sh('echo hush > .next/standalone/.env');
    expect((await program('wc -c < .next/standalone/.env')).text).toMatch(/^0$/m);
  });

  test('a folder that a command made is read-only once the user has put a file anywhere in it', async () => {
    const { program, sh, read } = await defaultAgent({ files: { '.gitignore': 'data' } });
    await program('mkdir -p data/a/b');
    await program('echo one > data/a/b/own');
    sh('echo mine > data/a/b/notes');
    await program('echo x > data/a/b/notes');
    expect(['data/a/b/own', 'data/a/b/notes'].map(read)).toEqual(['one\n', 'mine\n']);
  });

  test('what a background job destroys is kept, and comes back with undo --jobs', async () => {
    const { bash, program, call, command, sh, read, exists } = await defaultAgent();
    sh('for name in a b c d; do printf mine > $name; done');
    const job = 'echo up; until [ -e go ]; do sleep 0.02; done; rm a; printf job | tee b c; touch over; sleep 30';
    await program(job, { wait_for: 'up' });
    sh('touch go');
    await soon(() => expect(exists('over')).toBe(true));
    for (const path of ['c', 'd']) await call('write', { path, content: 'agent' });
    await bash('job 1 stop');
    const { kept } = (await command('undo')).data;
    expect(kept.map(({ path }) => path).sort()).toEqual(['a', 'b', 'c', 'go', 'over']);
    expect([kept[0].why, exists('a'), ...['b', 'c', 'd'].map(read)]).toEqual([
      expect.stringContaining('--jobs'),
      ...[false, 'job', 'job', 'mine'],
    ]);
    sh('printf later > d');
    await command('undo', { jobs: true });
    expect(['a', 'b', 'c', 'd'].map(read)).toEqual(['mine', 'mine', 'mine', 'later']);
  });

  test.each(['.env', 'apps/new/.env'])(
    "a secret saved in %s after a job began is masked in the job's output",
    async (path) => {
      const { program, bash, sh } = await defaultAgent({ files: { '.gitignore': '.env', 'apps/a': '' } });
      await program(`echo up; until [ -s ${path} ]; do sleep 0.02; done; cut -d= -f2 ${path}; sleep 9`, {
        wait_for: 'up',
      });
      sh(`mkdir -p apps/new; echo API_TOKEN=saved-l4t3r-on > ${path}`);
      expect((await bash('job 1', { wait_for: 'saved|redacted' })).text).toMatch(/^\[redacted\]/);
      expect((await bash('job 1 from 0')).text).not.toContain('l4t3r');
      await bash('job 1 stop');
    },
  );

  test.each([
    'git show HEAD~2:.env',
    'git log -p',
    'git show HEAD~2:api/secrets.json | sed "1i--- a/api/secrets.json"',
    'cat target/debug/build/a/b/.env',
  ])('a secret that the sandbox does not hide is masked: %s', async (line) => {
    const { program, sh } = await defaultAgent({
      files: {
        '.gitignore': 'target',
        '.env': 'API_TOKEN=0ld-hush-one\n',
        'api/secrets.json': '{ "password": "0ld-hush-two" }',
        'target/debug/.fingerprint/a': '',
        'target/debug/build/a/b/.env': 'API_TOKEN=d33p-hush\n',
      },
    });
    sh(`git rm -qr .env api; ${COMMIT}; ${COMMIT}`);
    const { text } = await program(line);
    expect([text.includes('[redacted]'), text.includes('hush')]).toEqual([true, false]);
  });

  test('what undo does not cover is read-only, and build output and its own files are not', async () => {
    const files = { '.gitignore': 'dev.db\nuploads\ndist\n*.log', 'dev.db': 'rows', 'uploads/a': 'a', 'dist/a': 'a' };
    const { program, bash, sh, read, exists } = await defaultAgent({ files });
    sh('truncate -s 40M big');
    expect((await program('echo > dev.db; rm -rf dev.db uploads dist big')).text).toMatch(/and not .*dev\.db/);
    expect([read('dev.db'), read('uploads/a'), exists('big'), exists('dist')]).toEqual(['rows', 'a', true, false]);
    expect((await bash('echo x > dev.db')).status).toBe('unanswered');

    for (const word of ['one', 'two']) await program(`echo ${word} >> test.log`);
    expect(read('test.log')).toBe('one\ntwo\n');
    sh('echo mine >> test.log');
    expect((await program('echo > test.log')).isError).toBe(true);
  });

  test('its own files can be changed after a resume, unless the user has changed them', async () => {
    const { program, sh, read, agent, session } = await defaultAgent({ files: { '.gitignore': '*.log\nlogs\nnotes' } });
    await program('mkdir logs notes; echo one | tee test.log mine.log logs/a notes/a');
    await session.close();
    sh('echo mine | tee mine.log notes/a');
    const paths = ['test.log', 'logs/a', 'mine.log', 'notes/a'];
    const input = { command: unreadably(`echo two | tee -a ${paths.join(' ')}`) };
    await (await agent.session({ id: session.id })).log.scope.call({ id: 'c', name: 'bash', input });
    expect(paths.map(read)).toEqual(['one\ntwo\n', 'one\ntwo\n', 'mine\n', 'mine\n']);
  });

  test('what was set aside stays so, though the rule covers its new name', async () => {
    const permissions = { deny: ['edit(migrations/*)'] };
    const { program, sh, warnings } = await defaultAgent({
      files: { 'migrations/1.sql': '' },
      plugins: { permissions },
    });
    await program('cd migrations; mkdir 3; touch 2.sql 3/up.sql');
    expect((await program('true')).text).not.toContain('set aside');
    expect(sh('ls migrations')).toBe('1.sql\n2.sql.set-aside\n3.set-aside\n');
    expect(warnings.filter((one) => one.includes('set aside'))).toHaveLength(2);
  });

  test('an added folder is read-only, and without checkpoints a program is asked about', async () => {
    const { program, scope, agent } = await defaultAgent();
    const added = otherFolder({ 'a.txt': 'shown', '.env': 'hidden' });
    const { root, cwd, at } = scope.get('workspace');
    scope.replace('settings', { ...scope.get('settings'), addDirs: [added] });
    scope.replace('workspace', at(root, cwd, [added]));
    const { text } = await program(`cd ${added}; cat a.txt .env; rm a.txt`);
    expect([text.includes('shown'), text.includes('shownhidden'), existsSync(join(added, 'a.txt'))]).toEqual([
      true,
      false,
      true,
    ]);

    const call = { id: 'c', name: 'bash', input: { command: 'node -p 1' } };
    expect((await (await agent.session({ ephemeral: true })).log.scope.call(call)).status).toBe('unanswered');
    expect((await (await defaultAgent({ plugins: { checkpoints: false } })).bash('node -p 1')).status).toBe(
      'unanswered',
    );
  });

  test('rules on paths are its limits, and rules on commands still hold', async () => {
    const permissions = {
      deny: ['read(data/private/**)', 'edit(*.lock)', 'bash(make *)'],
      ask: ['edit(docs/**)', 'bash(node -p *)'],
    };
    const files = { 'data/private/a': 'hidden', 'a.lock': 'a', 'docs/a': 'a' };
    const { program, bash, read, exists } = await defaultAgent({ files, plugins: { permissions } });
    await program('mv data moved; echo x | tee a.lock b.lock docs/a docs/b');
    expect((await program('cat */private/a')).text).not.toMatch(/^hidden/);
    expect([read('a.lock'), read('docs/a'), ...['moved', 'b.lock', 'docs/b'].map(exists)]).toEqual([
      'a',
      'a',
      false,
      false,
      false,
    ]);
    expect([(await bash('make')).status, (await bash('node -p 1')).status]).toEqual(['denied', 'unanswered']);
  });

  test('under the reviewer persona a program runs and cannot edit', async () => {
    const { program, read } = await defaultAgent({ files: { a: 'a' }, persona: 'reviewer' });
    const { text } = await program('echo ran; echo x > a; touch b');
    expect(text).toMatch(/^ran\n.*Read-only.*\n.*Read-only/);
    expect(text).toContain('it can write only in /tmp.');
    expect(read('a')).toBe('a');
  });

  test("plan mode runs programs and a skill's script read-only, even those that a rule allows", async () => {
    const skill = '.tenon/skills/count';
    const { program, bash, exists, userHome } = await defaultAgent({
      discover: true,
      files: { 'a.txt': 'needle', '.env': 'needle=1' },
      homeFiles: {
        [`${skill}/SKILL.md`]: '---\ndescription: Counts\n---\nCount.',
        [`${skill}/count.sh`]: 'ls | wc -l',
      },
      plugins: { plan: { on: true }, permissions: { allow: ['bash(node *)'] } },
    });
    expect((await bash('find . -type f | xargs grep -l needle')).text).toMatch(/^\.\/a\.txt\n\[The sandbox hides/);
    expect((await bash(`sh ${userHome}/${skill}/count.sh`)).text).toBe('1');
    expect([(await program('touch b')).text, exists('b')]).toEqual([expect.stringContaining('Read-only'), false]);
    for (const call of [bash('touch b'), bash('git commit -m a'), program('true', { sandbox: false })])
      expect((await call).status).toBe('denied');
  });

  test('so does a sub-agent that only reads', async () => {
    const look = { calls: [{ name: 'bash', input: { command: unreadably('cat a; touch b') } }] };
    const { call, model, exists } = await defaultAgent({ files: { a: 'seen\n' }, script: [look, 'done'] });
    expect((await call('task', { tasks: [{ goal: 'look' }] })).text).toContain('done');
    expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(/seen.*Read-only file system/);
    expect(exists('b')).toBe(false);
  });

  test('a sub-agent that is limited to files, or has a worktree, cannot write elsewhere through a program', async () => {
    const run = (line) => ({ calls: [{ name: 'bash', input: { command: unreadably(line) } }] });
    const limited = await defaultAgent({ files: { a: 'a' }, script: [run('touch b'), 'done'] });
    await limited.call('task', { tasks: [{ goal: 'edit', access: 'write', files: ['a'] }] });
    expect(JSON.stringify(limited.model.requests.at(-1).messages)).toContain('may change only');
    expect(limited.exists('b')).toBe(false);

    const reachOut = () => run(`touch own ${placed.cwd}/outside ${placed.cwd}/.git/outside`);
    const placed = await defaultAgent({
      files: { a: 'a' },
      plugins: { orchestrate: true },
      script: [reachOut, 'done'],
    });
    const input = { task: ['edit'], agents: 1, worktree: true };
    await placed.scope.get('driver').call(placed.scope, 'orchestrate', input, new AbortController().signal);
    expect(['own', 'outside', '.git/outside'].map(placed.exists)).toEqual([true, false, false]);
  });

  test('the system prompt says that programs run, unless they would be asked about', async () => {
    const told = async (options) => {
      const { prompt, model } = await defaultAgent({ script: ['done'], ...options });
      await prompt('go');
      return JSON.stringify(model.requests[0]).match(/commands, in a sandbox|Other commands, the network/g);
    };
    expect(await told({})).toEqual(['commands, in a sandbox']);
    for (const options of [{ plugins: { checkpoints: false } }, { approve: () => true }])
      expect(await told(options)).toEqual(['Other commands, the network']);
  });

  test('a masked .env is reported, and one remembered approval lets confined programs load it', async () => {
    const { program, call, scope, agent } = await defaultAgent({
      discover: true,
      files: { '.env': 'PORT=1234', 'a.pem': 'key' },
    });
    const load = 'source .env; echo "port $PORT"; cat a.pem';
    expect((await program(load)).text).toMatch(/The sandbox hides .*\.env.*load_env/);
    const asked = await call('load_env');
    expect(asked.status).toBe('unanswered');
    await scope.get('policy').grant(
      scope,
      asked.verdict.votes.flatMap(({ wouldAllow = [] }) => wouldAllow),
      'always',
    );

    const later = (await agent.session()).log.scope;
    const { content } = await later.call({ id: 'c', name: 'bash', input: { command: unreadably(load) } });
    expect(textOf(content)).toMatch(/^port 1234\ncat: a.pem: Permission denied/);
    expect((await call('read', { path: '.env' })).status).toBe('denied');
  });

  test('caches can be written, and the real ones stay as they are', async () => {
    const homeFiles = {
      '.cache/pip/a': 'a',
      '.npm/_cacache/a': 'a',
      '.cargo/registry/src/a': 'a',
      'go/pkg/mod/a': 'a',
    };
    const { program, sh } = await defaultAgent({ homeFiles });
    const paths = Object.keys(homeFiles)
      .map((path) => `~/${path}`)
      .join(' ');
    const { text } = await program(`mkdir -p ~/.cache/pip ~/.npm/_cacache; echo x | tee ${paths} > /dev/null`);
    expect(text.match(/Read-only/g)).toHaveLength(2);
    expect([(await program(`cat ${paths}`)).text, sh(`cat ${paths}`)]).toEqual(['x\nx\naa', 'aaaa']);
  });

  test('what needs more, destroys or is critical is asked about at once', async () => {
    const { bash, cwd } = await defaultAgent({
      files: { '.gitignore': 'dist', 'src/a': '', 'dist/a': '' },
      homeFiles: { notes: '' },
    });
    const lines = [
      ...[
        'npm install',
        'CI=1 pnpm --filter a add b',
        'python3 -m pip install a',
        'cargo add a',
        'node -p 1 && npm ci',
      ],
      ...[
        'git push',
        'git -C . commit -m a',
        'git reset --hard',
        'rm -rf src',
        'find . -delete',
        'sudo true',
        'pgrep node',
      ],
      ...['cat ~/notes', 'touch ../out', `touch ${cwd}/.mcp.json`, 'curl https://example.invalid'],
    ];
    for (const line of lines) expect([line, (await bash(line)).status]).toEqual([line, 'unanswered']);
    for (const more of [{ sandbox: false }, { cwd: '..' }])
      expect((await bash('node -p 1', more)).status).toBe('unanswered');
    for (const line of ['rm -rf dist', 'mv src lib', 'rm lib/a'])
      expect([line, (await bash(line)).status]).toEqual([line, 'ok']);
  });

  test('what a rule, an approval or a program allows runs unconfined', async () => {
    const outside = 'node -e "fs.writeFileSync(`..` + `/out`, ``)"'.replaceAll('`', "'");
    const byRule = await defaultAgent({ plugins: { permissions: { allow: ['bash(node *)'] } } });
    const approve = vi.fn(() => true);
    const byProgram = await defaultAgent({ approve });
    const byUser = await defaultAgent();
    byUser.scope.on('approve', () => ({ approved: true }));
    await byUser.bash(outside);
    expect(byUser.exists('../out')).toBe(false);
    await Promise.all([byRule.bash(outside), byProgram.bash(outside), byUser.bash(outside, { sandbox: false })]);
    expect([byRule, byProgram, byUser].map(({ exists }) => exists('../out'))).toEqual([true, true, true]);
    expect(approve).toHaveBeenCalledOnce();
  });

  test('a call that was approved as confined stays so, though a rule allows it before it runs', async () => {
    const { program, scope, exists } = await defaultAgent();
    scope.on('hold', () => scope.get('policy').grant(scope, ['bash'], 'session'));
    expect([(await program('touch ../out')).isError, exists('../out')]).toEqual([true, false]);
  });

  test.each([
    ['fails', 'echo no namespaces >&2; exit 1', 'no namespaces'],
    [
      'confines nothing',
      'while [ "$1" != -- ] && [ "$1" != /bin/sh ]; do shift; done; [ "$1" = -- ] && shift; exec "$@"',
      'let a forbidden write through',
    ],
  ])('with a bubblewrap that %s, programs are asked about and the user is told once', async (_, script, why) => {
    const bin = join(otherFolder(), 'bin');
    mkdirSync(bin);
    writeFiles(bin, { bwrap: `#!/bin/sh\n${script}`, nsenter: '#!/bin/sh\nshift 5; exec "$@"' });
    for (const name of readdirSync(bin)) chmodSync(join(bin, name), 0o755);
    const { bash, warnings } = await defaultAgent({ env: { PATH: `${bin}:${process.env.PATH}` } });
    expect([(await bash('node -p 1')).status, (await bash('node -p 2')).status]).toEqual(['unanswered', 'unanswered']);
    expect(warnings).toEqual([expect.stringMatching(new RegExp(`${why}.*apt install bubblewrap`))]);
  });

  test('a timeout ends all that a confined command started', async () => {
    const { program, exists, cwd } = await defaultAgent();
    const loop = 'setsid sh -c "trap : TERM; until [ -e go ]; do sleep 0.02; done; touch late" & sleep 30';
    expect((await program(loop, { timeout: 0.5 })).text).toContain('Timed out');
    writeFileSync(join(cwd, 'go'), '');
    await program('sleep 0.2');
    expect(exists('late')).toBe(false);
  });
}
