import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'tenon-agent';
import { conflicts, mutates } from 'tenon-agent/lib';
import { harness } from 'tenon-agent/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';

/** An agent with one tool, `mine`, and nobody to approve. */
async function withTool(tool = {}, options = {}) {
  const mine = { name: 'mine', description: '', input: z.looseObject({}), run: () => 'ran', ...tool };
  const made = await harness({ tools: [mine], ...options });
  onTestFinished(made.dispose);
  return made;
}
const resultOf = async (run) => (await withTool({ needsApproval: false, run })).call('mine');

describe('createAgent', () => {
  const offered = async (options) => {
    const { prompt, model } = await withTool({}, { extends: undefined, script: ['Hi'], ...options });
    await prompt('Hello');
    return model.requests[0].tools.map(({ name }) => name);
  };

  test('with tool objects alone has no other tool', async () => expect(await offered({})).toEqual(['mine']));

  test.each([{ extends: 'code' }, { discover: true }])('with %j has the coding tools too', async (options) =>
    expect(await offered(options)).toEqual(expect.arrayContaining(['mine', 'read', 'bash'])),
  );

  test('refuses an unknown option of a prompt before the model is asked', async () => {
    const { prompt, model } = await withTool();
    await expect(prompt('Hi', { maxTurn: 1 })).rejects.toThrow('no option "maxTurn". Did you mean "maxTurns"?');
    await expect(prompt('Hi', AbortSignal.abort())).rejects.toThrow('{ signal }');
    expect(model.requests).toEqual([]);
  });
});

describe('needsApproval', () => {
  const rule = (list) => ({ plugins: { permissions: { [list]: ['mine'] } } });
  test.each([
    ['is left out', undefined, {}, 'unanswered'],
    ['is false', false, {}, 'ok'],
    ['is false, with no permissions plugin', false, { extends: false, plugins: { loop: true } }, 'ok'],
    ['is false, against an ask rule', false, rule('ask'), 'unanswered'],
    ['is false, against a deny rule', false, rule('deny'), 'denied'],
    ['is true, against an allow rule', true, rule('allow'), 'unanswered'],
    ['is true, and approved', true, { approve: () => true }, 'ok'],
    ['answers nothing', () => {}, rule('allow'), 'unanswered'],
    ['throws', () => Promise.reject(new Error('down')), { approve: () => true }, 'denied'],
  ])('%s', async (_, needsApproval, options, status) => {
    expect((await (await withTool({ needsApproval }, options)).call('mine')).status).toBe(status);
  });

  test("is given the input and the caller's context", async () => {
    const { call } = await withTool({ effects: () => [], needsApproval: async ({ cents }, { max }) => cents > max });
    const status = async (cents) => (await call('mine', { cents }, { context: { max: 10 } })).status;
    expect([await status(10), await status(11)]).toEqual(['ok', 'unanswered']);
  });
});

describe('an effect on what is not a file', () => {
  const touching = (options?) => withTool({ effects: (effect) => [effect] }, options);

  test.each([
    ['write', 'db:orders/1'],
    ['write', 's3://bucket/key'],
    ['read', 'CRM:customer:7'],
    ['external', 'orders/1'],
  ])('%s %s is asked about, until a rule allows the tool', async (kind, target) => {
    const { status, effects } = await (await touching()).call('mine', { kind, target });
    expect([status, effects]).toMatchObject(['unanswered', [{ kind: 'external', target }]]);
    expect(effects.some(mutates)).toBe(kind !== 'read');
    const allowed = await touching({ plugins: { permissions: { allow: ['mine'] } } });
    expect((await allowed.call('mine', { kind, target })).status).toBe('ok');
  });

  test('gets no path past a rule, and an unknown kind is refused', async () => {
    const plugins = { permissions: { deny: ['read(**/*.txt)'] } };
    const { call } = await touching({ plugins, approve: () => true, files: { 'a.txt': '', 'db:b.txt': '' } });
    for (const target of ['db:x/../a.txt', 'db:b.txt'])
      expect((await call('mine', { kind: 'read', target })).status).toBe('denied');
    expect((await call('mine', { kind: 'delete', target: 'x' })).text).toContain('no kind of effect');
  });

  test('takes turns with changes to the same name', () => {
    const on = (target, readOnly = false) => [{ kind: 'external', target, readOnly }];
    expect(conflicts(on('db:orders/1'), on('db:orders', true))).toBe(true);
    expect(conflicts(on('db:orders/1'), on('db:orders/12'))).toBe(false);
    expect(conflicts(on('db:orders', true), on('db:orders', true))).toBe(false);
  });

  test('is not what the file tools make of a name with a colon', async () => {
    const { call, cwd } = await withTool({}, { extends: 'code' });
    const path = 'notes:monday.txt';
    expect((await call('write', { path, content: 'hello' })).status).toBe('ok');
    expect(existsSync(join(cwd, path))).toBe(true);
    for (const [name, input] of [['read'], ['grep', { pattern: 'hello' }], ['bash', { command: `cat ${path}` }]])
      expect((await call(name, name === 'bash' ? input : { path, ...input })).text).toContain('hello');
  });
});

