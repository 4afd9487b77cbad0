import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash } from '../../support/model-server.ts';
import { testTerminal } from '../../support/tmux.ts';
import { LISTENING } from './script.ts';

const edit = (from, to) => ({ calls: [{ name: 'edit', args: { path: 'a.txt', old_string: from, new_string: to } }] });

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

test('/ starts with the everyday commands, and /cost, /status and /init lead where people expect', async () => {
  const t = await testTerminal({ script: ['Hello', 'Drafted'] });
  await t.launch();
  t.type('/');
  await t.sees(/→ \/help.*\n +\/new.*\n +\/resume.*\n +\/model.*\n +\/compact/);
  t.type('config');
  await t.sees(/→ \/config .*\n +\/config get/);
  t.press('C-c');
  t.type('/debu');
  await t.sees(/→ \/debug +Finds .*…\n/);
  t.press('C-c');
  await t.ask('hi', 'Hello');
  await t.ask('/cost', /❯ \/cost.*Total\n +price unknown.*openai\/mock \(turn\)\n.*100 in · 10 out/s);
  await t.ask('/status', /Model +openai\/mock\n.*Folder.*Session.*Tokens/s);
  await t.ask('/init', /Wrote .*tenon\.config\.yaml.*Drafted/s);
  expect(t.sent(1)).toContain('Draft an AGENTS.md');
});

test('esc esc picks a turn to go back to, and diffs have line numbers', async () => {
  const lines = Array.from({ length: 12 }, (_, at) => `row ${at + 1}.\n`).join('');
  const t = await testTerminal({
    script: [edit('row 10.', 'ten'), 'One', edit('row 2.', 'two'), 'Two', 'Three'],
    files: { 'a.txt': lines },
  });
  await t.launch('-m openai/mock --yes');
  await t.ask('first change', / 9 {2}row 9\.\n +10 -row 10\.\n +10 \+ten\n +11 {2}row 11.*One/s);
  await t.ask('second change', 'Two');
  t.press('Escape', 'Escape');
  await t.sees(/which turn\?\n.*2\. second change · changed 1 file\n.*1\. first change/);
  t.press('Enter');
  await t.sees('What should go back?');
  await t.ask('', /a\.txt.*─\n❯ second change\n─/s);
  expect(t.read('a.txt')).toBe(lines.replace('row 10.', 'ten'));
  await t.ask(' again', 'Three');
  expect(t.sent(-1)).toMatch(/One.*second change again/);
  expect(t.sent(-1)).not.toContain('Two');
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

test('a one-shot run says that it waits for a silent pipe, and then reads it', async () => {
  const t = await testTerminal({ script: ['Got it'], files: { 'b.ts': 'from b' } });
  const slow = '< <(until [ -e go ]; do sleep 0.1; done; echo piped)';
  await t.launch(`-m openai/mock -p hi @b.ts:1 ${slow}`, /Waiting for the piped input/);
  writeFileSync(join(t.cwd, 'go'), '');
  await t.sees('Got it');
  expect(t.sent(0)).toMatch(/@b.ts:1.*piped.*from b/);
});

test('an approval shows its diff with line numbers', async () => {
  const t = await testTerminal({
    script: [edit('b', 'B'), 'Done'],
    files: { 'a.txt': 'a\nb\n', 'own.yaml': 'plugins: { permissions: { ask: [edit] } }' },
  });
  await t.launch('-m openai/mock --config own.yaml');
  t.enter('go');
  await t.sees(LISTENING);
  expect(t.text()).toMatch(/1 {2}a\n.* 2 -b\n.* 2 \+B/);
});
