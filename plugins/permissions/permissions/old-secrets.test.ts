import { execSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAgent } from 'tenon-agent';
import { textOf } from 'tenon-agent/kernel';
import { writeFiles } from 'tenon-agent/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

const COMMIT = 'git add -A; git commit -qm a';
const env = {
  ...process.env,
  ...Object.fromEntries(
    ['AUTHOR', 'COMMITTER'].flatMap((who) => ['NAME', 'EMAIL'].map((it) => [`GIT_${who}_${it}`, 'a'])),
  ),
};

/** `program` runs a line in a way that no reading of the command could see through. */
async function project(files, more = {}) {
  const made = await testAgent({
    extends: 'minimal',
    files: { 'run.cjs': "require('child_process').execSync(atob(process.argv[2]), { stdio: 'inherit' })", ...files },
    ...more,
  });
  const bash = async (command, rest = {}) => (await made.call('bash', { command, ...rest })).text;
  return {
    ...made,
    bash,
    /** Runs a command in a new agent, and gives its output and how often git was run beside it. */
    async later(command) {
      const { scope, dispose } = await createAgent({
        extends: 'minimal',
        cwd: made.cwd,
        home: made.home,
        approve: () => true,
      });
      onTestFinished(dispose);
      const run = vi.spyOn(await scope.load('processes'), 'run');
      const { content } = await scope.call({ id: 'a', name: 'bash', input: { command } });
      return [textOf(content), run.mock.calls.length];
    },
    sh: (line) => execSync(line, { cwd: made.cwd, env, stdio: 'pipe' }),
    program: (line, rest = {}) => bash(`node run.cjs ${btoa(line)}`, rest),
  };
}

test('a bare value is masked, whatever kind of secret file once held it', async () => {
  const files = {
    '.env': 'API_TOKEN=hush-hush-1',
    'api/secrets.json': '{ "password": "hush-hush-2" }',
    'credentials.json': '{ "client_secret": "hush-hush-3" }',
    'config/master.key': 'hush-hush-4\n',
    '.netrc': 'machine a login b password hush-hush-5',
    '.pgpass': 'db:5432:*:ada:hush-hush-6',
    kubeconfig: 'users:\n- user:\n    token: hush-hush-7',
    'a/terraform.tfstate': '{ "password": "hush-hush-8" }',
    '.npmrc': '//registry.test/:_authToken=hush-hush-9',
    '.env.example': 'API_TOKEN=hush-hush-0',
  };
  const { sh, program } = await project(files);
  sh(`git init; ${COMMIT}; git rm -r ${Object.keys(files).join(' ')}; ${COMMIT}`);
  expect(await program("git show HEAD~ | grep -o 'hush-hush-.' | sort")).toBe(`hush-hush-0${'\n[redacted]'.repeat(9)}`);
});

test.each([
  ['a stash', 'echo A_TOKEN=hush-hush > .env; git stash -u'],
  ['the index', 'echo A_TOKEN=hush-hush > .env; git add .env; rm .env'],
  ['a commit that was undone', `echo A_TOKEN=hush-hush > .env; ${COMMIT}; git reset --hard HEAD~`],
  [
    'a merge',
    `git checkout -b b; touch b; ${COMMIT}; git checkout -; git merge --no-ff --no-commit b; echo A_TOKEN=hush-hush > .env; ${COMMIT}; rm .env; ${COMMIT}`,
  ],
])('so is one that gets into %s during the session', async (_, line) => {
  const { sh, program } = await project({});
  sh(`git init; ${COMMIT}`);
  expect(await program('echo hush-hush')).toBe('hush-hush');
  sh(line);
  expect(await program('git cat-file --batch-all-objects --batch | grep -ao hush-hush')).toBe('[redacted]');
});

test('so is one that is staged before the first commit', async () => {
  const { sh, program } = await project({ '.env': 'API_TOKEN=hush-hush-1' });
  sh('git init -q; git add .env; rm .env');
  expect(await program('git show :.env | cut -d= -f2')).toContain('[redacted]');
});

test('so is one in a nested partial clone, once that has fetched it', async () => {
  const { sh, program, cwd } = await project({});
  writeFiles(join(cwd, '../origin'), { '.env': 'A_TOKEN=hush-hush' });
  sh(`cd ../origin; git init; git config uploadpack.allowFilter true; ${COMMIT}; rm .env; ${COMMIT}`);
  sh(`git clone --filter=blob:none "file://${join(cwd, '../origin')}" inner`);
  expect(await program('echo hush-hush')).toBe('hush-hush');
  expect(await program('git -C inner show HEAD~:.env | cut -d= -f2')).toBe('[redacted]');
});

