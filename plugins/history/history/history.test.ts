import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { soon } from '../../../test/support/wait.ts';

async function setUp(script: string[]) {
  const made = await testAgent({ plugins: { history: true }, script });
  const root = made.agent.scope;
  const run = (name: string, input = {}) => root.get('driver').call(root, name, input, new AbortController().signal);
  return { ...made, root, run, history: root.get('history') };
}

test('a session is listed under its first message until it is named, even if the index of titles is lost', async () => {
  const { prompt, history, root, scope, session, home, model } = await setUp(['Done']);
  await prompt('  Fix the\nfailing test');
  expect(await history.list(root)).toEqual([
    { id: session.id, title: 'Fix the failing test', updated: expect.any(Number) },
  ]);
  expect(model.requests).toHaveLength(1);
  await history.rename(scope, undefined, 'Green again');
  expect((await history.list(root))[0]?.title).toBe('Green again');
  rmSync(join(home, 'sessions', readdirSync(join(home, 'sessions'))[0] ?? '', 'titles-1'));
  expect((await history.list(root))[0]?.title).toBe('Green again');
  await expect(history.rename(scope, undefined, ' ')).rejects.toThrow('empty');
});

test('the helper names a session once, after its first run', async () => {
  const { prompt, history, session, model } = await setUp(['Done', '"Fixing a test."', 'Again']);
  history.autoTitle(session.log);
  await prompt('Fix the failing test');
  await soon(() => expect(session.log.title).toBe('Fixing a test'));
  expect((await prompt('More')).text).toBe('Again');
  expect(model.requests.map(({ purpose }) => purpose)).toEqual(['turn', 'title', 'turn']);
});

test('a fork holds what came before a turn, is listed, and leaves the original alone', async () => {
  const { prompt, history, root, scope, agent, session, model } = await setUp(['one', 'two', 'three']);
  await prompt('first');
  await prompt('second');
  const id = await history.fork(scope, undefined, 2);
  await (await agent.session({ id })).prompt('other');
  expect(JSON.stringify(model.requests[2]?.messages)).toMatch(/first.*one.*other/);
  expect(JSON.stringify(model.requests[2]?.messages)).not.toContain('second');
  expect((await history.list(root)).find((one) => one.id === id)?.title).toBe('first (fork)');
  expect((await history.read(root, session.id)).messages).toHaveLength(4);
  expect((await history.read(root, await history.fork(root, session.id, 1))).messages).toEqual([]);
  await expect(history.fork(root, session.id, 3)).rejects.toThrow('no turn 3');
});

test('in an exported page all text stays text', async () => {
  const { run, agent } = await setUp([]);
  const pieces = fc.constantFrom('<script>', '</p>', '</title>', '<!--', '&lt;', '"', "'", '<img src=x>', '😀', 'a');
  const property = fc.asyncProperty(fc.array(pieces, { minLength: 1 }), async (parts) => {
    const text = parts.join('');
    const { log, id } = await agent.session();
    const content = [{ type: 'text' as const, text }];
    await log.append({ type: 'user', content }, { type: 'tool', callId: text, name: text, content, isError: false });
    const { text: page } = await run('session export', { id, format: 'html' });
    const tags = 'meta meta meta title /title style /style h1 /h1 small /small section h2 /h2 p /p /section';
    expect(page.match(/(?<=<)[^\s>]*/g)?.join(' ')).toBe(`!doctype ${tags} details summary /summary pre /pre /details`);
    const shown = /<pre[^>]*>(.*)<\/pre>/.exec(page)?.[1];
    expect(shown?.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code))).toBe(text);
  });
  await fc.assert(property, { seed: 7, numRuns: 25 });
});

test("an export takes its format from the file's name, fences markup, and replaces no file unasked", async () => {
  const { run, prompt, cwd } = await setUp(['See ![x](https://example.com/x) ```']);
  await prompt('Hello **you**');
  await run('session export', { out: 'a.JSON' });
  expect(JSON.parse(readFileSync(join(cwd, 'a.JSON'), 'utf8'))).toMatchObject({ version: 1, title: 'Hello **you**' });
  await expect(run('session export', { out: 'a.JSON' })).rejects.toThrow('--force');
  const { text } = await run('session export');
  expect(text).toContain('\n\nHello **you**\n\n');
  expect(text).toContain('````text\nSee ![x](https://example.com/x) ```\n````');
  await expect(run('session export', { format: 'pdf' })).rejects.toThrow('no format');
});
