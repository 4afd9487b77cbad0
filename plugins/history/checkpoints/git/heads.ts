import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { contains, fileStatus, gitFolders } from 'tenon-agent/lib';
import type { Change, Checkpoint, Head } from '../types.ts';
import { textOf } from './repository.ts';

/** A repository's HEAD before a call, and how long its reflog was. */
export type HeadMark = { repository: string; from: Head; logBytes: number };

const COMMIT = /^[\da-f]{40,64}$/;

/** Undefined before the first commit. */
function headOf(top: string): Head | undefined {
  const { own, common } = gitFolders(top);
  const head = textOf(join(own, 'HEAD')).trim();
  const ref = /^ref: (refs\/heads\/.*)/.exec(head)?.[1];
  if (!ref) return COMMIT.test(head) ? { commit: head } : undefined;
  const packed = (): string => {
    const lines = textOf(join(common, 'packed-refs'));
    const end = lines.indexOf(` ${ref}\n`);
    return end < 0 ? '' : lines.slice(lines.lastIndexOf('\n', end) + 1, end);
  };
  const commit = textOf(join(common, ref)).trim() || packed();
  return COMMIT.test(commit) ? { commit, branch: ref.slice('refs/heads/'.length) } : undefined;
}

const logOf = (top: string): string => join(gitFolders(top).own, 'logs/HEAD');

export const markHeads = (repositories: Iterable<string>): HeadMark[] =>
  [...repositories].flatMap((repository) => {
    const from = headOf(repository);
    return from ? { repository, from, logBytes: fileStatus(logOf(repository))?.size ?? 0 } : [];
  });

/** Whether the reflog shows that HEAD got where it is by committing alone, which brings in nobody else's work. */
function onlyCommitted({ repository, logBytes }: HeadMark): boolean {
  if (fileStatus(logOf(repository))?.kind !== 'file') return false;
  const lines = readFileSync(logOf(repository)).toString('utf8', logBytes).split('\n').filter(Boolean);
  return lines.length > 0 && lines.every((line) => /^(\w+) \1 |\tcommit( \(amend\))?:/.test(line));
}

/** The repositories in which a call changed files by checking out other commits. */
export function movesSince(marks: readonly HeadMark[], changes: readonly Change[]): Checkpoint['moves'] {
  const moved = marks.filter((mark) => {
    const commit = headOf(mark.repository)?.commit ?? mark.from.commit;
    const changedFiles = (): boolean => changes.some(({ path }) => contains(mark.repository, path));
    return commit !== mark.from.commit && changedFiles() && !onlyCommitted(mark);
  });
  return moved.length > 0 ? moved.map(({ repository, from }) => ({ repository, from })) : undefined;
}

/** The git command that takes HEAD a step back to where it was. Undefined if it is there. */
export function commandToReturn(repository: string, from: Head): string | undefined {
  const now = headOf(repository);
  if (!now || now.commit === from.commit) return undefined;
  const rebasing = ['rebase-merge', 'rebase-apply'].some((name) => fileStatus(join(gitFolders(repository).own, name)));
  if (rebasing) return 'git rebase --abort';
  const commit = from.commit.slice(0, 12);
  if (!from.branch) return `git checkout ${commit}`;
  if (now.branch === from.branch) return `git reset --keep ${commit}`;
  // A branch's name may hold what a shell would run.
  return `git checkout ${/^\w[\w./-]*$/.test(from.branch) ? from.branch : commit}`;
}
