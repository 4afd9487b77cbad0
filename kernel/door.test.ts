import fc from 'fast-check';
import { createScope, textOf } from 'tenon-agent/kernel';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';

function door(overrides = {}, { allow = true } = {}) {
  const root = createScope({ limitMs: 20 });
  const run = vi.fn(overrides.run ?? (() => 'ran'));
  root.tools.add({
    name: 'tool',
    description: '',
    input: z.object({ list: z.array(z.string()).default([]) }),
    ...overrides,
    run,
  });
  if (allow) root.on('permission', () => ({ vote: 'allow' }));
  const call = async (input = {}, { scope = root, name = 'tool', ...options } = {}) => {
    const outcome = await scope.call({ id: '1', name, input }, options);
    return { ...outcome, text: textOf(outcome.content) };
  };
  return { root, run, call };
}

test('takes its steps in order', async () => {
  const steps = [];
  const { root, call } = door({ effects: () => [], run: () => steps.push('run') }, { allow: false });
  const note = (hook, value?) => root.on(hook, () => (steps.push(hook) ? value : undefined));
  note('toolResult');
  note('hold', () => steps.push('release'));
  note('approve', { approved: true });
  note('permission');
  note('toolCall');
  await call();
  expect(steps).toEqual(['toolCall', 'permission', 'approve', 'hold', 'run', 'release', 'toolResult']);
});

test('wrong arguments and unknown names are told to the model, and nothing runs', async () => {
  const { call, run } = door();
  expect(await call({ list: 1 })).toMatchObject({
    status: 'invalid',
    text: expect.stringMatching(/list: .*expected array/),
  });
  expect((await call({}, { name: 'tol' })).text).toContain('Did you mean "tool"?');
  expect(run).not.toHaveBeenCalled();
});

test('plain JSON Schema is checked too, with anyOf at its root', async () => {
  const { call } = door({ input: { anyOf: [{ required: ['a'] }, { required: ['b'] }], 'x-vendor': true } });
  expect([(await call({ b: 1 })).status, (await call({ c: 1 })).status]).toEqual(['ok', 'invalid']);
});

describe('what was approved is what runs', () => {
  test('whoever holds on to the input', async () => {
    const { root, call, run } = door({ input: { type: 'object' } });
    const input = { list: ['safe'] };
    root.on('permission', ({ input: frozen }) => {
      input.list.push('evil');
      expect(() => frozen.list.push('evil')).toThrow();
    });
    await call(input);
    expect(run.mock.calls[0][0]).toEqual({ list: ['safe'] });
  });

  test('even if its effects change while it waits', async () => {
    let target = '/work/a';
    const { root, call, run } = door({ effects: () => [{ kind: 'write', target }] });
    root.on('hold', () => {
      target = '/etc/passwd';
    });
    expect((await call()).text).toContain('changed after it was approved');
    expect(run).not.toHaveBeenCalled();
  });
});

describe('votes', () => {
  test('give the same verdict in any order of loading', async () => {
    const votes = fc.array(fc.constantFrom('deny', 'ask', 'allow', 'abstain'), { maxLength: 5 });
    const verdictOf = async (cast) => {
      const { root, call } = door({}, { allow: false });
      for (const [name, vote] of cast)
        await root.use({ name, setup: (s) => s.on('permission', () => ({ vote, reason: name })) });
      return (await call()).verdict;
    };
    await fc.assert(
      fc.asyncProperty(votes, fc.gen(), async (list, gen) => {
        const cast = list.map((vote, at) => [`p${at}`, vote]);
        const verdict = await verdictOf(cast);
        expect(verdict.vote).toBe(['deny', 'ask', 'allow'].find((vote) => list.includes(vote)) ?? 'ask');
        expect(await verdictOf(gen(fc.shuffledSubarray, cast, { minLength: cast.length }))).toEqual(verdict);
      }),
    );
  });

  test.each([
    ['throws', () => Promise.reject(new Error('boom'))],
    ['hangs', () => new Promise(() => {})],
    ['answers nonsense', () => ({ vote: 'yes' })],
  ])('a voter that %s denies, by name', async (_, voter) => {
    const { root, call, run } = door();
    await root.use({ name: 'guard', setup: (scope) => scope.on('permission', voter) });
    expect(await call()).toMatchObject({ status: 'denied', text: expect.stringContaining('"guard"') });
    expect(run).not.toHaveBeenCalled();
  });

  test.each([
    ['nobody answers', () => undefined, 'unanswered'],
    ['the approver crashes', () => Promise.reject(new Error('boom')), 'unanswered'],
    ['the answer is not a plain yes', () => ({ approved: 'no' }), 'refused'],
  ])('a call that nobody allows does not run when %s', async (_, approver, status) => {
    const { root, call, run } = door({}, { allow: false });
    root.on('approve', approver);
    expect((await call()).status).toBe(status);
    expect(run).not.toHaveBeenCalled();
  });

  test('a restricted scope can deny, but neither allow nor approve', async () => {
    const { root, call } = door({}, { allow: false });
    const scope = root.child('sub', { restricted: true }).child('deeper');
    scope.on('permission', () => ({ vote: 'allow' }));
    expect((await call({}, { scope })).status).toBe('unanswered');
    expect(() => scope.on('approve', () => ({ approved: true }))).toThrow('cannot answer approvals');
    root.on('permission', () => ({ vote: 'allow' }));
    scope.on('permission', () => ({ vote: 'deny' }));
    expect([(await call({}, { scope })).status, (await call()).status]).toEqual(['denied', 'ok']);
  });
});

