import type { Release, Scope } from 'tenon-agent/kernel';

/** What undo can do for a command, for those who decide whether and how it may run. All paths are real and absolute. */
export interface Checkpoints {
  /**
   * What a command could destroy for good in the caller's workspace and added folders: ignored files, very large ones,
   * and each repository's `.git`. A folder stands for all it holds. Large compiled files, caches and installed packages
   * are left out, since a build brings them back. Where nothing is covered, as with `--no-session`, the root itself is listed.
   * The first answer waits for the first look at the workspace. Later ones cost what has changed since.
   */
  uncovered(scope: Scope): Promise<{ path: string; why: string }[]>;
  /**
   * For a command that is about to start and may outlive its call: until this is released, what changes in the workspace
   * between calls is kept as well, for `undo --jobs`. Ask for `uncovered` first.
   */
  coverJob(scope: Scope): Promise<Release>;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    checkpoints: Checkpoints;
  }
}
