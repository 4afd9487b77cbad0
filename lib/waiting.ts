import type { Scope } from 'tenon-agent/kernel';

/** Waited twice over, so that a timer which is merely late, behind a busy process, does not pass for a slow model. */
const QUIET_MS = 20;

/**
 * Runs `work` in the background whenever a model is slow to start its reply. One that answers at once causes none.
 * Its errors are dropped, so it must be work that is done again when it is needed.
 *
 * @example
 * whileWaiting(scope, (caller) => index.update(caller));
 */
export function whileWaiting(scope: Scope, work: (caller: Scope) => Promise<unknown>): void {
  let timer: NodeJS.Timeout | undefined;
  const cancel = (): void => {
    clearTimeout(timer);
    timer = undefined;
  };
  const afterQuiet = (then: () => void): void => {
    timer = setTimeout(then, QUIET_MS).unref();
  };
  scope.onDispose(cancel);
  // The wait begins when the request leaves, since the time that it took to prepare is not the model's.
  scope.on('route', (_, { purpose }, caller) => {
    if (purpose !== 'turn') return;
    cancel();
    afterQuiet(() => afterQuiet(() => void work(caller).catch(() => {})));
  });
  scope.on('event', ({ type }) => {
    if (timer && (type === 'text_delta' || type === 'reply' || type === 'agent_end')) cancel();
  });
}
