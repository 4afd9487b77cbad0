import { existsSync, realpathSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { contains, foldersUp } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/resources';
import type {} from 'tenon-agent/plugins/sessions';
import type {} from 'tenon-agent/plugins/shell';
import type { LspClient } from './client.ts';
import type { ServerEntries } from './configured.ts';
import { KNOWN } from './known.ts';
import type { LanguageServer, LocatedServer, LspOptions } from './types.ts';

const MAX = { running: 6, starts: 2 };
const OWN_PROGRAMS = ['node_modules/.bin', '.venv/bin', 'venv/bin'];

/** What a session shares with its sub-agents. `clients` has the least recently used first. */
type ClientPool = { clients: Map<string, LspClient>; failures: Map<string, number>; said: Set<string> };
const pools = new WeakMap<Scope, ClientPool>();

const configured = () => import('./configured.ts');

const keyOf = ({ server, program, root }: LocatedServer): string => JSON.stringify([server.name, program, root]);

/** From a folder up to `top`, or none if it lies outside. */
const foldersWithin = (folder: string, top: string): string[] => (contains(top, folder) ? foldersUp(folder, top) : []);

const programFolders = (folders: string[]): string[] =>
  folders.flatMap((folder) => OWN_PROGRAMS.map((place) => join(folder, place))).filter(existsSync);

/** Which server serves a file, whether it may run, and the ones that do. */
export class Servers {
  readonly #scope: Scope;
  readonly #owner: Scope;
  readonly #options: LspOptions;
  readonly #pool: ClientPool;

  constructor(scope: Scope, options: LspOptions) {
    this.#scope = scope;
    this.#owner = scope.find('session')?.top.scope ?? scope;
    this.#options = options;
    this.#pool = pools.get(this.#owner) ?? { clients: new Map(), failures: new Map(), said: new Set() };
    pools.set(this.#owner, this.#pool);
  }

  get running(): LspClient[] {
    return [...this.#pool.clients.values()];
  }

  /** Whether some server is installed and may run here. It starts none, and warns of nothing. */
  async any(): Promise<boolean> {
    if (this.#pool.clients.size > 0) return true;
    const { cwd, root } = this.#scope.get('workspace');
    const own = programFolders(foldersWithin(cwd, root));
    return (await this.#all(() => {})).some((server) => {
      const program = this.#scope.get('processes').which(this.#scope, server.command, own);
      return program && server.accepts?.(program) !== false && !this.#obstacle(server, program);
    });
  }

  /** The server for a real path, or else why there is none. */
  async place(path: string): Promise<LocatedServer | string> {
    const workspace = this.#scope.get('workspace');
    const folders = foldersWithin(dirname(path), workspace.root);
    if (folders.length === 0) return 'Language servers work only inside the workspace.';
    const ending = extname(path).toLowerCase();
    const own = programFolders(folders);
    let refusal: string | undefined;
    for (const server of await this.#all(this.#sayOnce)) {
      if (!server.extensionToLanguage[ending]) continue;
      const program = this.#scope.get('processes').which(this.#scope, server.command, own);
      if (!program && !KNOWN.some(({ command }) => command === server.command))
        this.#sayOnce(`Language server "${server.name}" is left out: "${server.command}" is not installed.`);
      if (!program || server.accepts?.(program) === false) continue;
      const obstacle = this.#obstacle(server, program);
      const marked = folders.find((folder) => server.rootMarkers?.some((name) => existsSync(join(folder, name))));
      const placed = { server, program, root: marked ?? workspace.root };
      if (obstacle) refusal ??= `Language servers that can run this project's code are off, ${obstacle}`;
      else if ((this.#pool.failures.get(keyOf(placed)) ?? 0) < MAX.starts) return placed;
    }
    if (refusal) this.#sayOnce(refusal);
    return refusal ?? `No working language server is installed for ${ending || 'such'} files.`;
  }

  /** Starts the server on first need. */
  async client(placed: LocatedServer): Promise<LspClient> {
    const { LspClient } = await import('./client.ts');
    const { clients, failures } = this.#pool;
    const key = keyOf(placed);
    const onFailure = (reason: string): void => {
      clients.delete(key);
      failures.set(key, (failures.get(key) ?? 0) + 1);
      this.#sayOnce(`Language server "${placed.server.name}" failed: ${reason}`);
    };
    const client = clients.get(key) ?? new LspClient(this.#owner, placed, onFailure);
    clients.delete(key);
    clients.set(key, client);
    for (const [oldKey, old] of [...clients].slice(0, -MAX.running)) {
      clients.delete(oldKey);
      old.retire();
    }
    return client;
  }

  /** Why this program may not run here, if it may not. */
  #obstacle({ inert }: LanguageServer, program: string): string | undefined {
    if (inert && ![program, realpathSync(program)].some(this.#scope.get('workspace').includes)) return undefined;
    if (this.#scope.find('sandbox')) return 'because they would run outside the sandbox.';
    return this.#scope.get('settings').trusted ? undefined : 'because it is not trusted. To trust it, run: tenon trust';
  }

  #sayOnce = (message: string): void => {
    if (!this.#pool.said.has(message)) this.#scope.warn(message);
    this.#pool.said.add(message);
  };

  /**
   * Lists servers, highest priority first: `.lsp.json` files, the config, those that plugins added, and the built-in
   * ones.
   */
  async #all(warn: (message: string) => void): Promise<LanguageServer[]> {
    const scope = this.#scope;
    const { root, trusted, discover, env } = scope.get('settings');
    const project = { path: root, trust: trusted ? 'trusted' : 'stranger', variables: {} };
    const sources: ServerEntries[] = [];
    const roots = scope.registry('roots').list().reverse();
    for (const { path, trust, variables } of [...roots, ...(discover ? [project] : [])]) {
      const file = join(path, '.lsp.json');
      if (!existsSync(file)) continue;
      const values = { ...env, CLAUDE_PLUGIN_ROOT: path, ...variables };
      // One that is in the project may have changed since that was trusted.
      const changed = trust === 'trusted' && (await scope.find('trust')?.covers(file)) === false;
      if (trust === 'stranger' || changed) warn(`${file} is left out until you run: tenon trust`);
      else sources.push(await (await configured()).fromFile(file, values, warn));
    }
    for (const { name, path, trust, variables, servers } of roots) {
      if (!servers?.lsp) continue;
      const [source, values] = [`the manifest of ${name}`, { ...env, CLAUDE_PLUGIN_ROOT: path, ...variables }];
      if (trust === 'stranger') warn(`The language servers in ${source} are left out until you run: tenon trust`);
      else sources.push(await (await configured()).fromManifest(servers.lsp, source, values, warn));
    }
    if (Object.keys(this.#options.servers).length > 0)
      sources.push(await (await configured()).fromEntries(this.#options.servers, 'the config', warn));
    const added = [...scope.registry('languageServers').list().reverse(), ...KNOWN];
    const all = [...sources.flatMap((source) => [...source]), ...added.map((one) => [one.name, one] as const)];
    return all.flatMap(([name, server], at) => (all.findIndex(([other]) => other === name) === at && server) || []);
  }
}
