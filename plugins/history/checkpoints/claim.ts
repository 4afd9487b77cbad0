import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import type { Lock } from 'tenon-agent/plugins/state';
import { salvage } from './finish.ts';
import { sweepMirrors } from './prune.ts';
import { baseOf } from './records.ts';
import { Unswept } from './unswept.ts';

/** Making a mirror clears away those that have not been used for this long. */
const MIRROR_DAYS = 14;

/** Finishes what a mirror's last user left undone. False if that cannot be done now. */
async function finishLeftWork(folder: string, user: string, scope: Scope): Promise<boolean> {
  if (!(await salvage(readFileSync(user, 'utf8'), scope))) return false;
  await new Unswept(folder).sweepForOwner(scope);
  return true;
}

/** Takes the first of the workspace's mirrors that no other process has, and that no killed call still needs. */
export async function claimFolder(scope: Scope, root: string): Promise<{ folder: string; lock: Lock }> {
  const name = `${basename(root).replace(/\W/g, '_').slice(0, 40)}-${statSync(root).ino}`;
  for (let slot = 0; ; slot++) {
    const folder = join(baseOf(scope), 'mirrors', `${name}-${slot}`);
    const lock = scope.get('state').tryLock(join(folder, 'lock'));
    if ('owner' in lock) continue;
    const user = join(folder, 'user');
    if (!existsSync(user)) await sweepMirrors(MIRROR_DAYS, scope).catch(() => {});
    if (!existsSync(user) || (await finishLeftWork(folder, user, scope).catch(() => false))) return { folder, lock };
    lock.release();
  }
}
