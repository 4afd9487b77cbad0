import type { Db } from 'tenon-agent/plugins/db';
import { expect } from 'vitest';

const TABLE = ['CREATE TABLE notes (id BIGINT PRIMARY KEY, text TEXT)'];

/** What both dialects must do. `other` is a second client of the same empty database, which `end` closes. */
export const databaseChecks: Record<string, (db: Db, other: Db, end: () => Promise<void>) => Promise<void>> = {
  async 'values stay values, and numbers come back as numbers'(db) {
    await db.migrate('notes', TABLE);
    const text = "'); DROP TABLE notes; -- $1 😀";
    expect(await db.run('INSERT INTO notes (text, id) VALUES ($2, $1)', [2 ** 50, text])).toBe(1);
    expect(await db.query('SELECT * FROM notes WHERE id = $1 OR id = $1', [2 ** 50])).toEqual([{ id: 2 ** 50, text }]);
    expect(await db.query('SELECT count(*) AS n, sum(id) AS sum FROM notes')).toEqual([{ n: 1, sum: 2 ** 50 }]);
  },

  async 'a transaction that throws leaves nothing, and takes nothing of others with it'(db) {
    await db.migrate('notes', TABLE);
    const failed = db.transaction('a', async ({ run }) => {
      await run("INSERT INTO notes VALUES (1, 'lost')");
      throw new Error('no');
    });
    await Promise.all([expect(failed).rejects.toThrow('no'), db.run("INSERT INTO notes VALUES (2, 'kept')")]);
    expect(await db.query('SELECT text FROM notes')).toEqual([{ text: 'kept' }]);
  },

  async 'transactions of one lock take turns'(db, other) {
    await Promise.all([db.migrate('notes', TABLE), other.migrate('notes', TABLE)]);
    const add = (client: Db) =>
      client.transaction("it's \\ one lock", async ({ query, run }) => {
        await run('INSERT INTO notes (id) VALUES ($1)', [(await query('SELECT id FROM notes')).length]);
      });
    await Promise.all(Array.from({ length: 20 }, (_, at) => add(at % 2 ? db : other)));
    expect(await db.query('SELECT max(id) AS last FROM notes')).toEqual([{ last: 19 }]);
  },

  async 'migrations run once, whole or not at all, and a newer format is refused'(db, other) {
    await db.migrate('notes', TABLE);
    await expect(db.migrate('notes', [...TABLE, 'ALTER TABLE notes ADD tag TEXT; nonsense'])).rejects.toThrow();
    await other.migrate('notes', [...TABLE, 'ALTER TABLE notes ADD tag TEXT']);
    await expect(other.migrate('notes', TABLE)).rejects.toThrow(/format 2 for "notes"/);
  },

  async 'a listener hears of its topic from another process'(db, other) {
    let heard = 0;
    const end = await db.listen("it's a topic", () => heard++);
    await other.notify("it's a topic");
    await expect.poll(() => heard).toBeGreaterThan(0);
    await end();
  },

  async 'a process is alive until it ends'(db, other, end) {
    const { name } = await other.presence();
    expect(await db.alive(name)).toBe(true);
    await end();
    await expect.poll(() => db.alive(name)).toBe(false);
  },
};
