import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { program, project, write } from '../../../test/support/undo.ts';

/** A project whose first prompt starts a job, and then makes these calls. The test does the job's work. */
async function withJob(...calls) {
  const made = await project({ a: 'first', b: 'first' });
  const { scope, turn } = made;
  async function run(_, { scope: caller }) {
    await caller.get('checkpoints').coverJob(caller);
  }
  scope.tools.add({ name: 'start', description: '', input: {}, run });
  await turn('one', { name: 'start', input: {} }, ...calls);
  await sleep(40);
  return made;
}

const edit = { name: 'edit', input: { path: 'a', old_string: 'first', new_string: 'agent' } };

test.each([
  ['an edit', edit],
  ['a command', program('printf agent > a')],
])("taking back a job's change keeps what %s did in an earlier prompt", async (_, call) => {
  const { sh, turn, command, read } = await withJob(call);
  sh('printf job > a');
  await turn('two', write('c', 'new'));
  const seen = [];
  for (const _ of ['two', 'one']) seen.push((await command('undo', { jobs: true })) && read('a'));
  expect(seen).toEqual(['agent', 'first']);
});

test("a job's change that follows an edit is taken back before it", async () => {
  const { sh, command, read } = await withJob(edit);
  sh('printf job > a');
  expect([(await command('undo', { jobs: true })).kept, read('a')]).toEqual([[], 'first']);
});
