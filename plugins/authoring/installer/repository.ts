import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { withoutLogin } from './source.ts';

const TIMEOUT_MS = 600_000;
/** Git attributes that export each file as it was committed, with no filter and no conversion. */
const AS_COMMITTED = '* -filter -text -eol -ident -working-tree-encoding -export-subst -export-ignore\n';
const GIT_ENV = { GIT_ALLOW_PROTOCOL: 'https:http:ssh:git:file', GIT_TERMINAL_PROMPT: '0', GIT_LITERAL_PATHSPECS: '1' };
const COMMIT_ID = /^[\da-f]{7,64}$/;
const LINK = /^120000 /m;
/** Past this many subfolders, unpacking the whole repository once is likely to cost less than the rest of them. */
const MAX_PARTS = 5;

/** One commit of a repository. */
export interface FetchedCommit {
  ref: string;
  /** A folder that stands for the repository's top, and has at least what is under `path`. */
  folderWith(path: string | undefined): Promise<string>;
}

async function runGit(scope: Scope, cwd: string, words: string[], signal?: AbortSignal): Promise<string> {
  const args = ['--git-dir=repo', '-c', 'core.hooksPath=none', ...words];
  const { status, stdout, stderr, timedOut } = await scope
    .get('processes')
    .run(scope, { command: 'git', args, cwd, env: GIT_ENV, signal, timeoutMs: TIMEOUT_MS })
    .catch((error) => Promise.reject(error.code === 'ENOENT' ? new Error('it needs git on the PATH') : error));
  if (status === 0) return stdout.trim();
  const said = withoutLogin(stderr).trim().split('\n').slice(0, 6).join('\n');
  throw new Error(timedOut ? 'git took over 10 minutes' : `git failed: ${said}`);
}

/** Fetches into the empty folder `cwd`. Nothing is checked out, so no hook, filter or submodule has a chance to run. */
export async function fetchCommit(
  scope: Scope,
  { url, ref = 'HEAD', cwd }: { url: string; ref?: string; cwd: string },
  signal?: AbortSignal,
): Promise<FetchedCommit> {
  const git = (...args: string[]): Promise<string> => runGit(scope, cwd, args, signal);
  const fetch = (...args: string[]): Promise<string> =>
    git('fetch', '--quiet', '--no-tags', '--no-recurse-submodules', '--no-auto-gc', ...args);
  await git('init', '--quiet', '--bare', '--template=');
  mkdirSync(join(cwd, 'repo/info'));
  writeFileSync(join(cwd, 'repo/info/attributes'), AS_COMMITTED);
  const wanted = await fetch('--depth=1', '--', url, ref).then(
    () => 'FETCH_HEAD',
    async (error) => {
      // A short commit id cannot be fetched, and some servers refuse fetches by commit id or shallow fetches.
      if (/does not support shallow/.test(error.message) && !COMMIT_ID.test(ref))
        return fetch('--', url, ref).then(() => 'FETCH_HEAD');
      if (!COMMIT_ID.test(ref)) throw error;
      return fetch('--', url, 'refs/heads/*:refs/all/heads/*', 'refs/tags/*:refs/all/tags/*').then(() => ref);
    },
  );
  const commit = await git('rev-parse', '--verify', `${wanted}^{commit}`);

  /** By the start of the paths that each holds. */
  const exported = new Map<string, string>();
  async function folderWith(path: string | undefined): Promise<string> {
    const asked = path ? `${path}/` : '';
    const earlier = [...exported].find(([start]) => asked.startsWith(start));
    if (earlier) return earlier[1];
    // A link in the subfolder, or on the way to it, may lead anywhere in the repository.
    const listed = asked && exported.size < MAX_PARTS && (await git('ls-tree', '-r', commit, '--', asked));
    const part = listed && !LINK.test(listed) ? [asked] : [];
    const into = mkdtempSync(join(cwd, 'tree-'));
    const folder = join(into, /(\w[\w.-]*?)(\/?\.git)?\/*$/.exec(url)?.[1] ?? 'package');
    await git('archive', '--format=tar', `--output=${into}.tar`, commit, '--', ...part);
    (await import('./untar.ts')).untar(`${into}.tar`, folder);
    exported.set(part[0] ?? '', folder);
    return folder;
  }
  return { ref: commit, folderWith };
}
