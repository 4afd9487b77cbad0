import type { Db } from 'tenon-agent/plugins/db';
import type { Entry, Lease, SessionHeader, Store, StoredSession } from 'tenon-agent/plugins/sessions';
import { isLost, uniqueName } from './driver.ts';

/** A session whose `head` is 0 is only reserved. `holder` is a process, and `lease` one of its claims. */
const STEPS = [
  `CREATE TABLE tenon_sessions (
     tenant TEXT NOT NULL, id TEXT NOT NULL, workspace TEXT NOT NULL, header TEXT NOT NULL, title TEXT,
     head INTEGER NOT NULL, updated BIGINT NOT NULL, holder TEXT, lease TEXT, PRIMARY KEY (tenant, id));
   CREATE INDEX tenon_sessions_by_workspace ON tenon_sessions (tenant, workspace);
   CREATE TABLE tenon_entries (
     tenant TEXT NOT NULL, session TEXT NOT NULL, first INTEGER NOT NULL, entries TEXT NOT NULL,
     PRIMARY KEY (tenant, session, first))`,
  `ALTER TABLE tenon_sessions ADD COLUMN owner TEXT;
   ALTER TABLE tenon_sessions ADD COLUMN top TEXT;
   CREATE INDEX tenon_sessions_by_owner ON tenon_sessions (tenant, owner) WHERE owner IS NOT NULL;
   CREATE INDEX tenon_sessions_by_top ON tenon_sessions (tenant, top) WHERE top IS NOT NULL`,
];

const ONE = 'tenant = $1 AND id = $2';
/** A process that was declared dead can neither take a session nor write to one. */
const living = (name: string): string => `EXISTS (SELECT 1 FROM tenon_processes WHERE name = ${name})`;

type SessionRow = { header: string; head: number; holder: string | null; lease: string | null };

const inUse = (id: string): Error =>
  Object.assign(new Error(`Session ${id} is in use. Wait for that to end, or start a new session.`), {
    code: 'SESSION_IN_USE',
  });

const stale = (id: string): Error =>
  new Error(`Session ${id} was written by somebody else meanwhile. Resume it again to go on.`);