test('git shows open files as ever, without a value that was later moved into a secret file', async () => {
  const { sh, bash } = await project({ 'a.js': 'connect("hush-hush")' }, { approve: undefined });
  sh(`git init; ${COMMIT}; echo A_TOKEN=hush-hush > .env; echo 'connect(token)' > a.js; ${COMMIT}; rm .env; ${COMMIT}`);
  for (const line of ['git show HEAD~2:a.js', 'git log -p -- a.js'])
    expect(await bash(line)).toContain('("[redacted]")');
});

test('git is not run for a call that cannot show history, nor again for a history that is known', async () => {
  const { sh, later } = await project({ 'a.txt': 'a' });
  sh(`git init; ${COMMIT}`);
  expect(await later('cat a.txt')).toEqual(['a', 0]);
  expect(await later('node -p 1')).toEqual(['1', 3]);
  expect(await later('node -p 1')).toEqual(['1', 0]);
});

test('only a command that shows history waits for all of a very long first search', async () => {
  const { sh, bash, program, scope } = await project({ '.env': 'API_TOKEN=hush-hush-1', 'a.txt': 'hush-hush-1' });
  sh(`git init -q; ${COMMIT}; rm .env a.txt; ${COMMIT}`);
  const processes = await scope.load('processes');
  const run = processes.run.bind(processes);
  let goOn: () => void;
  const held = new Promise<void>((resolve) => (goOn = resolve));
  vi.spyOn(processes, 'run').mockImplementation(async (caller, request) => {
    if (request.args?.includes('diff-tree')) await held;
    return run(caller, request);
  });
  expect(await program('echo tests pass')).toContain('tests pass');
  const shown = bash('git show HEAD~:a.txt');
  expect(await Promise.race([shown, new Promise((done) => setTimeout(done, 200, 'waits'))])).toBe('waits');
  goOn();
  expect(await shown).toContain('[redacted]');
});

test('a later run masks what an earlier one found, and no value is kept on disk', async () => {
  const { sh, program, later, home } = await project({ '.env': 'A_TOKEN=hush-hush' });
  sh(`git init; ${COMMIT}; rm .env; ${COMMIT}`);
  await program('true');
  expect(await later(`node -p "'hush-' + 'hush'"`)).toEqual(['[redacted]', 2]);
  const folder = join(home, 'cache/secret-files');
  expect(readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8').includes('hush'))).toEqual([false]);
});

test('a value stays masked after its file has lost it', async () => {
  const { program } = await project({ '.env': 'A_TOKEN=hush-hush' });
  expect(await program('mv .env old; cut -d= -f2 old')).toBe('[redacted]');
});

const PACKAGES = {
  'node_modules/@a/b/config/.env': 'A_TOKEN=hush-hush-1\n',
  'node_modules/@a/b/.env.example': 'A_TOKEN=hush-hush-0\n',
  '.venv/lib/python3/site-packages/c/credentials.json': '{ "password": "hush-hush-2" }\n',
  'dist/a/b/c/.env': 'A_TOKEN=hush-hush-3\n',
};

test('a program loads the secret files of packages and build output, and their values are masked', async () => {
  const { program, sh } = await project(PACKAGES);
  const all = "grep -rho 'hush-hush-.' . | sort";
  expect(await program(all)).toBe(`hush-hush-0${'\n[redacted]'.repeat(3)}`);
  sh('mkdir node_modules/new; echo A_TOKEN=hush-hush-4 > node_modules/new/.env');
  expect(await program(all)).toBe(`hush-hush-0${'\n[redacted]'.repeat(4)}`);
});

test.each([
  ['read', { path: 'node_modules/@a/b/config/.env' }],
  ['bash', { command: 'cut -d= -f2 node_modules/@a/b/config/.env' }],
  ['bash', { command: 'grep -rh hush node_modules/@a/b/config' }],
  ['grep', { pattern: 'hush', path: 'node_modules/@a/b/config' }],
])("a package's secret file is open to %s %j, with its values masked", async (name, input) => {
  const { call } = await project(PACKAGES, { approve: undefined, plugins: { search: true } });
  const { text } = await call(name, input);
  expect([text.includes('[redacted]'), text.includes('hush-hush')]).toEqual([true, false]);
});
