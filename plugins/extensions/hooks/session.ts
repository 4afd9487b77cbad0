import { type Scope, textOf } from 'tenon-agent/kernel';
import type { Note, Run } from 'tenon-agent/plugins/loop';
import type { AssistantMessage, UserMessage } from 'tenon-agent/plugins/models';
import { capped, type HookResult } from './run.ts';
import { HookRunner } from './runner.ts';
import { ToolHooks } from './tools.ts';
import type { HookSet } from './types.ts';

const contextOf = (all: HookResult[]): string =>
  all
    .map(({ text, output }) => capped(output.hookSpecificOutput?.additionalContext ?? text ?? ''))
    .filter(Boolean)
    .join('\n');

/** Fires the hooks for a session's lifecycle events. `host` outlives the session. */
export class SessionHooks {
  readonly tools: ToolHooks;
  readonly #runner: HookRunner;
  readonly #host: Scope;
  readonly #isSubagent: boolean;
  /** What each set's SessionStart hooks had for the model. */
  readonly #openings = new WeakMap<HookSet, string>();
  #sentBack: Run | undefined;
  #lastSets: HookSet[] | undefined;

  constructor(host: Scope, scope: Scope, sets: () => HookSet[]) {
    this.#host = host;
    this.#runner = new HookRunner(scope, sets);
    this.tools = new ToolHooks(this.#runner);
    const session = scope.find('session');
    this.#isSubagent = session?.top !== session;
  }

  /**
   * Runs the SessionStart hooks. A set that is added during the session, as by a persona, runs its own at that point.
   */
  async #open(): Promise<void> {
    const runner = this.#runner;
    const { scope } = runner;
    if (!this.#lastSets && !this.#isSubagent) scope.onDispose(() => this.#end());
    this.#lastSets = runner.sets();
    const source = scope.find('session')?.entries.some(({ type }) => type === 'assistant') ? 'resume' : 'startup';
    const fresh = this.#lastSets.filter((set) => !this.#openings.has(set));
    await Promise.all(
      fresh.map(async (set) => {
        const all = this.#isSubagent
          ? await runner.fire('SubagentStart', { sets: [set], input: this.#agent() })
          : await runner.fire('SessionStart', { sets: [set], names: [source], input: { source } });
        for (const { blocked } of all) if (blocked) scope.warn(`${set.name}: ${blocked}`);
        // If the hooks give no text on a resume, the text that they gave at start-up still applies.
        const text = contextOf(all) || (scope.find('session')?.transcript.notes.get(`hook:${set.name}`)?.text ?? '');
        this.#openings.set(set, text);
      }),
    );
  }

  #agent = (): object => ({ agent_id: this.#runner.scope.find('session')?.id });

  #end(): Promise<unknown> {
    const firing = { sets: this.#lastSets, names: ['other'], input: { reason: 'other' } };
    return this.#runner.fire('SessionEnd', { ...firing, owner: this.#host, signal: undefined });
  }

  async input(message: UserMessage, signal: AbortSignal): Promise<void> {
    const runner = this.#runner;
    runner.signal = signal;
    runner.halted();
    await this.#open();
    if (this.#isSubagent) return;
    const all = await runner.fire('UserPromptSubmit', { input: { prompt: textOf(message.content.slice(0, 1)) } });
    const refusal = all.find(({ blocked }) => blocked);
    const reason = refusal
      ? `A hook of ${refusal.handler.set.name} refused the prompt: ${refusal.blocked}`
      : runner.halted();
    if (reason) throw Object.assign(new Error(reason), { exitCode: 1 });
    runner.tell(contextOf(all));
  }

  notes(): Note[] {
    const runner = this.#runner;
    const halt = runner.halted();
    if (halt) throw Object.assign(new Error(halt), { exitCode: 1 });
    const added = runner.scope.registry('hookSets');
    const standing = runner.sets().map((set): Note => {
      return { key: `hook:${set.name}`, text: this.#openings.get(set) ?? '', rebuilds: added.get(set.name) && true };
    });
    return [...standing, ...runner.takeNotes()];
  }

  async stop(reply: AssistantMessage, run: Run): Promise<string | undefined> {
    const runner = this.#runner;
    const input = { stop_hook_active: this.#sentBack === run, last_assistant_message: reply.text };
    const all = await (this.#isSubagent
      ? runner.fire('SubagentStop', { input: { ...input, ...this.#agent() } })
      : runner.fire('Stop', { input }));
    const halt = runner.halted();
    if (halt) return void runner.scope.warn(halt);
    const reasons = all.flatMap(({ blocked }) => blocked ?? []).join('\n');
    if (!reasons) return undefined;
    this.#sentBack = run;
    return reasons;
  }

  /** Hooks that run between runs belong to no run. */
  idle(): void {
    this.#runner.signal = undefined;
  }

  compaction(
    event: 'PreCompact' | 'PostCompact',
    { reason, focus = '' }: { reason: string; focus?: string },
  ): Promise<unknown> {
    const trigger = reason === 'asked' ? 'manual' : 'auto';
    return this.#runner.fire(event, { names: [trigger], input: { trigger, custom_instructions: focus } });
  }
}
