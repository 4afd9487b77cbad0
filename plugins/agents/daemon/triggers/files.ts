import { once } from 'node:events';
import { realpathSync, type Stats } from 'node:fs';
import { join, relative } from 'node:path';
import { watch } from 'chokidar';
import picomatch from 'picomatch';
import { messageOf } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { Daemon } from '../types.ts';
import type { IsOwnWrite } from './own-writes.ts';
import { fire, type Trigger } from './read.ts';

/** Paths that never fire a trigger. The last pattern is the temporary file of an atomic write. */
const NEVER = /(^|[\\/])(\.git|node_modules|\.tenon-[^\\/]+\.tmp)([\\/]|$)/;
const MAX_NAMED = 200;

/** Gathers changes until they stop, and then until the trigger's last goal has ended, so that none is lost. */
function gather({ scope, board, log }: Daemon, trigger: Trigger): (path: string) => void {
  const changed = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  const later = (ms: number): void => {
    clearTimeout(timer);
    timer = setTimeout(
      () => flush().catch((error) => log('error', `Trigger ${trigger.name}: ${messageOf(error)}`)),
      ms,
    );
  };
  async function flush(): Promise<void> {
    if (await board.busy(trigger.name)) return later(1000);
    const paths = [...changed].sort();
    if (paths.length === 0) return;
    changed.clear();
    const more = paths.length > MAX_NAMED ? `\nand ${paths.length - MAX_NAMED} more` : '';
    const event = `These files changed:\n${paths.slice(0, MAX_NAMED).join('\n')}${more}`;
    log('info', `Trigger ${trigger.name} added goal ${await fire(board, trigger, event)}.`);
  }
  scope.onDispose(() => clearTimeout(timer));
  return (path) => {
    changed.add(path);
    later(trigger.debounce * 1000);
  };
}

export async function watchFiles(daemon: Daemon, triggers: readonly Trigger[], isOwn: IsOwnWrite): Promise<void> {
  const { scope, log } = daemon;
  const root = realpathSync(scope.get('settings').root);
  const home = realpathSync(scope.get('state').home);
  const watched = triggers.map((trigger) => {
    const given = (trigger.watch ?? []).map((pattern) =>
      pattern
        .trim()
        .replace(/^(!?)\.\//, '$1')
        .replace(/\/$/, ''),
    );
    // A folder's pattern also matches everything inside it.
    const globs = given.flatMap((pattern) => [pattern, `${pattern}/**`]);
    const wanted = globs.filter((glob) => !glob.startsWith('!'));
    const ignore = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
    const bases = wanted.map((glob) => join(root, picomatch.scan(glob).base));
    return { bases, matches: picomatch(wanted, { dot: true, ignore }), add: gather(daemon, trigger) };
  });
  const bases = watched.flatMap((one) => one.bases);
  const ignored = (path: string, stats?: Stats): boolean =>
    NEVER.test(relative(root, path)) ||
    contains(home, path) ||
    !bases.some((base) => contains(base, path) || contains(path, base)) ||
    (stats?.isFile() === true && !watched.some(({ matches }) => matches(relative(root, path))));

  const watcher = watch(root, { ignored, ignoreInitial: true, alwaysStat: true, followSymlinks: false });
  scope.onDispose(() => watcher.close());
  watcher.on('error', (error) => log('error', `Watching files: ${messageOf(error)}`));
  watcher.on('all', (kind, path, stats) => {
    if (kind.endsWith('Dir') || isOwn(path, stats?.ctimeMs)) return;
    const shown = relative(root, path);
    for (const { matches, add } of watched) if (matches(shown)) add(shown);
  });
  await once(watcher as never, 'ready');
}