/** `tenant` is empty for the host's own sessions, and otherwise JSON, in which any text can be stored. */
export function sqlStore(db: Db, tenant = ''): Store {
  async function attempt<Result>(work: (again: boolean) => Promise<Result>): Promise<Result> {
    await db.migrate('sessions', STEPS);
    return db.retry(work);
  }

  const rowOf = async (id: string): Promise<SessionRow | undefined> =>
    (
      await db.query<SessionRow>(`SELECT header, head, holder, lease FROM tenon_sessions WHERE ${ONE}`, [tenant, id])
    )[0];

  async function stored(id: string, row: SessionRow): Promise<StoredSession> {
    const batches = await db.query<{ entries: string }>(
      'SELECT entries FROM tenon_entries WHERE tenant = $1 AND session = $2 ORDER BY first',
      [tenant, id],
    );
    return { header: JSON.parse(row.header), entries: batches.flatMap(({ entries }): Entry[] => JSON.parse(entries)) };
  }

  /**
   * Takes the lease if it is free or its holder is dead, provided that the session has not changed since `row` was
   * read.
   */
  async function take(id: string, row: SessionRow, lease: string): Promise<void> {
    if (row.lease === lease) return;
    const free = !row.holder || !(await db.alive(row.holder));
    const taken =
      free &&
      (await db.run(
        `UPDATE tenon_sessions SET holder = $3, lease = $4 WHERE ${ONE} AND coalesce(lease, $5) = $5 AND ${living('$3')}`,
        [tenant, id, (await db.presence()).name, lease, row.lease ?? ''],
      ));
    if (!taken) throw inUse(id);
  }

  async function release(id: string, lease: string, empty: boolean): Promise<void> {
    const own = `${ONE} AND lease = $3`;
    try {
      if (empty) await db.run(`DELETE FROM tenon_sessions WHERE ${own} AND head = 0`, [tenant, id, lease]);
      await db.run(`UPDATE tenon_sessions SET holder = NULL, lease = NULL WHERE ${own}`, [tenant, id, lease]);
    } catch (error) {
      if (!isLost(error)) throw error;
      // The release is retried, or the session would stay locked for as long as this process lives.
      await new Promise((resolve) => setTimeout(resolve, 100));
      await release(id, lease, empty);
    }
  }

  function leased(session: StoredSession, lease: string): Lease {
    const { id } = session.header;
    let empty = session.entries.length === 0;
    return {
      ...session,
      keepsTimes: true,
      async append(entries, expected, title, updated) {
        const [head, text] = [expected + entries.length, JSON.stringify(entries)];
        await db.retry((again) =>
          db.transaction(`session ${tenant} ${id}`, async ({ run, query }) => {
            const moved = await run(
              `UPDATE tenon_sessions SET head = $5, updated = $6, title = coalesce($7, title)
               WHERE ${ONE} AND lease = $3 AND head = $4 AND ${living('holder')}`,
              [tenant, id, lease, expected, head, updated ?? Date.now(), title ?? null],
            );
            const batch = [tenant, id, expected + 1, text];
            if (moved && head > expected) await run('INSERT INTO tenon_entries VALUES ($1, $2, $3, $4)', batch);
            if (moved) return;
            const same =
              'SELECT 1 FROM tenon_entries WHERE tenant = $1 AND session = $2 AND first = $3 AND entries = $4';
            if (!again || (await query(same, batch)).length === 0) throw stale(id);
          }),
        );
        empty &&= head === 0;
      },
      sync: () => db.sync(),
      release: () => release(id, lease, empty),
    };
  }

  async function create(header: SessionHeader, lease: string): Promise<Lease> {
    const { id, workspace, owner = null, top = null } = header;
    const values = [tenant, id, workspace, JSON.stringify(header), lease, owner, top];
    const added = await db.run(
      'INSERT INTO tenon_sessions VALUES ($1, $2, $3, $4, NULL, 0, 0, $8, $5, $6, $7) ON CONFLICT DO NOTHING',
      [...values, (await db.presence()).name],
    );
    if (added) return leased({ header, entries: [] }, lease);
    const row = await rowOf(id);
    if (!row) return create(header, lease);
    if (row.head === 0) await take(id, row, lease);
    const reserved = `UPDATE tenon_sessions SET workspace = $3, header = $4, owner = $6, top = $7
      WHERE ${ONE} AND lease = $5 AND head = 0`;
    if (await db.run(reserved, values)) return leased({ header, entries: [] }, lease);
    await release(id, lease, false);
    throw new Error(`Session ${id} exists already. Resume it, or choose another id.`);
  }

  /** `again` means that an earlier attempt lost its connection, perhaps after it had succeeded. */
  async function remove(id: string, lease: string, again: boolean): Promise<boolean> {
    const row = await rowOf(id);
    if (!row?.head) return again;
    await take(id, row, lease);
    await db.transaction(`session ${tenant} ${id}`, async ({ run }) => {
      if (!(await run(`DELETE FROM tenon_sessions WHERE ${ONE} AND lease = $3`, [tenant, id, lease]))) throw stale(id);
      await run('DELETE FROM tenon_entries WHERE tenant = $1 AND session = $2', [tenant, id]);
    });
    // SQLite's log would keep the text until it is written over.
    if (db.dialect === 'sqlite') await db.query('PRAGMA wal_checkpoint(TRUNCATE)');
    return true;
  }

  return {
    create(header) {
      const lease = uniqueName();
      return attempt(() => create(header, lease));
    },
    open(id) {
      const lease = uniqueName();
      return attempt(async () => {
        const row = await rowOf(id);
        if (!row?.head) return undefined;
        await take(id, row, lease);
        return leased(await stored(id, row), lease);
      });
    },
    read: (id) =>
      attempt(async () => {
        const row = await rowOf(id);
        return row?.head ? stored(id, row) : undefined;
      }),
    delete(id) {
      const lease = uniqueName();
      return attempt((again) => remove(id, lease, again));
    },
    list: (workspace, { owner, top } = {}) =>
      attempt(async () => {
        const wanted = Object.entries({ tenant, workspace, owner, top }).filter(([, value]) => value !== undefined);
        const where = wanted.map(([column], at) => `${column} = $${at + 1}`).join(' AND ');
        const rows = await db.query<{ header: string; updated: number; title: string | null }>(
          `SELECT header, updated, title FROM tenon_sessions WHERE ${where} AND head > 0 ORDER BY updated DESC, id DESC`,
          wanted.map(([, value = null]) => value),
        );
        return rows.map(({ header, updated, title }) => {
          const { version, workspace, created, ...summary }: SessionHeader = JSON.parse(header);
          return { ...summary, updated, title: title ?? undefined };
        });
      }),
    tenant: (id) => sqlStore(db, tenant + JSON.stringify(id)),
  };
}
