import fc from 'fast-check';
import { z } from 'tenon-agent';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

const tool = (name, input) => ({ name, description: name, input, effects: () => [], run: () => 'ran' });
const item = z.object({ id: z.int(), note: z.string().nullable().optional() });
const tools = [
  tool('read', z.object({ path: z.string(), limit: z.number().optional() })),
  tool('bash', z.object({ command: z.string(), timeout: z.number().optional(), background: z.boolean().optional() })),
  tool('task', z.object({ tasks: z.array(z.object({ goal: z.string(), agent: z.string().optional() })) })),
  tool(
    'list',
    z
      .object({
        items: z.array(item),
        tags: z.array(z.string()),
        mode: z.enum(['fast']),
        any: z.unknown(),
        either: z.union([z.string(), z.number()]),
      })
      .partial(),
  ),
  tool('union', {
    anyOf: [{ $ref: '#/$defs/a' }],
    $defs: { a: { type: 'object', properties: { n: { type: 'integer' } } } },
  }),
];

test.each([
  ['Read', { file_path: 'a', limit: '5' }, { path: 'a', limit: 5 }],
  ['functions.read_file<|channel|>x', { Path: 'a', limit: null }, { path: 'a' }],
  ['read', { arguments: '{"path":"a"}' }, { path: 'a' }],
  ['read', { path: 7, file: 7 }, { path: '7' }],
  ['read', "```json\n{path: 'a', limit: 2,}\n```", { path: 'a', limit: 2 }],
  ['read', '"{\\"path\\":\\"a\\"}"', { path: 'a' }],
  ['bash', '{"command":"grep \\bx\\d\nls"}', { command: 'grep \\bx\\d\nls' }],
  [
    'Bash',
    { command: 'x', timeout: 120000, run_in_background: 'True' },
    { command: 'x', timeout: 120, background: true },
  ],
  ['bash', { command: 'x', timeout: 3600 }, { command: 'x', timeout: 3600 }],
  [
    'Agent',
    { prompt: 'Look', subagent_type: 'scout', description: 'x' },
    { tasks: [{ goal: 'Look', agent: 'scout' }] },
  ],
  [
    'list',
    { items: '[{"id":"1","note":null}]', tags: 'a', mode: 'FAST' },
    { items: [{ id: 1, note: null }], tags: ['a'], mode: 'fast' },
  ],
  ['task', { tasks: ['Look', '{"goal":"See"}'] }, { tasks: [{ goal: 'Look' }, { goal: 'See' }] }],
  ['list', '', {}],
  ['union', { n: '3' }, { n: 3 }],
])('mends %s %j', async (name, input, mended) => {
  const outcome = await (await testAgent({ tools })).call(name, input);
  expect([outcome.status, outcome.input]).toEqual(['ok', mended]);
});

test.each([
  ['read', { path: 'a', limit: '' }],
  ['read', { path: null }],
  ['read', '{"path":"a"}{"path":"b"}'],
  ['read', '{"path":"C:\\new\\dir"}'],
  ['bash', '{"command":"echo "a", "b": "c""}'],
  ['list', { tags: 'a, b' }],
  ['list', { tags: '["a", "b' }],
  ['list', { items: [{ id: '9007199254740993' }] }],
])('does not guess at %s %j', async (name, input) => {
  expect((await (await testAgent({ tools })).call(name, input)).status).toBe('invalid');
});

test('a call that is cut off anywhere never runs', async () => {
  const { call } = await testAgent({ tools });
  const whole = JSON.stringify({ command: 'rm -r "build/{a}" \\ it\'s', timeout: 100 });
  for (let end = 1; end < whole.length; end++)
    expect((await call('bash', whole.slice(0, end))).text).toMatch(/cut off/);
});

