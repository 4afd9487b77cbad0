import { definePlugin, type Scope, UsageError } from 'tenon-agent/kernel';
import * as z from 'zod/mini';
import { branchTo, type Entry } from './entries.ts';
import { memoryStore } from './memory.ts';
import { type ChatMessage, messagesOf } from './messages.ts';
import { onDisk } from './on-disk.ts';
import { apartFrom, checkedEntries, leaseFor, listed, newId, type OpenSessionOptions, read, readable } from './open.ts';
import { openCallsIn, type PendingCall } from './open-calls.ts';
import { belongsTo, checkId, labelsIn, type OfOwner, ownerIn, type SessionLabels } from './owner.ts';
import { record } from './record.ts';
import { Session } from './session.ts';
import { FORMAT_VERSION, type Lease, type ListedSession, type Store, type StoredSession } from './store.ts';
import type { Summarizing } from './summaries.ts';
import { titleAfter } from './title.ts';
import { listFor, type WaitingList, waitingList } from './waiting.ts';

export type { Entries, Entry, NewEntry } from './entries.ts';
export type { OpenCalls, PendingCall, SavedOptions } from './open-calls.ts';
export type * from './registries.ts';
export type { Lease, ListedSession, SessionFilter, SessionHeader, Store, StoredSession } from './store.ts';
export type { Transcript, TranscriptMessage } from './transcript.ts';
export type { WaitingMark } from './waiting.ts';
export type { ChatMessage, OfOwner, OpenSessionOptions, Session, SessionLabels, Summarizing, WaitingList };

/** A call that waits, with the session that it waits in. */
export type WaitingCall = PendingCall & OfOwner & { sessionId: string; title: string };

/** The `sessions` service, which opens, reads, lists and deletes sessions. */
export interface Sessions {
  /** Opens a session in a child of `scope`. */
  open(scope: Scope, opening?: OpenSessionOptions): Promise<Session>;
  /**
   * Reads the named session, or else the caller's, or else the workspace's last. It takes no lease, and throws if there
   * is none.
   */
  read(scope: Scope, id?: string, options?: OfOwner): Promise<StoredSession>;
  /**
   * Keeps the session that `read` would return open while `work` runs. The caller's own session stays open afterwards.
   */
  using<Result>(scope: Scope, id: string | undefined, work: (session: Session) => Promise<Result>): Promise<Result>;
  /** Lists the workspace's sessions, most recently written first. */
  list(scope: Scope, options?: OfOwner): Promise<ListedSession[]>;
  /**
   * Erases a session, its sub-agents' sessions, and through `erase` what plugins keep of them. False if there is none.
   * Fails with the `code` `SESSION_IN_USE` while it is open.
   */
  delete(scope: Scope, id: string, options?: OfOwner): Promise<boolean>;
  /** Lists the workspace's sessions, including those kept `apart`, most recently written first. */
  all(scope: Scope): ReturnType<Store['list']>;
  /** Reads the sessions that `all` lists, and keeps only a summary of each. An unreadable log is skipped with a warning. */
  summaries<Summary>(scope: Scope, how: Summarizing<Summary>): Promise<Summary[]>;
  /** Stores a new session of the caller's workspace that holds these entries, and gives its id. */
  add(scope: Scope, entries: readonly Entry[], labels?: SessionLabels): Promise<string>;
  /** Reads the bytes of a session's `.jsonl` file. Throws, naming `path`, if they are not that. */
  parse(path: string, bytes: Buffer): Promise<StoredSession>;
  /** Returns a stored session's title and its current branch. */
  outline(stored: StoredSession): { title: string; branch: Entry[] };
  /** The messages on a stored session's current branch. */
  messages(stored: StoredSession): ChatMessage[];
  /** The calls that wait for approval in a stored session. */
  pending(stored: StoredSession): PendingCall[];
  /** The calls that wait for approval in the workspace's sessions, oldest first. It reads no other session. */
  waiting(scope: Scope, options?: OfOwner): Promise<WaitingCall[]>;
  /** The workspace's waiting list. Provide it as `waitingList` in a tenant's scope to have its sessions listed there. */
  waitingList(scope: Scope, tenant?: string): WaitingList;
  /** The `store` service if a plugin provides one, else the built-in store. */
  store(scope: Scope): Store;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    sessions: Sessions;
    store: Store;
    waitingList: WaitingList;
    /** Provided in each session's scope. */
    session: Session;
    /**
     * Provided to sub-agents. `depth` is 1 for those of the user's own session, and `agent` is the kind. One that is
     * `confined` only reads, or may change only some files. `place` is its root, if a placement gave it or its parent one.
     */
    delegation: { depth: number; agent: string; confined: boolean; place?: string };
  }
}

