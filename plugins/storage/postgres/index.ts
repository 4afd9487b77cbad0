import { definePlugin } from 'tenon-agent/kernel';
import type { Queue } from 'tenon-agent/plugins/queue';
import type {} from 'tenon-agent/plugins/sql';
import * as z from 'zod/mini';

/** Keeps sessions, jobs and the data of other plugins in PostgreSQL, so that any number of processes can share them. */
export default definePlugin({
  name: 'postgres',
  needsRestart: true,
  options: z.object({
    /** The database's address. */
    url: z.string().check(z.trim(), z.regex(/^postgres(ql)?:\/\//i, 'must look like postgres://user@host/database')),
    connections: z._default(z.int().check(z.minimum(2), z.describe('the size of the pool')), 10),
    leaseSeconds: z._default(z.number().check(z.minimum(1), z.describe('seconds to wait for a silent process')), 15),
  }),
  needs: ['sql', 'peers'],
  provides: ['db', 'store', 'queue'],
  setup(scope, options) {
    const sql = scope.get('sql');
    const db = sql.postgres(scope, options);
    scope.provide('db', db);
    scope.provide('store', sql.store(db));

    let loaded: Promise<Queue> | undefined;
    const queue = (): Promise<Queue> =>
      (loaded ??= import('./queue.ts').then(({ sharedQueue }) => sharedQueue(scope, db, options)));
    scope.provide('queue', {
      work: async (name, handler) => (await queue()).work(name, handler),
      submit: async (job) => (await queue()).submit(job),
      find: async (id) => (await queue()).find(id),
      pending: async (key) => (await queue()).pending(key),
      outcome: async (id) => (await queue()).outcome(id),
      send: async (id, message) => (await queue()).send(id, message),
      forget: async (key) => (await queue()).forget?.(key),
      async *follow(id, after, signal) {
        yield* (await queue()).follow(id, after, signal);
      },
    } satisfies Required<Queue>);
  },
});
