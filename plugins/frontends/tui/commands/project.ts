import { asList } from 'tenon-agent/lib';
import type { Stats, StatsRow } from 'tenon-agent/plugins/stats';
import type { Chat } from '../chat.ts';
import { contextOf, describeModel } from '../status.ts';
import { costOf, tallyOf } from '../tally.ts';
import { columns, compact } from '../words.ts';
import { addUnlessTaken } from './yielding.ts';

const DRAFT_INSTRUCTIONS = `Draft an AGENTS.md in this project's root, for coding agents that are new to it. Read the README, the \
build files and some of the code first. Give the commands to build, test and lint, the layout, and the conventions that a \
newcomer would get wrong. Keep it short, and state only what you have seen. If an AGENTS.md or CLAUDE.md is there, \
improve that one and keep what it says.`;

function spent({ cost, calls, unpriced, inputTokens, outputTokens, cacheReadTokens }: StatsRow): string {
  const price = costOf({ cost: unpriced > 0 && unpriced === calls ? null : cost, unpriced: unpriced > 0 });
  const cached = cacheReadTokens > 0 ? ` (${compact(cacheReadTokens)} cached)` : '';
  return `${price ?? 'price unknown'} · ${compact(inputTokens)} in${cached} · ${compact(outputTokens)} out`;
}

/** The commands that people know from other agents. */
export function addProjectCommands(chat: Chat): void {
  const { root, scope: own } = chat;
  addUnlessTaken(own, { name: 'clear', description: 'Start a new session, as /new does', run: () => chat.open() });
  addUnlessTaken(own, {
    name: 'cost',
    description: "Show this session's tokens and cost, by model",
    run: async (_, { scope, signal }) => (await scope.get('driver').call(scope, 'stats', {}, signal)).data as Stats,
    show: ({ total, rows }) =>
      [`Total\n  ${spent(total)}`, ...rows.map((row) => `${row.model} (${row.purpose})\n  ${spent(row)}`)].join('\n'),
  });
  addUnlessTaken(own, {
    name: 'status',
    description: 'Show the model, the folder and this session',
    async run(_, { scope }) {
      const { cwd, persona, trusted } = scope.get('settings');
      const tally = tallyOf(chat.session);
      return {
        Model: await describeModel(scope),
        Persona: asList(persona).join(', '),
        Mode: scope.find('plan')?.isOn(scope) ? 'plan' : '',
        Folder: `${cwd} (${trusted ? 'trusted' : 'not trusted'})`,
        Session: [chat.session.id, chat.session.title].filter(Boolean).join('  '),
        Context: (await contextOf(scope)).text,
        Tokens: `${compact(tally.input)} in, ${compact(tally.output)} out`,
        Cost: costOf(tally) ?? 'unknown',
      };
    },
    show: (facts) => columns(Object.entries(facts).filter(([, value]) => value)),
  });
  // It stands in front of the command line's own.
  own.commands.add({
    name: 'init',
    description: 'Draft AGENTS.md and a config for this project',
    async run(_, { signal }) {
      const written = await root.get('driver').call(root, 'init', {}, signal);
      chat.submit(DRAFT_INSTRUCTIONS, true);
      return written;
    },
    show: ({ text }) => text,
  });
}
