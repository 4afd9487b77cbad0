import { didYouMean, messageOf, type Scope } from 'tenon-agent/kernel';
import { asList, isMap, looseName, parseData } from 'tenon-agent/lib';
import type { ResourceFile } from 'tenon-agent/plugins/resources';
import { fromJiva, isJivaList } from './jiva.ts';
import type { HookSet } from './types.ts';

export const EVENTS = [
  ...['PreToolUse', 'PostToolUse', 'PostToolUseFailure', 'PermissionRequest', 'UserPromptSubmit'],
  ...['Stop', 'SubagentStart', 'SubagentStop', 'SessionStart', 'SessionEnd', 'PreCompact', 'PostCompact'],
] as const;
export type EventName = (typeof EVENTS)[number];

/** Claude Code has these too. They are read and listed, and never fire. */
const OTHERS =
  'Setup UserPromptExpansion PermissionDenied PostToolBatch Notification MessageDisplay TaskCreated TaskCompleted StopFailure TeammateIdle InstructionsLoaded ConfigChange CwdChanged DirectoryAdded FileChanged WorktreeCreate WorktreeRemove Elicitation ElicitationResult'.split(
    ' ',
  );

/** The type of each key of a handler. A schema library would take longer to load than twenty personas do. */
const TYPES = {
  type: 'string',
  command: 'string',
  prompt: 'string',
  if: 'string',
  async: 'boolean',
  asyncRewake: 'boolean',
  once: 'boolean',
  inTurn: 'boolean',
};

type HandlerKeys = {
  type?: string;
  command?: string;
  prompt?: string;
  if?: string;
  async?: boolean;
  asyncRewake?: boolean;
  once?: boolean;
  /** Set if it runs only after the hooks before it have finished. */
  inTurn?: boolean;
  args?: string[];
  timeout?: number;
};

function keysOf(given: unknown): HandlerKeys {
  if (typeof given === 'string') return { command: given };
  if (!isMap(given)) throw new Error('each hook must be { "type", "command" }');
  const typed = Object.entries(TYPES).filter(([key]) => given[key] !== undefined);
  for (const [key, type] of typed) if (typeof given[key] !== type) throw new Error(`${key}: expected ${type}`);
  const { args } = given;
  if (args !== undefined && !(Array.isArray(args) && args.every((arg) => typeof arg === 'string')))
    throw new Error('args: expected a list of strings');
  const timeout = given.timeout === undefined ? undefined : Number(given.timeout);
  if (timeout !== undefined && !(timeout > 0 && timeout < Infinity))
    throw new Error('timeout: expected a number of seconds above 0');
  return { ...Object.fromEntries(typed.map(([key]) => [key, given[key]])), args, timeout };
}

export type HookHandler = HandlerKeys & {
  set: HookSet;
  event: string;
  matcher: string;
  matches(names: readonly string[]): boolean;
  /** Why it cannot run. It then counts as a hook that crashed. */
  fault?: string;
};

function matcherOf(matcher: string): HookHandler['matches'] {
  if (matcher === '' || matcher === '*') return () => true;
  if (/^[\w\-,| ]+$/.test(matcher)) {
    const listed = matcher.split(/[|,]/).map((name) => name.trim().toLowerCase());
    return (names) => names.some((name) => listed.includes(name.toLowerCase()));
  }
  const pattern = new RegExp(matcher);
  return (names) => names.some((name) => pattern.test(name));
}

const faulty = (set: HookSet, event: string, fault: string): HookHandler => ({
  set,
  event,
  fault,
  matcher: '',
  matches: () => true,
});

