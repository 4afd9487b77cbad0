import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { bash } from '../../support/model-server.ts';
import { READY, testTerminal } from '../../support/tmux.ts';
import { LISTENING, stream, times } from './script.ts';

test('a growing table, wide characters and resizing leave the scrollback alone', async () => {
  const reply = stream();
  // Each narrowing moves tmux's lines up. The input box needs room to stay on the screen, where it can be erased.
  const t = await testTerminal({ script: [reply.reply], rows: 24 });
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
