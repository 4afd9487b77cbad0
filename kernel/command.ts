import type { Schema } from './schema.ts';
import type { Scope } from './scope.ts';
import type { Awaitable } from './wait.ts';

/** Written once, for the command line, slash commands and remote callers. */
export interface Command<Input = unknown, Data = unknown> {
  /** One word, or several for a subcommand: `session list`. */
  name: string;
  description: string;
  /** The heading that it stands under in `tenon --help`: one of Tenon's, or a new one. */
  group?: string;
  /** An object schema. On the command line each key is a flag, unless it is named in `args`. */
  input?: Schema<Input>;
  /** The keys that are given by position, in order. If the last is an array, it takes the rest. */
  args?: readonly string[];
  /** Flags that it does not declare become words of the last of `args`, which must be an array. */
  takesAnyFlag?: boolean;
  /** A built-in that works on the config itself: the command line runs it without the configured plugins. */
  standalone?: boolean;
  /** A built-in that finds or repairs faults in the config, and so starts without it if it does not load. */
  despiteBrokenConfig?: boolean;
  /** A built-in that changes a config file. A trimmed build has none, and so does not offer it. */
  savesConfig?: boolean;
  /** It starts a front end, so only the command line runs it. It is no slash command, and cannot be called remotely. */
  frontEnd?: boolean;
  /** It speaks a protocol on stdin and stdout, through the `channel` service. All other output goes to stderr. */
  protocol?: boolean;
  /** It runs until it is told to stop, so a signal is its ordinary end and not an interruption. */
  endless?: boolean;
  run(input: Input, context: { scope: Scope; signal: AbortSignal }): Awaitable<Data>;
  /** The data as plain text for a person. Without it only `--json` prints anything. */
  show?(data: Data): string;
  /** The exit status that this data calls for. Default: 0. */
  exitCode?(data: Data): number;
}

/**
 * Describes a command, and infers the types of its input and its data.
 *
 * @example
 * scope.commands.add(defineCommand({ name: 'hello', description: 'Say hello', run: () => 'Hello', show: String }));
 */
export const defineCommand = <Input, Data>(command: Command<Input, Data>): Command<Input, Data> => command;
