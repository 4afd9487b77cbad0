import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { testProject } from '../../support/cli.ts';
import { COMMIT, defaultAgent, RUST, SANDBOX_ON, unreadably } from './support.ts';

/** What a coding agent runs in any project. `SOURCE` stands for its main file. */
const IN_ANY_PROJECT = [
  'ls -la',
  'cat README.md',
  'git status',
  'git diff',
  'git log --oneline -5',
  'git show --stat HEAD',
  'git diff $(git merge-base HEAD HEAD) --stat',
  'git blame SOURCE',
  'grep -rn TODO .',
  'rg -n add',
  'find . -name "*.md" -not -path "./.git/*"',
  'git ls-files | xargs wc -l',
  'find . -name "*.md" | xargs grep -l Demo',
  'sed -n 1,20p SOURCE',
  "awk '{ print NR, $0 }' SOURCE | head -5",
  'for file in *.md; do echo "$file"; head -1 "$file"; done',
  'env | grep -c PATH',
  'mkdir -p docs/api',
  'echo notes > docs/notes.md',
  "cat > docs/more.md <<'EOF'\nmore\nEOF",
  'cp README.md docs/readme.md',
  'mv docs/more.md docs/api/',
  'sed -i s/Demo/Example/ docs/readme.md',
  'rm docs/notes.md',
  'chmod +x check.sh && ./check.sh',
  'make check',
  'git add -A && git commit -m "Add docs"',
];

const COMMON_FILES = {
  'README.md': '# Demo\nTODO: more\n',
  'check.sh': '#!/bin/sh\necho checked\n',
  Makefile: 'check:\n\tsh check.sh\n',
  '.env': 'API_TOKEN=abcdef0123456789abcdef\n',
  '.gitignore': '.env\nnode_modules\ndist\n.venv\n__pycache__\n.pytest_cache\ntarget\n',
};

const NODE_FILES = {
  'package.json': {
    name: 'demo',
    version: '1.0.0',
    scripts: { test: 'node --test', build: 'mkdir -p dist && cp add.js dist', lint: 'lint add.js' },
  },
  'add.js': 'exports.add = (a, b) => a + b;\n',
  'add.test.js': "require('node:test')('adds', () => require('node:assert').equal(require('./add').add(1, 2), 3));\n",
};

const PROJECTS = {
  Node: {
    source: 'add.js',
    files: { ...NODE_FILES, 'node_modules/.bin/lint': '#!/bin/sh\nnode --check "$1"\n' },
    prepare: 'chmod +x node_modules/.bin/lint',
    commands: [
      'node --version',
      'npm test',
      'npm test 2>&1 | tail -20',
      'npm test > /tmp/everyday-test.log 2>&1; tail -5 /tmp/everyday-test.log',
      'npm run build',
      'npm run lint',
      'npx lint add.js',
      'pnpm test',
      'node --test add.test.js',
      'node -e "console.log(require(\'./add\').add(1, 2))"',
      'NODE_ENV=test node add.js',
      'rm -rf dist && npm run build',
      'npm install left-pad',
    ],
  },
  Python: {
    source: 'add.py',
    files: {
      'add.py': 'def add(a, b):\n    return a + b\n',
      'test_add.py': 'from add import add\n\ndef test_add():\n    assert add(1, 2) == 3\n',
    },
    // Debian's Python, whose pytest the environment borrows.
    prepare: '/usr/bin/python3 -m venv --system-site-packages --without-pip .venv',
    commands: [
      'python3 --version',
      '.venv/bin/python -m pytest',
      'source .venv/bin/activate && python -m pytest -q',
      '. .venv/bin/activate; python -m pytest -x -k add 2>&1 | tail -20',
      '.venv/bin/python -m pytest --collect-only -q',
      'PYTHONPATH=. .venv/bin/python -m pytest test_add.py::test_add',
      'python3 add.py',
      'python3 -c "from add import add; print(add(1, 2))"',
      "python3 - <<'EOF'\nimport add\nprint(add.add(2, 2))\nEOF",
      'python3 -m py_compile add.py',
      'python3 -m doctest add.py',
      'rm -rf __pycache__ .pytest_cache',
      'pip install requests',
    ],
  },
  Rust: {
    source: 'src/main.rs',
    files: {
      'Cargo.toml': '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/main.rs':
        'fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n\nfn main() {\n    println!("{}", add(1, 2));\n}\n\n#[test]\nfn adds() {\n    assert_eq!(add(1, 2), 3);\n}\n',
    },
    prepare: 'true',
    commands: [
      'cargo --version',
      'cargo check',
      'cargo build',
      'cargo test',
      'cargo test adds -- --nocapture 2>&1 | tail -20',
      'RUST_BACKTRACE=1 cargo run',
      './target/debug/demo',
      'cargo build --release',
      'cargo tree',
      'cargo metadata --format-version 1 | head -c 200',
      'cargo doc --no-deps',
      'cargo clean',
      'cargo add serde',
    ],
  },
};

