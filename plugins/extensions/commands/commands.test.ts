import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { z } from 'tenon-agent';
import { textOf } from 'tenon-agent/kernel';
import type { UserMessage } from 'tenon-agent/plugins/models';
import type { HarnessOptions } from 'tenon-agent/testing';
import { expect, test, vi } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

async function start(template: string, options: HarnessOptions = {}) {
  const made = await testAgent({
    plugins: ['commands', 'shell'],
    discover: true,
    trust: true,
    ...options,
    files: { '.claude/commands/go.md': template, ...options.files },
  });
  async function say(line: string) {
    made.model.steps.push('ok');
    await made.prompt(line);
    const said = made.model.requests.at(-1)?.messages.findLast(({ type }) => type === 'user') as UserMessage;
    return textOf(said.content);
  }
  return { ...made, say };
}

test.each([
  ['Fix $ARGUMENTS.', 'a  "b c"', 'Fix a  "b c".'],
  ['$1 then $0, $ARGUMENTS[1]', 'a "b c"', 'b c then a, b c'],
  ['Look.', "don't stop", "Look.\n\nARGUMENTS: don't stop"],
  ['Only $0', 'a b', 'Only a\n\nARGUMENTS: a b'],
  ['$0 costs $50 or $0.99, \\$0 $HOME ${X}', 'a', 'a costs $50 or $0.99, $0 $HOME ${X}'],
  ['---\narguments: from to\n---\n$from>$to.', 'a', 'a>.'],
  ['---\nargument-hint: <folder> [depth]\n---\nMap $1 to $2', 'src 3', 'Map src to 3'],
  ['$ARGUMENTS', '$0 $& !`touch x` @go.md', '$0 $& !`touch x` @go.md'],
  ['#REF!`x` and\n```markdown\n!`exit 3`\n```', '', '#REF!`x` and\n```markdown\n!`exit 3`\n```'],
  ['---\nallowed-tools: Bash\n---\nA !`echo b`\n```!\necho c\necho d\n```', '', 'A b\nc\nd'],
])('fills in %j', async (template, args, expected) => {
  expect(await (await start(template)).say(`/go ${args}`)).toBe(expected);
});

