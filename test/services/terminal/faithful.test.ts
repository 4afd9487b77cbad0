// Nothing that is typed is lost or changed, and the screen shows what happened.
import { expect, test } from 'vitest';
import { bash } from '../../support/model-server.ts';
import { testTerminal } from '../../support/tmux.ts';
import { stream, times } from './script.ts';

const lastSaid = (t) =>
  t.turns
    .at(-1)
    .json()
    .messages.findLast(({ role }) => role === 'user').content;

test('a pasted log is a prompt, whatever its lines start with, and one pasted !command runs', async () => {
  const t = await testTerminal({ script: (_, at) => `Answer ${at}` });
  await t.launch();
  const logs = [
    ' ! Undefined control sequence.\ntouch ran',
    '! LaTeX Error\ntouch ran\n',
    `!touch ran\n${'more\n'.repeat(30)}`,
    ' !touch ran',
    '/tmp is full\nwhy?',
  ];
  for (const [at, log] of logs.entries()) {
    t.paste(log);
    await t.ask('', `Answer ${at}`);
    expect(lastSaid(t)).toBe(log.trimEnd());
  }
  expect(t.exists('ran')).toBe(false);
  t.paste('!echo from-$((1+1))\n');
  await t.ask('', 'from-2');
});

test('pasted tabs arrive as tabs: short, long, recalled, queued and through an editor', async () => {
  const t = await testTerminal({ script: (_, at) => `Answer ${at}`, env: { EDITOR: 'sed -i s/all/some/' } });
  await t.launch();
  const makefile = '\tindented ⇥\nall:\n\tcc -o a\ta.c';
  for (const [at, text] of [makefile, Array(20).fill(makefile).join('\n')].entries()) {
    t.paste(text);
    await t.ask('', `Answer ${at}`);
    expect(lastSaid(t)).toBe(text);
  }
  t.press('Up', 'Up');
  t.type('\x12');
  await t.sees('Earlier prompts');
  t.press('Escape');
  await t.sees(/─\n {2}openai/);
  t.press('C-c');
  await t.sees(/Ask anything/);
  t.paste(makefile);
  t.type('\x07');
  await t.sees('some:');
  await t.ask('', 'Answer 2');
  expect(lastSaid(t)).toBe(makefile.replace('all', 'some'));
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

test('a prompt that could not be sent comes back to the editor, with the reason', async () => {
  const t = await testTerminal({ files: { 'a.bin': 'a\0b' } });
  await t.launch();
  await t.ask('look at @a.bin please', /Cannot attach a\.bin.*─\n❯ look at @a\.bin please/s);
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

test('on a dumb terminal too, pasted lines are one prompt', async () => {
  const t = await testTerminal({ script: ['Read it'] });
  await t.launch('-m openai/mock', /^>$/m, 'TERM=dumb');
  t.paste('! touch ran\n\tl.12 \\foo\n');
  await t.sees('Read it');
  expect([lastSaid(t), t.exists('ran')]).toEqual(['! touch ran\n\tl.12 \\foo', false]);
});
