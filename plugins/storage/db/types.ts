/** A SQL value. Store a boolean as 0 or 1, and use JSON for text that may hold NUL or a lone surrogate. */
export type Value = string | number | null | Uint8Array;

/** One statement at a time. Parameters are `$1`, `$2` and so on in either dialect. */
export interface Statements {
  /** Returns the rows. Numbers come back as numbers, `BIGINT` too. Name columns in lower case. */
  query<Row = Record<string, Value>>(text: string, values?: readonly Value[]): Promise<Row[]>;
  /** How many rows it changed. */
  run(text: string, values?: readonly Value[]): Promise<number>;
}

/** This process, as others that share the database know it. */
export interface Presence {
  name: string;
  /** Aborted once this process learns that it was declared dead. Whatever it held under this name is then lost. */
  signal: AbortSignal;
}

/**
 * A SQL database, connected on first use. It knows nothing of tenants: give each table a tenant column.
 *
 * @example
 * await db.migrate('notes', ['CREATE TABLE notes (tenant TEXT, text TEXT)']);
 * await db.run('INSERT INTO notes VALUES ($1, $2)', [tenant, text]);
 */
export interface Db extends Statements {
  readonly dialect: 'sqlite' | 'postgres';
  /**
   * Runs `work` in a transaction, which rolls back if it throws. Transactions with the same `lock` run one at a time
   * across all processes. Inside, use only the given statements, and await nothing else.
   */
  transaction<Result>(lock: string, work: (statements: Statements) => Promise<Result>): Promise<Result>;
  /**
   * Runs the steps that have not yet run for `owner`. Each may hold several statements, and the list may only grow. It
   * refuses a database with a newer schema, and costs nothing after the first call.
   */
  migrate(owner: string, steps: readonly string[]): Promise<void>;
  /** Resolves once what has been committed would outlast a power cut. A commit to SQLite does not wait for that. */
  sync(): Promise<void>;
  /** Does `work` again if the connection breaks under it. The lost attempt may have been committed. */
  retry<Result>(work: (again: boolean) => Promise<Result>): Promise<Result>;
  /**
   * The name under which this process holds leases. It has a row in `tenon_processes` until it is found dead, and is
   * never reused.
   */
  presence(): Promise<Presence>;
  /** Whether the process of that name still runs. */
  alive(name: string): Promise<boolean>;
  /** Tells those that `listen` to a topic, of up to 8,000 bytes, in every process. Call it once a change is stored. */
  notify(topic: string): Promise<void>;
  /**
   * Listens to a topic, and returns the function that stops listening. Notifications may be spurious or missed, so poll
   * as well.
   */
  listen(topic: string, listener: () => void): Promise<() => unknown>;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    db: Db;
  }
}
