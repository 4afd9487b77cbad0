import type { Scope, ToolCall } from 'tenon-agent/kernel';
import type { Note } from 'tenon-agent/plugins/loop';
import { type EventName, type HookHandler, parseSet } from './parse.ts';
import { capped, type HookContext, type HookResult, runHook } from './run.ts';
import { transcriptOf } from './transcript.ts';
import type { HookSet } from './types.ts';

const parsed = new WeakMap<HookSet, Promise<HookHandler[]>>();

/** Each set is read only once, so editing its file during a session has no effect until a reload. */
export async function handlersIn(scope: Scope, sets: readonly HookSet[]): Promise<HookHandler[]> {
  for (const set of sets) if (!parsed.has(set)) parsed.set(set, parseSet(scope, set));
  return (await Promise.all(sets.map((set) => parsed.get(set) ?? []))).flat();
}

/** `names` is what matchers are tried on; without it, they are ignored. `call` is what `if` is tried on. */
export type HookFiring = Omit<HookContext, 'scope' | 'transcript'> & {
  names?: readonly string[];
  call?: ToolCall;
  sets?: readonly HookSet[];
  /** Waited for before any hook runs. */
  after?: Promise<unknown>;
};

/** Runs the hooks of one session, and keeps what they have for the model until its next turn. */
export class HookRunner {
  readonly scope: Scope;
  readonly sets: () => HookSet[];
  /** Of the run in progress. */
  signal: AbortSignal | undefined;
  #notes: Note[] = [];
  #halt: string | undefined;
  readonly #transcript: () => string;
  readonly #spent = new WeakSet<HookHandler>();

  constructor(scope: Scope, sets: () => HookSet[]) {
    this.scope = scope;
    this.sets = sets;
    this.#transcript = transcriptOf(scope);
  }

  /** Runs the matching hooks concurrently, and returns the results of those that are awaited. */
  async fire(event: EventName, { names, call, after, sets = this.sets(), ...rest }: HookFiring): Promise<HookResult[]> {
    const occasion = { signal: this.signal, ...rest, scope: this.scope, transcript: this.#transcript };
    const pending: Promise<HookResult>[] = [];
    for (const handler of await handlersIn(this.scope, sets)) {
      if (handler.event !== event || this.#spent.has(handler) || (names && !handler.matches(names))) continue;
      if (handler.if && !(call && (await this.#meets(handler.if, call)))) continue;
      await after;
      if (handler.inTurn) await Promise.all(pending);
      const running = runHook(handler, occasion).then((said) => {
        if (handler.once && !said.failed && !said.blocked) this.#spent.add(handler);
        return said;
      });
      if (handler.async || handler.asyncRewake)
        running.then(({ blocked, output }) => this.tell(blocked ?? output.hookSpecificOutput?.additionalContext));
      else pending.push(running);
    }
    const all = await Promise.all(pending);
    for (const { handler, output } of all)
      if (output.continue === false)
        this.#halt =
          `A ${event} hook of ${handler.set.name} stopped the run. ${capped(output.stopReason ?? '')}`.trim();
    return all;
  }

  /** Whether a call matches a hook's `if` rule. If that cannot be determined, the hook runs. */
  async #meets(rule: string, { name, input }: ToolCall): Promise<boolean> {
    const { scope } = this;
    try {
      const declared = (await scope.tools.get(name)?.effects?.(input, scope)) ?? [];
      const effects = await scope.waterfall('effects', declared);
      return scope.get('policy').matches([rule], { name, input, effects }, scope);
    } catch {
      return true;
    }
  }

  tell(text: string | undefined): void {
    if (text) this.#notes.push({ text: capped(text) });
  }

  /** Returns and clears the reason why a hook has stopped the run. */
  halted(): string | undefined {
    const halt = this.#halt;
    this.#halt = undefined;
    return halt;
  }

  takeNotes(): Note[] {
    return this.#notes.splice(0);
  }
}
