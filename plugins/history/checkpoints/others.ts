import { basename, join } from 'node:path';
import { fileStatus } from 'tenon-agent/lib';
import { beganAt, idsIn, loadCheckpoint, pathsIn } from './records.ts';
import type { ChunkStore } from './store.ts';
import type { Change, Checkpoint } from './types.ts';

/** File times may lag behind the process's clock, or be rounded. */
const LAG_MS = 2500;

type Foreign = Checkpoint & { session: string };

const lengthOf = ({ id, ended = 0 }: Checkpoint): number => ended - beganAt(id);
const overlap = (a: Checkpoint, b: Checkpoint): boolean =>
  beganAt(a.id) <= (b.ended ?? 0) && beganAt(b.id) <= (a.ended ?? 0);

/** The other sessions' checkpoints that were written after `since`, oldest first. */
function othersSince(since: number, folder: string): Foreign[] {
  const isLater = (path: string): boolean => (fileStatus(path)?.mtimeMs ?? 0) >= since - LAG_MS;
  return pathsIn(join(folder, '..'))
    .filter((other) => other !== folder && isLater(other))
    .flatMap((other) =>
      idsIn(other, '.json')
        .filter((id) => isLater(join(other, `${id}.json`)))
        .map((id) => ({ ...loadCheckpoint(other, id), session: basename(other) })),
    )
    .filter(({ job }) => !job)
    .sort((a, b) => (a.id < b.id ? -1 : 1));
}

/**
 * Takes out of a session's checkpoints what other sessions changed while its commands ran. A change that two commands
 * both saw is the work of the one that ran for less time. `kept` says whose each is.
 */
export function withoutOthers(
  checkpoints: readonly Checkpoint[],
  folder: string,
  store: ChunkStore,
): { checkpoints: Checkpoint[]; kept: Map<string, string> } {
  const kept = new Map<string, string>();
  const first = checkpoints.find(({ changes }) => changes.some(({ unnamed }) => unnamed));
  const others = first ? othersSince(beganAt(first.id), folder) : [];

  function ownPart(checkpoint: Checkpoint): Checkpoint {
    const own = new Map(checkpoint.changes.map((change): [string, Change] => [change.path, change]));
    for (const other of others.filter((one) => overlap(one, checkpoint))) {
      for (const theirs of other.changes) {
        const change = own.get(theirs.path);
        if (!change?.unnamed || (theirs.unnamed && lengthOf(other) >= lengthOf(checkpoint))) continue;
        // Theirs may have come wholly before this command's change, or after it.
        const cameAfter = (other.ended ?? 0) > (checkpoint.ended ?? 0) && store.same(theirs.before, change.after);
        if (cameAfter || store.same(theirs.after, change.before)) continue;
        own.set(change.path, { ...change, before: theirs.after });
        kept.set(change.path, `changed by another Tenon, in session ${other.session}`);
      }
    }
    return { ...checkpoint, changes: [...own.values()] };
  }
  return { checkpoints: checkpoints.map(ownPart), kept };
}
