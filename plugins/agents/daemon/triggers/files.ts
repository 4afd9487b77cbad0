import { once } from 'node:events';
import { realpathSync, type Stats } from 'node:fs';
import { join, relative } from 'node:path';
import { watch } from 'chokidar';
import picomatch from 'picomatch';
import { messageOf, type Scope, Stage } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { Daemon } from '../types.ts';
import { Changes } from './changes.ts';
import type { Trigger } from './read.ts';
import { Versions } from './versions.ts';

/** Paths that never fire a trigger. The last pattern is the temporary file of an atomic write. */
const NEVER = /(^|[\\/])(\.git|node_modules|\.tenon-[^\\/]+\.tmp)([\\/]|$)/;

/** `tasks` is the scope under which the daemon's tasks run. */
export async function watchFiles(daemon: Daemon, triggers: readonly Trigger[], tasks: Scope): Promise<void> {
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
    return { trigger, bases, matches: picomatch(wanted, { dot: true, ignore }) };
  });
  const bases = watched.flatMap((one) => one.bases);
  const ignored = (path: string, stats?: Stats): boolean =>
    NEVER.test(relative(root, path)) ||
    contains(home, path) ||
    !bases.some((base) => contains(base, path) || contains(path, base)) ||
    (stats?.isFile() === true && !watched.some(({ matches }) => matches(relative(root, path))));

  const changes = new Changes(daemon);
  scope.onDispose(() => changes.close());
  const versions = new Versions((path, touched) => {
    // A formatter or a generator writes the same again at every run.
    if (touched && changes.isWorking) return;
    const shown = relative(root, path);
    for (const { trigger, matches } of watched) if (!ignored(path) && matches(shown)) changes.add(trigger, shown);
  });
  // After the call has waited for its turn.
  scope.onDispose(tasks.on('hold', (call) => versions.around(call), { stage: Stage.last }));

  const watcher = watch(root, { ignored, ignoreInitial: true, alwaysStat: true, followSymlinks: false });
  scope.onDispose(() => watcher.close());
  watcher.on('error', (error) => log('error', `Watching files: ${messageOf(error)}`));
  watcher.on('all', (kind, path) => kind.endsWith('Dir') || versions.look(path));
  await once(watcher as never, 'ready');
}
