// Installed packages, as far as a command may not change them.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { TreeView } from 'tenon-agent/plugins/tree';

/** Tenon itself may be installed in the project, and loads parts of itself as it goes. */
const IN_NODE_MODULES = ['.bin', '.pnpm', 'tenon-agent'];

const installedIn = (view: TreeView): string[] =>
  [...view.unread.keys()].filter((path) => /\/(node_modules|\.?venv)$/.test(path));

/** Where installed programs are, or would be. The view does not look there. */
export const programFolders = (view: TreeView): string[] =>
  [...installedIn(view), join(view.root, 'node_modules'), join(view.root, '.venv')].map((folder) =>
    join(folder, basename(folder) === 'node_modules' ? '.bin' : 'bin'),
  );

/**
 * The installed packages that must not change. pnpm, Bun and uv install by making hard links to a store that all projects
 * share, so a write would change that too. The rest of `node_modules` stays writable, since tools keep caches there.
 */
export function sharedWithHost(view: TreeView): string[] {
  return installedIn(view).flatMap((folder) => {
    const byBun = ['bun.lock', 'bun.lockb'].some((name) => existsSync(join(dirname(folder), name)));
    return basename(folder) !== 'node_modules' || byBun ? folder : IN_NODE_MODULES.map((name) => join(folder, name));
  });
}