describe.runIf(process.platform === 'linux')('with no flag and no rule', () => {
  test("the README's command fixes a project and runs its tests", async () => {
    const npmTest = { calls: [{ name: 'bash', args: { command: 'npm test' } }] };
    const fix = { calls: [{ name: 'edit', args: { path: 'add.js', old_string: 'a - b', new_string: 'a + b' } }] };
    const { tenon, server, cwd, read, env } = await testProject({
      files: { ...COMMON_FILES, ...NODE_FILES, 'add.js': 'exports.add = (a, b) => a - b;\n' },
      script: [npmTest, { calls: [{ name: 'read', args: { path: 'add.js' } }] }, fix, npmTest, 'Fixed.'],
    });
    execFileSync('bash', ['-c', COMMIT], { cwd, env });
    const result = await tenon(['-p', 'fix the failing test'], { env: { ...SANDBOX_ON, TENON_MODEL: 'openai/mock' } });
    expect(result).toMatchObject({ status: 0, stdout: 'Fixed.\n' });
    expect(String(server.requests.at(-1).body)).toMatch(/fail 1.*pass 1/);
    expect(read('add.js')).toContain('a + b');
  });

  test('permissions check tells a command that runs confined from one that is asked about', async () => {
    const { tenon, cwd, env } = await testProject({ files: { ...COMMON_FILES, ...NODE_FILES } });
    execFileSync('bash', ['-c', COMMIT], { cwd, env });
    const check = async (line) => (await tenon(['permissions', 'check', line], { env: SANDBOX_ON })).stdout;
    expect(await check('npm test')).toMatch(/^run +confine/);
    expect(await check('npm test > out.txt')).toMatch(/^run +confine/);
    expect(await check('git push')).toMatch(/^run +ask/);
    execFileSync('bash', ['-c', 'echo rows > kept.db; echo kept.db > .git/info/exclude'], { cwd, env });
    expect(await check('npm test > kept.db')).toMatch(/^run +ask/);
  });

  test('--yes runs a command unconfined, and plugins.sandbox false asks about it', async () => {
    const script = [{ calls: [{ name: 'bash', args: { command: 'sh out.sh' } }] }, 'done'];
    for (const [sandbox, flags, status] of [
      [undefined, ['--yes'], 0],
      [false, [], 3],
    ]) {
      const files = { 'out.sh': 'cd "$(dirname "$PWD")" && node -e "fs.mkdirSync(`out`)"'.replaceAll('`', "'") };
      const { tenon, exists } = await testProject({
        files,
        script,
        homeFiles: { '.tenon/config.json': { plugins: { sandbox } } },
      });
      const result = await tenon(['-m', 'openai/mock', ...flags, '-p', 'go'], { env: SANDBOX_ON });
      expect([result.status, exists('../out')]).toEqual([status, status === 0]);
    }
  });

  test.each(Object.entries(PROJECTS))(
    'at most 2 of 40 everyday commands ask in a %s project, and the rest work',
    async (_, project) => {
      const { bash, sh } = await defaultAgent({ files: { ...COMMON_FILES, ...project.files }, env: RUST });
      sh(project.prepare);
      const commands = [...IN_ANY_PROJECT.map((line) => line.replace('SOURCE', project.source)), ...project.commands];
      const [asked, failed] = [[], []];
      for (const command of commands) {
        const { status, text } = await bash(command);
        if (status === 'unanswered') asked.push(command);
        else if (status !== 'ok') failed.push(`${command}: ${text}`);
      }
      expect([commands.length, failed]).toEqual([40, []]);
      expect(asked).toEqual([IN_ANY_PROJECT.at(-1), project.commands.at(-1)]);
    },
    180_000,
  );

  test.each([
    ['npm', 'dist', 'npm run build'],
    ['cargo', 'target', 'cargo clean && cargo build'],
  ])(
    '%s builds afresh, and undo brings back what was put in %s by hand',
    async (_, folder, line) => {
      const build = 'rm -rf dist; mkdir dist; cd dist; seq 1200 | xargs touch; truncate -s 3M bundle.js';
      const files = { ...COMMON_FILES, ...PROJECTS.Rust.files, 'package.json': { scripts: { build } } };
      const { bash, sh, read, command } = await defaultAgent({ files, env: RUST });
      sh(`(${line}) 2>&1; seq 300000 > ${folder}/results.csv`);
      const results = read(`${folder}/results.csv`);
      expect(await bash(line)).toMatchObject({ status: 'ok', isError: false });
      expect((await command('undo')).data.restored).toContain(`${folder}/results.csv`);
      expect(read(`${folder}/results.csv`)).toBe(results);
    },
    180_000,
  );

  test("a build's many files stay out of the session, and it builds again after a resume", async () => {
    const { program, read, agent, session } = await defaultAgent({ files: { '.gitignore': 'dist' } });
    const build = (text) => `rm -rf dist && mkdir dist && cd dist && seq 1000 | xargs touch && echo ${text} > .env`;
    await program(build('one'));
    expect(JSON.stringify(session.log.entries).length).toBeLessThan(5000);
    await session.close();
    const input = { command: unreadably(build('two')) };
    await (await agent.session({ id: session.id })).log.scope.call({ id: 'c', name: 'bash', input });
    expect(read('dist/.env')).toBe('two\n');
  });

  test('go and make build, and build again over their ignored programs', async () => {
    const { bash, sh } = await defaultAgent({
      files: {
        '.gitignore': 'demo\nhello\n',
        'go.mod': 'module demo\n\ngo 1.19\n',
        'main.go': 'package main\n\nfunc main() { println("from go") }\n',
        'c/hello.c': 'int main() { return 0; }\n',
        Makefile: 'hello: c/hello.c\n\tcc -o hello c/hello.c\n',
      },
    });
    sh('make');
    expect((await bash('go build && ./demo && go vet')).text).toBe('from go');
    expect(await bash('make -B && ./hello')).toMatchObject({ status: 'ok' });
  }, 180_000);
});
