import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

const files = { 'a.txt': 'one\nTwo\nthree\nfour\n', 'build/x': '', 'pkg/build/y': '' };
const coding = (more = {}) => testAgent({ extends: 'code', files, ...more });

test.each([
  ['bash', { command: 'rm -r build', workdir: 'pkg' }],
  ['Bash', { command: 'rm -r build', working_directory: 'pkg', description: 'Clean', timeout: 5000 }],
  ['shell', { command: ['bash', '-lc', 'rm -r build'], workdir: 'pkg', timeout_ms: 5000, justification: 'Clean' }],
  ['shell_command', { command: '["rm", "-r", "build"]', workdir: 'pkg', login: true }],
  ['exec_command', { cmd: 'rm -r build', workdir: 'pkg', yield_time_ms: 9000, max_output_tokens: 99, tty: false }],
  ['run_shell_command', { command: 'rm -r build', dir_path: 'pkg', is_background: false, wait_for_previous: true }],
])('%s %j runs in the folder that it names', async (name, input) => {
  const { call, cwd } = await coding();
  expect((await call(name, input)).status).toBe('ok');
  expect([existsSync(join(cwd, 'build')), existsSync(join(cwd, 'pkg/build'))]).toEqual([true, false]);
});

test.each([
  ['bash', { command: 'rm -r build', folder: 'pkg' }, 'folder'],
  ['bash', { command: 'rm -r build', cwd: '.', workdir: 'pkg' }, 'workdir'],
  ['exec_command', { cmd: 'rm -r build', shell: 'pwsh' }, 'shell'],
  ['call_tool', { name: 'bash', args: { command: 'rm -r build' }, dry_run: true }, 'dry_run'],
  ['write', { path: 'a.txt', content: '', append: true }, 'append'],
  ['replace', { file_path: 'a.txt', old_string: 'one', new_string: '', expected_replacements: 2 }, 'expected_repl'],
  ['Agent', { prompt: 'Look', description: 'x', resume: 'r1' }, 'resume'],
])('%s %j is refused', async (name, input, key) => {
  const { call, cwd } = await coding();
  expect(await call(name, input)).toMatchObject({ status: 'invalid', text: expect.stringContaining(key) });
  expect([existsSync(join(cwd, 'build')), readFileSync(join(cwd, 'a.txt'), 'utf8')]).toEqual([true, files['a.txt']]);
});

test.each([
  ['read', { path: 'a.txt', start_line: 2, end_line: 3 }, { offset: 2, limit: 2 }],
  ['read_file', { file_path: 'a.txt', startLine: '2', endLine: -1 }, { offset: 2 }],
  ['read', { path: 'a.txt', view_range: [3, 3] }, { offset: 3, limit: 1 }],
  ['ls', {}, { path: '.' }],
  ['grep', { pattern: 'two', ignoreCase: true, literal: true, limit: 5 }, { ignore_case: true, literal: true }],
  [
    'Grep',
    { pattern: 'two', '-i': true, '-n': true, '-A': 1, '-B': 2, '-C': 3, output_mode: 'content', head_limit: 4 },
    { ignore_case: true, after: 1, before: 2, context: 3, output: 'lines', limit: 4 },
  ],
  ['Grep', { pattern: 'one', output_mode: 'files_with_matches', type: 'txt' }, { output: 'files', type: 'txt' }],
  ['grep', { pattern: 'one', '-c': true, include: ['*.txt', '*.md'] }, { output: 'count', glob: '{*.txt,*.md}' }],
  ['grep_files', { pattern: 'one', include: '*.txt' }, { output: 'files', glob: '*.txt' }],
  [
    'grep_search',
    {
      pattern: 'two',
      dir_path: '.',
      case_sensitive: false,
      names_only: true,
      exclude_pattern: '*.md',
      fixed_strings: true,
    },
    { path: '.', ignore_case: true, output: 'files', exclude: ['*.md'], literal: true },
  ],
  [
    'glob',
    { pattern: '*.TXT', case_sensitive: false, respect_git_ignore: false },
    { ignore_case: true, no_ignore: true },
  ],
  ['find', { pattern: '*.txt', limit: 3 }, { limit: 3 }],
  ['bash', { command: 'true', timeout: 600_000 }, { timeout: 600 }],
  ['bash', { command: 'true', timeout: 36_000 }, { timeout: 36_000 }],
  ['shell', { command: 'true', timeout_ms: 2500 }, { timeout: 2.5 }],
  [
    'update_plan',
    { explanation: 'Why', plan: [{ step: 'Look', status: 'in_progress' }] },
    { todos: [{ content: 'Look', status: 'in_progress' }] },
  ],
  [
    'TodoWrite',
    { todos: [{ content: 'Look', status: 'pending', activeForm: 'Looking' }] },
    { todos: [{ content: 'Look' }] },
  ],
  ['write_todos', { todos: [{ description: 'Look', status: 'completed' }] }, { todos: [{ content: 'Look' }] }],
  [
    'replace',
    { file_path: 'a.txt', instruction: 'Why', old_string: 'o', new_string: '0', allow_multiple: true },
    { replace_all: true },
  ],
])('%s %j is honoured in full', async (name, input, meant) => {
  const outcome = await (await coding()).call(name, input);
  expect(outcome).toMatchObject({ status: 'ok', input: meant, text: expect.not.stringMatching(/Ignored|^No /) });
});

