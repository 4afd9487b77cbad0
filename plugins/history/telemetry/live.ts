import { setTimeout } from 'node:timers/promises';
import type { Scope } from 'tenon-agent/kernel';
import { printable, writeAtomically } from 'tenon-agent/lib';
import { toHtml } from './html.ts';
import type { TelemetryInput } from './index.ts';
import { reportOf } from './report.ts';
import { sourcesIn } from './sources.ts';

const POLL_MS = 500;

/** Writes the page again whenever the report changes, until `signal` aborts. Meanwhile the page reloads itself. */
export async function keepCurrent(
  scope: Scope,
  path: string,
  { paths = [], open }: TelemetryInput,
  signal: AbortSignal,
): Promise<void> {
  const told = new Set<string>();
  function leftOut(why: string): void {
    if (!told.has(why)) scope.warn(`Left out: ${why}`);
    told.add(why);
  }
  let shown: string | undefined;
  async function update(reloads: boolean): Promise<void> {
    const report = reportOf(scope, await sourcesIn(scope, paths, { leftOut, growing: true }));
    const now = JSON.stringify([report.tasks, report.trials, reloads]);
    if (now === shown) return;
    shown = now;
    // A browser that read half a page would never reload it.
    writeAtomically(path, toHtml(report, reloads), { mode: 0o600 });
  }

  await update(true);
  process.stdout.write(`Keeping ${printable(path)} current. Stop with ctrl+c.\n`);
  if (open) await (await scope.load('browser')).show(scope, path);
  for (let tookMs = 0; !signal.aborted; ) {
    // A long history is polled less often, so that watching never uses much CPU.
    await setTimeout(Math.max(POLL_MS, 10 * tookMs), undefined, { signal }).catch(() => {});
    const began = performance.now();
    await update(!signal.aborted);
    tookMs = performance.now() - began;
  }
}
