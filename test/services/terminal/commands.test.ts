import { expect, test } from 'vitest';
import { bash } from '../../support/model-server.ts';
import { testTerminal } from '../../support/tmux.ts';
import { edit } from './script.ts';

test('commands: its own, the command line’s, groups, mistakes, and plan mode', async () => {
  const t = await testTerminal({
    script: [edit('old', 'new'), bash('seq 101 130'), 'Changed'],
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
