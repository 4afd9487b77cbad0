import type { Entry } from './entries.ts';

export const FORMAT_VERSION = 1;

/** What is stored about a session besides its entries. */
export interface SessionHeader {
  version: number;
  id: string;
  workspace: string;
  created: number;
  /** For a sub-agent's session, the one at the top that it works for. */
  top?: string;
  /** The user whom it belongs to. */
  owner?: string;
  /** The program's own JSON data about it. */
  metadata?: Record<string, unknown>;
}

/** A session in a list. `updated` is in ms since 1970. */
export interface ListedSession extends Pick<SessionHeader, 'id' | 'top' | 'owner' | 'metadata'> {
  updated: number;
  title?: string;
}

/** Narrows a list to the sessions whose headers have these values. */
export type SessionFilter = Pick<SessionHeader, 'owner' | 'top'>;

/** A whole session as a store holds it. */
export interface StoredSession {
  header: SessionHeader;
  /** The entries of every branch, in the order of writing. */
  entries: Entry[];
}

/** The right to append to a session. Only one lease on a session exists at a time. */
export interface Lease extends StoredSession {
  /**
   * Stores the entries, or fails if the lease was lost or the last stored id is not `expected` (0 for none). A `title`
   * is what `list` gives from then on.
   */
  append(entries: readonly Entry[], expected: number, title?: string, updated?: number): Promise<void>;
  /** Set if `list` gives the `updated` that `append` was given, in place of the time of writing. Copying is then faster. */
  readonly keepsTimes?: boolean;
  /**
   * Makes what was appended outlast a power cut, in a store whose `append` does not. It may be called after `release`.
   */
  sync?(): Promise<void>;
  release(): Promise<void>;
}

/** Where sessions are kept. `storeConformance` in `tenon-agent/testing` checks one. */
export interface Store {
  /** Set if unrelated projects share this store, so an id alone does not show that a session is the caller's. */
  readonly manyProjects?: boolean;
  /**
   * Fails if the id is taken, or as `open` does if it is leased but not stored yet. A session is stored by its first
   * append.
   */
  create(header: SessionHeader): Promise<Lease>;
  /** Fails with the `code` `SESSION_IN_USE` while a living process holds the lease. A dead one's is taken over. */
  open(id: string): Promise<Lease | undefined>;
  /**
   * Reads a session without a lease. A store that separates workspaces looks in `workspace` first. With `having`, it may
   * leave out the entries that lack the field of that name.
   */
  read(id: string, workspace?: string, having?: string): Promise<StoredSession | undefined>;
  /** Where a person can find a stored session. It is shown when the session is damaged. */
  pathOf?(id: string): string | undefined;
  /** A text that no other session has, nor this one once it has changed. Undefined if that cannot be told cheaply. */
  stampOf?(id: string, workspace: string): string | undefined;
  /** A workspace's sessions, or else all, last written first. It does not read them: there may be thousands. */
  list(workspace?: string, filter?: SessionFilter): Promise<ListedSession[]>;
  /** Erases all that the store holds of a session, and frees its id. False if there is none. Fails as `open` does if leased. */
  delete?(id: string): Promise<boolean>;
  /**
   * A store of one tenant's own, which shares no session with this one or with another tenant's. `id` is any text of up
   * to 256 characters, and letter case counts. A server with tenants needs this of a `store` service.
   */
  tenant?(id: string): Store;
}

/** Sub-agents' sessions are kept apart, so that none is ever taken for the workspace's last. */
export const agentsOf = (workspace: string): string => `${workspace}#agents`;

/** What a list shows of a header. */
export const summaryOf = ({ id, top, owner, metadata }: SessionHeader): Omit<ListedSession, 'updated'> => ({
  id,
  ...(top && { top }),
  ...(owner && { owner }),
  ...(metadata && { metadata }),
});

export const fits = (
  session: SessionFilter,
  { owner = session.owner, top = session.top }: SessionFilter = {},
): boolean => owner === session.owner && top === session.top;

export const inUse = (id: string, by: string): Error =>
  Object.assign(new Error(`Session ${id} is in use by ${by}. Wait for that to end, or start a new session.`), {
    code: 'SESSION_IN_USE',
  });

export const stale = (id: string): Error =>
  new Error(`Session ${id} was written by somebody else meanwhile. Resume it again to go on.`);

export const taken = (id: string): Error => new Error(`Session ${id} exists already. Resume it, or choose another id.`);
