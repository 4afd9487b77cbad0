import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash } from '../../support/model-server.ts';
import { testTerminal } from '../../support/tmux.ts';
import { stream, times } from './script.ts';

test('a line typed during a run steers it, tab queues one, and esc interrupts at once', async () => {
  const [first, last] = [stream(), stream()];
  const t = await testTerminal({ script: [first.reply, 'Steered', 'Queued', last.reply, 'Resumed'] });
  await t.launch();
  t.enter('go');
  await first.opened;
  t.type('afterwards\t');
  t.enter('use tabs');
  await t.sees(/waiting: use tabs\n.*for the end: afterwards/);
  await first.end({ text: 'First' });
  await t.sees(/First.*❯ use tabs.*Steered.*❯ afterwards.*Queued/s);
  expect(t.sent(1)).not.toContain('afterwards');

  t.type('again');
  await expect.poll(t.text).not.toMatch(/Working/);
  t.press('Enter');
  await last.write('Half a sente');
  await t.sees('Half a sente');
  t.press('Escape');
  await t.sees('Interrupted');
  await t.ask('go on', 'Resumed');
  expect(t.sent(-1)).toContain('Half a sente');

  t.type('unsent\x03');
  await t.sees(/Ask anything.*ctrl\+c again/s);
  t.press('C-c');
  await t.sees(/\n\$$/);
});

test('a message sent during a run shows as waiting, and esc hands it back unread', async () => {
  const reply = stream();
  const t = await testTerminal({ script: [reply.reply, 'Hello there'] });
  await t.launch();
  t.enter('go');
  await reply.opened;
  t.enter('delete everything');
  t.type('and then this\t');
  await t.sees(/waiting: delete everything\n.*waiting for the end: and then this/);
  t.type('half');
  await t.sees('❯ half');
  t.press('Escape');
  await t.sees(/Interrupted.*─\n❯ delete everything\n {2}and then this\n {2}half\n─/s);
  t.press('C-c');
  await t.ask('hello', 'Hello there');
  expect(t.sent(1)).not.toMatch(/delete everything|and then/);
  expect(times(t.text(), 'delete everything')).toBe(0);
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

test('a running command shows its output, and a failed one its error and exit status', async () => {
  const line = 'seq 101 140; until [ -e go ]; do sleep 0.1; done; echo broke-$((1+1)) >&2; exit 3';
  const t = await testTerminal({ script: [bash(line), 'It failed'] });
  await t.launch('-m openai/mock --yes');
  t.enter('go');
  await t.sees(/○ bash seq.*…\n +136.*140\n.*Working/s);
  writeFileSync(join(t.cwd, 'go'), '');
  await t.sees(/● bash seq.*140\n +broke-2\n +Exit status 3\n.*It failed/s);
  expect(t.text()).not.toContain('○ bash');
});

test('a !command counts as working, shows its output as it comes, and stops at esc', async () => {
  const t = await testTerminal({ script: ['Seen'] });
  await t.launch();
  t.enter('!echo first-$((1+1)); sleep 12; touch late');
  await t.sees(/first-2\n.*Working/s);
  t.press('Escape');
  await t.sees(/first-2\n +\[Interrupted\]/);
  await t.ask('and?', 'Seen');
  expect([times(t.text(), 'first-2'), times(t.text(), '❯ !echo'), t.exists('late')]).toEqual([1, 1, false]);
  expect(t.sent(0)).toMatch(/first-2.*Interrupted/);
});

test("a sub-agent's work is a line of its own, and its words stay out of the reply", async () => {
  const child = stream();
  const task = { calls: [{ name: 'task', args: { tasks: [{ goal: 'Count the files' }] } }] };
  const t = await testTerminal({ script: [task, child.reply, 'Parent says hello'] });
  await t.launch();
  t.enter('go');
  await child.write('Child words');
  await t.sees(/◆ .*writing/);
  expect(t.text()).not.toContain('Child words');
  await child.end();
  await t.sees('● Parent says hello');
  expect(t.text()).not.toMatch(/◆|● Child/);
});

test('a wait that the host asks for is counted down, and esc ends it', async () => {
  const t = await testTerminal({ script: [{ status: 429, headers: { 'retry-after': '90' } }, 'Back'] });
  await t.launch();
  t.enter('go');
  await t.sees(/starting over in 90 s.*Trying again in 8\d s/s);
  t.press('Escape');
  await expect.poll(t.text).not.toMatch(/Trying again|Working/);
  await t.ask('again', 'Back');
});

test('why a run stopped is said once, and again when the session is resumed', async () => {
  const t = await testTerminal({
    script: (_, at) => (at === 0 ? { text: 'Cut sho', finish: 'length' } : bash('false')),
  });
  await t.launch('-m openai/mock --yes');
  await t.ask('write', 'ran into its output limit');
  await t.ask('loop', 'kept repeating or failing');
  await t.ask('!echo own-$((1+1))', 'own-2');
  expect(times(t.text(), 'output limit')).toBe(1);
  t.press('C-d');
  await t.sees(/\n\$$/);
  t.tmux('clear-history');
  await t.launch('-m openai/mock -c', /· 2\d{3}.*output limit.*kept repeating.*❯ !echo.*own-2.*Ask anything/s);
});
