import { execFileSync } from 'node:child_process';

export const GIT_ENV = {
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 't',
  GIT_AUTHOR_EMAIL: 't@example.com',
  GIT_COMMITTER_NAME: 't',
  GIT_COMMITTER_EMAIL: 't@example.com',
};

/** Runs git in a folder, with an author and without the settings of whoever runs the tests. Gives what it printed. */
export const gitIn =
  (cwd: string) =>
  (...args: string[]): string =>
    execFileSync('git', args, { cwd, env: { PATH: process.env.PATH, ...GIT_ENV }, encoding: 'utf8', stdio: 'pipe' });

/** Commits all that is in a folder, which becomes a repository if it is none. */
export function commitAll(cwd: string, message = 'first'): void {
  const git = gitIn(cwd);
  git('init', '-b', 'main');
  git('add', '-A');
  git('commit', '--allow-empty', '-m', message);
}
