import { UsageError } from './errors.ts';
import type { Schema } from './schema.ts';
import type { Scope, Services } from './scope.ts';

/** A feature: a name, what it needs, and a `setup` that registers what it adds. */
export interface Plugin<Options = unknown, Given = unknown> {
  name: string;
  /** The version of the plugin API that it was written for. Under another it is refused. */
  api?: number;
  options?: Schema<Options, Given>;
  /** Services that are loaded before it, and that it takes with `scope.get`. */
  needs?: readonly (keyof Services)[];
  /** Services that it takes with `scope.load` when it first has a use for them. A trimmed build takes them along. */
  needsLater?: readonly (keyof Services)[];
  /** Services that it can do without, and takes with `scope.find` or `scope.tryLoad`. Nothing is added for them. */
  uses?: readonly (keyof Services)[];
  provides?: readonly (keyof Services)[];
  setup(scope: Scope, options: Options): unknown;
}

/**
 * The version of the plugin API. It goes up only when plugins written for the one before would break.
 *
 * @example
 * export default definePlugin({ name: 'tickets', api: 1, setup() {} });
 */
export const API_VERSION = 1;

/**
 * Throws if the plugin says that it was written for another version of the API.
 *
 * @example
 * checkApi({ name: 'tickets', api: 2, setup() {} }); // throws a UsageError
 */
export function checkApi({ name, api = API_VERSION }: Plugin): void {
  if (String(api) === String(API_VERSION)) return;
  const older = api > API_VERSION ? 'Tenon' : 'the plugin';
  throw new UsageError(
    `plugin "${name}" is written for version ${api} of the plugin API, and this is version ${API_VERSION}; update ${older}`,
  );
}

/**
 * Describes a plugin, and infers its options' type from their schema.
 *
 * @example
 * export default definePlugin({ name: 'careful', setup: (scope) => scope.on('permission', () => ({ vote: 'ask' })) });
 */
export const definePlugin = <Options = Record<string, unknown>, Given = unknown>(
  plugin: Plugin<Options, Given>,
): Plugin<Options, Given> => plugin;
