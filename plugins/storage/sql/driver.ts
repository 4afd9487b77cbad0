import type { Db, Value } from 'tenon-agent/plugins/db';

export interface PostgresOptions {
  url: string;
  connections: number;
  leaseSeconds: number;
}

/** Without `values` the text is a script, and gives no rows. */
export type Execute = (text: string, values?: readonly Value[]) => Promise<{ rows: unknown[]; changed: number }>;

/** What differs between the dialects. */
export interface SqlDriver extends Pick<Db, 'notify' | 'listen'> {
  execute: Execute;
  transaction<Result>(lock: string, work: (execute: Execute) => Promise<Result>): Promise<Result>;
  /**
   * Holds a name until this process ends or calls the returned function. If the hold can lapse, `check` is called at
   * each heartbeat.
   */
  hold(name: string, check: () => Promise<void>): Promise<() => unknown>;
  isHeld(name: string): Promise<boolean>;
  /** Only a database whose commits do not wait for the disk needs it. */
  sync?(): Promise<void>;
  close(): Promise<void>;
}

/** How long a busy or absent database is waited for. */
export const PATIENCE_MS = 30_000;

/** Retries with growing delays, for as long as `passes` says that the error is temporary. */
export async function patiently<Result>(
  passes: (error: unknown) => boolean,
  work: (again: boolean) => Result | Promise<Result>,
): Promise<Result> {
  let deadline: number | undefined;
  for (let wait = 2; ; wait = Math.min(wait * 2, 250)) {
    try {
      return await work(deadline !== undefined);
    } catch (error) {
      deadline ??= Date.now() + PATIENCE_MS;
      if (!passes(error) || Date.now() > deadline) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, wait * (0.5 + Math.random())));
  }
}

/** A driver marks the errors that came from a broken connection. */
export const isLost = (error: unknown): boolean => error instanceof Error && 'lost' in error;

/** Does `work` once, unless it fails. */
export function once<Result>(work: () => Promise<Result>): (() => Promise<Result>) & { begun?: Promise<Result> } {
  const get: ReturnType<typeof once<Result>> = () =>
    (get.begun ??= work().catch((error) => {
      get.begun = undefined;
      throw error;
    }));
  return get;
}

export const uniqueName = (): string => `${Date.now().toString(36)}-${Math.random().toString(36).slice(2)}`;