test('a valid call is never changed', async () => {
  const { call } = await testAgent({ tools });
  const tricky = fc.constantFrom('1', 'true', 'null', '[1]', '{"a":1}', '');
  const items = fc.array(fc.record({ id: fc.integer(), note: fc.option(tricky) }));
  const inputs = fc.record({
    items,
    tags: fc.array(tricky),
    any: fc.option(tricky),
    either: fc.oneof(tricky, fc.nat()),
  });
  await fc.assert(
    fc.asyncProperty(inputs, async (input) => void expect((await call('list', input)).input).toEqual(input)),
    { seed: 7 },
  );
});

test("calls go to Claude Code's spelling and back", async () => {
  const { scope, cwd } = await testAgent();
  const { ours, toClaude, fromClaude } = scope.get('toolNames');
  const call = { name: 'bash', input: { command: 'x', timeout: 2, background: true } };
  expect(toClaude(call, scope)).toEqual({
    name: 'Bash',
    input: { command: 'x', timeout: 2000, run_in_background: true },
  });
  expect(fromClaude(toClaude(call, scope))).toEqual(call);
  expect(toClaude({ name: 'read', input: { path: 'a' } }, scope).input).toEqual({ file_path: `${cwd}/a` });
  expect(['MultiEdit', 'Task', 'mcp__a__B'].map(ours)).toEqual(['edit', 'task', 'mcp__a__B']);
});

test("other agents' names for tools work in a list of tools and in rules", async () => {
  const { call } = await testAgent({
    extends: 'code',
    tools: ['fs.read', 'find', 'ls', 'cmd.run', 'spawn_code_agent'],
    plugins: { permissions: { deny: ['cmd.run(touch *)', 'fs.read(private/**)'] } },
    files: { 'private/a': '' },
  });
  expect((await call('write', { path: 'b', content: '' })).status).toBe('denied');
  expect((await call('bash', { command: 'true' })).status).toBe('ok');
  expect((await call('find', { pattern: '*' })).status).toBe('ok');
  expect((await call('bash', { command: 'touch a' })).status).toBe('denied');
  expect((await call('read', { path: 'private/a' })).status).toBe('denied');
});

test("a rule on another agent's tool for deleting or for git holds for the commands that do that", async () => {
  const { call, warnings } = await testAgent({
    extends: 'code',
    plugins: { permissions: { allow: ['bash'], deny: ['fs.delete', 'git.push', 'Git.Status', 'project.detect'] } },
    files: { a: '' },
  });
  for (const command of ['rm a', '/bin/rm -f a', 'unlink a', 'find . -name a -delete', 'git -C . push', 'git status'])
    expect([command, (await call('bash', { command })).status]).toEqual([command, 'denied']);
  expect((await call('glob', { pattern: '*' })).status).toBe('denied');
  expect((await call('bash', { command: 'touch b && ls a' })).status).toBe('ok');
  expect(warnings).toEqual([]);
});

test('fs.delete with a path guards that path, and allowed it lets rm run', async () => {
  const { call } = await testAgent({
    extends: 'code',
    plugins: { permissions: { allow: ['fs.delete'], deny: ['fs.delete(kept/**)'] } },
    files: { a: '', 'kept/b': '' },
  });
  expect((await call('bash', { command: 'cd kept && rm b' })).status).toBe('denied');
  expect((await call('bash', { command: 'rm a' })).status).toBe('ok');
});

test('a tool that really has such a name is the one meant', async () => {
  const find = { name: 'find', description: 'Find', input: { type: 'object' }, effects: () => [], run: () => 'mine' };
  const listed = await testAgent({ extends: 'code', tools: ['read', find] });
  expect([(await listed.call('find')).text, (await listed.call('glob', { pattern: '*' })).status]).toEqual([
    'mine',
    'denied',
  ]);
  const ruled = await testAgent({ extends: 'code', tools: [find], plugins: { permissions: { deny: ['find'] } } });
  expect([(await ruled.call('find')).status, (await ruled.call('glob', { pattern: '*' })).status]).toEqual([
    'denied',
    'ok',
  ]);
});
