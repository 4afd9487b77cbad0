import type { Awaitable, Context, JsonSchema, Plugin, Scope, Undo } from 'tenon-agent/kernel';
import type { Document } from 'tenon-agent/plugins/state';
import type { Declarations, DeclarationsByKey } from './declarations.ts';

export type { Loader } from 'tenon-agent/kernel';

/** How much a model is asked to reason before it answers. */
export type Thinking = 'off' | 'minimal' | 'low' | 'medium' | 'high' | 'xhigh';

/** The top-level keys of a config. A plugin that declares `configKeys` adds their types by module augmentation. */
export interface AgentKeys {
  /** The model, as `provider/name`. */
  model?: string;
  /** The cheap model for side jobs, such as titles and summaries. Default: `model`. */
  helper?: string;
  /** How long hosts are asked to keep a prompt cached. Default: `short`. */
  cache?: 'none' | 'short' | 'long';
  /** Added to the system prompt. A function is given each run's `context`. */
  instructions?: string | { of(context: Context): Awaitable<string | undefined> }['of'];
  /** Replaces the system prompt. */
  system?: string;
  thinking?: Thinking;
  /** The only tools that may be used. */
  tools?: string[];
}

/** A model that makes its own requests, as the language models of the AI SDK do. */
export interface ModelObject {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<unknown>;
}

/** What a config file holds. */
export interface Config extends Omit<AgentKeys, 'model' | 'helper'> {
  /** `provider/name`, or a language model of the AI SDK. */
  model?: string | ModelObject;
  /** The cheap model for side jobs, such as titles and summaries. Default: `model`. */
  helper?: string | ModelObject;
  /** Presets, files or npm packages to start from. `false` starts from no plugins at all. */
  extends?: string | string[] | false;
  /** By name, path or package: `false` removes a plugin, `true` adds it, an object is its options. */
  plugins?: Record<string, boolean | object | null> | (string | Plugin | readonly [Plugin | string, object])[];
  /** With `false`, nothing is looked for in the project or the home folder. */
  discover?: boolean;
}

/** Where and how an agent runs. A child scope may shadow it, so read it from the calling scope. */
export interface Settings extends AgentKeys {
  cwd: string;
  /** The workspace: the repository that holds `cwd`, or else `cwd`. */
  root: string;
  /** Further folders that count as the workspace. */
  addDirs: string[];
  /** The user's own home folder: what `~` means. */
  userHome: string;
  env: Readonly<Record<string, string | undefined>>;
  /** API keys by provider, given by the program. They override those in the environment. */
  keys: Readonly<Record<string, string>>;
  /** Whether to look for instructions, skills and the like in the project and the home folder. */
  discover: boolean;
  /** Whether the project may run code, name endpoints and allow things. */
  trusted: boolean;
  /** Whether questions that ask for confirmation are answered yes. */
  yes: boolean;
}

/** The keys of a command that must be known before its plugin is imported. */
export type CommandMark = 'standalone' | 'frontEnd' | 'protocol' | 'despiteBrokenConfig' | 'savesConfig';

/** What is known of a built-in plugin without importing it. */
export interface CatalogEntry extends Declarations {
  load(): Promise<{ default: Plugin }>;
  /** The names it adds to `services`, `commands`, `providers` and any other registry. */
  adds: Record<string, readonly string[]>;
  /** In a trimmed build, how a plugin of the user's own was given. */
  origin?: 'file' | 'object';
  /** The names of its commands that have each mark. */
  marked?: Partial<Record<CommandMark, readonly string[]>>;
}

/** A flag that applies to every command. `required` means that it takes a value. */
export type GlobalFlag = { long?: string; short?: string; description: string; required: boolean };

/** Starts further agents the way this one was started, with the same flags. */
export interface Launcher {
  /** A root scope with that folder's own config, trust and plugins. The caller disposes it. */
  start(place: { cwd: string; addDirs: string[]; onWarning(message: string): void }): Promise<Scope>;
}