async function handlersOf(set: HookSet, event: string, group: unknown): Promise<HookHandler[]> {
  if (!isMap(group)) throw new Error('each entry must be { "matcher", "hooks": [{ "type", "command" }] }');
  const matcher = [group.matcher ?? ''].flat().join('|').trim();
  const matches = matcherOf(matcher);
  const handlers: HookHandler[] = [];
  for (const given of [group.hooks ?? group].flat()) {
    const keys = keysOf(given);
    const type = keys.type?.toLowerCase() ?? 'command';
    const known = type === 'command' || type === 'prompt';
    const fault = !known ? `hooks of type "${type}" are not run` : keys[type] ? undefined : `it has no ${type}`;
    handlers.push({ ...keys, type, set, event, matcher, matches, fault });
  }
  return handlers;
}

/** What each file held when it was last whole. Keyed by the `state` service, so that each tenant has its own. */
const lastWhole = new WeakMap<object, Map<string, unknown>>();

/** A file that was saved only in part, which may leave it empty, keeps the hooks that it had. */
async function dataIn(scope: Scope, file: ResourceFile): Promise<unknown> {
  const [resources, state] = [scope.get('resources'), scope.get('state')];
  const known = lastWhole.get(state) ?? new Map<string, unknown>();
  lastWhole.set(state, known);
  try {
    if (file.trust === 'trusted' && !(await resources.isTrusted(scope, file)))
      throw new Error('it has changed since this project was trusted (to allow it, run: tenon trust)');
    const text = await resources.read(scope, file);
    if (!text.trim() && known.has(file.path)) throw new Error('it is empty (to have no hooks, delete it)');
    return known.set(file.path, await parseData(file.path, text)).get(file.path);
  } catch (error) {
    if (!known.has(file.path)) throw error;
    scope.warn(`${file.path}: ${messageOf(error)}. Its hooks stay as they were.`);
    return known.get(file.path);
  }
}

async function eventsOf(scope: Scope, set: HookSet): Promise<Record<string, unknown>> {
  const { file, hooks } = set;
  const data = file ? await dataIn(scope, file) : hooks;
  if (isMap(data) && data.disableAllHooks === true) return {};
  if (isMap(data) && data.modules)
    scope.warn(
      `${set.name}: its mod (${data.modules}) is not run, because that is code for Claude Code's own process.`,
    );
  const events =
    (isMap(data) && (data.hooks || /settings(\.local)?\.json$/.test(file?.path ?? '')) ? data.hooks : data) ?? {};
  if (isMap(events)) return events;
  if (isJivaList(events)) return fromJiva(scope, set, events);
  throw new Error('it must be { "hooks": { "PreToolUse": […] } }');
}

/**
 * Parses a set of hooks, and never throws. An unreadable hook that may have been a guard becomes a guard that fails.
 */
export async function parseSet(scope: Scope, set: HookSet): Promise<HookHandler[]> {
  const handlers: HookHandler[] = [];
  const known = [...EVENTS, ...OTHERS];
  try {
    for (const [key, groups] of Object.entries(await eventsOf(scope, set))) {
      if (['description', '$schema', 'modules'].includes(key)) continue;
      const event = known.find((name) => looseName(name) === looseName(key));
      if (!event) {
        const hint = didYouMean(key, known);
        if (hint.includes('PreToolUse')) throw new Error(`there is no event "${key}".${hint}`);
        scope.warn(`${set.name}: there is no event "${key}", so its hooks are not run.${hint}`);
        continue;
      }
      for (const group of asList(groups))
        handlers.push(
          ...(await handlersOf(set, event, group).catch((error) => [faulty(set, event, messageOf(error))])),
        );
    }
  } catch (error) {
    handlers.push(faulty(set, 'PreToolUse', messageOf(error)));
  }
  for (const { event, fault } of handlers.filter(({ fault }) => fault)) {
    const cost =
      event === 'PreToolUse' ? 'The tools it guards stay shut until it is mended or removed' : 'It is left out';
    scope.warn(`${set.name}: a ${event} hook cannot run: ${fault}. ${cost}.`);
  }
  return handlers.filter(({ event, fault }) => !fault || event === 'PreToolUse');
}
