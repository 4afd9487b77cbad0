import { isDeepStrictEqual } from 'node:util';
import { messageOf, type Scope, UsageError } from 'tenon-agent/kernel';
import { severalAtOnce } from 'tenon-agent/lib';
import type { ListedSession, Store, StoredSession } from 'tenon-agent/plugins/sessions';
import { storeAt } from './address.ts';

export type Copied = { copied: string[]; unchanged: string[]; failed: { id: string; reason: string }[] };

/** How many sessions are under way at once, so that a remote store's round trips overlap. */
const AT_ONCE = 16;

/** `older` settles once every session that was last written before this one has been dealt with. */
type Original = StoredSession & { title: string; updated: number; older: Promise<unknown> };

/** Adds what the target lacks, and says whether it lacked anything. Nothing is ever replaced. */
async function copyOne(target: Store, { header, entries, title, updated, older }: Original): Promise<boolean> {
  const there = await target.read(header.id, header.workspace);
  const have = there?.entries.length ?? 0;
  if (there && !isDeepStrictEqual(there.entries.slice(0, entries.length), entries.slice(0, have)))
    throw new Error('The target has another session of that id. Both are left as they are.');
  if (have >= entries.length) return false;
  const lease = (there && (await target.open(header.id))) || (await target.create(header));
  // The last session must still be the last, also in a store that goes by the time of writing.
  if (!lease.keepsTimes) await older;
  await lease.append(entries.slice(have), have, title, Math.floor(updated)).finally(lease.release);
  return true;
}

export async function copy(
  caller: Scope,
  { from, to, tenant }: { from?: string; to?: string; tenant?: string },
  signal: AbortSignal,
): Promise<Copied> {
  if (from === to) throw new UsageError('Name two different stores, as in: tenon session copy jsonl sqlite');
  const scope = caller.child('copy');
  try {
    const source = await storeAt(scope, from, { tenant, mustExist: true });
    const target = await storeAt(scope, to, { tenant, mustExist: false });
    // A target that cannot be reached fails here, once, and not for each session.
    await target.list('');
    const result: Copied = { copied: [], unchanged: [], failed: [] };
    async function transfer({ id, updated }: ListedSession, older: Promise<unknown>): Promise<void> {
      const stored = await source.read(id);
      if (!stored) return void result.unchanged.push(id);
      // A file that was copied by hand holds its original's id.
      const header = { ...stored.header, id };
      const { title } = scope.get('sessions').outline(stored);
      const changed = await copyOne(target, { header, entries: stored.entries, title, updated, older });
      // The mark of a call that waits is stored as a session and must go along, but nobody knows it as one.
      if (!header.workspace.endsWith('#approvals')) result[changed ? 'copied' : 'unchanged'].push(id);
    }

    const oldestFirst = new Map((await source.list()).reverse().map((listed) => [listed.id, listed]));
    let older: Promise<unknown> = Promise.resolve();
    await severalAtOnce([...oldestFirst.values()], AT_ONCE, (listed) => {
      signal.throwIfAborted();
      const done = transfer(listed, older).catch((error) =>
        result.failed.push({ id: listed.id, reason: messageOf(error) }),
      );
      older = older.then(() => done);
      return done;
    });
    return result;
  } finally {
    await scope.dispose();
  }
}
