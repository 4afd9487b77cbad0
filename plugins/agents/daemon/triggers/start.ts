import type { Scope } from 'tenon-agent/kernel';
import type { Daemon } from '../types.ts';
import { schedule } from './cron.ts';
import { readTriggers } from './read.ts';

/** The running triggers of a daemon. With `untilIdle`, only missed cron times are fired. */
export class Triggers {
  /** The address at which webhooks are received, if any are. */
  webhooks: string | undefined;
  readonly #daemon: Daemon;
  readonly #untilIdle: boolean;
  readonly #signal: AbortSignal;
  #scope: Scope | undefined;
  #followed: string | undefined;

  constructor(daemon: Daemon, untilIdle: boolean, signal: AbortSignal) {
    this.#daemon = daemon;
    this.#untilIdle = untilIdle;
    this.#signal = signal;
  }

  /** Starts the configured triggers if they have changed, and says so. If one is wrong, those that run go on. */
  async follow(): Promise<boolean> {
    const { options } = this.#daemon;
    const wanted = JSON.stringify([options.triggers, options.port, options.host, options.hosts]);
    if (wanted === this.#followed) return false;
    this.#followed = wanted;
    const triggers = await readTriggers(this.#daemon.scope, options);

    await this.#scope?.dispose();
    const scope = this.#daemon.scope.child('triggers');
    const replaced = new AbortController();
    scope.onDispose(() => replaced.abort());
    this.#scope = scope;

    const daemon = { ...this.#daemon, scope };
    const signal = this.#untilIdle ? undefined : AbortSignal.any([this.#signal, replaced.signal]);
    for (const trigger of triggers) await schedule(daemon, trigger, signal);
    if (this.#untilIdle) return true;
    const watching = triggers.filter(({ watch }) => watch);
    if (watching.length > 0) await (await import('./files.ts')).watchFiles(daemon, watching, this.#daemon.scope);
    const hooked = triggers.filter(({ webhook }) => webhook);
    this.webhooks = hooked.length > 0 ? await (await import('./webhooks.ts')).receive(daemon, hooked) : undefined;
    return true;
  }
}