test('arguments stay text in a command, however it quotes them', async () => {
  const { say } = await start(`---\nallowed-tools: Bash\n---\n!\`printf '%s|' "<$ARGUMENTS>" '<$ARGUMENTS>' $0\``);
  const hostile = fc.array(fc.constantFrom(...'\'"`$();|&*#!~x'), { maxLength: 8 }).map((some) => `a${some.join('')}`);
  const property = fc.asyncProperty(hostile, async (args) => {
    expect(await say(`/go ${args}`)).toBe(`<${args}>|<${args}>|${args}|`);
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});

test('a command that is not allowed stops the prompt, and nobody is asked', async () => {
  const approve = vi.fn(() => true);
  const { say, cwd, model } = await start('---\nallowed-tools: Bash(touch:*)\n---\n!`touch x`', {
    trust: false,
    approve,
  });
  await expect(say('/go')).rejects.toThrow(/`touch x` is not allowed.*tenon trust/);
  expect([approve.mock.calls, model.requests, existsSync(join(cwd, 'x'))]).toEqual([[], [], false]);
});

test('a failing command stops the prompt, but finding nothing is no failure', async () => {
  const { say } = await start('---\nallowed-tools: Bash\n---\n!`$0 nothing a.txt` END', { files: { 'a.txt': '' } });
  expect(await say('/go grep')).toContain('END');
  await expect(say('/go cat')).rejects.toThrow('failed');
});

test("@path attaches a file, but a stranger's reaches no secret and nothing outside", async () => {
  const { say, warnings } = await start('See @$0, @.env, @~/notes.md and @someone', {
    trust: false,
    files: { 'a.txt': 'FINE', '.env': 'SECRET' },
    homeFiles: { 'notes.md': 'SECRET' },
  });
  expect((await say('/go a.txt')).match(/FINE|SECRET/g)).toEqual(['FINE']);
  expect(warnings).toHaveLength(2);
});

test('the project wins, subfolders give names, and a broken file costs only itself', async () => {
  const { say, warnings } = await start('project', {
    files: { '.tenon/commands/git/sync.md': 'synced', '.agent/commands/bad.md': '---js\n1\n---\n' },
    homeFiles: { '.tenon/commands/go.md': 'home' },
  });
  expect([await say('/GO'), await say('/git:sync'), await say('/sync')]).toEqual(['project', 'synced', 'synced']);
  expect([await say('/etc/hosts is odd'), await say('/goo')]).toEqual(['/etc/hosts is odd', '/goo']);
  expect(warnings).toEqual([
    expect.stringMatching(/bad\.md.*only YAML/),
    expect.stringContaining('Did you mean "go"?'),
  ]);
});

test("a front end can complete names, and run the kernel's commands", async () => {
  const { scope } = await start('---\nargument-hint: [file]\n---\nGo there');
  const input = z.object({ text: z.string(), times: z.number(), loud: z.boolean().optional() });
  scope.commands.add({
    name: 'say it',
    description: 'Say',
    input,
    args: ['text'],
    run: (given) => given,
    show: ({ text }) => text,
  });
  const slash = scope.get('slash');
  const { signal } = new AbortController();
  expect(await slash.list(scope)).toEqual(
    expect.arrayContaining([
      { name: 'go', description: 'Go there', hint: '[file]', kind: 'command', rank: 0 },
      { name: 'say it', description: 'Say', hint: '<text>', kind: 'action', rank: 1 },
    ]),
  );
  expect(await slash.run(scope, '/say it a b --times 2 --loud', signal)).toEqual({
    data: { text: 'a b', times: 2, loud: true },
    text: 'a b',
  });
  expect(await slash.run(scope, '/go', signal)).toBeUndefined();
  await expect(slash.run(scope, '/say it a', signal)).rejects.toThrow('/say it: --times: missing');
});

test("the user's commands and skills win over actions, save the essential ones and subcommands", async () => {
  const skill = '---\nname: stats\ndescription: Mine\n---\nCount';
  const files = {
    ...Object.fromEntries(['Review', 'exit', 'git/diff'].map((name) => [`.claude/commands/${name}.md`, 'Mine'])),
    '.claude/skills/stats/SKILL.md': skill,
  };
  const { scope } = await start('Go', { files, plugins: ['commands', 'skills'] });
  for (const name of ['review', 'review all', 'stats', 'exit', 'diff'])
    scope.commands.add({ name, description: 'Built in', run: () => name });
  const slash = scope.get('slash');
  const lines = ['/review a.js', '/stats', '/tenon:review', '/review all', '/exit', '/diff'];
  const ran = await Promise.all(lines.map((line) => slash.run(scope, line, new AbortController().signal)));
  expect(ran.map((one) => one?.data)).toEqual([undefined, undefined, 'review', 'review all', 'exit', 'diff']);
  const kinds = Object.fromEntries((await slash.list(scope)).map(({ name, kind }) => [name, kind]));
  expect(kinds).toMatchObject({ Review: 'command', stats: 'skill', 'tenon:review': 'action', exit: 'action' });
});

test('a conversation goes on when the session that it has left fails to close', async () => {
  const { agent, model, warnings } = await start('', { script: ['Hello'] });
  const conversation = agent.scope.get('slash').conversation(agent.scope, { unsent() {} });
  await conversation.open();
  vi.spyOn(conversation.agent, 'close').mockRejectedValueOnce(new Error('The store is gone.'));
  await conversation.open();
  conversation.submit('Hi');
  await conversation.queue.idle();
  expect([model.requests.length, warnings]).toEqual([1, ['The store is gone.']]);
});
