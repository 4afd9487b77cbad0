import { severalAtOnce } from 'tenon-agent/lib';
import type { Entry, SessionHeader } from 'tenon-agent/plugins/sessions';
import { AT_ONCE, type Objects } from './objects.ts';

export const VERSION = 1;
/** Records count down in their names, so that the first one listed is the last one written. */
const TOP = 9_999_999_999;
/** Each record repeats the recent entries up to this size, so that few records need to be read. */
const CARRIED = 32_768;

/** A session as one write left it. */
export interface LogRecord {
  version: number;
  number: number;
  header: SessionHeader;
  title?: string;
  holder?: string;
  lease?: string;
  /** How many entries there are. */
  head: number;
  /** The records whose `tail`s, in order, hold the entries before this one's. */
  sealed: number[];
  tail: Entry[];
}

/**
 * One session's log, as numbered records that are never changed, and go only with the session. Taking the lease writes the next number,
 * which makes a stale writer's next write fail.
 */
export class BucketLog {
  readonly #objects: Objects;
  readonly #folder: string;

  constructor(objects: Objects, folder: string) {
    this.#objects = objects;
    this.#folder = folder;
  }

  async last(): Promise<LogRecord | undefined> {
    const [key] = await this.#objects.list(this.#folder, 1);
    return key === undefined ? undefined : this.#get(key);
  }

  async entries({ sealed, tail }: LogRecord): Promise<Entry[]> {
    const earlier = await severalAtOnce(sealed, AT_ONCE, (number) => this.#get(this.#keyOf(number)));
    return [...earlier.flatMap((record) => record.tail), ...tail];
  }

  /** Writes the record after `last`. Undefined if somebody else has. */
  async next(
    last: LogRecord,
    changes: Partial<LogRecord>,
    added: readonly Entry[] = [],
  ): Promise<LogRecord | undefined> {
    const full = JSON.stringify(last.tail).length > CARRIED;
    const record = {
      ...last,
      ...changes,
      number: last.number + 1,
      head: last.head + added.length,
      sealed: full ? [...last.sealed, last.number] : last.sealed,
      tail: full ? [...added] : [...last.tail, ...added],
    };
    return (await this.#objects.add(this.#keyOf(record.number), JSON.stringify(record))) ? record : undefined;
  }

  /** The last record holds the lease, so it goes last. */
  async remove(): Promise<void> {
    const [last, ...earlier] = await this.#objects.list(this.#folder);
    await severalAtOnce(earlier, AT_ONCE, this.#objects.remove);
    if (last) await this.#objects.remove(last);
  }

  #keyOf(number: number): string {
    return `${this.#folder}${TOP - number}`;
  }

  async #get(key: string): Promise<LogRecord> {
    const found = await this.#objects.get(key);
    if (!found) {
      const message = `${key} is missing from the bucket. Restore it, or start a new session.`;
      throw Object.assign(new Error(message), { code: 'SESSION_DAMAGED' });
    }
    const record: LogRecord = JSON.parse(found.text);
    if (record.version > VERSION) throw new Error(`${key} has format ${record.version}. Update Tenon to open it.`);
    return record;
  }
}
