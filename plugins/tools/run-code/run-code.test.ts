import fc from 'fast-check';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

async function scripting(limits = {}, options = {}) {
  const agent = await testAgent({
    files: { 'a.txt': 'apples\n', 'b.txt': 'pears\n', 'private/key': 'hush' },
    tools: [
      {
        name: 'echo',
        description: '',
        input: { type: 'object' },
        effects: () => [],
        run: ({ text }: { text?: string }) => text,
      },
    ],
    plugins: { files: true, 'run-code': limits, permissions: { deny: ['read(private/**)'] } },
    ...options,
  });
  return { ...agent, run: (code: string) => agent.call('run_code', { code }) };
}

test('a script calls tools through the door, and only what it returns comes back', async () => {
  const { run, events } = await scripting();
  const { text } = await run(`
    const texts = await Promise.all(['a.txt', 'b.txt'].map((path) => tools.read({ path })));
    console.log('read', texts.length);
    return texts.map((text) => text.includes('pears'));`);
  expect(text).toBe('read 2\n[false,true]');
  expect(events.filter((event) => event.type === 'tool_call_start' && event.parentId)).toHaveLength(2);
  expect(await run(`\nreturn await tools.read({ path: 'private/key' })`)).toMatchObject({
    isError: true,
    text: /Denied/,
  });
});

test('any text crosses unchanged', async () => {
  const { run } = await scripting();
  const texts = fc.sample(fc.string({ unit: 'binary' }), { seed: 1, numRuns: 50 }).concat('a\0b');
  const { text } = await run(`return Promise.all(${JSON.stringify(texts)}.map((text) => tools.echo({ text })))`);
  expect(JSON.parse(text)).toEqual(texts);
});

test('a script gets a long result whole, and its own is bounded', async () => {
  const { run } = await scripting();
  const long = `(await tools.echo({ text: 'x'.repeat(1e6) }))`;
  expect((await run(`return ${long}.length`)).text).toBe('1000000');
  expect((await run(`return ${long}`)).text.length).toBeLessThan(51_000);
});

test('it has no way out but tools', async () => {
  const { run } = await scripting();
  expect((await run('return [typeof process, typeof require, typeof fetch, typeof std].join()')).text).toBe(
    'undefined,'.repeat(4).slice(0, -1),
  );
  expect((await run(`await import('node:fs')`)).isError).toBe(true);
});

test.each([
  ['for (;;) { try { for (;;); } catch {} }', /stopped after/],
  ['for (;;) await 1', /stopped after/],
  ['/(a+)+$/.test("a".repeat(60) + "b")', /stopped after/],
  ['const all = []; for (;;) all.push(new ArrayBuffer(1e7))', /out of memory/],
  ['const f = () => f() + 1; f()', /stack/],
  ['await new Promise(() => {})', /never happen/],
  ['for (;;) await tools.echo({ text: "x" })', /5 tool calls/],
  ['await tools.run_code({ code: "1" })', /another script/],
  ['1;\n2;\nnull.x', /TypeError.*line 3/],
  ['let = = 1', /SyntaxError/],
])('%s ends with a clear error, and the next script runs', async (code, error) => {
  const { run } = await scripting({ cpu: error.source.includes('stopped') ? 0.2 : 30, memory: 32, calls: 5 });
  const { isError, text } = await run(code);
  expect(text).toMatch(error);
  expect(isError).toBe(true);
  expect((await run('return 1 + 1')).text).toBe('2');
});

test('a busy script holds up nothing else, and an interrupt ends it', async () => {
  const { call, run } = await scripting({ cpu: 600 });
  const stop = new AbortController();
  const code = 'await tools.write({ path: "begun", content: "" }); for (;;);';
  const busy = call('run_code', { code }, { signal: stop.signal });
  await expect.poll(async () => (await call('read', { path: 'begun' })).status).toBe('ok');
  expect((await run('return 1 + 1')).text).toBe('2');
  stop.abort();
  expect((await busy).status).toBe('aborted');
});

test('a script sees nothing of the one before, and a flood of printing is cut', async () => {
  const { run } = await scripting();
  await run('globalThis.left = 1');
  expect((await run('return typeof left')).text).toBe('undefined');
  expect((await run('for (let n = 0; n < 3e3; n++) console.log("x".repeat(999)); return 7')).text).toMatch(
    /x\n+\[The rest of the log was dropped.\]\n7$/,
  );
});

test('a script takes its turn among the calls of a reply', async () => {
  const script = (code: string) => ({ name: 'run_code', input: { code } });
  const copy = (from: string, to: string) =>
    script(`await tools.write({ path: '${to}', content: await tools.read({ path: '${from}' }) })`);
  const calls = [
    { name: 'bash', input: { command: 'sleep 0.15; echo fresh > one' } },
    copy('one', 'two'),
    copy('two', 'three'),
    { name: 'read', input: { path: 'three' } },
  ];
  const { prompt, events } = await testAgent({ extends: 'code', approve: () => true, script: [{ calls }, 'Done'] });
  await prompt('go');
  expect(events.findLast(({ type }) => type === 'tool_call_end')).toMatchObject({
    toolName: 'read',
    result: expect.stringContaining('fresh'),
  });
});
