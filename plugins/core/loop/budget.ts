import { type Scope, UsageError } from 'tenon-agent/kernel';
import { timerDelay } from 'tenon-agent/lib';
import type { Usage } from 'tenon-agent/plugins/models';
import type { PromptOptions, StopReason } from './types.ts';

export const noUsage = (): Usage => ({
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  cost: 0,
});

/** Tracks a run's usage and enforces its limits on cost and time, for every model call made in or below `scope`. */
export class Budget {
  readonly usage = noUsage();
  /** The reason why `signal` was aborted. */
  stopReason: StopReason | undefined;
  readonly #controller = new AbortController();
  readonly #undo: (() => void)[] = [];

  constructor(scope: Scope, { maxCost, timeout, timedFrom }: PromptOptions, signal: AbortSignal | undefined) {
    const abort = (): void => this.#stop('aborted');
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    this.#undo.push(() => signal?.removeEventListener('abort', abort), scope.onDispose(abort));
    this.#undo.push(scope.on('event', (event) => event.type === 'model_end' && this.#add(event.usage)));

    if (timeout !== undefined) this.#stopAfter(timerDelay(timeout * 1000), timedFrom);
    if (maxCost === undefined) return;
    const untap = scope.on('route', (models) => {
      const priced = models.filter((model) => model.price);
      // Only the first model's price is checked. The others are fallbacks, and no reason to refuse the requested model.
      if (!models[0]?.price) {
        const id = models[0]?.id;
        throw new UsageError(
          `The price of ${id} is unknown, so a cost limit cannot hold. Set plugins.models.${id}.price.`,
        );
      }
      if ((this.usage.cost ?? Number.POSITIVE_INFINITY) >= maxCost) this.#stop('max_cost');
      this.signal.throwIfAborted();
      return priced;
    });
    this.#undo.push(untap);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  close(): void {
    for (const undo of this.#undo) undo();
  }

  #stopAfter(ms: number, from: Promise<unknown> = Promise.resolve()): void {
    const timer = from.then(
      () => setTimeout(() => this.#stop('timeout'), ms),
      () => undefined,
    );
    this.#undo.push(() => void timer.then(clearTimeout));
  }

  #stop(reason: StopReason): void {
    this.stopReason ??= reason;
    this.#controller.abort();
  }

  #add({ cost, ...tokens }: Usage): void {
    for (const [kind, count] of Object.entries(tokens)) this.usage[kind as keyof typeof tokens] += count;
    this.usage.cost = cost === null || this.usage.cost === null ? null : this.usage.cost + cost;
  }
}
