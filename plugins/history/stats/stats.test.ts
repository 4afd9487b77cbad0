import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeFiles } from 'tenon-agent/testing';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

test('adds up turns and side jobs, says what is unpriced, and counts a fork once', async () => {
  const usage = { inputTokens: 1000, cacheReadTokens: 900, outputTokens: 10 };
  const { prompt, scope } = await testAgent({
    script: [
      { text: 'a', usage: { ...usage, cost: 0.5 } },
      { text: 'b', usage },
    ],
    plugins: { stats: true, history: true },
  });
  const { signal } = new AbortController();
  await prompt('Hi');
  await scope.get('models').complete(scope, { purpose: 'title', messages: [], signal });
  await scope.get('history').fork(scope, undefined);
  const stats = scope.commands.get('stats');
  const all = await stats?.run({ all: true }, { scope, signal });
  expect(all).toMatchObject({ sessions: 2, total: { calls: 2, inputTokens: 2000, cost: 0.5, unpriced: 1 } });
  expect(stats?.show?.(all)).toMatch(/title .* unknown\ntotal +2 +2000 +20 +1800 +0 +90% +over \$0\.5000$/);
});

test("a damaged log costs only itself, and another project's session of the same id is not taken for this one's", async () => {
  const { agent, home, warnings } = await testAgent({
    script: [{ text: 'Mine', usage: { inputTokens: 1 } }],
    plugins: { stats: true },
  });
  const mine = await agent.session({ id: 's', create: true });
  await mine.prompt('Hi');
  const [folder] = readdirSync(join(home, 'sessions'));
  writeFileSync(join(home, 'sessions', folder, 'bad.jsonl'), 'nonsense');
  const usage = { inputTokens: 500, outputTokens: 0, cost: 0 };
  const theirs = [
    { version: 1, id: 's' },
    { type: 'model', id: 1, model: 'm', purpose: 'p', usage },
  ];
  writeFiles(home, { 'sessions/a-first/s.jsonl': theirs.map((line) => JSON.stringify(line)).join('\n') });

  const { scope } = agent;
  const all = await scope.commands.get('stats').run({ all: true }, { scope });
  expect(all).toMatchObject({ sessions: 1, total: { inputTokens: 1 } });
  expect(warnings.join()).toContain('bad.jsonl is damaged');
});

test.each([
  ['as it was written', (log) => log, 2],
  ['saved with a BOM and CRLF', (log) => `\ufeff${log.replaceAll('\n', '\r\n')}`, 2],
  ['with blank lines', (log) => log.replaceAll('\n', '\n\n'), 2],
  ['with a line that a crash cut short', (log) => `${log}{"type":"model","usage":{"inp`, 2],
  ['without its first entry', (log) => log.replace(/\n.*/, ''), 0],
])('all sessions are added up from a log %s', async (_, change, calls) => {
  const { agent, home, warnings } = await testAgent({ script: ['usage', 'b'], plugins: { stats: true } });
  const session = await agent.session({ id: 's', create: true });
  for (const prompt of ['usage', 'More']) await session.prompt(prompt);
  const path = join(home, 'sessions', readdirSync(join(home, 'sessions'))[0], 's.jsonl');
  writeFileSync(path, change(readFileSync(path, 'utf8')));
  const { scope } = agent;
  expect((await scope.commands.get('stats').run({ all: true }, { scope })).total.calls).toBe(calls);
  expect(warnings.join().includes('s.jsonl is damaged')).toBe(calls === 0);
});

test('what was added up before is kept, but never outlasts a change or a deletion', async () => {
  const reply = { text: 'a', usage: { inputTokens: 100 } };
  const { agent, home } = await testAgent({ script: [reply, reply, reply], plugins: { stats: true } });
  const { scope } = agent;
  async function prompt(id) {
    const session = await agent.session({ id, create: true });
    await session.prompt('Hi').finally(() => session.close());
  }
  async function tokens() {
    // A file that has only just changed is not cached.
    await sleep(30);
    return (await scope.commands.get('stats').run({ all: true }, { scope })).total.inputTokens;
  }
  const cacheFile = () =>
    join(
      home,
      'cache',
      readdirSync(join(home, 'cache')).find((name) => /^model-calls/.test(name)),
    );
  await prompt('kept');
  await prompt('gone');
  expect([await tokens(), await tokens()]).toEqual([200, 200]);
  await prompt('kept');
  expect(await tokens()).toBe(300);

  const path = scope.get('sessions').store(scope).pathOf('gone');
  const { atime, mtime } = statSync(path);
  writeFileSync(path, readFileSync(path, 'utf8').replace('"inputTokens":100', '"inputTokens":900'));
  utimesSync(path, atime, mtime);
  expect(await tokens()).toBe(1100);

  expect(readFileSync(cacheFile(), 'utf8')).toContain('gone');
  await agent.sessions.delete('gone');
  expect(readFileSync(cacheFile(), 'utf8')).not.toContain('gone');
  expect(await tokens()).toBe(200);
  writeFileSync(cacheFile(), 'nonsense');
  expect(await tokens()).toBe(200);
});
