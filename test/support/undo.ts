import { execFileSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Files, HarnessOptions, Step } from 'tenon-agent/testing';
import { runCommand, testAgent } from './agent.ts';
import { GIT_ENV } from './git.ts';

type Call = { name: string; input: object };
type Tree = { [name: string]: [mode: string, held: string | Tree] };

/** Every path below a folder, with its mode and its bytes or target. */
export function tree(folder: string, leftOut?: string): Tree {
  const found: Tree = {};
  for (const name of readdirSync(folder).filter((one) => one !== leftOut)) {
    const path = join(folder, name);
    const stats = lstatSync(path);
    const held = stats.isDirectory() ? tree(path) : stats.isFile() ? readFileSync(path, 'latin1') : readlinkSync(path);
    found[name] = [stats.mode.toString(8), held];
  }
  return found;
}

export const bash = (command: string): Call => ({ name: 'bash', input: { command } });
/** Nobody can tell what a Perl program touches. */
export const opaque = (command: string): Call => bash(`${command}; uname -s | perl -ne 1`);
/** A command that hides from the command reader all that it does. */
export const program = (command: string): Call =>
  bash(`perl -e 'system q(sh), q(-c), pack q(H*), q(${Buffer.from(command).toString('hex')})'`);
export const write = (path: string, content: string): Call => ({ name: 'write', input: { path, content } });

/** The pause lets the files' times fall before the index's, as they do in a repository that is in use. */
export const COMMIT_ALL = 'git init -qb main; sleep 0.02; git add -A; git commit -qm first';

/** An agent with checkpoints, and what a user does beside it. */
export async function project(files: Files = {}, options: HarnessOptions = {}) {
  const made = await testAgent({ extends: 'minimal', plugins: ['checkpoints'], files, env: GIT_ENV, ...options });
  const { cwd, scope, model } = made;
  const env = { PATH: process.env.PATH, ...GIT_ENV };
  return {
    ...made,
    sh: (line: string) => execFileSync('sh', ['-c', line], { cwd, env, encoding: 'utf8', stdio: 'pipe' }),
    read: (path: string) => readFileSync(join(cwd, path), 'utf8'),
    command: (name: string, input?: object) => runCommand(scope, name, input),
    async turn(text: string, ...calls: (Call | Extract<Step, (...args: never) => unknown>)[]) {
      model.steps.push(...calls.map((call) => (typeof call === 'function' ? call : { calls: [call] })), 'Done');
      await made.prompt(text);
    },
  };
}