/** What the command line or the SDK hands to the `config` plugin. */
export interface Launch extends Partial<Pick<Settings, 'root' | 'addDirs' | 'keys' | 'yes'>> {
  /** Tenon's version. */
  version: string;
  cwd: string;
  env: Settings['env'];
  /** The default for `discover`. */
  discover: boolean;
  /** Trusts the project for this run. */
  trust?: boolean;
  /** A config file to put above the project's. It is trusted. */
  file?: string;
  /** Why the config could not be loaded. It is set when a command starts without the config, in order to repair it. */
  failure?: string;
  /** The highest layers: flags, or the SDK's options. Paths in one are relative to `dir`, or else to the workspace. */
  overrides: { source: string; config: Config; dir?: string }[];
  catalog: Readonly<Record<string, CatalogEntry>>;
  /** What each built-in command does, by name. */
  summaries?: Readonly<Record<string, string>>;
  /** On the command line, the flags that apply to every command. */
  flags?: readonly GlobalFlag[];
  presets: Readonly<Record<string, readonly string[]>>;
  /**
   * Replaces the preset and all config files. A trimmed build gives its built-in config here, and a tenant its host's.
   */
  baseLayers?: ConfigLayer[];
  /**
   * The modules that users' files get for `import 'tenon-agent'` and the like, so that they need no install of their
   * own.
   */
  modules(): Promise<Record<string, unknown>>;
}

/** The config from one source, in one shape: `plugins` is a map, whose keys are names or absolute paths. */
export interface ConfigLayer {
  source: string;
  /** Where the packages it names are looked for. */
  dir: string;
  config: AgentKeys & { discover?: boolean; plugins: Record<string, boolean | Record<string, unknown>> };
  /** Plugins that were given as objects, by name. */
  inline?: Record<string, Plugin>;
  /** The plugins whose options it keeps beside `removed: true`. They may have been uninstalled. */
  removed?: string[];
  /** The preset it extends, if it names one. */
  preset?: string | false;
  /** `run` means that it was given for this run, by `--config`, the environment, flags or the SDK's options. */
  level?: 'project' | 'run';
}

/** The values that a command has saved for a top-level key: one for everywhere, and one for each workspace. */
export type SavedChoice = { everywhere?: string | string[]; projects: Record<string, string | string[]> };

/** Which config file a change is saved in. */
export type SavedIn = 'user' | 'project';

/** The `config` service, which tells where each value came from and saves changes. */
export interface ConfigService {
  /** What the project's config asked for but did not get, because the project is not trusted. */
  readonly skipped: readonly string[];
  /** The layers, lowest priority first. */
  readonly layers: readonly ConfigLayer[];
  /** The result of merging the layers. */
  merged(): ConfigLayer['config'];
  /** What the built-ins declare, and the user's own plugins that have been imported so far. */
  readonly declarations: DeclarationsByKey;
  /** The file, `environment` or `flags` that set the value at `path`, or that put `item` in the list there. */
  sourceOf(path: readonly string[], item?: unknown): string | undefined;
  /** The config file that `save` changes. It may not be there yet. */
  fileOf(where: SavedIn): string;
  /** What a config file may hold, with the options of the built-ins and of `others`, by their keys. */
  schema(others?: Record<string, Plugin>): Promise<JsonSchema>;
  /** Where the choices for a top-level key are kept. The key must be declared with `saved`. */
  saved(key: string): Document<SavedChoice>;
  /** Records a layer below those that were named for this run. The caller puts it into effect. */
  insert(layer: ConfigLayer): Undo;
  /** Has running agents reload at their next turn. Call it when the user has installed or activated something. */
  markChanged(where: SavedIn): Promise<void>;
  /** Changes one value in a config file, keeping its comments; `undefined` removes it. Returns the file. */
  save(where: SavedIn, path: readonly string[], change: (current: unknown) => unknown, file?: string): Promise<string>;
}

/** The user's trust in the project. For what takes effect at start-up, read `settings.trusted` instead. */
export interface Trust {
  /** Trusts the project in its current state. Returns the files that are now trusted. */
  grant(): Promise<string[]>;
  /** The files that trust would newly allow, and a `grant` of them as they were at this moment. */
  review(): Promise<{ files: string[]; grant(): Promise<string[]> }>;
  revoke(): Promise<void>;
  /**
   * Whether a project file or folder is unchanged since it was trusted. Check this before giving a skill or script
   * privileges.
   */
  covers(path: string): Promise<boolean>;
  /** Keeps a trusted project trusted after a change to `path` that the user asked for. */
  accept(path: string): Promise<void>;
}

