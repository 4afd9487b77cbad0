import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import { didYouMean, messageOf, type Scope, UsageError, untilAborted } from 'tenon-agent/kernel';
import { asMap, contains } from 'tenon-agent/lib';
import type { AddInput } from './commands.ts';
import { entriesIn, expanded, parseJson, readEntry } from './entry.ts';
import { FILE } from './find.ts';
import { McpServer } from './server.ts';
import { loginFor } from './tokens.ts';

const PATH = ['plugins', 'mcp', 'servers'];

/** Starts each server, which also brings its stored listing up to date. */
export const statuses = (servers: McpServer[]) =>
  Promise.all(
    servers.map(async (server) => {
      const { type, enabled, url, command, args = [] } = server.entry;
      const error = enabled ? await server.connect().then(() => undefined, messageOf) : undefined;
      const status = enabled ? (error ? 'failed' : 'connected') : 'off';
      const target =
        url?.replace(/(?<=\/\/)[^/]*@|\?.*/g, '') ??
        [command, args.find((arg) => !arg.startsWith('-'))].join(' ').trim();
      const { name, origin } = server;
      return { name, type, target, source: origin.source, status, tools: server.known()?.tools.length ?? 0, error };
    }),
  );

function named(scope: Scope, name: string): McpServer {
  const servers = scope.registry('mcpServers');
  const server = servers.get(name);
  if (server) return server;
  const hint = didYouMean(
    name,
    servers.list().map((one) => one.name),
  );
  throw new UsageError(`There is no MCP server "${name}".${hint || ' See: tenon mcp list'}`);
}

/** Sets or removes one entry of a `.mcp.json`, and keeps the rest as it is written. */
async function setInFile(scope: Scope, file: string, name: string, entry: unknown): Promise<string> {
  // The rest of an untrusted file must not become trusted along with the user's own entry.
  const isTrusted = !existsSync(file) || (await scope.find('trust')?.covers(file));
  await scope.get('state').edit(file, async (saved) => {
    const text = saved?.trim() ? saved : '{}\n';
    const data = await parseJson(text).catch((error) => {
      throw new UsageError(`${file}: ${messageOf(error)}. Mend it first.`);
    });
    const bare = Object.keys(await entriesIn(text)).length > 0;
    const key = ['mcpServers', 'servers'].find((one) => data[one]) ?? (bare ? [] : 'mcpServers');
    return applyEdits(
      text,
      modify(text, [key, name].flat(), entry, { formattingOptions: { insertSpaces: true, tabSize: 2 } }),
    );
  });
  if (isTrusted) await scope.find('trust')?.accept(file);
  return file;
}

function pairs(list: string[] | undefined, form: string, sign: string): Record<string, string> | undefined {
  const split = list?.map((pair) => {
    const at = pair.indexOf(sign);
    if (at < 1) throw new UsageError(`Write it as ${form}.`);
    return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
  });
  return split && Object.fromEntries(split);
}

async function entryFrom({ name, target, env, header, transport: type }: AddInput): Promise<unknown> {
  const [first = '', ...args] =
    target.length === 1 && !existsSync(target[0] ?? '') && !/^\s*\{|["']/.test(target[0] ?? '')
      ? (target[0] ?? '').trim().split(/\s+/)
      : target;
  if (/^https?:\/\//i.test(first))
    return { type: type ?? 'http', url: first, headers: pairs(header, '--header "Name: value"', ':') };
  if (!/^\s*\{/.test(first)) return { type, command: first, args, env: pairs(env, '--env NAME=value', '=') };
  const pasted = await entriesIn(first).catch((error) => {
    throw new UsageError(`That entry is not JSON: ${messageOf(error)}`);
  });
  const [only, ...others] = Object.values(pasted);
  return typeof only === 'object' && others.length === 0 ? only : (pasted[name] ?? pasted);
}

export async function add(scope: Scope, adding: AddInput): Promise<{ name: string; file: string }> {
  const { name, project } = adding;
  const entry = await entryFrom(adding);
  readEntry(name, entry);
  const taken = scope.registry('mcpServers').get(name);
  if (taken)
    throw new UsageError(`${taken.origin.source} has a server "${name}" already. First run: tenon mcp remove ${name}`);
  // Escaping defers each variable until the server starts, so an unset variable breaks only this server.
  const deferred = JSON.parse(JSON.stringify(entry).replaceAll('${', () => '$${'));
  const { root, trusted } = scope.get('settings');
  const file = project
    ? await setInFile(scope, join(root, FILE), name, entry)
    : await scope.get('config').save('user', [...PATH, name], () => deferred);
  if (project && !trusted) scope.warn('A project starts servers only once it is trusted. Run: tenon trust');
  else new McpServer(scope, name, entry, { source: file });
  return { name, file };
}

export async function remove(scope: Scope, name: string): Promise<{ name: string; file: string }> {
  const server = scope.registry('mcpServers').get(name);
  const own = join(scope.get('settings').root, FILE);
  const config = scope.get('config');
  const layer = config.layers.findLast(({ config }) => Object.hasOwn(asMap(asMap(config.plugins.mcp).servers), name));
  const filed = existsSync(own) && Object.hasOwn(await entriesIn(readFileSync(own, 'utf8')), name) ? own : undefined;
  const source = layer?.source ?? server?.origin.source ?? filed ?? named(scope, name).name;
  const inProject = contains(scope.get('settings').root, source) && !contains(scope.get('state').home, source);
  if (
    server?.origin.variables ||
    !existsSync(source) ||
    (layer && !inProject && !contains(scope.get('state').home, source))
  )
    throw new UsageError(`"${name}" comes from ${source}. Remove it there, or set ${PATH.join('.')}.${name} to false.`);
  const file = layer
    ? await config.save(inProject ? 'project' : 'user', [...PATH, name], () => undefined)
    : await setInFile(scope, source, name, undefined);
  await server?.scope.dispose();
  return { name, file };
}

export async function logout(scope: Scope, name: string): Promise<McpServer> {
  const server = named(scope, name);
  const { url } = expanded(server.scope, server.entry, server.origin);
  if (!url) throw new UsageError(`"${name}" is a local program, so there is no signing in. Give it its key in "env".`);
  await server.disconnect();
  await loginFor(server.scope, url).save({ tokens: undefined, client: undefined, key: undefined, port: undefined });
  return server;
}

export async function login(scope: Scope, name: string, signal: AbortSignal): Promise<{ name: string; tools: number }> {
  const server = await logout(scope, name);
  await untilAborted(signal, server.connect({ scope, signal, signIn: true }));
  return { name, tools: server.known()?.tools.length ?? 0 };
}
