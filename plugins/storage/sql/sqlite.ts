import { closeSync, existsSync, mkdirSync, openSync, realpathSync, watch, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type * as Sqlite from '@photostructure/sqlite';
import { messageOf, type Scope, within } from 'tenon-agent/kernel';
import type { Finding } from 'tenon-agent/plugins/driver';
import type {} from 'tenon-agent/plugins/peers';
import { type Execute, PATIENCE_MS, patiently, type SqlDriver } from './driver.ts';

const PEER = { name: '@photostructure/sqlite', version: '1.2.1', neededBy: 'SQLite on this version of Node' };
const MAX_PREPARED = 200;

/** SQLite's own wait for another writer would stop the whole process, so it is done here. */
const isBusy = (error: unknown): boolean => /database is locked/.test(messageOf(error));

function fileFor(scope: Scope, path: string | undefined): string {
  if (path === undefined) return join(scope.get('state').home, 'tenon.db');
  const { root, userHome } = scope.get('settings');
  return /^~[\\/]/.test(path) ? join(userHome, path.slice(2)) : resolve(root, path);
}

export const examine = async (scope: Scope): Promise<Finding> =>
  process.getBuiltinModule('node:sqlite')
    ? { status: 'ok', message: "Node's own SQLite" }
    : scope.get('peers').examine(scope, PEER);

async function connect(scope: Scope, file: string): Promise<InstanceType<typeof Sqlite.DatabaseSync>> {
  const { DatabaseSync } =
    (process.getBuiltinModule('node:sqlite') as typeof Sqlite | undefined) ??
    (await scope.get('peers').import<typeof Sqlite>(scope, PEER));
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    // Only a new file is touched: closing any descriptor of it would drop the locks of this process's connections.
    if (!existsSync(file)) closeSync(openSync(file, 'a', 0o600));
    const connection = new DatabaseSync(file);
    await patiently(isBusy, () =>
      connection.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON'),
    );
    return connection;
  } catch (error) {
    throw new Error(`Cannot open ${file} as a database: ${messageOf(error)}. Set plugins.sqlite.path to another file.`);
  }
}

export async function open(scope: Scope, path: string | undefined): Promise<SqlDriver> {
  const file = fileFor(scope, path);
  const connection = await connect(scope, file);
  const { tryLock, sync } = scope.get('state');
  const locks = `${realpathSync(file)}-locks`;
  /** One file serves every topic: writing it wakes those that watch it. */
  const bell = `${realpathSync(file)}-bell`;
  const lockOf = (name: string): ReturnType<typeof tryLock> => tryLock(join(locks, encodeURIComponent(name)));
  /** Commits go to this file. It has no locks, and SQLite syncs what it moves from there into the database. */
  const log = `${realpathSync(file)}-wal`;
  let isNew = true;
  const prepared = new Map<string, ReturnType<typeof connection.prepare>>();

  const execute: Execute = async (text, values) => {
    if (!values) {
      connection.exec(text);
      return { rows: [], changed: 0 };
    }
    if (prepared.size > MAX_PREPARED) prepared.clear();
    const statement = prepared.get(text) ?? connection.prepare(text);
    prepared.set(text, statement);
    const named = Object.fromEntries(values.map((value, at) => [`$${at + 1}`, value]));
    if (statement.columns().length === 0) return { rows: [], changed: Number(statement.run(named).changes) };
    const rows = statement.all(named).map((row) => ({ ...row }));
    return { rows, changed: rows.length };
  };

  /** There is one connection, so nothing may slip into another's transaction. */
  let last: Promise<unknown> = Promise.resolve();
  function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = last.then(work);
    last = done.catch(() => {});
    return done;
  }

  return {
    execute: (text, values) => inTurn(() => patiently(isBusy, () => execute(text, values))),
    transaction: (_lock, work) =>
      inTurn(async () => {
        await patiently(isBusy, () => connection.exec('BEGIN IMMEDIATE'));
        let open = true;
        const inside: Execute = (text, values) =>
          open ? execute(text, values) : Promise.reject(new Error('The transaction has ended.'));
        try {
          const result = await within(PATIENCE_MS, work(inside));
          connection.exec('COMMIT');
          return result;
        } finally {
          open = false;
          if (connection.isTransaction) connection.exec('ROLLBACK');
        }
      }),
    // With `synchronous = FULL`, every commit would stop the whole process for this.
    async sync() {
      await sync(log, isNew);
      isNew = false;
    },
    notify: async () => writeFileSync(bell, '.', { mode: 0o600 }),
    async listen(_topic, listener) {
      closeSync(openSync(bell, 'a', 0o600));
      const watcher = watch(bell, { persistent: false }, () => listener()).on('error', () => {});
      return () => watcher.close();
    },
    async hold(name) {
      const lock = lockOf(name);
      if ('owner' in lock) throw new Error(`${name} is held by ${lock.owner}.`);
      return lock.release;
    },
    async isHeld(name) {
      const lock = lockOf(name);
      if ('release' in lock) lock.release();
      return 'owner' in lock;
    },
    close: () =>
      inTurn(async () => {
        // The peer keeps the file open until its statements have been collected.
        prepared.clear();
        connection.close();
      }),
  };
}