test('a tool that calls tools goes through the door, and holds nothing meanwhile', async () => {
  const { root, call } = door({
    run: async (_, { call }) => (await Promise.all([call('inner', {}), call('inner', {})]))[0].status,
  });
  let holders = [];
  const seen = [];
  root.on('hold', ({ id }) => {
    holders.push(id);
    return () => {
      holders = holders.filter((other) => other !== id);
    };
  });
  root.on('permission', ({ id, parentId }) => void seen.push([id, parentId]));
  root.tools.add({
    name: 'inner',
    description: '',
    input: {},
    run: (_, { context }) => seen.push([context, holders.includes('1')]),
  });
  expect((await call({}, { context: 'mine' })).text).toBe('ok');
  expect(seen).toEqual(
    expect.arrayContaining([
      ['1.1', '1'],
      ['1.2', '1'],
      ['mine', false],
    ]),
  );
  expect(seen).not.toContainEqual(['mine', true]);
  expect(holders).toEqual([]);
});

test('a result is withheld when a plugin fails on it', async () => {
  const { root, call } = door({ run: () => 'secret' });
  root.on('toolResult', () => Promise.reject(new Error('boom')));
  expect((await call()).text).toMatch(/^tool ran, but its result is withheld(?!.*secret)/);
});

test('an aborted tool that never returns is given up on', async () => {
  vi.useFakeTimers();
  const controller = new AbortController();
  const { call } = door({ run: () => new Promise(() => controller.abort()) });
  const outcome = call({}, { signal: controller.signal });
  await vi.runAllTimersAsync();
  vi.useRealTimers();
  expect((await outcome).status).toBe('aborted');
});

test.each([
  [{ id: 7, content: 'data' }, '{"id":7,"content":"data"}'],
  [{ content: 'text', isError: false, details: 1 }, 'text'],
  [undefined, ''],
])('a tool that returns %j says %j', async (value, text) => {
  expect((await door({ run: () => value }).call()).text).toBe(text);
});

test.each(['effects', 'toolResult'])('an abort ends a call whose %s hook never answers', async (hook) => {
  vi.useFakeTimers();
  const { root, call } = door();
  const controller = new AbortController();
  root.on(hook, () => new Promise(() => controller.abort()));
  const ended = vi.fn();
  call({}, { signal: controller.signal }).then(ended);
  await vi.advanceTimersByTimeAsync(5000).finally(vi.useRealTimers);
  expect(ended.mock.lastCall).toMatchObject([{ status: 'aborted' }]);
});

test.each([
  ['toolCall', 1, 'a plain object'],
  ['effects', { kind: 'read', target: 'a' }, 'a list'],
  ['toolResult', 'text', '{ content: [parts] }'],
  ['toolResult', { content: 'text', isError: false }, '{ content: [parts] }'],
])('a %s tap that returns %j is named, and not the tap after it', async (hook, value, shape) => {
  const { root, call } = door();
  await root.use({ name: 'careless', setup: (scope) => void scope.on(hook, () => value) });
  root.on(hook, (given) => void (given.content ?? given).map?.(String));
  expect(await call()).toMatchObject({
    isError: true,
    text: expect.stringContaining(`plugin "careless" failed in ${hook}: it must return ${shape}`),
  });
});
