import { messageOf } from 'tenon-agent/kernel';
import { mutates } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/driver';
import type { Session } from 'tenon-agent/plugins/sessions';
import { hasFindings, review, tell } from './review.ts';

/** Reviews one session's changes after each run that made some. */
export class ReviewWatcher {
  readonly #session: Session;
  readonly #model: string | undefined;
  #changed = false;
  #running: AbortController | undefined;

  constructor(session: Session, model: string | undefined) {
    this.#session = session;
    this.#model = model;
    session.scope.on('event', (event) => {
      if (event.type !== 'tool_call_end') return;
      const { status, effects } = event.outcome;
      if ((status === 'ok' || status === 'failed') && effects.some(mutates)) this.#changed = true;
    });
    session.scope.onDispose(() => this.#running?.abort());
  }

  /** Outside a conversation the run waits for the review, since the process may end with the run. */
  async afterRun(signal: AbortSignal): Promise<void> {
    if (!this.#changed) return;
    this.#changed = false;
    this.#running?.abort();
    this.#running = new AbortController();
    const ui = this.#session.scope.find('ui');
    if (ui && !ui.passing) void this.#review(this.#running.signal);
    else await this.#review(AbortSignal.any([signal, this.#running.signal]));
  }

  async #review(signal: AbortSignal): Promise<void> {
    const { scope } = this.#session;
    try {
      const done = await review(scope, { model: this.#model, signal });
      await tell(scope, done);
      if (!hasFindings(done)) return;
      const [ui, message] = [scope.find('ui'), `Review by ${done.model}:\n${done.text}`];
      if (ui) ui.notify(message);
      else scope.warn(message);
    } catch (error) {
      if (!signal.aborted) scope.warn(`The changes were not reviewed: ${messageOf(error)}`);
    }
  }
}
