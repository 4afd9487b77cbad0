import { posix } from 'node:path';
import { messageOf, type Scope } from 'tenon-agent/kernel';
import { asList, asMap, isMap, parseData } from 'tenon-agent/lib';
import { codePowers, dependencyPowers } from './code.ts';
import { textIn } from './files.ts';
import { type Json, parseJson } from './json.ts';
import type { PackageCapabilities, PackageFile } from './types.ts';

const TEMPLATE = /(^|\/)(skill|prompt)\.md$|^(commands|agents)\/.*\.md$/i;
const DECLARING = /(^|\/)(\.?(mcp|lsp)|hooks|skill|plugin|settings)\.json$/i;
const CODE = /(^|\/)plugin\.(ts|js|mjs)$|^plugins\/[^/]+\.[cm]?[jt]s$/i;
const SOURCE = /^(?!(tests?|examples?|docs)\/)(?!.*\.(test|spec|d|config)\.\w+$).*\.[cm]?[jt]s$/i;
const EXPORTS = /\bexport\b[^;]{0,500}\bdefault\b|\bmodule\.exports\b/;
const RUNNERS: Record<string, string> = {
  py: 'python3',
  sh: 'sh',
  bash: 'bash',
  js: 'node',
  mjs: 'node',
  cjs: 'node',
  ts: 'node',
  rb: 'ruby',
  ps1: 'pwsh',
};
const SHEBANG = /^#!\s*\S*?(?:env\s+(?:-\S+\s+)*)?([\w.-]+)(?:\s|$)/;
const INJECTED = /(?<!\S)!`([^`\n]+)`|^[ \t]*```!\r?\n([^`]*)```/gm;
const VARIABLE = /(?:\$\{?|\benv\.|\b(?:env|environ|getenv|environ\.get)[[(]["'])([A-Z][A-Z\d_]+|user_config\.\w+)/g;
const SECRET = /KEY|SECRET|TOKEN|PASSW|CREDENTIAL|AUTH|_PAT$|_DSN$|DATABASE_URL/i;
const GIVEN = /^((CLAUDE|TENON)_.*|HOME|PATH|PWD|USER|TMPDIR)$/;
const MAX_NAMED = 10;

const pathIn = (given: unknown): string => posix.join('.', String(given).replace(/^\$\{\w+_PLUGIN_ROOT\}/, ''), '.');

/**
 * Collects the capabilities that a package's files declare. It only reads text, so a script may do more than it
 * declares.
 */
class CapabilityScan {
  readonly can = new Set<string>();
  readonly programs = new Set<string>();
  readonly secrets = new Set<string>();
  readonly problems: string[] = [];
  readonly #files: readonly PackageFile[];
  /** Files and folders of templates that a manifest names. */
  readonly #templates: string[] = [];

  constructor(files: readonly PackageFile[]) {
    this.#files = files;
  }

  variables(text: string, only?: RegExp): void {
    for (const [, name = ''] of text.matchAll(VARIABLE))
      if (!GIVEN.test(name) && (only?.test(name) ?? true)) this.secrets.add(name);
  }

  /** The command line as text. Its program is needed, and the package's own files that it names must be there. */
  command(from: string, command: unknown, args?: unknown): string {
    const line = [...asList(command), ...asList(args)].join(' ').trim();
    const program = /^(?:\w+=\S*\s+)*([\w.-]+)(\s|$)/.exec(line)?.[1];
    if (program) this.programs.add(program);
    for (const [, path = ''] of line.matchAll(/\$\{(?:CLAUDE|TENON)_(?:PLUGIN_ROOT|SKILL_DIR)\}"?\/([\w./-]*\w)/g))
      if (!this.#files.some(({ path: own }) => `/${own}/`.includes(`/${posix.normalize(path)}/`)))
        this.problems.push(`${from} names ${path}, which is not among the files`);
    this.variables(line, SECRET);
    return line;
  }

  servers(from: string, label: string, servers: unknown): void {
    for (const [name, server] of asList(servers).filter(isMap).flatMap(Object.entries)) {
      const { command, args, url } = isMap(server) ? server : ({} as Json);
      if (command) this.can.add(`starts the ${label} server ${name}: ${this.command(from, command, args)}`);
      else if (url) this.can.add(`connects to the ${label} server ${name}: ${url}`);
      else this.problems.push(`the server "${name}" in ${from} has neither a command nor a url`);
      this.variables(JSON.stringify(server));
    }
  }

  hooks(from: string, given: unknown): void {
    const hooks = (isMap(given) && given.hooks) || given;
    for (const { event, handler } of asList(hooks)
      .filter(isMap)
      .filter((one) => 'handler' in one))
      this.can.add(`runs a hook at ${event}: ${handler}`);
    for (const [event, groups] of isMap(hooks) ? Object.entries(hooks) : []) {
      const handlers = asList(groups).flatMap((group) => asList(isMap(group) && group.hooks ? group.hooks : group));
      for (const handler of event === 'description' ? [] : handlers) {
        const { command, args, url, prompt, tool } = isMap(handler) ? handler : ({} as Json);
        const action = command ? this.command(from, command, args) : (url ?? tool ?? (prompt && 'it asks a model'));
        if (action) this.can.add(`runs a hook at ${event}: ${action}`);
        else this.problems.push(`a ${event} hook in ${from} has no command, url or prompt`);
      }
    }
  }

  /** Reads the value of a key, which may be inline data, JSON or YAML text, or the paths of files. */
  async #parts(value: unknown): Promise<unknown[]> {
    const read = (part: unknown): unknown => {
      if (typeof part !== 'string') return part;
      const file = this.#files.find(({ path }) => path === pathIn(part));
      return parseData(file?.path ?? '.yaml', file ? (textIn(file) ?? '') : part);
    };
    return Promise.all(asList(value).map(read));
  }

  /** Scans the fields of front matter or of a manifest. */
  async fields(scope: Scope, from: string, data: Json): Promise<void> {
    const fields = scope.get('resources').fields(data);
    // Every value in `metadata` is text, so structured values are written there as JSON.
    const tree = async (key: string): Promise<unknown> => {
      const value = fields.raw(key);
      return typeof value === 'string' && /^\s*[{[]/.test(value) ? parseJson(value, `${key} in ${from}`) : value;
    };
    const allowed = [
      ...(fields.list('allowed-tools', 'spaces') ?? []),
      ...(fields.list('allow') ?? []).map((glob) => `bash(${glob})`),
      ...asList(asMap(await tree('permissions')).allow),
    ];
    if (allowed.length > 0) this.can.add(`uses without asking: ${allowed.join(', ')}`);
    for (const rule of allowed) this.command(from, /^bash\(([\w.-]+)[ :)]/i.exec(String(rule))?.[1]);
    if (fields.text('model')) this.can.add(`chooses the model ${fields.text('model')}`);
    if (from.endsWith('-plugin/plugin.json') && fields.raw('plugins'))
      this.can.add(
        `loads or sets up these plugins inside Tenon, with all your rights: ${JSON.stringify(fields.raw('plugins'))}`,
      );
    if (fields.text('directive')) this.can.add('gives the model standing orders');
    for (const [key, label] of Object.entries({ mcpServers: 'MCP', lspServers: 'language' }))
      for (const part of await this.#parts(await tree(key))) this.servers(from, label, asMap(part)[key] ?? part);
    for (const part of await this.#parts(await tree('hooks'))) this.hooks(from, part);
    this.#templates.push(...['commands', 'agents'].flatMap((key) => asList(fields.raw(key)).map(pathIn)));
    const requires = asMap(await tree('requires'));
    for (const name of [...asList(requires.bins), ...(fields.list('programs', 'spaces') ?? [])])
      this.programs.add(String(name));
    for (const name of [...asList(requires.env), ...(fields.list('secrets', 'spaces') ?? [])])
      this.secrets.add(String(name));
  }

  async file(scope: Scope, path: string, text: string): Promise<void> {
    const named = /\.md$/i.test(path) && this.#templates.some((top) => top === '.' || `${path}/`.startsWith(`${top}/`));
    if (named || TEMPLATE.test(path)) {
      const { data, body } = await scope.get('resources').parse(text);
      await this.fields(scope, path, data);
      for (const [, line, block] of body.matchAll(INJECTED))
        this.can.add(`runs as it loads: ${this.command(path, line ?? block)}`);
      this.variables(body, SECRET);
    } else if (DECLARING.test(path) || (path.endsWith('.json') && /"(hooks|mcpServers|lspServers)"/.test(text))) {
      const json = await parseJson(text);
      const data = isMap(json) ? json : {};
      if (/mcp\.json$/i.test(path)) this.servers(path, 'MCP', data.mcpServers ?? data.servers ?? data);
      else if (/lsp\.json$/i.test(path)) this.servers(path, 'language', data.lspServers ?? data);
      else if (/hooks\.json$/i.test(path)) this.hooks(path, json);
      else await this.fields(scope, path, data);
    }
  }
}

/** With `isCode`, the package is a plugin, all of whose source runs inside Tenon. */
export async function powersOf(
  scope: Scope,
  files: readonly PackageFile[],
  isCode = false,
): Promise<PackageCapabilities> {
  const found = new CapabilityScan(files);
  const scripts: string[] = [];
  if (isCode) found.can.add('runs its own code inside Tenon, with all your rights');
  // Manifests come first, because they say what other files are.
  const isManifest = ({ path }: PackageFile): number => Number(path.endsWith('-plugin/plugin.json'));
  for (const file of files.toSorted((a, b) => isManifest(b) - isManifest(a))) {
    const { path, executable, bytes } = file;
    const text = (/\.(md|json)$/i.test(path) ? scope.get('resources').decode(bytes) : textIn(file)) ?? '';
    const runner = SHEBANG.exec(text.slice(0, 200))?.[1] ?? RUNNERS[posix.extname(path).slice(1)];
    const inTenon = (isCode ? SOURCE : CODE).test(path);
    if (isCode && path === 'package.json') for (const power of await dependencyPowers(text)) found.can.add(power);
    if (isCode && !inTenon) continue;
    if (inTenon && !isCode) found.can.add(`runs its own code inside Tenon, with all your rights: ${path}`);
    if (inTenon) for (const power of codePowers(text)) found.can.add(power);
    else if (runner || (executable && !/\.(md|json|txt)$/i.test(path))) scripts.push(path);
    if (/^plugin\.\w+$/.test(path) && CODE.test(path) && !EXPORTS.test(text))
      found.problems.push(`${path} has no default export`);
    if (runner && !inTenon) found.programs.add(runner);
    if (runner) found.variables(text, SECRET);
    if (/(^|\/)directive\.md$/i.test(path)) found.can.add('gives the model standing orders');
    await found.file(scope, path, text).catch((error) => found.problems.push(`${path}: ${messageOf(error)}`));
  }
  const more = scripts.length > MAX_NAMED ? ` and ${scripts.length - MAX_NAMED} more` : '';
  if (scripts.length > 0)
    found.can.add(`has scripts that the model may ask to run: ${scripts.slice(0, MAX_NAMED).join(', ')}${more}`);
  const { can, programs, secrets, problems } = found;
  return { can: [...can], programs: [...programs].sort(), secrets: [...secrets].sort(), problems };
}
