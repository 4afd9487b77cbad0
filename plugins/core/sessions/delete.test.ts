import { readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createAgent } from 'tenon-agent';
import { describe, expect, onTestFinished, test } from 'vitest';
import { call, testAgent } from '../../../test/support/agent.ts';

const filesIn = (home) =>
  readdirSync(home, { recursive: true })
    .map((name) => join(home, String(name)))
    .filter((path) => statSync(path).isFile());
const holding = (home, text) =>
  filesIn(home).filter((path) => path.includes(text) || readFileSync(path).includes(text));

async function said(agent, opening, message = 'Hello') {
  const session = await agent.session({ create: true, ...opening });
  await session.prompt(message);
  await session.close();
  return session;
}

describe.each([
  ['files', {}],
  ['memory', { sessions: { store: 'memory' } }],
  ['SQLite', { sqlite: true }],
])('in %s', (_, plugins) => {
  test("an owner lists, reads, opens and deletes its own sessions, and no other's", async () => {
    const { agent } = await testAgent({ plugins, script: Array(3).fill('Hi') });
    const id = 'auth0|a@b.c';
    await said(agent, { id, owner: 'ann', metadata: { plan: 'pro' } });
    await said(agent, { id: 'b', owner: 'bob' });
    await said(agent, { id: 'nobodys' });
    const [ann, bob] = [{ owner: 'ann' }, { owner: 'bob' }];
    expect(await agent.sessions.list(ann)).toEqual([
      { id, owner: 'ann', metadata: { plan: 'pro' }, title: 'Hello', updated: expect.any(Number) },
    ]);
    expect(await agent.sessions.list()).toHaveLength(3);
    expect(await agent.sessions.messages(id, ann)).toMatchObject([
      { role: 'user', text: 'Hello' },
      { role: 'assistant', text: 'Hi' },
    ]);
    for (const other of [id, 'nobodys']) {
      await expect(agent.sessions.messages(other, bob)).rejects.toThrow('There is no session');
      await expect(agent.session({ id: other, create: true, ...bob })).rejects.toThrow('There is no session');
      expect(await agent.sessions.delete(other, bob)).toBe(false);
    }
    const latest = await agent.session({ latest: true, ...ann });
    expect([latest.id, latest.log.header.metadata]).toEqual([id, { plan: 'pro' }]);
    await expect(agent.sessions.delete(id, { owner: undefined })).rejects.toThrow('undefined is no owner');
    await expect(agent.sessions.delete(id, bob)).rejects.toThrow();
    expect(await agent.sessions.delete(id, ann)).toBe(true);
    await expect(latest.prompt('Still there?')).rejects.toThrow('closed');
    expect((await agent.sessions.list()).map((one) => one.id).sort()).toEqual(['b', 'nobodys']);
  });

  test('no file keeps a trace of a deleted session, even if the agent that deletes has other plugins', async () => {
    const work = (word) => [
      call('write', { path: `${word.length}.txt`, content: word }),
      call('task', { tasks: [{ goal: `Think of ${word}` }] }),
      `Thought of ${word}`,
      `Done with ${word}`,
    ];
    const { agent, home, cwd } = await testAgent({
      extends: 'code',
      plugins: { ...plugins, debug: true, evals: true },
      script: [...work('SECRET'), ...work('OTHER')],
    });
    await said(agent, { id: '../Ann|SECRET', owner: 'SECRET', metadata: { name: 'SECRET' } }, 'Write SECRET');
    await said(agent, { id: 'kept' }, 'Write OTHER');
    const prompts = ['Write SECRET', 'Write OTHER'].map((text) => ({ workspace: cwd, text }));
    writeFileSync(join(home, 'prompts.json'), JSON.stringify({ version: 1, prompts }));
    const others = holding(home, 'OTHER').filter((path) => !path.includes('.db'));
    expect(holding(home, 'SECRET').sort().join()).toMatch('sessions' in plugins ? /debug/ : /chunks.*debug.*evals/);
    const deleter = 'sessions' in plugins ? agent : await createAgent({ extends: 'bare', plugins, home, cwd });
    onTestFinished(deleter.dispose);
    expect(await deleter.sessions.delete('../Ann|SECRET')).toBe(true);
    expect(holding(home, 'SECRET')).toEqual([]);
    expect(holding(home, 'OTHER')).toEqual(expect.arrayContaining(others));
    expect(await agent.scope.get('sessions').store(agent.scope).list()).toHaveLength(2);
  });
});

test('a plugin erases its part, and if it fails the session stays for another try', async () => {
  const erased: unknown[] = [];
  const crm = {
    name: 'crm',
    setup() {},
    erase({ header }) {
      if (erased.push(header.owner) === 1) throw new Error('it is down');
    },
  };
  const { agent } = await testAgent({ plugins: [crm], script: ['Hi'] });
  await said(agent, { id: 'a', owner: 'ann' });
  await expect(agent.sessions.delete('a')).rejects.toThrow(/not deleted.*"crm".*it is down/);
  expect(await agent.sessions.delete('a')).toBe(true);
  expect(erased).toEqual(['ann', 'ann']);
});

test("a fork keeps its owner, and deleting it leaves the original's sub-agents", async () => {
  const script = [call('task', { tasks: [{ goal: 'Think' }] }), 'Thought', 'Done'];
  const { agent } = await testAgent({ plugins: { subagents: true, history: true }, script });
  await said(agent, { id: 'a', owner: 'ann' });
  const fork = await agent.scope.get('history').fork(agent.scope, 'a');
  expect(await agent.sessions.delete(fork, { owner: 'ann' })).toBe(true);
  expect(await agent.scope.get('sessions').store(agent.scope).list()).toHaveLength(2);
});

test('a file that 0.1.0 named with capitals opens, is listed, and can be deleted even when damaged', async () => {
  const { agent, home } = await testAgent({ script: ['Hi', 'Again'] });
  await said(agent, { id: 'Ticket-7' });
  const [path] = filesIn(home).filter((file) => file.endsWith('.jsonl'));
  const former = join(dirname(path), 'Ticket-7.jsonl');
  renameSync(path, former);
  writeFileSync(join(dirname(path), 'titles-1'), '\n["Ticket-7","Hello"]');
  await said(agent, { id: 'Ticket-7' });
  expect(await agent.sessions.messages('Ticket-7')).toHaveLength(4);
  expect(await agent.sessions.list()).toMatchObject([{ id: 'Ticket-7', title: 'Hello' }]);
  writeFileSync(former, 'Hello');
  expect(await agent.sessions.delete('Ticket-7')).toBe(true);
  expect(holding(home, 'Hello')).toEqual([]);
});

test.each([
  [{ id: '' }, /no session id/],
  [{ id: 7 }, /7 is no session id/],
  [{ id: 'a\u001b[2J' }, /"a\\u001b\[2J" is no session id/],
  [{ id: 'x'.repeat(513) }, /512/],
  [{ owner: '' }, /no owner/],
  [{ metadata: ['a'] }, /must be an object/],
  [{ ownr: 'ann' }, /no option "ownr".*owner/],
])('%j is refused', async (opening, message) => {
  const { agent } = await testAgent();
  await expect(agent.session({ create: true, ...opening })).rejects.toThrow(message);
  if ('ownr' in opening) await expect(agent.sessions.list(opening)).rejects.toThrow(message);
});
