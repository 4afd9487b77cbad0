import { definePlugin, type Scope, type ToolSpec, textOf } from 'tenon-agent/kernel';
import type { Session } from 'tenon-agent/plugins/sessions';
import type {} from 'tenon-agent/plugins/templates';
import * as z from 'zod/mini';
import { BUILT_IN, worksOnCode } from './built-in.ts';
import type { Teams } from './teams.ts';
import type { Access, AgentKind, Subagents, TeamMember } from './types.ts';

export type * from './types.ts';

const count = (preset: number) => z._default(z.int().check(z.positive()), preset);
const agents: Subagents['agents'] = async (scope) => (await import('./agents.ts')).findAgents(scope);
const agent: Subagents['agent'] = async (scope, name) =>
  (await import('./agents.ts')).agentNamed(await agents(scope), name);
const report = async (scope: Scope, members: readonly TeamMember[]): Promise<string> =>
  (await import('./report.ts')).report(members, scope.get('intake').maxResult);

const listed = (access: Access): string =>
  BUILT_IN.filter((kind) => kind.access === access)
    .map(({ name, description }) => `${name} (${description.toLowerCase()})`)
    .join(', ');

const DESCRIPTION = `Give self-contained goals to sub-agents that work in parallel. Agents that only read: ${listed('read')}. Agents that also run commands: ${listed('write')}. With no agent a task only reads, unless access is write. files limits a writer to editing those.`;

const task = z.object({
  goal: z.string(),
  agent: z.optional(z.string()),
  access: z.optional(z.enum(['read', 'write'])),
  files: z.optional(z.array(z.string())),
});

/** The `task` tool as an agent sees it that has only its own specialists to delegate to. */
function specialistsTask(kinds: readonly AgentKind[]): ToolSpec {
  const agent = { type: 'string', enum: kinds.map(({ name }) => name) };
  const items = { type: 'object', properties: { agent, goal: { type: 'string' } }, required: ['agent', 'goal'] };
  const lines = kinds.map(({ name, description }) => `${name}: ${description}`);
  return {
    name: 'task',
    description: ['Give self-contained goals to specialists, who report back to you.', ...lines].join('\n'),
    input: { type: 'object', properties: { tasks: { type: 'array', items } }, required: ['tasks'] },
  };
}

/** Delegates work to sub-agents. Each one is a restricted child scope with its own session. */
export default definePlugin({
  name: 'subagents',
  tenants: true,
  options: z.object({
    /** How many sub-agents run at once. */
    concurrency: count(8),
    /** The most tasks in one team. */
    maxTasks: count(500),
    /** With 2, sub-agents can delegate too. */
    depth: count(1),
  }),
  needs: ['settings', 'state', 'workspace', 'sessions', 'loop', 'intake', 'resources', 'ranking', 'graph', 'models'],
  needsLater: ['personas'],
  uses: ['policy', 'toolNames', 'personas', 'delegation', 'session'],
  provides: ['subagents'],
  setup(scope, limits) {
    scope.registry('onReload').add({
      name: 'subagents',
      commit: async (root) => (await import('./agents.ts')).forgetLimits(root),
    });
    const known = new WeakMap<Session, Promise<Teams>>();
    function teamsOf(caller: Scope): Promise<Teams> {
      const session = caller.get('session');
      const teams = known.get(session) ?? import('./teams.ts').then(({ Teams }) => new Teams(session, limits));
      known.set(session, teams);
      return teams;
    }
    const run: Subagents['run'] = async (caller, ...team) => (await teamsOf(caller)).start(caller, ...team);
    const resume: Subagents['resume'] = async (caller, teamwork) =>
      caller.get('session').last('team') ? (await teamsOf(caller)).resume(caller, teamwork) : [];
    scope.provide('subagents', {
      agents,
      agent,
      run,
      resume,
      report,
      check: async (caller, assignments) => void (await (await teamsOf(caller)).jobs(caller, assignments)),
    });

    scope.tools.add({
      name: 'task',
      core: true,
      description: DESCRIPTION,
      input: z.object({ tasks: z.array(task).check(z.minLength(1)) }),
      // Each call that a sub-agent makes has effects and a verdict of its own.
      effects: () => [],
      delegates: 'parallel',
      async run({ tasks }, { scope: caller, signal, context, callId }) {
        const { top } = caller.get('session');
        const canWait = top === caller.get('session') && top.transcript.open.calls.some(({ id }) => id === callId);
        const teamwork = { signal, context, callId: canWait ? callId : undefined };
        const { team, members, waitsFor } = await run(caller, tasks, teamwork);
        if (waitsFor) return { content: 'A call waits for approval.', details: { team, waitsFor } };
        return {
          content: await report(caller, members),
          isError: members.every(({ status }) => status !== 'done'),
          details: { team },
        };
      },
    });

    scope.on('toolList', async (tools, caller) => {
      if (worksOnCode(caller)) return tools;
      const spec = specialistsTask(await agents(caller));
      return tools.map((tool) => (tool.name === spec.name ? { ...tool, ...spec } : tool));
    });

    scope.on('start', async ({ input, signal, context, resumed }, caller) => {
      const session = caller.get('session');
      const tell = async (why: string, members: TeamMember[]): Promise<void> => {
        if (members.length > 0)
          await session.append({ type: 'note', text: `${why}\n${await report(caller, members)}` });
      };
      for (const { members } of await resume(caller, { signal, context }))
        await tell('The interrupted sub-agents have now finished.', members);
      // A customer's `@` is no command.
      if (!worksOnCode(caller)) return;
      const [, name, goal] = /^@([\w:-]+)\s+(\S.*)/s.exec(textOf(input.content)) ?? [];
      const agent = !resumed && name && (await (await import('./agents.ts')).addressed(caller, name));
      if (!agent || !goal) return;
      const { members } = await run(caller, [{ goal, agent: agent.name }], { signal, context });
      await tell(`This request went to the agent ${agent.name}. Pass on its result.`, members);
    });

    const agentNotes = new WeakMap<Scope, string>();
    scope.on('context', async (notes, { input }, caller) => {
      if (input && worksOnCode(caller) && (caller.find('delegation')?.depth ?? 0) < limits.depth) {
        const any =
          caller.registry('agents').list().length + caller.get('resources').places(caller, 'agents').length > 0;
        agentNotes.set(caller, any ? (await import('./agents.ts')).describeAgents(await agents(caller)) : '');
      }
      return [...notes, { key: 'agents', text: agentNotes.get(caller) ?? '' }];
    });

    scope.registry('activators').add({
      name: 'fork',
      async activate(activation) {
        const { fields, scope: caller, invocation } = activation;
        if (fields.text('context')?.toLowerCase() !== 'fork' || caller.find('delegation')) return;
        const { name } = await agent(caller, fields.text('agent'));
        const { members } = await run(caller, [{ goal: textOf(activation.content), agent: name }], invocation);
        activation.content = [
          { type: 'text', text: `A sub-agent has carried this out.\n${await report(caller, members)}` },
        ];
      },
    });

    scope.commands.add({
      name: 'agents',
      description: 'List the kinds of sub-agent',
      run: async (_, { scope: caller }) => (await agents(caller)).map(({ prompt: _prompt, ...agent }) => agent),
      show: (found) =>
        found
          .map(
            ({ name, access, description }) =>
              `@${name.padEnd(20)} ${access.padEnd(5)}  ${description.split('\n')[0]?.slice(0, 90)}`,
          )
          .join('\n'),
    });
  },
});
