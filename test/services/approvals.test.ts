import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, testProject } from '../support/cli.ts';
import { READY, testTerminal } from '../support/tmux.ts';

test('a person answers approvals at a real terminal', async () => {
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
});
