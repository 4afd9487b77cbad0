import { fileStatus } from 'tenon-agent/lib';
import { GENERATED, someFolderAbove } from './items.ts';
import type { Change, Checkpoint } from './types.ts';

/**
 * Leaves out the deletion of each cached or installed file that a later command has made anew. No checkpoint sees into
 * such folders, so the new file would look like somebody else's work, and the old one would seem to be lost.
 */
export function withoutRemade(checkpoints: readonly Checkpoint[]): Checkpoint[] {
  const later = new Set<string>();
  const isRemade = ({ path, after }: Change): boolean =>
    !after && (later.has(path) || someFolderAbove(path, (folder) => later.has(folder))) && Boolean(fileStatus(path));
  return checkpoints
    .toReversed()
    .map((checkpoint) => {
      const changes = later.size > 0 ? checkpoint.changes.filter((change) => !isRemade(change)) : checkpoint.changes;
      for (const { path, why } of checkpoint.uncovered) if (why === GENERATED) later.add(path);
      return { ...checkpoint, changes };
    })
    .reverse();
}
