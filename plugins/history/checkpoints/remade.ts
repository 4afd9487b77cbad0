import { fileStatus } from 'tenon-agent/lib';
import { GENERATED, someFolderAbove } from './items.ts';
import type { Checkpoint } from './types.ts';

/**
 * Leaves out each cached or installed file up to its deletion, if a later command has made it anew. No checkpoint sees into
 * such folders, so the new file would look like somebody else's work, and the old one would seem to be lost.
 */
export function withoutRemade(checkpoints: readonly Checkpoint[]): Checkpoint[] {
  const [generated, remade] = [new Set<string>(), new Set<string>()];
  const isGenerated = (path: string): boolean => generated.has(path);
  return checkpoints
    .toReversed()
    .map((checkpoint) => {
      for (const { path, after } of checkpoint.changes)
        if (!after && (isGenerated(path) || someFolderAbove(path, isGenerated)) && fileStatus(path)) remade.add(path);
      for (const { path, why } of checkpoint.uncovered) if (why === GENERATED) generated.add(path);
      return { ...checkpoint, changes: checkpoint.changes.filter(({ path }) => !remade.has(path)) };
    })
    .reverse();
}
