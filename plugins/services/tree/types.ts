import type { FileStatus } from 'tenon-agent/lib';

/**
 * Why a view does not look into a folder. `generated` is what git ignores and a build or an install makes anew, and
 * `own` is Tenon's home folder.
 */
export type Unread = 'generated' | 'repository' | 'own' | 'unreadable' | 'too many files';

/** It is called for every path of a first scan too, so it must be quick. */
export type ChangeListener = (path: string, name: string) => void;

/** Collects the paths that change in a view. */
export interface Follower {
  /** The paths that may have changed since the last time, each with what was there before. */
  take(): Map<string, FileStatus | undefined>;
  stop(): void;
}

/** The status of every path below a folder, as of the last `sync`. It follows no link. */
export interface TreeView {
  readonly root: string;
  /**
   * Takes in the changes that were made before this call. The first time it looks at everything. After that it looks
   * at what the system reports and at the paths in `also`, or at everything where the system cannot be relied on.
   */
  sync(also?: Iterable<string>): Promise<void>;
  /** Has the next `sync` look at everything. */
  distrust(): void;
  /**
   * Says that files may have changed unreported up to a time, as they do through a memory map. The next `sync` then looks
   * at every file, unless one has done so since.
   */
  suspectFiles(until: number): void;
  statusOf(path: string): FileStatus | undefined;
  /** Folders come before what they hold. */
  entries(): Iterable<[path: string, status: FileStatus]>;
  /** The same by folder and name, which spares making a path for each. */
  folders(): Iterable<[folder: string, entries: ReadonlyMap<string, FileStatus>]>;
  /** The folders that are in the view while what they hold is not. */
  readonly unread: ReadonlyMap<string, Unread>;
  /** The folders that have a `.git`. */
  readonly repositories: ReadonlySet<string>;
  /** Whether a `.gitignore` or `.git/info/exclude` names the path or a folder above it. Git is not run. */
  isIgnored(path: string): boolean;
  /** Whether it is ignored, and is a cache, installed packages, or a folder that a build tool manages for itself. */
  isGenerated(path: string): boolean;
  /** Whether it is ignored, and is a program or library that a compiler made, or a folder of such. It reads the disk. */
  isCompiled(path: string): boolean;
  /** Whether it is ignored for being in an output folder, a test report or generated source, and not for what is above that. */
  isOutput(path: string): boolean;
  /** The ignored folder with a name such as `build` or `vendor` that is or holds the path, if the view looks into it. */
  outputFolderOf(path: string): string | undefined;
  follow(): Follower;
}

/** One view of each workspace, shared by every plugin that would otherwise walk it. */
export interface Tree {
  /** The view of a real path. It looks at nothing until its first `sync`. */
  view(root: string): TreeView;
  /** Resolves once the view of this path, if there is one, has ended the syncs that it has begun. It starts none. */
  settled(root: string): Promise<void>;
  /** Is told of each path in any view that may have changed, as soon as that is known. It starts no scan. */
  onChange(listener: ChangeListener): void;
  /** What a folder holds at this moment, if a view knows that without reading it. */
  listing(folder: string): ReadonlyMap<string, Pick<FileStatus, 'kind'>> | undefined;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    tree: Tree;
  }
}