/** Keeps each session as an append-only tree of entries. */
export default definePlugin({
  name: 'sessions',
  needsRestart: true,
  tenants: true,
  options: z.object({
    /** Whether sessions are kept in files, or only in memory. */
    store: z._default(z.enum(['jsonl', 'memory']), 'jsonl'),
  }),
  needs: ['settings'],
  needsLater: ['state'],
  uses: ['launch', 'waitingList'],
  provides: ['sessions'],
  setup(scope, options) {
    const memory = options.store === 'memory' ? memoryStore() : undefined;
    const store = (caller: Scope): Store => caller.find('store') ?? memory ?? onDisk(caller.get('state'));
    const openedIn = new WeakMap<Session, Scope>();
    scope.provide('sessions', {
      store,
      parse: async (path, bytes) =>
        checkedEntries((await import('./jsonl.ts')).parse(path, bytes), { pathOf: () => path }),
      outline: ({ entries }) => ({ title: titleAfter(entries), branch: branchTo(entries, entries.length) }),
      messages: ({ entries }) => branchTo(entries, entries.length).flatMap(messagesOf),
      list: async (caller, options = {}) => listed(store(caller), caller, ownerIn(options)),
      async delete(caller, id, options = {}) {
        checkId(id);
        if (caller.find('session')?.top.id === id)
          throw new UsageError('That is this session. Delete it from another.');
        return (await import('./delete.ts')).deleteSession(store(caller), caller, id, ownerIn(options));
      },
      pending: ({ entries }) => openCallsIn(entries).pending,
      waitingList: (caller, tenant) => waitingList(caller, store(caller), caller.get('settings').root, tenant),
      async waiting(caller, options = {}) {
        const [{ root }, from, wanted] = [caller.get('settings'), store(caller), ownerIn(options)];
        const calls: WaitingCall[] = [];
        for (const { sessionId, tenant } of await waitingList(caller, from, root).read(wanted)) {
          const stored = tenant === undefined && (await readable(from, caller, sessionId, root));
          if (!stored || !belongsTo(wanted, stored.header)) continue;
          const session = { sessionId, owner: stored.header.owner, title: titleAfter(stored.entries) };
          for (const call of openCallsIn(stored.entries).pending) calls.push({ ...call, ...session });
        }
        return calls.sort((a, b) => a.time - b.time);
      },
      async all(caller) {
        const { root } = caller.get('settings');
        const lists = await Promise.all([root, apartFrom(root)].map((place) => store(caller).list(place)));
        return lists.flat().sort((a, b) => b.updated - a.updated);
      },
      summaries: async (caller, how) => (await import('./summaries.ts')).summaries(store(caller), caller, how),
      async add(caller, given, labels = {}) {
        // A call that waits belongs to the original, or it could be approved and run in both.
        const { length } = given;
        const copied: Entry = { type: 'branch', id: length + 1, parent: length, time: Date.now() };
        const entries = openCallsIn(given).calls.length > 0 ? [...given, copied] : given;
        const workspace = caller.get('settings').root;
        const lease = await store(caller).create({
          version: FORMAT_VERSION,
          id: newId(),
          workspace,
          created: Date.now(),
          ...labelsIn(labels),
        });
        await lease.append(entries, 0, titleAfter(entries)).finally(lease.release);
        await lease.sync?.();
        return lease.header.id;
      },
      read: async (caller, id, options = {}) => read(store(caller), caller, id, ownerIn(options)),
      async using(caller, id, work) {
        const own = caller.find('session');
        if (own && (id ?? own.id) === own.id) return work(own);
        const { header } = await read(store(caller), caller, id);
        // The session opens as a sibling of the caller's, because a child scope would make it a sub-agent's.
        const beside = (own && openedIn.get(own.top)) ?? caller;
        const session = await caller.get('sessions').open(beside, { id: header.id });
        return work(session).finally(() => session.scope.dispose());
      },
      async open(caller, opening = {}) {
        const { ephemeral = !memory && caller.find('session')?.ephemeral, label, wait } = opening;
        const chosen = ephemeral ? memoryStore() : store(caller);
        const take = (): Promise<Lease> => leaseFor(chosen, caller, opening);
        const lease = await (wait ? (await import('./wait.ts')).whenFree(take, caller, wait) : take());
        const { id } = lease.header;
        const reopen = opening.letGo ? () => chosen.open(id) : undefined;
        const session = new Session(caller.child('session'), lease, {
          ephemeral: ephemeral || chosen === memory,
          label,
          reopen,
          // A sub-agent's questions are passed up to the session that it works for.
          waitingList: ephemeral || lease.header.top ? undefined : listFor(caller, chosen, lease.header),
        });
        session.scope.provide('session', session);
        openedIn.set(session, caller);
        record(session);
        return session;
      },
    });
  },
});
