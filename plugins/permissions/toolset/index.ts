import { definePlugin, didYouMean, type Scope } from 'tenon-agent/kernel';
import { matchesName } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/repair';
import type {} from 'tenon-agent/plugins/toolbox';

declare module 'tenon-agent/kernel' {
  interface Tool<Input> {
    /** It only gives back what the session holds already, so a list of tools need not name it. */
    inward?: boolean;
  }
}

/** Another agent's name for a tool stands for ours, unless a tool really has that name. */
const listed = (scope: Scope): string[] | undefined =>
  scope
    .get('settings')
    .tools?.map((name) => (scope.tools.get(name) ? name : (scope.find('toolNames')?.ours(name) ?? name)));

const permitted = (scope: Scope, tool: string): boolean =>
  (listed(scope)?.some((pattern) => matchesName(pattern, tool)) ?? true) ||
  scope.tools.get(tool)?.gateway === true ||
  scope.tools.get(tool)?.inward === true;

/** Holds the agent to the `tools` setting: other tools are neither shown nor run. */
export default definePlugin({
  name: 'toolset',
  tenants: true,
  guard: true,
  needs: ['settings'],
  uses: ['toolNames'],
  setup(scope) {
    const reported = new Set<string>();
    scope.on('toolList', (tools, caller) => {
      const known = caller.tools.list().map(({ name }) => name);
      const coming = caller
        .registry('toolSources')
        .list()
        .flatMap((source) => source.prefixes(caller));
      for (const pattern of listed(caller) ?? []) {
        if (pattern.endsWith('*') || known.some((tool) => matchesName(pattern, tool))) continue;
        if (reported.has(pattern) || coming.some((prefix) => pattern.startsWith(prefix))) continue;
        reported.add(pattern);
        caller.warn(`tools: there is no tool "${pattern}".${didYouMean(pattern, known)}`);
      }
      return tools.filter(({ name }) => permitted(caller, name));
    });
    scope.on('permission', ({ name }, caller) =>
      permitted(caller, name) ? undefined : { vote: 'deny', reason: `${name} is not among this agent's tools` },
    );
  },
});
