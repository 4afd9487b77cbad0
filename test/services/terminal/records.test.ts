// What the audit and the telemetry say of a chat is what happened in it.
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { bash } from '../../support/model-server.ts';
import { testTerminal } from '../../support/tmux.ts';
import { LISTENING, stream } from './script.ts';

test('the wait for an approval is not counted as the time that the call took', async () => {
  const t = await testTerminal({ script: [bash('touch made'), 'Made'] });
  await t.launch();
  t.enter('go');
  await t.sees(LISTENING);
  await setTimeout(2000);
  t.type('y');
  await t.sees('● Made');
  const [{ ms, waitMs }] = JSON.parse((await t.tenon(['audit', '--json'])).stdout);
  expect(waitMs).toBeGreaterThan(2000);
  expect(ms).toBeLessThan(waitMs);
  expect(t.text()).not.toMatch(/touch made [2-9]\.\d s/);
});

test('a question that is open when the terminal closes was answered by nobody', async () => {
  const t = await testTerminal({ script: [bash('touch made')] });
  await t.launch();
  t.enter('go');
  await t.sees(LISTENING);
  t.tmux('new-window', 'bash', '--norc', ';', 'kill-window', '-t', ':0');
  const why = async () => (await t.tenon(['why'])).stdout;
  await expect.poll(why).toMatch(/nobody answered/i);
  expect(await why()).not.toMatch(/refused/i);
  expect(t.exists('made')).toBe(false);
});

test('a run that was steered to its end is done, and its report replaces no other file', async () => {
  const reply = stream();
  const t = await testTerminal({ script: [reply.reply, 'Steered'], files: { 'README.md': 'Mine' } });
  await t.launch();
  t.enter('go');
  await reply.opened;
  t.enter('use tabs');
  await t.sees('waiting: use tabs');
  await reply.end(bash('echo hi'));
  await t.sees('● Steered');
  const { tasks } = JSON.parse((await t.tenon(['telemetry', '--json'])).stdout);
  expect(new Set(tasks.map(({ status }) => status))).toEqual(new Set(['done']));

  await t.ask('/telemetry -o README.md', /README\.md is/);
  expect(t.read('README.md')).toBe('Mine');
  for (const _ of ['new', 'again']) expect((await t.tenon(['telemetry', '-o', 'report.html'])).status).toBe(0);
});

test('enter alone does not confirm a critical command', async () => {
  const t = await testTerminal({ script: [bash('git push --force origin main'), 'Left it'] });
  await t.launch();
  t.enter('go');
  await t.sees(/critical.*y yes/s);
  t.type('y');
  await t.sees(/git push --force.*Really go ahead\?\n.*1\. Yes\n│ ❯ 2\. No\n│ y yes/s);
  await t.ask('', /refused.*Left it/s);
});
