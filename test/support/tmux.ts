import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { BIN, testProject } from './cli.ts';
import type { Received } from './model-server.ts';
import { soon } from './wait.ts';

type Setup = Parameters<typeof testProject>[0] & { columns?: number; rows?: number; env?: Record<string, string> };

export const READY = /Ask anything/;

/** A test project with a shell in a real terminal, on a tmux server of its own. */
export async function testTerminal({ columns = 80, rows = 24, env, script = [], ...setup }: Setup = {}) {
  // Requests for a title come at no fixed time, so they are kept out of the script and of `turns`.
  const turns: Received[] = [];
  const project = await testProject({
    ...setup,
    script(request) {
      if (request.body.includes('Write a title')) return `Titled ${request.json().messages.at(-1).content}`;
      const at = turns.push(request) - 1;
      return Array.isArray(script) ? (script[at] ?? { status: 400 }) : script(request, at);
    },
  });
  const options = { cwd: project.cwd, env: { ...project.env, LANG: 'C.UTF-8', PS1: '$ ', ...env } };
  const run = (args: string[], input?: string): string =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', join(project.userHome, 'tmux'), ...args], {
      ...options,
      input,
      encoding: 'utf8',
    });
  const tmux = (...args: string[]): string => run(args);
  tmux('new-session', '-d', '-x', `${columns}`, '-y', `${rows}`, 'bash', '--norc');
  onTestFinished(async () => {
    // Tenon ends with its terminal, and writes to the home folder as it does.
    const shell = tmux('display', '-p', '#{pane_pid}').trim();
    tmux('kill-server');
    const left = () => spawnSync('ps', ['-o', 'stat=', '-s', shell], { encoding: 'utf8' }).stdout;
    await soon(() => expect(left()).not.toMatch(/^[^Z\n]/m));
  });

  /** The scrollback and the screen. */
  const text = (...flags: string[]): string => tmux('capture-pane', '-p', '-S', '-', ...flags).trimEnd();
  const sees = (wanted: RegExp | string) => expect.poll(text).toMatch(wanted);
  const press = (...keys: string[]): string => tmux('send-keys', ...keys);
  const type = (typed: string): string => press('-l', '--', typed);
  const enter = (line: string): string => type(`${line}\r`);
  return {
    ...project,
    turns,
    tmux,
    text,
    sees,
    press,
    type,
    enter,
    variable: (name: string): string => tmux('display', '-p', `#{${name}}`).trim(),
    paste: (pasted: string): string => run(['load-buffer', '-', ';', 'paste-buffer', '-p'], pasted),
    /** Starts `tenon`, and waits for `until`. */
    async launch(args = '-m openai/mock', until = READY, before = ''): Promise<void> {
      enter(`clear; ${before} '${process.execPath}' '${BIN}' ${args}`);
      await sees(until);
    },
    /** Sends a line, and waits until it has been dealt with. */
    async ask(line: string, answer: RegExp | string): Promise<void> {
      enter(line);
      await sees(answer);
      await expect.poll(text).not.toMatch(/Working \d/);
    },
    /** The messages of a request to the model, without the system prompt, as one text. */
    sent: (index: number): string => JSON.stringify(turns.at(index)?.json().messages.slice(1)),
  };
}
