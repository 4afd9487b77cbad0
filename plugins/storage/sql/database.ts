import type { Scope } from 'tenon-agent/kernel';
import type { Db, Statements } from 'tenon-agent/plugins/db';
import { type Execute, isLost, once, patiently, type SqlDriver } from './driver.ts';
import { migrate } from './migrate.ts';
import { presenceIn } from './presence.ts';

const statements = (execute: Execute): Statements => ({
  query: async (text, values = []) => (await execute(text, values)).rows as never[],
  run: async (text, values = []) => (await execute(text, values)).changed,
});

/** The `db` service over a driver that is opened on first use. */
export function database(scope: Scope, dialect: Db['dialect'], open: () => Promise<SqlDriver>): Db {
  let closed = false;
  const opened = once(open);
  const driver = (): Promise<SqlDriver> => (closed ? Promise.reject(new Error('The database is closed.')) : opened());
  const migrations = new Map<string, () => Promise<void>>();
  const db: Db = {
    dialect,
    ...statements(async (text, values) => (await driver()).execute(text, values)),
    transaction: async (lock, work) => (await driver()).transaction(lock, (execute) => work(statements(execute))),
    migrate(owner, steps) {
      const key = `${steps.length} ${owner}`;
      const done = migrations.get(key) ?? once(() => db.retry(async () => migrate(await driver(), owner, steps)));
      migrations.set(key, done);
      return done();
    },
    sync: async () => (await driver()).sync?.(),
    retry: (work) => patiently(isLost, work),
    notify: async (topic) => (await driver()).notify(topic),
    listen: async (topic, listener) => (await driver()).listen(topic, listener),
    presence: () => presence.own(),
    alive: (name) => presence.alive(name),
  };
  const presence = presenceIn(db, driver);
  scope.onDispose(async () => {
    closed = true;
    await presence.leave();
    await (await opened.begun?.catch(() => {}))?.close();
  });
  return db;
}
