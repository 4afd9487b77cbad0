/** An inode, and when its content and its status last changed. While these stay, so does what the path holds. */
export type Stamp = readonly [inode: number, modified: number, changed: number];

/** A file. Its bytes are `chunks` of the store, or lie `at` a place in a `pack` file, or are a `blob` of git's. */
export interface FileItem {
  kind: 'file';
  mode: number;
  size: number;
  stamp: Stamp;
  chunks?: string[];
  pack?: string;
  at?: number;
  blob?: string;
  /** It is ignored as a build's output. After a change, this marks only output that was deleted and made anew. */
  output?: boolean;
}

/** What is at a path. */
export type Item = FileItem | { kind: 'link'; target: string } | { kind: 'folder'; mode: number };

/**
 * A path of which no copy was taken. A folder stands for all it holds. Losing one that is `spare` costs no work. A file
 * can be found again by its `identity` after a move.
 */
export type Skipped = { kind: 'skipped'; why: string; size?: number; identity?: string; spare?: boolean };

/** What was known of a path before a call. Of an `ignored` one, only the loss of its content is taken back. */
export type Known = (Item & { ignored?: boolean }) | Skipped;

/** One path's change. A side that is missing did not exist. */
export interface Change {
  path: string;
  before?: Item;
  after?: Item;
  /** Why `after` may be somebody else's work, or all that is left of it, so that an undo must keep it. */
  doubt?: string;
  /** Why there is no copy of what replaced `before`. It then has no `after`. */
  uncopied?: string;
  /** The call did not name the path, which merely changed while a command ran. */
  unnamed?: boolean;
}

/** A path that was left alone, and why. */
export type Left = { path: string; why: string };

/** Where a repository's HEAD was: its commit, and the branch unless it was detached. */
export type Head = { commit: string; branch?: string };

/** What one call, undo or redo changed. */
export interface Checkpoint {
  /** Starts with the time at which the call began, and sorts by it. */
  id: string;
  /** When the call ended. */
  ended?: number;
  /** The workspace that it ran in. */
  root: string;
  /** The last entry that the top session had when it began. */
  entry: number;
  /** Whether it ran a program, rather than writing what the model gave it. */
  program?: boolean;
  /** It has what changed between calls while a background job ran, which may as well be the user's work. */
  job?: boolean;
  /** On an undo or a redo: the checkpoints that it takes back. */
  undoes?: string[];
  /** On an undo or a redo: whether it moved the conversation too, away from `entry`. */
  rewinds?: boolean;
  redo?: boolean;
  changes: Change[];
  uncovered: Left[];
  /** The paths that it deleted or emptied, and of which there is no copy. */
  lost?: string[];
  /** The repositories in which it checked out other commits, and where each had been. */
  moves?: { repository: string; from: Head }[];
}

export type Heading = Pick<Checkpoint, 'root' | 'entry' | 'program' | 'job' | 'undoes' | 'rewinds' | 'redo'>;

/** What to look at: some paths with all they hold, others by themselves, and perhaps the whole workspace. */
export interface Reach {
  deep: string[];
  shallow: string[];
  workspace: boolean;
  /** Paths that a command was given. They are looked at whether or not the system reports a change. */
  mentioned?: string[];
}

/** One of the user's prompts, on the branch that goes on. */
export interface TurnSummary {
  /** From 1. */
  turn: number;
  prompt: string;
  /** The files that it changed, and that have not been undone. */
  files: string[];
}

/** What an undo, redo or rewind did, file by file. */
export interface Report {
  session: string;
  /** What was done, in a sentence. */
  summary: string;
  restored: string[];
  removed: string[];
  /** Those of `restored` and `removed` that changed while a command ran, and so may have been somebody's save. */
  duringCommands: string[];
  /** Changed by the agent, but not as it left them any more. */
  kept: Left[];
  /** Could not be put back, for a cause that can be mended before trying again. */
  failed: Left[];
  /** No copy was taken, so whatever happened to them stands. */
  uncovered: Left[];
}
