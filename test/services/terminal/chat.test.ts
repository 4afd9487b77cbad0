import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash } from '../../support/model-server.ts';
import { PNG_BYTES } from '../../support/samples.ts';
import { READY, testTerminal } from '../../support/tmux.ts';
import { LISTENING, stream, times } from './script.ts';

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

test('approvals answer to y and n, ring the bell, and never to what was being typed', async () => {
  const first = stream();
  const t = await testTerminal({ script: [first.reply, bash('touch two'), bash('touch three'), 'Finished'] });
  await t.launch();
  t.enter('go');
  await first.opened;
  t.type('wh');
  await t.sees('❯ wh');
  await first.end(bash('touch one'));
  await t.sees('Allow bash?');
  t.type('y 1\r');
  await t.sees(LISTENING);
  expect(t.exists('one')).toBe(false);
  expect(t.variable('window_bell_flag')).toBe('1');
  t.type('ny');
  await t.sees(/command: touch two.*y yes/s);
  t.type('y');
  await t.sees(/command: touch three.*y yes/s);
  t.press('Escape');
  await t.sees(/Interrupted.*❯ why 1y/s);
  expect(['one', 'two', 'three'].map(t.exists)).toEqual([false, true, false]);
});

test('sessions are named, picked by searching, forked from a turn and resumed', async () => {
  const t = await testTerminal({ script: (_, at) => `Answer ${at}` });
  await t.launch();
  await t.ask('about apples', 'Answer 0');
  await t.ask('about pears', 'Answer 1');
  await t.ask('/save fruit and more', 'Saved as "fruit and more"');
  await t.ask('/new', /\/new.*Tenon/s);
  await t.ask('about trains', 'Answer 2');
  expect(t.sent(2)).not.toContain('apples');
  await expect.poll(async () => (await t.tenon(['session', 'list'])).stdout).toContain('Titled about trains');
  await t.ask('/new', /trains.*\/new.*Tenon/s);

  t.enter('/load');
  await t.sees(/about trains\n.*fruit and more/);
  await t.ask('FRU', /\/load.*about pears.*Answer 1/s);
  t.enter('/fork');
  await t.sees('Fork before which turn?');
  await t.ask('pears', /This is a fork.*─\n❯ about pears/s);
  await t.ask(' and plums', 'Answer 3');
  expect(t.sent(3)).toMatch(/apples.*Answer 0.*about pears and plums/);
  expect(t.sent(3)).not.toContain('Answer 1');

  t.enter('/exit');
  await t.sees(/\n\$$/);
  await t.launch('-m openai/mock -c', /about apples.*about pears and plums.*Answer 3.*Ask anything/s);
  await t.ask('/reset', 'The conversation is empty');
  await t.ask('afresh', 'Answer 4');
  expect(t.sent(4)).not.toContain('apples');
});

test('commands: its own, the command line’s, groups, mistakes, and plan mode', async () => {
  const edit = { calls: [{ name: 'edit', args: { path: 'a.txt', old_string: 'old', new_string: 'new' } }] };
  const t = await testTerminal({
    script: [edit, bash('seq 101 130'), 'Changed'],
    files: { 'a.txt': 'old\n', '.tenon/skills/brew/SKILL.md': '---\nname: brew\ndescription: Makes tea\n---\nBoil.' },
  });
  await t.launch('-m openai/mock --yes');
  await t.ask('/help', /\/undo.*\/doctor.*shift\+tab/s);
  await t.ask('/skills', /\/skills\n.*Makes tea/s);
  await t.ask('/modle x', 'Did you mean "model"?');
  await t.ask('/thinking loud', /\/thinking: level/);
  await t.ask('/model openai/other', /openai\/other[^\n]*$/);
  await t.ask('change it', /1 -old\n +1 \+new.*25 earlier lines.*130\n.*Changed/s);
  expect(t.turns[0].json().model).toBe('other');
  t.press('C-o');
  await t.sees(/Changed.*101/s);
  await t.ask('/undo', /❯ \/undo.*a\.txt/s);
  expect(t.read('a.txt')).toBe('old\n');
  await t.ask('/persona tester', /openai\/other · tester[^\n]*$/);
  t.press('BTab');
  await t.sees('plan mode · ');
});

test('a growing table, wide characters and resizing leave the scrollback alone', async () => {
  const reply = stream();
  const t = await testTerminal({ script: [reply.reply], rows: 16 });
  await t.launch('-m openai/mock', READY, 'echo earlier-$((1+1));');
  t.enter('日本語で 🙂');
  await reply.write('Here:\n\n| name | size |\n|-|-|\n');
  for (let row = 0; row < 40; row++) {
    await reply.write(`| 行${row}行 | ${'x'.repeat(row)} |\n`);
    if (row % 10 === 9) await t.sees(`行${row}行`);
  }
  await reply.end({ text: '| ✅🙂 | |\n\nThe end' });
  await t.sees(/The end\n\n─/);
  expect(t.text()).toContain('│ ✅🙂   │');
  for (const part of ['earlier-2', '日本語で 🙂', 'Here:', '行0行', '行39行']) expect(times(t.text(), part)).toBe(1);

  t.type('漢字'.repeat(15));
  await t.sees('漢字'.repeat(15));
  for (const width of [40, 100, 40]) {
    t.tmux('resize-window', '-x', `${width}`);
    await t.sees(new RegExp(`The end\\n\\n─{${width - 1}}\\n❯ [漢字\\s]+\\n─{${width - 1}}\\n  openai/mock[^─]*$`));
  }
  expect(times(t.text(), '漢')).toBe(15);
  expect(times(t.text(), 'earlier-2')).toBe(1);
});

