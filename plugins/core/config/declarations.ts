import type { Plugin } from 'tenon-agent/kernel';

/** A top-level key of the config whose value is text. Setting it loads the plugin that declares it. */
export interface ConfigKey {
  description: string;
  /** Its value may also be a list of texts. */
  list?: boolean;
  /** The environment variable that sets it. */
  env?: string;
  /** An untrusted project may set it, unless the user has. */
  harmless?: boolean;
  /** The file in the home folder that keeps a `SavedChoice` for it, and the command that saves one. */
  saved?: { file: string; command: string };
}

/** An entry in the menu of `tenon config`. It sets one of the plugin's options, or runs one of its commands. */
export type MenuEntry =
  | { label: string; option: string }
  | {
      label: string;
      command: string;
      /** What to ask for each key of the command's input. */
      questions: Record<string, string>;
    };

/**
 * What a plugin declares to the config loader. For built-ins it is in the catalog, so the plugin need not be imported.
 */
export type Declarations = Pick<
  Plugin,
  | 'guard'
  | 'flags'
  | 'harmless'
  | 'additive'
  | 'env'
  | 'trustFiles'
  | 'menu'
  | 'configKeys'
  | 'foreignKeys'
  | 'tenants'
  | 'needsRestart'
  | 'topLevel'
  | 'moduleOptions'
  | 'takesModelObjects'
>;

/** The declarations of several plugins, by what the config calls each. */
export type DeclarationsByKey = Readonly<Record<string, Declarations>>;

declare module 'tenon-agent/kernel' {
  interface Plugin<Options> {
    /** Command-line flags that set options, by option: `{ url: ['--tickets <url>', 'where tickets live'] }`. */
    flags?: Record<string, readonly [flag: string, description: string]>;
    /** It protects the user. An untrusted project cannot remove it, and if it fails to load, tools stay shut. */
    guard?: boolean;
    /**
     * Options that give a project no privileges, and so apply before it is trusted, such as `deny` or
     * `*.contextWindow`.
     */
    harmless?: readonly string[];
    /** Options that are lists of rules. They add up across layers, and no `${VARIABLE}` in them is expanded. */
    additive?: readonly string[];
    /** Environment variables that set options, by option: `{ url: 'TICKETS_URL' }`. They override config files. */
    env?: Record<string, string>;
    /**
     * The project files and folders that the plugin acts on, and that therefore need trust. Paths are relative to any
     * folder of the project.
     */
    trustFiles?: {
      /** These take effect automatically, so Tenon checks them at start-up. */
      atStart?: readonly string[];
      /** The plugin asks `trust.covers` before it uses one. */
      onUse?: readonly string[];
    };
    /** The provider that has this plugin's name runs the models in `modelObjects`. It counts only in the catalog. */
    takesModelObjects?: boolean;
    /** It holds something open, such as a port or a store, so a reload neither adds, changes nor removes it. */
    needsRestart?: boolean;
    /** Its options may stand at the top level of a config, under its name. It counts only in the catalog. */
    topLevel?: boolean;
    /** Options that name modules to import while it runs. A trimmed build cannot do that, so it refuses them. */
    moduleOptions?: readonly string[];
    /** Its entries in the menu of `tenon config`. */
    menu?: readonly MenuEntry[];
    /** Its top-level keys. They are checked before any user's code runs, so they count only in the catalog. */
    configKeys?: Record<string, ConfigKey>;
    /** Keys that give away another agent's config, and the command that imports it. They count only in the catalog. */
    foreignKeys?: { keys: readonly string[]; command: string };
    /**
     * Whether the plugin is set up for each tenant of a server, with or without the host's options. By default, only
     * guards and plugins given as objects are.
     */
    tenants?: boolean | 'without-options';
  }
}
