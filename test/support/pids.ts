import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';

/** The letter for a process's state, or nothing if there is no such process. A slim Linux has no `ps`. */
function stateOf(pid: number): string {
  if (process.platform !== 'linux')
    return spawnSync('ps', ['-o', 'stat=', '-p', String(pid)])
      .stdout.toString()
      .trim();
  try {
    return /^State:\s+(\w)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? '';
  } catch {
    return '';
  }
}

/** Whether a process is running. One that has died and waits to be collected is not. */
export const alive = (pid: number): boolean => /^[^Z]/.test(stateOf(pid));

/** The lines of a text that are just a number. */
export const pidsIn = (text: string): number[] => (text.match(/^\d+$/gm) ?? []).map(Number);

export async function expectGone(pids: number[]): Promise<void> {
  expect(pids).not.toEqual([]);
  await expect.poll(() => pids.filter(alive)).toEqual([]);
}
