import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileStatus, gitFolders, isRepository } from 'tenon-agent/lib';
import { type Line, statOf } from './line.ts';
import { probeOutput } from './probe.ts';

/** The sections that can make `git status`, `diff` or `log` start a program or look elsewhere. */
const RISKY = /^(core|diff|filter|gpg|pager|include|includeif|remote|extensions|log|blame|mailmap|merge|hook)\b/;
/** All that may stand in those, as `section.key=value`. */
const HARMLESS = new RegExp(
  `^(${[
    'core\\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|safecrlf|eol|editor|pager|sshcommand|excludesfile|quotepath|commentchar|longpaths|untrackedcache|sparsecheckout(cone)?|whitespace|abbrev)=.*',
    'core\\.fsmonitor=(true|false)',
    'remote\\.(url|pushurl|fetch|push|prune|tagopt|mirror|pushdefault|gh-resolved)=.*',
    'extensions\\.(worktreeconfig|objectformat|refstorage)=.*',
    '(diff|merge|log)\\.(algorithm|renames|renamelimit|colormoved|tool|conflictstyle|ff|date|decorate)=.*',
    'gpg\\.format=.*',
    'filter\\.(required=.*|(clean|smudge|process)=git-lfs [\\w %-]+)',
  ].join('|')})$`,
);
const LINE = /^[ \t]*(?:\[([\w.-]+)(?: "[^"\\]*")?\]|([a-z][\w-]*)[ \t]*(?:=[ \t]*(.*[^\\])?)?|[#;].*)?[ \t]*$/i;
/** A submodule's mode, as the index stores it. */
const GITLINK = Buffer.from([0, 0, 0xe0, 0]);

const bytesOf = (path: string): Buffer => (statOf(path)?.isFile() ? readFileSync(path) : Buffer.alloc(0));

/** Whatever is not known to be harmless counts, and so does a line that git might read differently. */
function runsCode(top: string): boolean {
  const { own, common } = gitFolders(top);
  const hooked = (folder: string): boolean => existsSync(`${folder}/post-index-change`);
  let section = '';
  for (const text of `${bytesOf(join(common, 'config'))}\n${bytesOf(join(own, 'config.worktree'))}`.split(/\r?\n/)) {
    const [understood, header, key, value = ''] = LINE.exec(text) ?? [];
    if (understood === undefined) return true;
    section = header?.toLowerCase() ?? section;
    if (!key || !RISKY.test(section)) continue;
    const name = `${section}.${key.toLowerCase()}`;
    const plainPath = /^[\w./@+-]+$/.test(value);
    if (name === 'core.hookspath' && plainPath && !hooked(resolve(top, value))) continue;
    if (name === 'core.worktree' && plainPath && resolve(own, value) === top) continue;
    if (!HARMLESS.test(`${name}=${value}`)) return true;
  }
  return hooked(join(common, 'hooks'));
}

/** Git may pass over such a repository, and take the settings of one above it. */
function isDamaged(top: string): boolean {
  const { own, common } = gitFolders(top);
  const head = fileStatus(join(own, 'HEAD'))?.kind === 'file' ? readFileSync(join(own, 'HEAD'), 'utf8') : '';
  const canEnter = (name: string): boolean => existsSync(`${common}/${name}/.`);
  return !/^(ref: refs\/|[\da-f]{40})/.test(head) || !['objects', 'refs'].every(canEnter);
}

/** `nests`: it may hold submodules, whose settings the user has not trusted. */
export type GitRepository = { top: string; runsCode: boolean; nests(): boolean };

/** Only git can read its index for sure, but most can be seen to hold no submodule without starting it. */
function mayNest(top: string): boolean {
  const { own } = gitFolders(top);
  const indexes = statOf(own)?.isDirectory() ? readdirSync(own).filter((name) => /^(shared)?index/i.test(name)) : [];
  return indexes.some((name) => bytesOf(join(own, name)).includes(GITLINK));
}

/**
 * The repository that git would find from a folder, and whether merely reading it could run code. A clone brings no
 * settings of its own, but an unpacked archive does, and so does a bare repository committed inside a clone.
 * The settings of a trusted workspace's repository are the user's own.
 */
export function repositoryAt({ scope }: Line, folder: string): GitRepository | undefined {
  const workspace = scope.get('workspace');
  for (let top = workspace.real(folder); ; top = dirname(top)) {
    const bare = existsSync(join(top, 'HEAD')) && ['objects', 'commondir'].some((name) => existsSync(join(top, name)));
    const trusted = top === workspace.root && scope.get('settings').trusted;
    if (bare || isRepository(top))
      return {
        top,
        runsCode: bare || (!trusted && (isDamaged(top) || runsCode(top))),
        nests: () => !trusted && mayNest(top),
      };
    if (top === dirname(top)) return undefined;
  }
}

/** `git status` and `git diff` run git in each submodule, under that one's own settings. */
export async function submodulesRunCode(line: Line, top: string, depth = 0): Promise<boolean> {
  const listed = depth < 10 ? await probeOutput(line, ['git', 'ls-files', '--stage', '-z'], top) : undefined;
  if (listed === undefined) return true;
  for (const entry of listed.split('\0').filter((one) => one.startsWith('160000 '))) {
    const inner = line.scope.get('workspace').real(join(top, entry.slice(entry.indexOf('\t') + 1)));
    if (inner.includes('\ufffd')) return true;
    if (!existsSync(join(inner, '.git'))) continue;
    if (runsCode(inner) || (mayNest(inner) && (await submodulesRunCode(line, inner, depth + 1)))) return true;
  }
  return false;
}
