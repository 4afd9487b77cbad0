import type { Scope } from 'tenon-agent/kernel';
import { severalAtOnce } from 'tenon-agent/lib';
import type { Cached } from 'tenon-agent/plugins/state';
import { apartFrom, readable } from './open.ts';
import type { Store, StoredSession } from './store.ts';

/** How many sessions are read at once, so that a remote store's round trips overlap. */
const AT_ONCE = 16;

/** How to boil each session down. */
export interface Summarizing<Summary> {
  summarize(session: StoredSession): Summary;
  /** The entries that lack the field of this name may be left out, which is quicker. */
  having?: string;
  /** Keeps the summaries, which must be JSON. A session is then not read again while its store's stamp is the same. */
  cache?: Cached<Record<string, Summary>>;
}

/** The summaries of the workspace's sessions, in the order of its lists. */
export async function summaries<Summary>(
  store: Store,
  caller: Scope,
  { summarize, having, cache }: Summarizing<Summary>,
): Promise<Summary[]> {
  const { root } = caller.get('settings');
  const before = cache?.read() ?? {};
  const now: Record<string, Summary> = {};
  async function summaryOf(id: string, place: string): Promise<Summary[]> {
    // The stamp comes first, so a session that is written meanwhile is read again next time.
    const stamp = cache && store.stampOf?.(id, place);
    let summary = stamp ? before[stamp] : undefined;
    if (summary === undefined) {
      const stored = await readable(store, caller, id, place, having);
      if (!stored) return [];
      summary = summarize(stored);
    }
    if (stamp) now[stamp] = summary;
    return [summary];
  }

  const found: Summary[][][] = [];
  for (const place of [root, apartFrom(root)])
    found.push(await severalAtOnce(await store.list(place), AT_ONCE, ({ id }) => summaryOf(id, place)));
  if (String(Object.keys(now).sort()) !== String(Object.keys(before).sort())) cache?.write(now);
  return found.flatMap((inPlace) => inPlace.flat()) as Summary[];
}
