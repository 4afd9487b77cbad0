import { appendFileSync, existsSync, readFileSync, renameSync, statSync } from 'node:fs';
import type { Scope } from 'tenon-agent/kernel';
import { printable, tryJson } from 'tenon-agent/lib';
import { showLine } from './show.ts';
import type { DaemonLog, LogLine } from './types.ts';

const MAX = { bytes: 2_000_000, message: 2000 };

/** Appends one JSON object a line, and keeps one older file. On the command line it also goes to stderr. */
export function logTo(path: string, scope: Scope): DaemonLog {
  let size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  return (level, text, told) => {
    const message = scope.redact(text).slice(0, MAX.message).toWellFormed();
    const line = { time: Date.now(), level, message };
    if (!told && scope.find('launch')?.flags) process.stderr.write(`${printable(showLine(line))}\n`);
    try {
      if (size > MAX.bytes) {
        size = 0;
        renameSync(path, `${path}.1`);
      }
      const json = `${JSON.stringify(line)}\n`;
      appendFileSync(path, json, { mode: 0o600 });
      size += json.length;
    } catch {
      // A full disk must not stop work whose state is in the database.
    }
  };
}

export function lastLines(path: string, count: number): LogLine[] {
  const text = [`${path}.1`, path].map((file) => (existsSync(file) ? readFileSync(file, 'utf8') : '')).join('');
  return text
    .trimEnd()
    .split('\n')
    .slice(-count)
    .flatMap((line) => (tryJson(line) as LogLine | undefined) ?? []);
}
