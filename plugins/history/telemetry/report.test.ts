import { expect, onTestFinished, test, vi } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { tasksOf } from './report.ts';

async function traced(run, approve) {
  const script = [{ calls: [{ name: 'mine' }] }, 'Done'];
  const { scope, session } = await testAgent({ plugins: { telemetry: true, audit: true }, script, approve });
  scope.tools.add({ name: 'mine', description: '', input: {}, run: () => run(session) });
  await session.prompt('Go');
  return (name) => scope.get('driver').call(scope, name, { paths: [session.id] }, new AbortController().signal);
}

test('a call that was asked about keeps its wait apart from its time', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const taking = (ms, result) => () => vi.advanceTimersByTime(ms) && result;
  const call = await traced(taking(30, 'ran'), taking(4000, true));
  const [audited] = (await call('audit')).data;
  const step = (await call('telemetry')).data.tasks[0].steps.find(({ kind }) => kind === 'tool');
  expect(audited).toMatchObject({ waitMs: 4000, ms: 30 });
  expect(step).toMatchObject({ ms: audited.ms, why: expect.stringMatching(/waited [\d.]+ s for an answer/) });
  expect((await call('why')).text).toContain(`Waited ${audited.waitMs} ms for an answer`);
});

test('a run that was steered to its end is one task, and is done', async () => {
  const call = await traced(
    (session) => session.steer('And this'),
    () => true,
  );
  expect((await call('telemetry')).data.tasks).toMatchObject([{ title: 'Go', status: 'done', models: 2 }]);
});

test('an attachment counts for its own prompt, and its text stays out of the report', async () => {
  const { scope, session } = await testAgent({
    plugins: { telemetry: true },
    files: { 'notes.md': 'Private words' },
    script: ['One', 'Two'],
  });
  await session.prompt('First');
  await session.prompt('Second', { attachments: ['notes.md'] });
  const { data } = await scope.get('driver').call(scope, 'telemetry', {}, new AbortController().signal);
  expect(Object.fromEntries(data.tasks.map(({ title, tools }) => [title, tools]))).toEqual({ First: 0, Second: 1 });
  expect(JSON.stringify(data)).not.toContain('Private words');
});

test.each([
  ['follows a result at once steered the run', 5, ['done']],
  ['comes later follows a crash', 60_000, ['unfinished', 'done']],
])('in a log of 0.1.0, a message that %s', async (_, gap, statuses) => {
  const { scope } = await testAgent();
  const user = { type: 'user', content: [{ type: 'text', text: 'Go' }] };
  const reply = { type: 'assistant', model: 'a/b', text: '', finish: 'stop', calls: [] };
  const entries = [
    user,
    { ...reply, calls: [{ id: 'c', name: 'ls', input: {} }] },
    { type: 'tool', callId: 'c', outcome: { status: 'ok', ms: 1 } },
    user,
    reply,
  ].map((entry, at) => ({ ...entry, id: at + 1, time: 1000 + at + (at > 2 ? gap : 0) }));
  expect(tasksOf(scope, { header: { id: 's' }, entries }).map(({ status }) => status)).toEqual(statuses);
});
