import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PNG_BYTES } from '../../support/samples.ts';
import { testTerminal } from '../../support/tmux.ts';

const lastSaid = (t) =>
  t.turns
    .at(-1)
    .json()
    .messages.findLast(({ role }) => role === 'user').content;

test('typing: new lines, pastes, history, completion, images and an editor', async () => {
  const t = await testTerminal({
    script: (_, at) => `Answer ${at}`,
    files: { 'src/notes.txt': 'the notes', 'my shot.png': PNG_BYTES },
    env: { EDITOR: 'sed -i s/draft/edited/' },
  });
  await t.launch();
  t.type('one\x1b[13;2utwo');
  await t.ask('', 'Answer 0');
  expect(t.sent(0)).toContain('one\\ntwo');

  const pasted = Array.from({ length: 500 }, (_, at) => `line ${at}`).join('\n');
  t.paste(pasted);
  await t.sees('[paste #1 +500 lines]');
  await t.ask('', 'Answer 1');
  expect(t.sent(1)).toContain(JSON.stringify(pasted));

  t.type('see @not');
  await t.sees('→ src/notes.txt');
  t.press('Tab');
  t.paste(`'${join(t.cwd, 'my shot.png')}'`);
  await t.ask('', 'Answer 2');
  expect(t.sent(2)).toMatch(/the notes.*data:image\/png/);

  t.type('a draft\x07');
  await t.sees('❯ a edited');
  await t.ask('', 'Answer 3');
  await t.ask('!echo from-$((1+1))', 'from-2');
  await t.ask('and?', 'Answer 4');
  expect(t.sent(4)).toContain('from-2');

  t.press('C-d');
  await t.sees(/To go on: tenon --resume \S+\n\$$/);
  await t.launch();
  t.press('Up');
  await t.sees(/─\n❯ and\?/);
});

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

test('on a dumb terminal too, pasted lines are one prompt', async () => {
  const t = await testTerminal({ script: ['Read it'] });
  await t.launch('-m openai/mock', /^>$/m, 'TERM=dumb');
  t.paste('! touch ran\n\tl.12 \\foo\n');
  await t.sees('Read it');
  expect([lastSaid(t), t.exists('ran')]).toEqual(['! touch ran\n\tl.12 \\foo', false]);
});

test('ctrl+r searches earlier prompts, and ? lists the keys', async () => {
  const t = await testTerminal({ script: (_, at) => `Answer ${at}` });
  await t.launch();
  for (const [at, line] of ['yes', 'run the\tnightly job', 'no'].entries()) {
    t.paste(line);
    await t.ask('', `Answer ${at}`);
  }
  t.type('\x12');
  await t.sees('type to search');
  t.enter('night');
  await t.sees(/─\n❯ run the/);
  await t.ask('', 'Answer 3');
  expect(t.sent(3)).toMatch(/Answer 2.*run the\\tnightly job/);

  t.type('?');
  await t.sees(/esc esc.*ctrl\+r.*shift\+tab +switch plan mode/s);
  await t.ask('!', 'Answer 4');
  expect(t.text()).not.toContain('ctrl+r');
  expect(t.sent(4)).toContain('"?!"');
});

test('files are attached from the home folder, inside brackets and with a line number', async () => {
  const t = await testTerminal({ script: ['Read'], files: { 'a.ts': 'from a', 'b.ts': 'from b' } });
  writeFileSync(join(t.userHome, 'notes.md'), 'from home');
  await t.launch();
  await t.ask('see @~/notes.md and (@a.ts) and @b.ts:10 now', 'Read');
  expect(t.sent(0)).toMatch(/from home.*from a.*from b/);
  expect(t.text()).not.toMatch(/\d lines/);
});

test('a prompt that could not be sent comes back to the editor, with the reason', async () => {
  const t = await testTerminal({ files: { 'a.bin': 'a\0b' } });
  await t.launch();
  await t.ask('look at @a.bin please', /Cannot attach a\.bin.*─\n❯ look at @a\.bin please/s);
});
