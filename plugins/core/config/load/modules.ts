import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Jiti } from 'jiti';
import { thrownAt } from 'tenon-agent/kernel';
import { contains, ownFolder } from 'tenon-agent/lib';
import type { State } from 'tenon-agent/plugins/state';
import { isCode } from '../read/find.ts';
import type { Launch } from '../types.ts';

export interface Modules {
  resolve(specifier: string, from: string): Promise<string | undefined>;
  /** The module's default export, or else the module. */
  import(specifier: string, from: string): Promise<unknown>;
  /**
   * Has `import` read this file again, or without it every file, along with those that it imports. The packages that it
   * depends on stay as they are.
   */
  forget(file?: string): void;
  /** Whether any of the user's code that was imported has changed on disk, since all of it was last read. */
  haveChanged(): Promise<boolean>;
}

/**
 * The files that are still being evaluated. jiti would give a second agent their partial exports, so that agent waits.
 */
const running = new Map<string, Promise<unknown>>();

/** Rethrows an error with the line that threw it. Errors for a missing file or a syntax error already name the file. */
function withLocation(error: unknown): never {
  const location = thrownAt(error);
  if (location && error instanceof Error && !/^ParseError|\nRequire stack:/.test(error.message))
    Reflect.set(error, 'message', `${error.message} (${location})`);
  throw error;
}

function manifestIn(folder: string): { name?: string; exports?: unknown } {
  const file = join(folder, 'package.json');
  try {
    return JSON.parse(readFileSync(file, 'utf8').trim());
  } catch {
    return {};
  }
}

/** Loads users' code through jiti, which is itself loaded only when needed. */
export function userModules(launch: Launch, state: State): Modules {
  const instances = new Map<string, Jiti>();
  /** The files that have been imported, each with what it exported unless it is to be read again. */
  const imported = new Map<string, Promise<unknown> | undefined>();
  let readAt = Date.now();

  async function jitiFor(importer: string): Promise<Jiti> {
    const known = instances.get(importer);
    if (known) return known;
    const [{ createJiti }, virtualModules] = await Promise.all([
      import('jiti'),
      launch.modules(),
      import('./users-files.ts'),
    ]);
    const jiti = createJiti(importer, { fsCache: join(state.home, 'cache', 'jiti'), virtualModules });
    instances.set(importer, jiti);
    return jiti;
  }

  async function load(specifier: string, from: string): Promise<unknown> {
    const jiti = await jitiFor(join(from, '_'));
    if (!isAbsolute(specifier)) return jiti.import(specifier, { default: true });
    const exported =
      running.get(specifier) ?? jiti.import(specifier, { default: true }).finally(() => running.delete(specifier));
    running.set(specifier, exported);
    return exported;
  }

  async function loadAgain(path: string): Promise<unknown> {
    const file = realpathSync(path);
    const [jiti, { usersFiles }] = await Promise.all([jitiFor(file), import('./users-files.ts')]);
    const tenon = ownFolder();
    for (const other of usersFiles()) {
      const own = contains(dirname(file), other) ? other.slice(dirname(file).length) : other;
      if (!/node_modules|\.node$/.test(own) && !contains(tenon, other)) delete jiti.cache[other];
    }
    // Node caches an ES module for ever, and jiti hands ES modules to Node unless they are loaded with `require`.
    const loaded = await Promise.resolve(file)
      .then(jiti)
      .catch((error) => {
        if (!(error instanceof SyntaxError)) throw error;
        // A top-level `await` cannot be required.
        return jiti.evalModule(readFileSync(file, 'utf8'), { filename: file, async: true, forceTranspile: true });
      });
    return loaded?.default ?? loaded;
  }

  return {
    async resolve(specifier, from) {
      if (isAbsolute(specifier) && isCode(specifier) && existsSync(specifier)) return specifier;
      const entries = ['ts', 'js', 'mjs'].map((ending) => join(specifier, `plugin.${ending}`));
      // Node reads a package's `exports` only when it is asked for by name, which the package itself may do.
      const { name, exports } = isAbsolute(specifier) ? manifestIn(specifier) : {};
      const [wanted, base] = name && exports ? [name, specifier] : [specifier, from];
      const found = (await jitiFor(join(base, '_'))).esmResolve(wanted, { try: true });
      return found?.startsWith('file:') ? fileURLToPath(found) : (found ?? entries.filter(isAbsolute).find(existsSync));
    },
    import(specifier, from) {
      if (!isAbsolute(specifier)) return load(specifier, from).catch(withLocation);
      const exported =
        imported.get(specifier) ??
        (imported.has(specifier) ? loadAgain(specifier) : load(specifier, from)).catch(withLocation);
      imported.set(specifier, exported);
      exported.catch(() => imported.set(specifier, undefined));
      return exported;
    },
    forget(file) {
      if (!file) readAt = Date.now();
      for (const one of file ? [file] : imported.keys()) imported.set(one, undefined);
    },
    async haveChanged() {
      if (imported.size === 0) return false;
      const { usersFiles } = await import('./users-files.ts');
      const changedAt = (file: string): number => statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0;
      return [...imported.keys(), ...usersFiles()].some((file) => Math.floor(changedAt(file)) > readAt);
    },
  };
}
