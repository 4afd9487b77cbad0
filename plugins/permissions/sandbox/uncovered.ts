import { dirname } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';

/**
 * What undo could not bring back. Outside a session, `permissions check` asks what a command would meet in one.
 * Checkpoints copy files to find that out, so the ignored files stand in for their answer.
 */
export async function uncoveredFor(caller: Scope): Promise<string[]> {
  const { root } = caller.get('workspace');
  const checkpoints = caller.find('checkpoints');
  if (!checkpoints) return [root];
  if (caller.find('session')) return (await checkpoints.uncovered(caller)).map(({ path }) => path);
  const view = (await caller.load('tree')).view(root);
  await view.sync();
  return Array.from(view.entries(), ([path]) => path).filter(
    (path) => view.isIgnored(path) && !view.isIgnored(dirname(path)) && !view.isGenerated(path) && !view.isOutput(path),
  );
}
