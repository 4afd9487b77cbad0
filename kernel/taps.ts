import Hook from 'tapable/lib/Hook.js';
import { attribute } from './errors.ts';
import type { AgentEvent } from './events.ts';
import { type HookName, KINDS } from './hooks.ts';
import { castVote } from './permission.ts';
import type { Scope } from './scope.ts';

export interface Tap {
  plugin: string;
  handler(...args: unknown[]): unknown;
  /** Added in a sub-agent's scope, where a vote to allow counts for nothing. */
  restricted: boolean;
  stage: number;
}

/**
 * Where a tap runs among the others of its hook. Lower stages run first, and the default is 0. Any number will do, so
 * `Stage.last + 1` runs after the built-ins. Only compaction, which counts every note, is later still.
 *
 * @example
 * scope.on('approve', answerFromRules, { stage: Stage.early });
 */
export const Stage = { first: -200, early: -100, late: 100, last: 200 } as const;

/** One call of a hook: its further arguments (the scope last), and a list for votes or releases. */
type Firing = { rest: unknown[]; collected: unknown[]; name: HookName; limitMs: number };
type Walk = (taps: readonly Tap[], subject: unknown, firing: Firing) => unknown;

const running = new Set<{ plugin: string; hook: HookName }>();

/**
 * The latest tap that has begun and not answered. If the process has nothing left to wait for, this tap hangs.
 *
 * @example
 * process.on('beforeExit', () => console.error(lastUnanswered()?.plugin));
 */
export const lastUnanswered = (): { plugin: string; hook: HookName } | undefined => [...running].at(-1);

/** A listener that throws, now or later, costs only itself. */
function tell({ plugin, handler }: Tap, event: AgentEvent, scope: Scope): void {
  const report = (error: unknown): void => {
    if (event.type !== 'warning') scope.warn(attribute(error, plugin, 'event').message, error);
  };
  try {
    const pending = handler(event, scope);
    if (pending instanceof Promise) pending.catch(report);
  } catch (error) {
    report(error);
  }
}

/** All that a waterfall passes on is a list or an object, and an object's `content` is a list of parts. */
const shapeOf = (value: unknown): string =>
  Array.isArray(value)
    ? 'a list'
    : Array.isArray(Object(value).content)
      ? '{ content: [parts] }'
      : `a plain ${typeof value}`;

async function ask({ plugin, handler, restricted }: Tap, subject: unknown, firing: Firing): Promise<unknown> {
  const { rest, collected, name, limitMs } = firing;
  const kind = KINDS[name];
  if (kind === 'votes') {
    const vote = await castVote(plugin, limitMs, () => handler(subject, ...rest));
    return void collected.push(restricted && vote.vote === 'allow' ? { ...vote, vote: 'abstain' } : vote);
  }
  const tap = { plugin, hook: name };
  running.add(tap);
  try {
    const value = (await handler(subject, ...rest)) ?? undefined;
    if (kind === 'waterfall' && value !== undefined && shapeOf(value) !== shapeOf(subject))
      throw new Error(`it must return ${shapeOf(subject)}, as it was given, or nothing`);
    if (kind === 'holds' && typeof value === 'function') collected.push(value);
    return kind === 'bail' && value !== undefined ? { value, plugin } : value;
  } catch (error) {
    throw attribute(error, plugin, name);
  } finally {
    running.delete(tap);
  }
}

const tellAll: Walk = (taps, event, { rest }) => {
  for (const tap of taps) tell(tap, event as AgentEvent, rest[0] as Scope);
};

const askAtOnce: Walk = (taps, subject, firing) => Promise.all(taps.map((tap) => ask(tap, subject, firing)));

const askInTurn: Walk = async (taps, subject, firing) => {
  const kind = KINDS[firing.name];
  let passed = subject;
  for (const tap of taps) {
    const value = await ask(tap, passed, firing);
    if (kind === 'bail' && value !== undefined) return value;
    if (kind === 'waterfall' && value !== undefined) passed = value;
  }
  return kind === 'waterfall' ? passed : undefined;
};

/** tapable's own kinds of hook generate code, which workerd and strict pages forbid. This one walks its taps. */
class WalkedHook extends Hook<[subject: unknown, firing: Firing], Tap> {
  readonly #walk: Walk;

  constructor(name: HookName, taps: readonly Tap[]) {
    super(['subject', 'firing'], name);
    this.#walk = KINDS[name] === 'sync' ? tellAll : KINDS[name] === 'votes' ? askAtOnce : askInTurn;
    for (const tap of taps) this.tap({ ...tap, name }, tap.handler);
  }

  override compile({ taps }: { taps: readonly Tap[] }): (subject: unknown, firing: Firing) => unknown {
    return (subject, firing) => this.#walk(taps, subject, firing);
  }
}

/** What the kernel uses of a hook. The package's types do not name tapable, since users do not install it. */
export type Hooked = { readonly taps: readonly Tap[]; call(subject: unknown, firing: Firing): unknown };

export const hookOf = (name: HookName, taps: readonly Tap[]): Hooked => new WalkedHook(name, taps);
