import { defineCommand, type Scope } from 'tenon-agent/kernel';
import * as z from 'zod/mini';
import type { McpServer } from './server.ts';

const named = z.object({ name: z.string().check(z.minLength(1)) });
const adding = z.extend(named, {
  target: z.array(z.string()).check(z.describe('a URL, an entry as JSON, or a command (after --, if it has flags)')),
  env: z.optional(z.array(z.string())).check(z.describe('NAME=value, for a command')),
  header: z.optional(z.array(z.string())).check(z.describe('"Name: value", for a URL')),
  transport: z.optional(z.enum(['stdio', 'http', 'sse'])).check(z.describe('stdio, http or sse')),
  project: z.optional(z.boolean()).check(z.describe("save it in the project's .mcp.json")),
});
export type AddInput = z.infer<typeof adding>;

/** `found` resolves once every server that the scope should have is in its registry. */
export function addCommands({ commands }: Scope, found: (scope: Scope) => Promise<McpServer[]>): void {
  const manage = (scope: Scope) => found(scope).then(() => import('./manage.ts'));
  const list = defineCommand({
    name: 'mcp list',
    description: 'Start each MCP server, and say how it is',
    run: async (_, { scope }) => (await manage(scope)).statuses(await found(scope)),
    show: (servers) =>
      servers
        .map(({ name, target, status, tools, error }) =>
          [name, target, status === 'connected' ? `connected, ${tools} tools` : (error ?? status)].join('  '),
        )
        .join('\n') || 'No MCP servers. Add one with: tenon mcp add NAME -- COMMAND',
  });
  commands.add(list);
  commands.add({ ...list, name: 'servers' });
  commands.add({
    name: 'mcp add',
    description: 'Add an MCP server',
    savesConfig: true,
    input: adding,
    args: ['name', 'target'],
    run: async (input, { scope }) => (await manage(scope)).add(scope, input),
    show: ({ name, file }) => `Added ${name} to ${file}. To try it, run: tenon mcp list`,
  });
  commands.add({
    name: 'mcp remove',
    description: 'Remove an MCP server',
    savesConfig: true,
    input: named,
    args: ['name'],
    run: async ({ name }, { scope }) => (await manage(scope)).remove(scope, name),
    show: ({ name, file }) => `Removed ${name} from ${file}.`,
  });
  commands.add({
    name: 'mcp login',
    description: 'Sign in to an MCP server',
    input: named,
    args: ['name'],
    run: async ({ name }, { scope, signal }) => (await manage(scope)).login(scope, name, signal),
    show: ({ name, tools }) => `Connected to ${name}, which has ${tools} tools.`,
  });
  commands.add({
    name: 'mcp logout',
    description: "Forget an MCP server's tokens",
    input: named,
    args: ['name'],
    run: async ({ name }, { scope }) => ({ name: (await (await manage(scope)).logout(scope, name)).name }),
    show: ({ name }) => `Signed out of ${name}.`,
  });
}
