import { createHash, randomUUID } from 'node:crypto';
import type { Scope } from 'tenon-agent/kernel';
import { severalAtOnce } from 'tenon-agent/lib';
import type { Entry, Lease, Store } from 'tenon-agent/plugins/sessions';
import { type Holders, holdersIn } from './holders.ts';
import { BucketLog, type LogRecord, VERSION } from './log.ts';
import { AT_ONCE, type Objects, objectsAt } from './objects.ts';
import type { BucketOptions } from './options.ts';

const FREE = { holder: undefined, lease: undefined };

const digest = (text: string): string => createHash('sha256').update(JSON.stringify(text)).digest('hex').slice(0, 32);
const nameOf = (id: string): string => (/^\w[\w.-]{0,127}$/.test(id) ? id : `-${digest(id)}`);

export async function connect(scope: Scope, options: BucketOptions): Promise<Store> {
  const objects = await objectsAt(scope, options);
  return bucketStore(objects, holdersIn(scope, objects, options), '');
}

/** `sessions/<id>/` holds a session's log, and `index/<workspace>/<id>` what a list shows of it. */
function bucketStore(objects: Objects, holders: Holders, root: string): Store {
  const logOf = (id: string): BucketLog => new BucketLog(objects, `${root}sessions/${nameOf(id)}/`);
  const indexOf = (workspace?: string): string =>
    `${root}index/${workspace === undefined ? '' : `${digest(workspace)}/`}`;

  async function take(log: BucketLog, last: LogRecord): Promise<LogRecord> {
    const free = !last.holder || !(await holders.alive(last.holder));
    const taken = free && (await log.next(last, { holder: await holders.own(), lease: randomUUID() }));
    if (taken) return taken;
    const message = `Session ${last.header.id} is in use. Wait for that to end, or start a new session.`;
    throw Object.assign(new Error(message), { code: 'SESSION_IN_USE' });
  }

  /** For a caller that will take the lease. The process announces itself meanwhile, which takes as many round trips. */
  const lastToTake = async (log: BucketLog): Promise<LogRecord | undefined> =>
    (await Promise.all([log.last(), holders.own()]))[0];

  function leased(log: BucketLog, taken: LogRecord, entries: Entry[]): Lease {
    const { header, lease } = taken;
    const { id, top, owner, metadata } = header;
    let last: LogRecord | undefined = taken;
    /** When it was last written, if the index does not say so yet. */
    let updated: number | undefined;
    async function index({ title }: LogRecord): Promise<void> {
      await objects.put(
        indexOf(header.workspace) + nameOf(id),
        JSON.stringify({ id, updated, title, top, owner, metadata }),
      );
      updated = undefined;
    }
    return {
      header,
      entries,
      keepsTimes: true,
      async append(added, expected, title, time) {
        const written = last?.head === expected && (await log.next(last, { title: title ?? last.title }, added));
        if (!written)
          throw new Error(`Session ${id} was written by somebody else meanwhile. Resume it again to go on.`);
        [last, updated] = [written, time ?? Date.now()];
        // The entries are already stored, so an index error does not fail the append. Releasing the lease tries again.
        if (expected === 0 || title !== undefined) await index(written).catch(() => {});
      },
      async release() {
        const known = last;
        last = undefined;
        if (!known) return;
        let freed = await log.next(known, FREE);
        // An append that seemed to fail may have been stored.
        const found = freed ? undefined : await log.last();
        if (found && found.lease === lease) freed = await log.next(found, FREE);
        if (freed && updated) await index(freed);
      },
    };
  }

  return {
    async create(header) {
      const log = logOf(header.id);
      const last = (await lastToTake(log)) ?? { version: VERSION, number: 0, header, head: 0, sealed: [], tail: [] };
      if (last.head > 0) throw new Error(`Session ${header.id} exists already. Resume it, or choose another id.`);
      return leased(log, await take(log, { ...last, header }), []);
    },
    async open(id) {
      const log = logOf(id);
      const last = await lastToTake(log);
      if (!last?.head) return undefined;
      // Read first, so that a failure leaves no lease behind. Taking it fails if anything was written since.
      const entries = await log.entries(last);
      return leased(log, await take(log, last), entries);
    },
    async read(id) {
      const log = logOf(id);
      const last = await log.last();
      return last?.head ? { header: last.header, entries: await log.entries(last) } : undefined;
    },
    async delete(id) {
      const log = logOf(id);
      const last = await log.last();
      if (!last?.head) return false;
      const taken = await take(log, last);
      try {
        await objects.remove(indexOf(last.header.workspace) + nameOf(id));
        await log.remove();
        return true;
      } catch (error) {
        await log.next(taken, FREE);
        throw error;
      }
    },
    async list(workspace, { owner, top } = {}) {
      const found = await severalAtOnce(await objects.list(indexOf(workspace)), AT_ONCE, objects.get);
      return found
        .flatMap((one): Awaited<ReturnType<Store['list']>> => (one ? [JSON.parse(one.text)] : []))
        .filter((one) => one.owner === (owner ?? one.owner) && one.top === (top ?? one.top))
        .sort((a, b) => b.updated - a.updated || (a.id < b.id ? 1 : -1));
    },
    tenant: (id) => bucketStore(objects, holders, `${root}tenants/${digest(id)}/`),
  };
}
