import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { check, definePlugin, type Scope, Stage, specOf, type ToolCall, UsageError } from 'tenon-agent/kernel';
import type {} from 'tenon-agent/plugins/toolbox';
import * as z from 'zod/mini';
import { addCommands } from './commands.ts';
import { ServerInstructions } from './instructions.ts';
import type { McpServer } from './server.ts';
import { storedSecrets } from './tokens.ts';

export type * from './types.ts';

const hasFile = ({ path }: { path: string }): boolean => existsSync(join(path, '.mcp.json'));

const enabled = (scope: Scope): McpServer[] =>
  scope
    .registry('mcpServers')
    .list()
    .filter(({ entry }) => entry.enabled);

const serversOf = (scope: Scope, tools: readonly string[]): McpServer[] =>
  enabled(scope).filter(({ prefix }) => tools.some((name) => name.startsWith(prefix)));

const sentTools = async (scope: Scope): Promise<string[]> =>
  (await scope.waterfall('toolList', scope.tools.list().map(specOf))).map(({ name }) => name);

const ready = async (scope: Scope, query: string): Promise<string[]> =>
  enabled(scope).length > 0 ? (await import('./wanted.ts')).listFor(scope, enabled(scope), query) : [];

/** MCP servers' tools, resources and prompts. A server starts when it is first needed. */
export default definePlugin({
  name: 'mcp',
  // The host's servers use the host's credentials, so tenants do not get them.
  tenants: 'without-options',
  // Entries are checked one by one, so that an invalid one does not affect the others.
  options: z.object({
    /** MCP servers by name. `false` turns one off. */
    servers: z._default(z.record(z.string(), z.unknown()), {}),
  }),
  needs: ['settings', 'state', 'resources', 'processes', 'http'],
  needsLater: ['browser'],
  uses: ['config', 'policy', 'templates', 'toolbox', 'trust', 'ui'],
  provides: ['mcp'],
  trustFiles: { atStart: ['.mcp.json'] },
  menu: [
    {
      label: 'add an MCP server',
      command: 'mcp add',
      questions: { name: "The server's name:", target: 'Its URL, or its command, such as npx @playwright/mcp@latest:' },
    },
  ],
  setup(scope, options) {
    let started: Promise<unknown> | undefined;
    let hadRoots = false;
    const instructions = new ServerInstructions();

    const follow = async (): Promise<void> => (await import('./find.ts')).followConfigured(scope, options.servers);
    scope.registry('onReload').add({ name: 'mcp', commit: () => (started &&= started.then(follow, follow)) });

    /** Brings the servers of config, files and roots into the registry. With none, it loads nothing. */
    async function found(caller: Scope): Promise<McpServer[]> {
      started ??=
        Object.keys(options.servers).length > 0 || scope.get('resources').bases(scope).some(hasFile)
          ? follow()
          : Promise.resolve();
      await started;
      const roots = caller
        .registry('roots')
        .list()
        .filter((root) => root.servers?.mcp || hasFile(root));
      hadRoots ||= roots.length > 0;
      // They are the caller's own, so that a session that switches persona keeps none of the old one's servers.
      if (hadRoots) await (await import('./find.ts')).followRoots(caller, roots);
      return caller.registry('mcpServers').list();
    }

    scope.provide('mcp', { add: async (...args) => (await import('./find.ts')).addOne(...args) });
    addCommands(scope, found);
    scope.registry('secretStores').add({ name: 'mcp', values: storedSecrets });

    scope.registry('toolSources').add({
      name: 'mcp',
      prefixes: (caller) => enabled(caller).map(({ prefix }) => prefix),
      shelves: (caller) => enabled(caller).flatMap(({ cachedTools }) => cachedTools ?? []),
      ready: (caller, query) => found(caller).then(() => ready(caller, query)),
      instructions: (caller, names) => serversOf(caller, names).map((server) => instructions.disclose(caller, server)),
    });
    scope.on('start', (_, caller) => found(caller));
    scope.on('context', async (notes, { input }, caller) => {
      // Without a toolbox, the model can learn of a tool only from the request itself.
      if (input && !caller.find('toolbox')) for (const problem of await ready(caller, '')) caller.warn(problem);
      if (input && enabled(caller).length > 0)
        for (const server of serversOf(caller, await sentTools(caller))) instructions.use(caller, server);
      return [...notes, ...instructions.notes(caller, enabled(caller))];
    });

    /** Registers the tool that a call names, starting its server if need be. */
    async function registerCalled(call: ToolCall, caller: Scope): Promise<void> {
      if (!/mcp/i.test(call.name)) return;
      const registered = caller.tools.get(call.name);
      if (!registered) await found(caller);
      const [server] = serversOf(caller, [call.name]);
      // A name that is spelled wrongly can only be mended among registered tools.
      if (!registered) for (const one of server ? [server] : enabled(caller)) one.known();
      const tool = caller.tools.get(call.name);
      // A list from an earlier run may be outdated, so only the server's own can refuse a name or arguments.
      if (tool && (!server || server.attempt?.problem || !(await check(tool.input, call.input)).issues)) return;
      await server?.connect({ scope: caller, signal: server.ended }).catch(({ message }) => {
        throw new UsageError(message);
      });
    }
    // Other taps mend and judge a call by its tool, so the tool must be there before they run.
    scope.on('toolCall', registerCalled, { stage: Stage.first });
    scope.on('toolResult', (_, { name }, caller) => {
      for (const server of serversOf(caller, [name])) instructions.use(caller, server);
    });

    scope.registry('templateSources').add({
      name: 'mcp',
      list: async (caller, wanted) =>
        (await found(caller)).length > 0 ? (await import('./prompts.ts')).prompts(caller, enabled(caller), wanted) : [],
    });
    scope.registry('activators').add({
      name: 'mcp',
      async activate(activation) {
        activation.content = (await activation.template.fetchPrompt?.(activation)) ?? activation.content;
      },
    });
  },
});
