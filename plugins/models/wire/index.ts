import { definePlugin, type Scope } from 'tenon-agent/kernel';
import { ask, exchange } from './exchange.ts';
import { fetchIn } from './fetch.ts';
import type { Endpoint } from './types.ts';

export type * from './types.ts';

const QUICKLY_MS = 3000;
const REST_MS = 5 * 60_000;

/** What providers share for talking to a host. */
export default definePlugin({
  name: 'wire',
  tenants: true,
  needs: ['http', 'models', 'settings'],
  uses: ['credentials'],
  provides: ['wire'],
  setup(scope) {
    const kept = new Map<string, { answer: Promise<unknown>; until: number }>();
    function askOnce<Answer>(caller: Scope, endpoint: Endpoint, path: string): Promise<Answer | undefined> {
      const key = `${endpoint.baseUrl} ${path}`;
      let known = kept.get(key);
      if (!known || known.until < Date.now()) {
        const answer = ask(caller, endpoint, path, undefined, AbortSignal.timeout(QUICKLY_MS)).catch((error) => {
          // Without a key nothing was sent, and there may be a key the next time.
          kept.set(key, { answer, until: 'exitCode' in error ? 0 : Date.now() + REST_MS });
        });
        known = { answer, until: Number.POSITIVE_INFINITY };
        kept.set(key, known);
      }
      return known.answer as Promise<Answer | undefined>;
    }
    scope.provide('wire', {
      exchange,
      ask,
      askOnce,
      fetch: fetchIn,
      delegate: async (...args) => (await import('./delegate.ts')).delegate(...args),
    });
  },
});
