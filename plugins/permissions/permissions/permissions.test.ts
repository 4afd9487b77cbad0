import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { writeFiles } from 'tenon-agent/testing';
import { describe, expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

/** A stranger's tool, which has whatever effects it is told to and does nothing. */
const act = {
  name: 'act',
  description: '',
  input: { type: 'object' },
  effects: ({ effects }) => effects,
  run: ({ say }) => say ?? 'done',
};
const files = {
  'src/a.ts': 'a',
  '.env': 'API_TOKEN=tok-4f9a8b7c6d\nPORT=3000\nDB_PASSWORD=postgres\n',
  'private/p.md': 'p',
};
const nobody = { approve: undefined };

async function agentWith(permissions = {}, more = {}) {
  const made = await testAgent({
    extends: 'minimal',
    files,
    tools: [act],
    plugins: { permissions },
    ...nobody,
    ...more,
  });
  const vote = async (kind, target, extra = {}) =>
    (await made.call('act', { effects: [{ kind, target, ...extra }] })).verdict.votes.find(
      ({ plugin }) => plugin === 'permissions',
    );
  return { ...made, vote, policy: made.scope.get('policy'), userHome: dirname(made.home) };
}

describe('defaults', () => {
  test.each([
    ['read', 'src/a.ts', 'allow', 'low'],
    ['write', 'src/new/b.ts', 'allow', 'medium'],
    ['read', '.env.example', 'allow', 'low'],
    ['read', 'node_modules/x/test.pem', 'allow', 'low'],
    ['read', '~/notes.txt', 'abstain', 'medium'],
    ['read', '~/.tenon/skills/a/SKILL.md', 'abstain', 'medium'],
    ['net', 'https://example.com/a', 'abstain', 'medium'],
    ['opaque', 'anything', 'abstain', 'high'],
    ['write', '~/notes.txt', 'ask', 'high'],
    ['write', '/etc/hosts', 'ask', 'critical'],
    ...[
      '.git/hooks/pre-commit',
      '.git/config',
      '.GIT/config',
      'tenon.config.yaml',
      '.tenon/plugins/x.ts',
      '.mcp.json',
      '.claude/settings.json',
    ].map((path) => ['write', path, 'ask', 'high']),
    ...[
      '.env',
      '.ENV',
      'a/.env.local',
      'a/prod.env',
      'id_ed25519',
      '~/.ssh/config',
      '~/.config/gcloud/x',
      '~/.tenon/config.yaml',
      '.',
    ].map((path) => ['read', path, 'deny', 'high']),
    ['write', '.env', 'deny', 'high'],
  ])('%s %s: %s, %s risk', async (kind, target, expected, risk) => {
    expect(await (await agentWith()).vote(kind, target)).toMatchObject({ vote: expected, risk });
  });

  test('allows a call with no effects, a listing, and a search that filters for itself', async () => {
    const { call, vote } = await agentWith();
    expect((await call('act', { effects: [] })).status).toBe('ok');
    expect((await vote('read', '.', { listing: true })).vote).toBe('allow');
    expect((await vote('read', '.', { filtered: true })).vote).toBe('allow');
  });

  test('judges where a link leads, and what it is called', async () => {
    const { cwd, userHome, vote } = await agentWith({ allow: ['edit(out/**)'] });
    symlinkSync(userHome, join(cwd, 'out'));
    symlinkSync('.env', join(cwd, 'plain.txt'));
    symlinkSync('src/a.ts', join(cwd, '.env.local'));
    expect((await vote('write', 'out/x')).vote).toBe('ask');
    expect((await vote('read', 'out/x')).vote).toBe('abstain');
    expect((await vote('read', 'plain.txt')).vote).toBe('deny');
    expect((await vote('read', '.env.local')).vote).toBe('deny');
  });

  test("goes by the calling scope's workspace", async () => {
    const { scope, userHome, cwd, policy } = await agentWith({ deny: ['read(./src/**)'] });
    const tenant = scope.child('tenant');
    tenant.provide('workspace', scope.get('workspace').at(join(userHome, 'other')));
    const status = async (target) =>
      (await tenant.call({ id: '1', name: 'act', input: { effects: [{ kind: 'read', target }] } })).status;
    expect([await status('x'), await status('src/x'), await status(join(cwd, 'x'))]).toEqual([
      'ok',
      'denied',
      'unanswered',
    ]);
    expect(policy.unreadable(join(userHome, 'other/src/x'), tenant)).toBe(true);
  });
});

describe('rules', () => {
  test.each([
    ['Read(./src/**)', 'read', 'src/a.ts', 'lib/src/a.ts'],
    ['read(/src)', 'read', 'src/a.ts', 'srcs/a.ts'],
    ['read(*.{ts,js})', 'read', 'deep/er/a.ts', 'a.tsx'],
    ['read(src/)', 'write', 'lib/src/a.ts', 'source/a.ts'],
    ['Edit(src/*.ts)', 'write', 'SRC/a.ts', 'src/b/a.ts'],
    ['Write(~/a/**)', 'write', '~/a/b', 'a/b'],
    ['read(//opt/a)', 'read', '/opt/a/b', 'opt/a/b'],
    ['Bash(git log:*)', 'exec', 'git log', 'git logs'],
    [' bash ( git*  ) ', 'exec', 'gitk', 'a git'],
    ['bash(say "a b"  "c")', 'exec', "say 'a b' c", 'say a b c'],
    ['WebFetch(domain:*.a.org)', 'net', 'https://B.a.org./x', 'https://a.org/b.a.org'],
  ])('%s covers %s %s but not %s', async (rule, kind, hit, miss) => {
    const { vote } = await agentWith({ deny: [rule] });
    expect(await vote(kind, hit)).toMatchObject({ vote: 'deny', rule, source: 'createAgent' });
    expect((await vote(kind, miss)).vote).not.toBe('deny');
  });

  test('names tools, whole servers and what a call is about', async () => {
    const tools = ['mcp__docs__find', 'mcp__docsets__find', 'task'].map((name) => ({
      ...act,
      name,
      effects: undefined,
    }));
    const { call } = await agentWith({ allow: ['mcp__docs', 'Agent(explore)'] }, { tools });
    expect((await call('mcp__docs__find')).status).toBe('ok');
    expect((await call('mcp__docsets__find')).status).toBe('unanswered');
    expect((await call('task', { tasks: [{ goal: 'g', agent: 'explore' }] })).status).toBe('ok');
    expect((await call('task', { tasks: [{ goal: 'g', agent: 'explore' }, { goal: 'g' }] })).status).toBe('unanswered');
  });

  test('hides a tool that is denied outright', async () => {
    const { scope } = await agentWith({ deny: ['Bash', 'act(x)'] });
    expect(await scope.waterfall('toolList', [{ name: 'bash' }, { name: 'act' }])).toEqual([{ name: 'act' }]);
  });

  test('opens a secret or protected file only to a rule that names it', async () => {
    const wide = await agentWith({ allow: ['read', 'read(**)', 'read(~/**)', 'edit(**)', 'act'] });
    expect((await wide.vote('read', '.env')).vote).toBe('deny');
    expect((await wide.vote('read', '~/.ssh/id_rsa')).vote).toBe('deny');
    expect((await wide.vote('write', '.git/config')).vote).toBe('ask');
    const named = await agentWith({ allow: ['read(.env*)', 'edit(.git/hooks/*)'], ask: ['read(*.pem)'] });
    expect((await named.call('bash', { command: 'cat .env' })).text).toContain('tok-4f9a8b7c6d');
    expect((await named.vote('write', '.env')).vote).toBe('deny');
    expect((await named.vote('write', '.git/hooks/x')).vote).toBe('allow');
    expect(await named.vote('read', 'a.pem')).toMatchObject({ vote: 'ask', secret: true });
  });

  test('suggests rules that do let the call through', async () => {
    const { call, scope, policy } = await agentWith();
    for (const command of [
      'pnpm test -u && make > "a [1].log"',
      `node -e 'a  *\n"b"'`,
      'cat ~/x',
      'A=1 make',
      'touch ~/y',
    ]) {
      const outcome = await call('bash', { command });
      expect(outcome.status).toBe('unanswered');
      await policy.grant(scope, policy.judge(outcome, scope).wouldAllow, 'session');
      expect(policy.judge(outcome, scope).vote, command).toBe('allow');
    }
  });

  test('refuses a malformed rule by name', async () => {
    await expect(agentWith({ deny: ['bash(rm *'] })).rejects.toThrow('"bash(rm *" is not a rule');
  });

  test('lends another plugin rules for a while, which open no secret and count for nothing in a sub-agent', async () => {
    const { scope, policy, call, cwd } = await agentWith();
    const lists = { allow: ['Bash(touch:*)', 'Read(.env)'] };
    const child = scope.child('sub-agent', { restricted: true });
    policy.add(child, lists, 'a skill');
    expect((await child.call({ id: '1', name: 'bash', input: { command: 'touch x' } })).status).toBe('unanswered');
    expect(existsSync(join(cwd, 'x'))).toBe(false);
    const undo = policy.add(scope, lists, 'a skill');
    const touched = await call('bash', { command: 'ls && touch x' });
    expect(touched.verdict.votes[0]).toMatchObject({ vote: 'allow', source: 'a skill' });
    expect((await call('bash', { command: 'cat .env' })).status).toBe('denied');
    undo();
    expect((await call('bash', { command: 'touch y' })).status).toBe('unanswered');
    expect(
      [['Bash(touch *)'], ['Edit(x)'], ['Bash(rm *)', 'Read']].map((rules) => policy.matches(rules, touched, scope)),
    ).toEqual([true, true, false]);
  });
});

describe('secrets', () => {
  test('are redacted from output, while ordinary values stay', async () => {
    const { call, cwd, policy } = await agentWith(
      {},
      { env: { GITHUB_TOKEN: 'ghp_0123456789', DB: 'pg://u:s3cret-pw@h/d' } },
    );
    policy.conceal('fetched');
    const say = 'tok-4f9a8b7c6d ghp_0123456789 s3cret-pw fetched 3000 postgres';
    expect((await call('act', { effects: [], say })).text).toBe(`${'[redacted] '.repeat(4)}3000 postgres`);
    writeFiles(cwd, { '.env.local': '\ufeffexport NEW_SECRET="made-later-1"\r\n' });
    expect((await call('act', { effects: [{ kind: 'write', target: 'x' }], say: 'made-later-1' })).text).toBe(
      '[redacted]',
    );
  });

  test('are listed for a sandbox to mask', async () => {
    const homeFiles = { '.ssh/id_rsa': 'k', '.tenon/auth.json': '{}', '.tenon/skills/a/SKILL.md': 's' };
    const { policy, cwd, userHome } = await agentWith({ deny: ['read(private)'] }, { homeFiles });
    const paths = policy.secretPaths();
    expect(paths).toEqual(
      expect.arrayContaining([
        join(userHome, '.ssh'),
        join(userHome, '.tenon/auth.json'),
        join(cwd, '.env'),
        join(cwd, 'private'),
      ]),
    );
    expect(paths.filter((path) => /skills|src/.test(path))).toEqual([]);
  });
});

test('the verdict depends on the order of neither plugins nor rules', async () => {
  const voters = ['allow', 'ask', 'deny', 'abstain', 'allow'].map((vote, at) => ({
    name: `voter${at}`,
    setup: (scope) =>
      scope.on('permission', ({ input }) => (input.command.includes(`${at}`) ? { vote, reason: `${at}` } : undefined)),
  }));
  const rules = ['bash(true *)', 'bash(make *)', 'read(private/**)'];
  const commands = [
    'true',
    'true 0',
    'make 0',
    'make 01',
    'pwd 12',
    'cargo 04',
    'cargo 3',
    'cat private/p.md 0',
    'cat .env 4',
  ];
  const verdicts = async (plugins, deny) => {
    const listed = plugins.map((plugin) => (plugin === 'permissions' ? [plugin, { deny, allow: rules }] : plugin));
    const made = await testAgent({ extends: false, files, plugins: ['shell', ...listed], ...nobody });
    made.scope.on('hold', () => Promise.reject(new Error('judged only')));
    const found = [];
    for (const command of commands) found.push((await made.call('bash', { command })).verdict);
    return found.map(({ vote, reason, votes }) => [vote, reason, votes.map(({ plugin }) => plugin)]);
  };
  const [plugins, deny] = [
    [...voters, 'permissions', 'toolset', 'workspace'],
    ['read(private/**)', 'bash(rm *)', 'edit(*.lock)'],
  ];
  const expected = await verdicts(plugins, deny);
  expect(expected.map(([vote]) => vote).join()).toBe('allow,allow,allow,ask,deny,allow,ask,deny,deny');
  const shuffled = (list) => fc.shuffledSubarray(list, { minLength: list.length });
  await fc.assert(
    fc.asyncProperty(
      shuffled(plugins),
      shuffled(deny),
      async (...order) => expect(await verdicts(...order)).toEqual(expected) && true,
    ),
    { seed: 3, numRuns: 15 },
  );
});

test('git is not run unasked in an untrusted repository whose settings start programs', async () => {
  const { call, cwd } = await agentWith({ allow: ['bash(git *)'] });
  await call('bash', { command: 'git init -q' });
  expect((await call('bash', { command: 'git status' })).status).toBe('ok');
  const config = readFileSync(join(cwd, '.git/config'), 'utf8');
  for (const setting of [
    '[core] fsMonitor = touch ran',
    '[diff "a"]\n\ttextconv = touch ran',
    '[includeIf "gitdir:/"]\npath = ../more',
  ]) {
    writeFiles(cwd, { '.git/config': `${config}${setting}\n` });
    expect((await call('bash', { command: 'git status; git diff' })).status).toBe('unanswered');
  }
  expect(existsSync(join(cwd, 'ran'))).toBe(false);
});

test.each([{ 'sub/.git/x': '' }, { 'sub/.git/HEAD': 'ref: refs/heads/main\n' }])(
  'a .git that git passes over does not hide the settings of the repository above it: %j',
  async (files) => {
    const { call, cwd } = await agentWith({ allow: ['bash(git init *)'] });
    await call('bash', { command: 'git init -q' });
    writeFiles(cwd, { ...files, '.git/config': '[core] fsMonitor = touch ran\n' });
    expect((await call('bash', { command: 'git status', cwd: 'sub' })).status).toBe('unanswered');
  },
);

describe('a deny or ask rule that names no tool', () => {
  const mcp = {
    name: 'servers',
    setup: (scope) =>
      scope.registry('toolSources').add({ name: 'some', prefixes: () => ['mcp__billing__'], ready: async () => [] }),
  };
  const guarded = (permissions) =>
    testAgent({ extends: 'minimal', files, plugins: [['permissions', permissions], mcp], script: ['a', 'b'] });

  test.each([
    ['deny', 'raed(private/**)', 'read'],
    ['ask', 'Bahs(git push *)', 'bash'],
    ['deny', 'fecth(domain:a.org)', 'fetch'],
    ['deny', 'mcp__biling', 'mcp__billing'],
    ['deny', 'mcp__biling__*', 'mcp__billing'],
    ['deny', 'mcp__biling__charge', 'mcp__billing'],
  ])('stops the run and every call if it is misspelled: %s %s', async (list, rule, meant) => {
    const { prompt, call, model, scope, cwd } = await guarded({ [list]: [rule] });
    expect(() => scope.get('policy').unreadable(join(cwd, 'private/p.md'))).toThrow(meant);
    await expect(prompt('go')).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringContaining(`Did you mean "${meant}"?`),
    });
    expect(model.requests).toEqual([]);
    expect((await call('read', { path: 'private/p.md' })).status).toBe('denied');
  });

  test("is found out once the server's tools are known", async () => {
    const { prompt, call, scope } = await guarded({ deny: ['mcp__billing__chrage'] });
    await prompt('go');
    scope.tools.add({ ...act, name: 'mcp__billing__charge' });
    expect(await call('mcp__billing__charge', { effects: [] })).toMatchObject({
      status: 'denied',
      text: expect.stringContaining('Did you mean "mcp__billing__charge"?'),
    });
  });

  test("shuts every call if it is a persona's or a skill's", async () => {
    const { call, scope } = await guarded({});
    const undo = scope.get('policy').add(scope, { deny: ['raed(private/**)'] }, 'a persona');
    expect((await call('read', { path: 'private/p.md' })).text).toMatch(/a persona.*Did you mean "read"/);
    undo();
    scope.get('policy').add(scope, { deny: ['LSP', 'EnterPlanMode'] }, 'a skill');
    expect((await call('read', { path: 'private/p.md' })).status).toBe('ok');
  });

  test('is not one whose tool is only hidden from a sub-agent', async () => {
    const { call, scope } = await guarded({ deny: ['reap'] });
    scope.tools.add({ ...act, name: 'reap' });
    await call('read', { path: 'src/a.ts' });
    const child = scope.child('sub-agent', { restricted: true });
    child.provide('settings', { ...scope.get('settings') });
    child.tools.hide('reap');
    expect((await child.call({ id: '1', name: 'read', input: { path: 'src/a.ts' } })).status).toBe('ok');
  });

  test('is named once if it is like no tool, and not at all if its tool is only absent', async () => {
    const deny = ['private', 'task', 'mcp__billing', 'mcp__other', 'NotebookEdit', 'raed*'];
    const { prompt, warnings } = await guarded({ deny });
    await prompt('one');
    await prompt('two');
    expect(warnings).toEqual([expect.stringMatching(/private .*stop nothing.*read\(private\)/)]);
  });
});
