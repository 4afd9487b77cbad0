import type { Part, Scope } from 'tenon-agent/kernel';
import type { Note, Turn } from 'tenon-agent/plugins/loop';

/** The kinds of file that users write for an agent. */
export type ResourceKind = 'instructions' | 'skills' | 'commands' | 'agents' | 'personas' | 'scripts';

/**
 * How far a file is trusted. A `stranger` file comes from an untrusted project, and may be read but must get no
 * privileges.
 */
export type TrustLevel = 'user' | 'trusted' | 'stranger';

/** A further folder to look in, such as a persona's. It counts in the scope it was added to, even without `discover`. */
export interface ResourceRoot {
  /** Its skills and commands also answer to `/name:skill`. */
  name: string;
  path: string;
  trust: TrustLevel;
  /** Where each kind is, as files or folders from `path`. Default: the folder named as the kind is. */
  paths?: Partial<Record<ResourceKind, readonly string[]>>;
  /** Servers by name, besides those in its `.mcp.json` and `.lsp.json`. */
  servers?: { mcp?: Record<string, unknown>; lsp?: Record<string, unknown> };
  /** What `${NAME}` stands for in its templates. `CLAUDE_PLUGIN_ROOT` is `path`. */
  variables?: Record<string, string>;
}

/** A file or folder, and where it came from. */
export interface ResourceFile {
  /** Absolute, with links left as they are. */
  path: string;
  trust: TrustLevel;
  level: 'root' | 'project' | 'home';
  /** The folder that an untrusted file's links and imports may not leave. */
  within: string;
  root?: ResourceRoot;
}

/** A file or folder with its name, without `.md`. In a subfolder, the name is `folder:name`. */
export type NamedResource = ResourceFile & { name: string };

/** A Markdown file, split into its front matter and its body. */
export interface Markdown {
  /** The front matter, with its keys as written. */
  data: Record<string, unknown>;
  body: string;
  /** Whether the YAML was invalid and had to be repaired. */
  mended: boolean;
}

/** Reads front matter however it is spelled: `allowed-tools`, `allowedTools`, or a key of `metadata`. */
export interface FrontMatterFields {
  raw(key: string): unknown;
  text(key: string): string | undefined;
  /** From a list, or from text split at commas, and at spaces too if asked. Nothing splits inside brackets. */
  list(key: string, separators?: 'commas' | 'spaces'): string[] | undefined;
  /** Throws if it is neither a yes nor a no. */
  flag(key: string): boolean | undefined;
}

/** What has come up since the last request: the user's words, and the real paths named there or touched by a tool. */
export type TurnContext = { text: string; paths: readonly string[] };

/** When something applies: path globs, relative to `base` or the workspace's root, and whole words or phrases. */
export type Condition = { paths?: readonly string[]; keywords?: readonly string[]; base?: string };

/** Caches values computed from files, from one run to the next. */
export interface Cache<Value> {
  /** What was kept under `key`, if the file's `stamp` is still the same. */
  get(key: string, stamp: string): Value | undefined;
  set(key: string, stamp: string, value: Value): Value;
  /** Stores the entries that were read or set, and drops the rest. */
  save(): void;
}

/** The `resources` service, which finds and reads the files that users write for an agent. */
export interface Resources {
  /** What `${NAME}` stands for in a root's or a skill's files: its folder, one for its data, and its own variables. */
  variables(scope: Scope, owner: Pick<ResourceRoot, 'name' | 'path' | 'variables'>): Record<string, string>;
  /** The project from `cwd` upwards, then the home folder. None without `discover`. */
  bases(scope: Scope): ResourceFile[];
  /** The folders that hold a kind, highest priority first: roots, the project from `cwd` upwards, then home. */
  places(scope: Scope, kind: ResourceKind): ResourceFile[];
  /** The package's own folder of a kind. A trimmed build has none. */
  shipped(kind: ResourceKind): Promise<ResourceFile | undefined>;
  /**
   * The folders directly in those places, as for personas and scripts. If two have the same name, the higher priority
   * wins, but those of roots are all listed.
   */
  folders(scope: Scope, kind: ResourceKind): NamedResource[];
  /** The Markdown files in and below those places, highest priority first. Names may repeat. */
  files(scope: Scope, kind: ResourceKind): NamedResource[];
  /** Returns the real path. Throws if it does not exist, or if an untrusted link leads outside its folder. */
  real(scope: Scope, place: ResourceFile): string;
  /** Whether a file may be given privileges: it is the user's own, or is unchanged since they trusted the project. */
  isTrusted(scope: Scope, place: ResourceFile): Promise<boolean>;
  /** Decodes bytes in the same way as `read`. */
  decode(bytes: Uint8Array): string;
  /** A file's text, with LF line ends. Throws as `real` does, and if it is not text or is over 1 MiB. */
  read(scope: Scope, file: ResourceFile): Promise<string>;
  /** Splits off the front matter. Throws, naming the cause, if that is not YAML and cannot be mended. */
  parse(text: string): Promise<Markdown>;
  fields(data: Record<string, unknown>): FrontMatterFields;
  /** Reads the file at `path`, which `from` mentions, as a tool call that asks nobody. Throws if it is refused. */
  include(scope: Scope, from: ResourceFile, path: string, signal: AbortSignal): Promise<Part[]>;
  /**
   * The files that a text imports with `@path`, and those that they import, apart from those in `seen`, which it adds
   * to. One that `include` refuses, or that is past a limit, is reported and skipped.
   */
  imports(
    scope: Scope,
    from: ResourceFile & { text: string },
    seen: Set<string>,
    signal: AbortSignal,
  ): Promise<ImportedFile[]>;
  /** The words that run a script, going by its extension. Any other file runs by its own first line. */
  programFor(file: string): Promise<[string, ...string[]]>;
  /**
   * Maps each file's text through `make`. The result must be plain data, and is cached until the file changes. A file
   * that cannot be read, or for which `make` throws, is reported and skipped.
   */
  digest<File extends ResourceFile, Value>(
    scope: Scope,
    kind: ResourceKind,
    files: readonly File[],
    make: (text: string, file: File) => Promise<Value>,
  ): Promise<{ file: File; value: Value }[]>;
  cache<Value>(scope: Scope, name: string): Cache<Value>;
  /** Warns that files are left out, and why. Each is named once. */
  report(scope: Scope, problems: readonly Problem[]): void;
  /**
   * Takes items with the highest priority first. Where several roots have one name, the first keeps it, the others get
   * `root:name`, and the user is told once. `what` is the kind of item, such as `skill`.
   */
  tellApart<Item extends { name: string }>(
    scope: Scope,
    what: string,
    items: readonly Item[],
    rootOf: (item: Item) => ResourceRoot | undefined,
  ): Item[];

  /** The words and paths that have come up since the last request. Call it from a `context` handler. */
  turnContext(scope: Scope, turn: Turn): TurnContext;
  meets(scope: Scope, condition: Condition, turnContext: TurnContext): Promise<boolean>;
  /** `notes`, and a notice for each standing note whose key starts with `prefix` and that is no longer among them. */
  withdrawing(scope: Scope, prefix: string, notes: Note[]): Note[];
}

/** A file that could not be used, and the reason. */
export type Problem = { path: string; cause: string };

declare module 'tenon-agent/kernel' {
  interface Services {
    resources: Resources;
  }

  interface Registries {
    roots: ResourceRoot;
  }
}

/** A file that the one at the path `from` imports as `@mention`. */
export type ImportedFile = { path: string; text: string; from: string; mention: string };