describe("a tool's schema", async () => {
  const { jsonSchema, zodSchema } = await import('@ai-sdk/provider-utils');
  const json = { type: 'object', properties: { cents: { type: 'integer' } }, required: ['cents'] };

  test("may be the AI SDK's jsonSchema(), which is shown and enforced", async () => {
    const { call, prompt, model } = await withTool({ input: jsonSchema(json), effects: () => [] }, { script: ['Hi'] });
    expect((await call('mine', { cents: 'many' })).status).toBe('invalid');
    expect((await call('mine', { cents: 1 })).status).toBe('ok');
    await prompt('Hello');
    expect(model.requests[0].tools[0].input).toEqual(json);
  });

  test.each([
    ['a validate function', jsonSchema(json, { validate: () => ({ success: false }) })],
    ['zodSchema()', zodSchema(z.object({}))],
    ['a promise', jsonSchema(Promise.resolve(json))],
    ['fields without z.object', { cents: z.int() }],
    ['zod inside JSON Schema', { type: 'object', properties: { cents: z.int() } }],
  ])('is refused with %s', (_, input) => expect(withTool({ input })).rejects.toThrow('code that would not run'));
});

describe("a tool's result", () => {
  const loop = { id: 1 };
  loop.self = loop;
  const shared = { a: 1 };

  test.each(
    [
      [{ id: 2n ** 64n }, '{"id":"18446744073709551616"}'],
      [{ tags: new Set(['a']), by: new Map([['k', 1n]]) }, '{"tags":["a"],"by":[["k","1"]]}'],
      [loop, '{"id":1,"self":"[circular]"}'],
      [[shared, shared], '[{"a":1},{"a":1}]'],
      [{ content: 'Broken', details: 'since Monday' }, '{"content":"Broken","details":"since Monday"}'],
      [{ content: 'Broken', details: { floor: 2 } }, 'Broken'],
      [{ content: 'Broken', isError: false, details: 'since Monday' }, 'Broken'],
    ].map(([value, text]) => ({ value, text })),
  )('reaches the model as $text', async ({ value, text }) => {
    expect(await resultOf(() => value)).toMatchObject({ status: 'ok', text });
  });

  test('is stored with a BigInt in its details', async () => {
    const run = () => ({ content: 'ok', isError: false, details: { id: 1n } });
    const script = [{ calls: [{ name: 'mine', input: {} }] }, 'Done'];
    const { prompt } = await withTool({ run, needsApproval: false }, { script });
    expect((await prompt('Go')).text).toBe('Done');
  });
});

describe('a generator', () => {
  test('reports each value as progress, and the last is its result', async () => {
    const { call, events } = await withTool({
      needsApproval: false,
      async *run() {
        yield 'looking';
        yield { cents: 5n };
      },
    });
    expect(await call('mine')).toMatchObject({ status: 'ok', text: '{"cents":"5"}' });
    const progress = events.filter(({ type }) => type === 'tool_call_progress');
    expect(progress.map(({ value }) => value)).toEqual(['looking', { cents: '5' }]);
  });

  test('may return its result, be synchronous, or throw', async () => {
    const returning = await resultOf(function* () {
      yield 'looking';
      return 'found';
    });
    const throwing = await resultOf(async function* () {
      yield 'looking';
      throw new Error('lost');
    });
    expect([returning, throwing]).toMatchObject([{ text: 'found' }, { status: 'failed', text: 'lost' }]);
  });

  test('is closed by an abort', async () => {
    const [controller, later, closed] = [new AbortController(), vi.fn(), vi.fn()];
    const { call } = await withTool({
      needsApproval: false,
      async *run() {
        try {
          yield controller.abort();
          later();
        } finally {
          closed();
        }
      },
    });
    expect((await call('mine', {}, { signal: controller.signal })).status).toBe('aborted');
    expect([later.mock.calls.length, closed.mock.calls.length]).toEqual([0, 1]);
  });
});