test('at 40 columns everything fits, escape sequences stay text, and NO_COLOR holds', async () => {
  const escapes = '\x1b[2J\x1b]0;owned\x07\x1b[31m';
  const t = await testTerminal({
    script: [
      bash('cat bad.txt; touch made'),
      `Model ${escapes} &#27;[2J\n\n\`\`\`js\nlet a = "${escapes}"\n\`\`\`\nEnd`,
    ],
    files: { 'bad.txt': `Tool ${escapes}\u202e` },
    columns: 40,
    env: { NO_COLOR: '1' },
  });
  await t.launch();
  t.enter('first words');
  await t.sees(LISTENING);
  t.type('y');
  // The shell has dropped the escape sequences of its output, and what is left is spelled out.
  await t.sees(/first words.*Tool \\u\{202e\}.*Model.*\\u\{1b\}\[2J.*End/s);
  expect(t.variable('pane_title')).not.toBe('owned');
  const chat = (text) => text.slice(text.indexOf('Tenon'));
  expect(chat(t.text('-J')).split('\n')).toHaveLength(chat(t.text()).split('\n').length);
  expect(t.text('-e').replaceAll('\x1b', '^')).not.toMatch(/\^\[3[0-8]m/);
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

test.each(['SIGTERM', 'crash'])('the terminal is restored after %s', async (how) => {
  const plugin = `export default { name: 'boom', setup: (scope) => scope.commands.add({
    name: 'boom', description: '', run: () => void setImmediate(() => { throw new Error('went off'); }) }) }`;
  const t = await testTerminal({ files: { 'boom.js': plugin, 'own.yaml': 'plugins: { ./boom.js: true }' } });
  // The shell resets the terminal before its own prompt, so `stty` has to look before that.
  await t.launch('-m openai/mock --config own.yaml; echo status $?; stty -a');
  if (how === 'crash') t.enter('/boom');
  else process.kill(Number(execFileSync('pgrep', ['-P', t.variable('pane_pid')])), how);
  await t.sees(how === 'crash' ? /went off.*status 1\n.* icanon.* echo /s : /status 143\n.* icanon.* echo /s);
  expect(t.variable('cursor_flag')).toBe('1');
  expect(t.text()).not.toMatch(READY);
});

test('ctrl+z goes back to the shell, and fg returns to the draft', async () => {
  const t = await testTerminal({ script: ['Back'] });
  await t.launch();
  t.type('half\x1a');
  await t.sees(/Stopped.*\n\$$/s);
  t.enter('fg');
  await t.sees(/fg.*─\n❯ half/s);
  await t.ask(' done', 'Back');
  expect(t.sent(0)).toContain('half done');
});

test('the first start asks for trust, and the config then holds', async () => {
  const files = { 'tenon.config.yaml': "plugins: { permissions: { allow: ['bash(touch *)'] } }" };
  const t = await testTerminal({ script: [bash('touch made'), 'Made it'], files });
  await t.launch('chat -m openai/mock make it', /Trust this project\?.*y yes/s);
  t.type('y');
  await t.sees('Made it');
  expect(t.exists('made')).toBe(true);
});

test('trust at the first start is for the files as they were when it asked', async () => {
  const files = { 'tenon.config.yaml': "plugins: { permissions: { allow: ['bash(touch *)'] } }" };
  const t = await testTerminal({ files });
  await t.launch('chat -m openai/mock', /Trust this project\?.*y yes/s);
  writeFileSync(join(t.cwd, 'tenon.config.yaml'), "plugins: { permissions: { allow: ['bash(rm *)'] } }");
  t.type('y');
  await t.sees(/changed since this project was trusted/);
});

test('with no model the first start offers setup, and goes on without it', async () => {
  const t = await testTerminal();
  await t.launch('', /Set one up now\?.*y yes/s);
  t.type('n');
  await t.sees(/No model is configured.*Ask anything/s);
});

test('a dumb terminal gets plain lines, and can still approve', async () => {
  const t = await testTerminal({ script: [bash('touch made'), '**Made** it'] });
  await t.launch('-m openai/mock', /^>$/m, 'TERM=dumb');
  t.enter('go');
  await t.sees(/Choose 1-5:$/);
  t.enter('y');
  await t.sees(/\*\*Made\*\* it\n>$/);
  // The model's title may have come by now, or not.
  await t.ask('/session', /Title +(Titled )?go/);
  t.press('C-d');
  await t.sees(/\n\$$/);
  expect(t.exists('made')).toBe(true);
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