/** A plugin that the config asks for, read and not yet set up. */
export interface PlannedPlugin {
  /** What the config calls it. */
  key: string;
  plugin: Plugin;
  /** Where it was imported from, unless it is built in or was given as an object. */
  file?: string;
  /** As written, with `${VARIABLES}` in place. */
  options: boolean | Record<string, unknown>;
  importMs: number;
}

/** The result of loading a plugin. One that is not loaded has a `problem`. */
export interface StartedPlugin extends Partial<PlannedPlugin> {
  key: string;
  scope?: Scope;
  setupMs?: number;
  problem?: string;
  /** Whether it declares `guard` or taps a guard's hook. For a plugin that is not loaded, this means that it might. */
  guard: boolean;
}

/** How the plugins of further layers are loaded. */
export interface Extension {
  /** No session has begun, so a plugin that is running may be set up again with other options, or removed. */
  atStart: boolean;
  /** The plugins from files and packages that are running stay, and no such file is read. */
  keepsCode?: boolean;
  /** Whether their taps count for a call from this scope. */
  inForce(caller: Scope): boolean;
}

/** What a reload did to one plugin. A `problem` is a sentence for the user; a reload that fails has only that. */
export type ReloadResult = {
  name: string;
  change?: 'added' | 'removed' | 'reloaded' | 'needs a restart';
  problem?: string;
};

declare module 'tenon-agent/kernel' {
  interface Services {
    launch: Launch;
    launcher: Launcher;
    settings: Settings;
    config: ConfigService;
    trust: Trust;
    /** Provided only in a tenant's scope. */
    tenant: { id: string };
  }

  interface Loader {
    /** What `loadAll` would load, with these built-ins besides. Throws if one cannot be read. Sets nothing up. */
    plan(extra: readonly string[]): Promise<PlannedPlugin[]>;
    /** Reads a plugin from a path or a package, as seen from the folder `from`. Throws if it is not fit to load. */
    inspect(key: string, from: string): Promise<Plugin>;
    /** The options that a new start would give a loaded plugin. Nothing that is in force changes. */
    optionsOnDisk(key: string): Promise<unknown>;
    /** Every plugin that has been loaded or set aside so far. */
    started(): StartedPlugin[];
    /** Reads the config again, and the user's own plugins or the one named. Call it between turns. */
    reload(name?: string): Promise<ReloadResult[]>;
    /**
     * Reloads if the user has changed something through Tenon, in any process, and warns `caller` of what failed. A
     * front end calls it between turns.
     */
    refresh(caller: Scope): Promise<void>;
    /**
     * Loads the plugins that trusted layers name into `target`, and returns their scopes. Disposing of `target` undoes
     * it all. One that fails is named and left out. Another call for the same `target` replaces them, and leaves running
     * those that have not changed.
     */
    extend(target: Scope, layers: readonly ConfigLayer[], how: Extension): Promise<Scope[]>;
    /** For a layer that is skipped as untrusted. If it would filter messages, this blocks them all in `target`. */
    withhold(target: Scope, layer: ConfigLayer): Promise<void>;
    /** Loads the configured plugins, then runs the steps in the `afterLoad` registry. */
    loadAll(): Promise<void>;
    /** The plugins that were loaded from files and packages, by their key in the config. */
    external(): Record<string, Plugin>;
    /** Imports a user's file or package, TypeScript too, as seen from the folder `from`. */
    import(specifier: string, from: string): Promise<unknown>;
  }

  interface Registries {
    /** The models that the config gave as objects, by the ids that stand for them. */
    modelObjects: { name: string; model: ModelObject };
    /** Steps that run once all the configured plugins are loaded. They get the root scope. */
    afterLoad: { name: string; run(scope: Scope): Promise<void> };
    /**
     * A plugin that is listed here is not set up again when its options change: the object that its `setup` was given
     * is updated instead. Its steps get the root scope. `run` applies the options, and fails the reload if it throws;
     * then it is called again, with `undoing` and the old ones. `commit` is called only once a reload has succeeded,
     * so that is where to read files again.
     */
    onReload: { name: string; run?(scope: Scope, how: { undoing: boolean }): unknown; commit?(scope: Scope): unknown };
  }
}