const PATCH = '*** Begin Patch\n*** Update File: a.txt\n@@\n-one\n+1\n Two\n-three\n+3\n*** End Patch';
const edits = (old, next) => [
  { [old]: 'one', [next]: '1' },
  { [old]: 'three', [next]: '3' },
];

test.each([
  ['MultiEdit', { file_path: 'a.txt', edits: edits('old_string', 'new_string') }],
  ['edit', { path: 'a.txt', edits: edits('oldText', 'newText') }],
  ['apply_patch', PATCH],
  ['apply_patch', { patch: PATCH }],
  ['shell', { command: ['apply_patch', PATCH], workdir: '.' }],
  ['exec_command', { cmd: `apply_patch <<'EOF'\n${PATCH}\nEOF`, yield_time_ms: 1000 }],
])('%s makes several edits: %#', async (name, input) => {
  const { call, cwd } = await coding();
  expect((await call(name, input)).status).toBe('ok');
  expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('1\nTwo\n3\nfour\n');
});

test('a list of words reaches the program as those words', async () => {
  const { call } = await testAgent({ plugins: { shell: true, repair: true } });
  const word = fc.string({ unit: fc.constantFrom(...' \'"$`\\*;|&a=~#'), maxLength: 6 });
  const property = fc.asyncProperty(fc.array(word, { minLength: 1, maxLength: 4 }), async (words) => {
    const { text } = await call('shell', { command: ['printf', '<%s>', ...words] });
    expect(text).toBe(words.map((one) => `<${one}>`).join(''));
  });
  await fc.assert(property, { seed: 3, numRuns: 30 });
});

test("other agents' tools for jobs read, wait for and stop ours", async () => {
  const { call } = await coding();
  const cmd = 'echo one; until [ -e go ]; do sleep 0.01; done; echo two';
  expect((await call('exec_command', { cmd, yield_time_ms: 100 })).text).toContain('Job 1 is running');
  expect((await call('BashOutput', { bash_id: '1' })).text).toContain('Job 1 is running');
  expect((await call('write_stdin', { session_id: 1, chars: 'y\n' })).text).toMatch(/^Nothing was written/);
  await call('write', { path: 'go', content: '' });
  expect((await call('write_stdin', { session_id: 1, chars: '' })).text).toMatch(/two\n\[Job 1: Exit status 0\]$/);
  expect((await call('TaskOutput', { task_id: '1', block: true, timeout: 500 })).text).toBe('[Job 1: Exit status 0]');
  expect((await call('BashOutput', { bash_id: 'bash_1', filter: 't\\w+' })).text).toBe('two');

  for (const [name, input] of [
    ['KillShell', { shell_id: '2' }],
    ['write_stdin', { session_id: 3, chars: '\x03' }],
  ]) {
    await call('Bash', { command: 'echo up; sleep 20', run_in_background: true });
    expect((await call(name, input)).text).toMatch(/^\[Job \d: Stopped\]$/);
  }
  expect((await call('KillShell', { shell_id: '1; touch x' })).status).toBe('invalid');
});

test("an unknown tool's error lists those that are offered", async () => {
  const { call } = await coding({ tools: ['read', 'grep'] });
  expect((await call('teleport', {})).text).toBe('There is no tool "teleport". The tools are: read, grep.');
});

test.each([
  ['bash', { timeout: 1800, description: 'Build' }, 1800],
  ['bash', { timeout: 3000, run_in_background: false }, 3000],
  ['bash', { timeout_seconds: 20_000 }, 20_000],
  ['Bash', { timeout: 1200 }, 1200],
  ['Bash', { timeout: 3000 }, 3],
  ['bash', { timeout: 20_000 }, 20],
  ['call_tool', { name: 'bash', args: { command: 'true', timeout: 20_000 } }, 20],
])('a time-out is shortened only with a word to the model: %s %j', async (name, input, seconds) => {
  const { call, scope } = await coding();
  const given = [];
  scope.on('permission', (judged) => void (judged.name === 'bash' && given.push(judged.input.timeout)));
  const { text } = await call(name, input.args ? input : { command: 'true', ...input });
  expect([given, text.includes(`read as milliseconds, so ${seconds} s`)]).toEqual([[seconds], seconds < 1000]);
});
