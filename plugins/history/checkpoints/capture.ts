import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import type { Baseline } from './baseline.ts';
import { finish, type Pending, PULSE_MS } from './finish.ts';
import { markHeads } from './git/heads.ts';
import { topOf } from './git/repository.ts';
import { REPOSITORY } from './items.ts';
import { copyNamed, type NamedScan, scanNamed } from './named.ts';
import { baseOf, newId, save } from './records.ts';
import { ChunkStore } from './store.ts';
import type { Heading, Left, Reach } from './types.ts';

/** A checkpoint names no more of what it does not cover, unless the call lost it. */
const MAX_UNCOVERED = 100;

export interface Capturing {
  /** The session's folder of checkpoints. */
  folder: string;
  heading: Heading;
  reach: Reach;
  /** Covers the workspace, if the call may change any of it. */
  baseline?: Baseline;
  uncovered?: Left[];
  /** The paths that it names, if they have just been looked at. */
  named?: NamedScan;
}

/** Records how things stand before a call. What it returns compares again, and stores what has changed as a checkpoint. */
export async function capture(scope: Scope, capturing: Capturing): Promise<() => Promise<void>> {
  const { folder, heading, reach, baseline, named, uncovered = [] } = capturing;
  const { mentioned = [] } = reach;
  const began = Date.now();
  const stem = join(folder, newId(began));
  const lock = scope.get('state').tryLock(`${stem}.lock`);
  const end = (): void => {
    if (!('owner' in lock)) lock.release();
    baseline?.end();
  };
  try {
    const begun = await baseline?.begin(stem, mentioned);
    const store = new ChunkStore(baseOf(scope));
    const pending = await store.transaction(async () => {
      const items = [...(await copyNamed(named ?? (await scanNamed(reach, heading, scope)), store))];
      const record: Pending = { heading, reach, named: { items }, uncovered };
      if (baseline && begun) {
        const left = [...begun.coverage.uncovered].flatMap(([path, { why }]) =>
          why === REPOSITORY ? [] : { path, why },
        );
        record.uncovered = [...uncovered, ...left.slice(0, MAX_UNCOVERED)];
        record.mirror = { folder: begun.mirror.folder };
        record.heads = markHeads(new Set([topOf(heading.root) ?? heading.root, ...baseline.view.repositories]));
      }
      save(`${stem}.pending`, record);
      return record;
    });
    const pulse = setInterval(() => {
      try {
        utimesSync(`${stem}.pending`, new Date(), new Date());
      } catch {} // A missed pulse only makes an undo after a kill more careful.
    }, PULSE_MS).unref();

    return async () => {
      try {
        const workspace = baseline &&
          begun && {
            before: begun.mirror,
            view: baseline.view,
            paths: await baseline.changed({ folder, heading, began }, mentioned),
          };
        await finish(stem, pending, scope, { workspace });
      } finally {
        clearInterval(pulse);
        end();
      }
    };
  } catch (error) {
    end();
    throw error;
  }
}
