import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, testProject } from '../../support/cli.ts';
import { bash } from '../../support/model-server.ts';
import { READY, testTerminal } from '../../support/tmux.ts';
import { edit, LISTENING, stream } from './script.ts';

test('a one-shot run takes yes, no, an edited rule, and a second answer for what is critical', async () => {
  const commands = ['touch one', 'touch two', 'mkdir three', 'mkdir four', 'rm -r .git'];
  const script = [...commands.map((command) => ({ calls: [{ name: 'bash', args: { command } }] })), 'All done'];
  const { cwd, env, home, userHome, exists } = await testProject({ script, files: { '.git/x': '' } });
  const tmux = (...args) =>
    execFileSync('tmux', ['-S', join(userHome, 'tmux'), ...args], { cwd, env, encoding: 'utf8' });
  tmux('new-session', '-d', '-x', '120', '-y', '100', `'${process.execPath}' '${BIN}' -m openai/mock -p go; read _`);
  onTestFinished(() => tmux('kill-server'));
  async function when(screen, ...keys) {
    await expect.poll(() => tmux('capture-pane', '-p').trimEnd()).toMatch(screen);
    tmux('send-keys', ...keys);
  }

  await when(/command: touch one.*Choose 1-5:$/s, 'y', 'Enter');
  await when(/command: touch two.*Choose 1-5:$/s, 'n', 'Enter');
  await when(/command: mkdir three.*Choose 1-5:$/s, 'a', 'Enter');
  await when(/bash\(mkdir \*\)$/, 'BSpace', 'BSpace', 'f*)', 'Enter');
  await when(/Risk: critical.*Choose 1-3:$/s, 'y', 'Enter');
  await when(/Really go ahead\? \[y\/N\]$/, 'Enter');
  await when(/All done/, 'Space');
  expect(['one', 'two', 'three', 'four', '.git'].map(exists)).toEqual([true, false, true, true, true]);
  expect(readFileSync(join(home, 'permissions.json'), 'utf8')).toContain('"bash(mkdir f*)"');
});

test.each([
  ['the chat', '', READY],
  ['a one-shot run', '-p go', /Allow bash/],
])('closing the terminal while %s asks is recorded as unanswered', async (_, args, until) => {
  const terminal = await testTerminal({
    script: [{ calls: [{ name: 'bash', args: { command: 'git push' } }] }, 'Done'],
  });
  const window = terminal.tmux('new-window', '-P', '-F', '#{window_id}', 'bash', '--norc').trim();
  await terminal.launch(`-m openai/mock ${args}`, until);
  if (!args) terminal.enter('go');
  await terminal.sees(/Allow bash/);
  terminal.tmux('kill-window', '-t', window);
  const audit = async () => JSON.parse((await terminal.tenon(['audit', '--json'])).stdout)[0];
  await expect.poll(async () => (await audit()).status).not.toBe('waiting');
  expect([(await audit()).status, (await audit()).approval]).toEqual(['unanswered', undefined]);
  expect((await terminal.tenon(['why'])).stdout).toMatch(/^(?!.*refused).*nobody answered/is);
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

test('enter alone does not confirm a critical command', async () => {
  const t = await testTerminal({ script: [bash('git push --force origin main'), 'Left it'] });
  await t.launch();
  t.enter('go');
  await t.sees(/critical.*y yes/s);
  t.type('y');
  await t.sees(/git push --force.*Really go ahead\?\n.*1\. Yes\n│ ❯ 2\. No\n│ y yes/s);
  await t.ask('', /refused.*Left it/s);
});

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
