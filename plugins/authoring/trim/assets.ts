import { isUtf8 } from 'node:buffer';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, relative, sep } from 'node:path';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { asMap } from 'tenon-agent/lib';
import type { Persona } from 'tenon-agent/plugins/personas';
import type { ResourceFile, ResourceKind, ResourceRoot, TrustLevel } from 'tenon-agent/plugins/resources';
import type { TrimContents } from './contents.ts';
import { dataIn, type FoundFile, filesOf, READERS } from './found.ts';
import type { Part } from './index.ts';
import { refuseSecretsIn } from './secrets.ts';
import type { Embedded } from './unpack.ts';

const MAX_BYTES = 100_000_000;
const EXCLUDED =
  /^(\.git|\.DS_Store|__pycache__|\.npmrc|\.netrc|\.env(\.(?!example$|sample$).*)?|id_(rsa|ecdsa|ed25519)|.*\.key)$/;

const below = (folder: string, path: string): string => relative(folder, path).replaceAll(sep, '/');

/** Gathers the files that are embedded beside the code, and the roots through which the build finds them. */
export class Assets implements Embedded {
  readonly files: Embedded['files'] = [];
  readonly roots: ResourceRoot[] = [];
  readonly hookFiles: string[] = [];
  /** The real path of each embedded file. */
  readonly origins = new Map<string, string>();
  readonly names: Record<Part, string[]> = {
    skills: [],
    agents: [],
    commands: [],
    scripts: [],
    instructions: [],
    hooks: [],
    mcp: [],
    lsp: [],
  };
  readonly #scope: Scope;
  readonly #rootOf = new Map<string, ResourceRoot>();
  readonly #taken = new Set<string>();
  #bytes = 0;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  #embed(real: string, path: string, bytes: Buffer): void {
    const encoding = isUtf8(bytes) ? 'utf8' : 'base64';
    this.files.push({
      path,
      encoding,
      data: bytes.toString(encoding),
      mode: statSync(real).mode & 0o100 ? 0o700 : 0o600,
    });
    this.origins.set(path, real);
  }

  #copy(place: ResourceFile, to: string, above: string[] = []): void {
    const real = this.#scope.get('resources').real(this.#scope, place);
    const stats = statSync(real);
    if (stats.isFile() && !this.origins.has(to)) {
      this.#bytes += stats.size;
      if (this.#bytes > MAX_BYTES)
        throw new UsageError(`With ${real}, the files to build in pass ${MAX_BYTES / 1e6} MB. Leave some out.`);
      this.#embed(real, to, readFileSync(real));
    }
    if (!stats.isDirectory() || above.includes(real)) return;
    for (const name of readdirSync(real)
      .filter((one) => !EXCLUDED.test(one))
      .sort())
      this.#copy({ ...place, path: join(place.path, name) }, `${to}/${name}`, [...above, real]);
  }

  /** The trimmed file runs without a record of trust, so the current level of trust is built in. */
  async #trustIn(place: ResourceFile): Promise<TrustLevel> {
    return (await this.#scope.get('resources').isTrusted(this.#scope, place)) ? 'user' : 'stranger';
  }

  /** The root for the files of `base` that have this trust. Without `base`, it is the one for skills and personas. */
  #root(trust: TrustLevel, base?: string): ResourceRoot {
    const key = `${trust} ${base}`;
    const known = this.#rootOf.get(key);
    if (known) return known;
    const path = base ? `${trust}-${this.roots.length}` : trust;
    // A folder such as `scripts` that only an instruction file imports from is not searched.
    const paths = base ? { skills: [], personas: [], agents: [], commands: [], scripts: [], instructions: [] } : {};
    const root = { name: path === 'user' ? 'carried' : `carried-${path}`, path, trust, paths };
    this.#rootOf.set(key, root);
    this.roots.push(root);
    return root;
  }

  /** Adds a skill's or a persona's folder. */
  async addFolder(kind: ResourceKind, place: ResourceFile, name: string): Promise<void> {
    const folder = `${this.#root(await this.#trustIn(place)).path}/${kind}`;
    const to = this.#taken.has(`${folder}/${name}`) ? `${folder}/${this.#taken.size}/${name}` : `${folder}/${name}`;
    this.#taken.add(to);
    this.#copy(place, to);
  }

  addPersona = ({ place, name }: Persona): Promise<void> => this.addFolder('personas', place, name);

  /** Skills that a plugin or a persona brings along by itself are left to it. */
  async addSkills(): Promise<void> {
    const resources = this.#scope.get('resources');
    const { skills, problems } = await (await this.#scope.load('skills')).survey(this.#scope);
    resources.report(this.#scope, problems);
    const found = skills.filter(({ shipped, place }) => !shipped && place.level !== 'root');
    for (const { name, place } of found) {
      if (found.some((outer) => place.path.startsWith(join(outer.place.path, '/')))) continue;
      await this.addFolder('skills', place, basename(place.path));
      this.names.skills.push(name);
    }
    const shipped = await resources.shipped('skills');
    if (shipped) this.#copy(shipped, 'shipped/skills');
  }

  /** Each folder's files keep their layout in a root of their own, so that the same ones win and imports still lead on. */
  async addFound(found: FoundFile[]): Promise<void> {
    // The root that is added last is the strongest, and a project's folder has a longer path the nearer it is.
    const weakestFirst = ({ file, base }: FoundFile): number => (file.level === 'home' ? 0 : 10_000) + base.length;
    for (const one of found.toSorted((a, b) => weakestFirst(a) - weakestFirst(b))) {
      const { part, name, file, base, searched } = one;
      const root = this.#root(await this.#trustIn(file), base);
      const to = `${root.path}/${below(base, file.path)}`;
      if (part === 'hooks' || part === 'mcp' || part === 'lsp') {
        const data = asMap(await dataIn(this.#scope, one));
        // The rest of Claude Code's settings may well be private.
        const kept = part === 'hooks' && data.hooks ? { hooks: data.hooks } : data;
        refuseSecretsIn(kept, (path) => `${file.path}: ${path.join('.')}`);
        this.#embed(file.path, to, Buffer.from(JSON.stringify(kept)));
      } else this.#copy(file, to);
      if (part === 'hooks') this.hookFiles.push(to);
      const kind = part as ResourceKind;
      if (searched) root.paths = { ...root.paths, [kind]: [...new Set(root.paths?.[kind]).add(below(base, searched))] };
      if (!this.names[part].includes(name)) this.names[part].push(name);
    }
  }
}

/** Every file that the agent would find here, but for the parts in `without`. */
export async function assetsOf(
  scope: Scope,
  { plugins, personas }: TrimContents,
  without: Part[],
  signal: AbortSignal,
): Promise<Assets> {
  const assets = new Assets(scope);
  const readerOf = (part: Part) =>
    without.includes(part) ? undefined : plugins.find(({ key }) => key === READERS[part]);
  const found: FoundFile[] = [];
  for (const part of Object.keys(READERS) as Part[]) {
    const reader = readerOf(part);
    if (reader && part !== 'skills') found.push(...(await filesOf(scope, part, asMap(reader.options), signal)));
  }
  await assets.addFound(found);
  if (readerOf('skills')) await assets.addSkills();
  for (const persona of personas) await assets.addPersona(persona);
  return assets;
}
