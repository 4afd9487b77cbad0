import { appendFileSync, closeSync, existsSync, mkdirSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { asMap, eraseRecords, logsIn } from 'tenon-agent/lib';
import type { Usage } from 'tenon-agent/plugins/models';

export type DailyTotals = {
  day: string;
  turns: number;
  errors: number;
  inputTokens: number;
  outputTokens: number;
  /** The cost of the calls whose price is known. `unpriced` counts the others. */
  cost: number;
  unpriced: number;
};

/** An unknown cost is null, never zero. */
export const shownTotals = ({ unpriced, ...totals }: DailyTotals) => ({
  ...totals,
  cost: unpriced > 0 ? null : totals.cost,
});

type LedgerLine =
  | { type: 'turn'; sessionId: string; turnId: string; stopReason: string; ms: number; error?: string }
  | { type: 'model'; model: string; usage: Usage }
  | { type: 'warning'; message: string };

const CHUNK = 2 ** 16;
const MAX_TEXT = 2000;

const today = (): string => new Date().toISOString().slice(0, 10);
const nothing = (day: string): DailyTotals => ({
  day,
  turns: 0,
  errors: 0,
  inputTokens: 0,
  outputTokens: 0,
  cost: 0,
  unpriced: 0,
});
const cut = (_: string, value: unknown): unknown => (typeof value === 'string' ? value.slice(0, MAX_TEXT) : value);

export const ledgerFolder = (scope: Scope): string => join(scope.get('state').home, 'logs', 'server');

/** A deleted session's turns still count towards the totals, but no longer say whose they were or why they failed. */
export async function eraseFromLedger(scope: Scope, session: string): Promise<void> {
  for (const path of await logsIn(ledgerFolder(scope))) {
    await eraseRecords(path, (record) => {
      const { sessionId, turnId: _, error, ...rest } = asMap(record);
      return sessionId === session && { ...rest, error: error && '?' };
    });
  }
}

/** An account's log, a file a day. Totals are read back from it, so they hold across restarts and shared disks. */
export class UsageLedger {
  readonly #folder: string;
  readonly #onError: (error: unknown) => void;
  #totals = nothing('');
  #read = 0;
  #unwritten = '';

  constructor(folder: string, onError: (error: unknown) => void) {
    this.#onError = onError;
    this.#folder = folder;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  /** The lines of turns that end together are written together. */
  add(line: LedgerLine): void {
    if (!this.#unwritten) setImmediate(() => this.flush());
    const text = JSON.stringify({ v: 1, time: new Date().toISOString(), ...line });
    this.#unwritten += `${text.length > MAX_TEXT ? JSON.stringify(JSON.parse(text), cut) : text}\n`;
  }

  flush(): void {
    const text = this.#unwritten;
    this.#unwritten = '';
    try {
      if (text) appendFileSync(this.#fileOf(today()), text, { mode: 0o600 });
    } catch (error) {
      this.#onError(error);
    }
  }

  today(): DailyTotals {
    this.flush();
    const day = today();
    if (day !== this.#totals.day) [this.#totals, this.#read] = [nothing(day), 0];
    if (existsSync(this.#fileOf(day))) this.#catchUp(openSync(this.#fileOf(day), 'r'));
    return this.#totals;
  }

  #fileOf(day: string): string {
    return join(this.#folder, `${day}.jsonl`);
  }

  #catchUp(fd: number): void {
    const buffer = Buffer.allocUnsafe(CHUNK);
    try {
      for (;;) {
        const whole = buffer.subarray(0, readSync(fd, buffer, 0, CHUNK, this.#read)).lastIndexOf('\n') + 1;
        if (whole === 0) return;
        this.#read += whole;
        for (const line of buffer.toString('utf8', 0, whole - 1).split('\n')) this.#count(line);
      }
    } finally {
      closeSync(fd);
    }
  }

  /** A line that is not JSON was cut short by a crash. */
  #count(text: string): void {
    const totals = this.#totals;
    try {
      const line: LedgerLine = JSON.parse(text);
      if (line.type === 'turn') totals.turns++;
      if (line.type === 'turn' && line.error) totals.errors++;
      if (line.type !== 'model') return;
      totals.inputTokens += line.usage.inputTokens;
      totals.outputTokens += line.usage.outputTokens;
      if (line.usage.cost === null) totals.unpriced++;
      else totals.cost += line.usage.cost;
    } catch {}
  }
}
