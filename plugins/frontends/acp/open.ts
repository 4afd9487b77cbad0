import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { McpServer, NewSessionRequest } from '@agentclientprotocol/sdk';
import { messageOf, type Scope, UsageError } from 'tenon-agent/kernel';
import type { ServerEntry } from 'tenon-agent/plugins/mcp';

type SessionFolders = Pick<NewSessionRequest, 'cwd' | 'additionalDirectories'>;

/** A root scope of the folder's own: its config, its trust, its plugins. The caller disposes it. */
export async function startIn(
  scope: Scope,
  place: SessionFolders,
  onWarning: (message: string) => void,
): Promise<Scope> {
  const { cwd, additionalDirectories: addDirs = [] } = place;
  const wrong = [cwd, ...addDirs].find(
    (path) => !isAbsolute(path) || !statSync(path, { throwIfNoEntry: false })?.isDirectory(),
  );
  if (wrong !== undefined) throw new UsageError(`"${wrong}" is not the absolute path of a folder. Open a project.`);
  const root = await scope.get('launcher').start({ cwd, addDirs, onWarning });
  try {
    for (const service of ['display', 'driver', 'history', 'loop'] as const) await root.tryLoad(service);
    return root;
  } catch (error) {
    await root.dispose();
    throw error;
  }
}

/** The editor's values are literal, so a `${NAME}` in one must not be expanded. */
const literal = (text: string): string => text.replace(/\$(?=\{[\w/.:-]+?(:-[^}]*)?\})/g, '$$$$');

const table = (pairs: readonly { name: string; value: string }[]): Record<string, string> =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, literal(value)]));

const entryOf = (server: McpServer): ServerEntry =>
  'command' in server
    ? { command: literal(server.command), args: server.args.map(literal), env: table(server.env) }
    : { type: server.type, url: literal(server.url), headers: table(server.headers) };

/** Gives a session the editor's MCP servers. An invalid one is skipped, and the others still start. */
export async function addServers(
  scope: Scope,
  servers: readonly McpServer[],
  warn: (message: string) => void,
): Promise<void> {
  if (servers.length > 0) await scope.tryLoad('mcp');
  for (const server of servers) {
    try {
      await scope.get('mcp').add(scope, server.name, entryOf(server), { source: 'the editor' });
    } catch (error) {
      warn(`The editor's MCP server "${server.name}" is left out: ${messageOf(error)}`);
    }
  }
}
