import { z } from 'tenon-agent';
import { describe, expect, test } from 'vitest';
import { call, testAgent } from '../../../test/support/agent.ts';

const failing = (content) => ({ content, isError: true });
/** One pixel, whose colour is `n`. */
const gif = (n) =>
  Buffer.from('R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7', 'base64').fill(n, 13, 16).toString('base64');

/** Plays `count` turns. The tool `t` gives `result(turn, input)`, and declares the effects that its input names. */
async function play(count, step, result) {
  let turn = 0;
  const t = {
    name: 't',
    description: 'T',
    input: z.looseObject({}),
    effects: ({ effects = [] }) => effects,
    run: (input) => result(turn++, input),
  };
  const script = [...Array.from({ length: count }, (_, n) => step(n)), 'done'];
  const { prompt, model, scope } = await testAgent({ tools: [t], script });
  scope.on('permission', ({ input }) => (input.denied ? { vote: 'deny' } : undefined));
  const { stopReason } = await prompt('go');
  const warnings = model.requests.at(-1).messages.filter(({ note }) => note).length;
  return { stopReason, turns: model.requests.length, warnings };
}

test.each([
  ['durations', (n) => failing(`not ok 1\n  duration_ms: ${n}.${n * 37}`)],
  ['ids and ports', (n) => failing(`pid ${400 + n} at 0x${n}f3 could not bind :${3000 + n} in /tmp/a${n}Xb`)],
  ['the order of lines', (n) => failing(n % 2 ? 'a failed\nb failed' : 'b failed\na failed')],
  [
    'times, in a success',
    (n) => `2027-01-02T10:00:0${n}.1Z ok (${n}.5ms)\n# duration_ms ${n}.2\nin 0.${n}s at 9:1${n}`,
  ],
])('a call whose results differ only in %s is a loop', async (_, result) => {
  expect(await play(9, () => call('t'), result)).toEqual({ stopReason: 'stuck', turns: 5, warnings: 1 });
});

test.each([
  ['fail', (n) => call('t', { n })],
  ['are denied', (n) => call('t', { n, denied: true })],
  ['name no tool', (n) => call(`missing_${n}`)],
])('a row of different calls that all %s ends the run', async (_, step) => {
  const result = (n) => failing('no '.repeat(n + 1));
  expect(await play(30, step, result)).toEqual({ stopReason: 'stuck', turns: 12, warnings: 1 });
});

test('a success that brings nothing new does not excuse the failures around it', async () => {
  const step = (n) => call('t', n % 2 ? { n, denied: true } : {});
  expect((await play(40, step, () => 'same')).stopReason).toBe('stuck');
});

test('many failures in one reply are one failed turn', async () => {
  const calls = Array.from({ length: 30 }, (_, n) => ({ name: 't', input: { n } }));
  const played = await play(
    1,
    () => ({ calls }),
    () => failing('no'),
  );
  expect(played.stopReason).toBe('done');
});

const editOrTest = (_, { edit }) => (edit === undefined ? failing('1 test failed') : 'Edited.');

test('edit, test, edit, test goes on while the edits are new, though the test fails alike', async () => {
  const step = (n) => call('t', n % 2 ? {} : { edit: n });
  expect(await play(60, step, editOrTest)).toMatchObject({ stopReason: 'done', warnings: 0 });
});

test('so does a cycle whose edit and test are one failing command', async () => {
  const effects = [
    { kind: 'write', target: 'a.js' },
    { kind: 'exec', target: 'npm test' },
  ];
  const step = (n) => call('t', { n, effects });
  expect(await play(20, step, () => failing('1 test failed'))).toMatchObject({ stopReason: 'done', warnings: 0 });
});

test('making and undoing one edit is a loop', async () => {
  const step = (n) => call('t', n % 2 ? {} : { edit: n % 4 });
  expect((await play(60, step, editOrTest)).stopReason).toBe('stuck');
});

test.each([
  ['a count that moves', (n) => `${n}% built`],
  ['a picture that changes', (n) => ({ content: [{ type: 'image', mediaType: 'image/png', data: gif(n) }] })],
  ['a result that says it is waiting', () => ({ content: 'Still running', details: { waiting: true } })],
])('polling %s is no loop', async (_, result) => {
  expect(await play(30, () => call('t'), result)).toMatchObject({ stopReason: 'done', warnings: 0 });
});

test('waiting for what never changes ends at last', async () => {
  const result = () => ({ content: 'Still running', details: { waiting: true } });
  expect(await play(120, () => call('t'), result)).toEqual({ stopReason: 'stuck', turns: 101, warnings: 1 });
});

describe('with a real shell', () => {
  const bash = (command, more) => call('bash', { command, ...more });

  test('a failing test run is a loop, though its durations differ', async () => {
    const files = { 'a.test.js': "require('node:test')('adds', () => require('node:assert').equal(1, 2));" };
    const { prompt, model } = await testAgent({
      files,
      plugins: { shell: true },
      script: Array(9).fill(bash('node --test')),
    });
    expect([(await prompt('go')).stopReason, model.requests.length]).toEqual(['stuck', 5]);
  });

  test.each(['job 1', 'jobs', 'cat build.log', 'sleep 0.01; test -e built'])(
    'polling a quiet build with `%s` is no loop',
    async (poll) => {
      const script = [bash('echo building; sleep 60', { background: true }), ...Array(13).fill(bash(poll)), 'done'];
      const { prompt } = await testAgent({ files: { 'build.log': 'building' }, plugins: { shell: true }, script });
      expect((await prompt('go')).stopReason).toBe('done');
    },
  );
});
