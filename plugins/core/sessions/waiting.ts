import { messageOf, type Scope } from 'tenon-agent/kernel';
import { FORMAT_VERSION, type Lease, type SessionHeader, type Store } from './store.ts';

/** Names a session in which a call may wait. Only the session can tell for sure, since a crash leaves its mark behind. */
export type WaitingMark = { sessionId: string; tenant?: string };

/** The sessions in which a call waits for approval, so that finding those costs what waits and not all history. */
export interface WaitingList {
  /**
   * Only the holder of the session's lease may call this. It gives the mark, if it made one. Taking a session off the
   * list never fails.
   */
  set(session: Pick<SessionHeader, 'id' | 'owner'>, waits: boolean): Promise<Pick<Lease, 'sync'> | undefined>;
  /** The marks of every tenant. A store that knows of owners leaves out those of other owners. */
  read(owner?: string): Promise<WaitingMark[]>;
}

/** A server keeps its tenants' marks with its own, so it provides their list. */
export const listFor = (caller: Scope, store: Store, { workspace }: SessionHeader): WaitingList =>
  caller.find('waitingList') ?? waitingList(caller, store, workspace);

/** No session may have such an id. */
export const MARK_ID = /^waiting-[\da-f]{64}$/;

/** Each mark is a session of one entry, kept apart from the workspace's own, so any store can hold the list. */
export function waitingList(scope: Scope, store: Store, root: string, tenant?: string): WaitingList {
  const workspace = `${root}#approvals`;
  return {
    async set({ id: sessionId, owner }, waits) {
      const digest = await crypto.subtle.digest('SHA-256', Buffer.from(JSON.stringify([root, tenant, sessionId])));
      const id = `waiting-${Buffer.from(digest).toString('hex')}`;
      if (!waits) return void (await store.delete?.(id).catch((error) => scope.warn(messageOf(error))));
      if (await store.read(id, workspace)) return undefined;
      const metadata: WaitingMark = { sessionId, tenant };
      const lease = await store.create({ version: FORMAT_VERSION, id, workspace, created: 0, owner, metadata });
      await lease.append([{ type: 'branch', id: 1, parent: null, time: 0 }], 0).finally(lease.release);
      return lease;
    },
    async read(owner) {
      const marks: WaitingMark[] = [];
      for (const { id, metadata } of await store.list(workspace, { owner })) {
        const mark = metadata ?? (await store.read(id, workspace))?.header.metadata;
        if (mark) marks.push(mark as WaitingMark);
      }
      return marks;
    },
  };
}
