import { definePlugin, didYouMean, type Scope, Stage, type Tool, UsageError } from 'tenon-agent/kernel';
import type {} from 'tenon-agent/plugins/subagents';
import * as z from 'zod/mini';
import { currentSpeaker, nextSpeaker, transferTool } from './handoff.ts';
import { type Member, Roster, toolName } from './roster.ts';
import type { Specialist } from './types.ts';

export type * from './types.ts';

const NAME = /^[A-Za-z][\w-]{0,47}$/;

const specialist = z.strictObject({
  /** What the model chooses it by. */
  description: z.string().check(z.minLength(1)),
  /** They replace the agent's, and may be a function of the prompt's context. */
  instructions: z.union([z.string(), z.custom((given) => typeof given === 'function')], 'expected text or a function'),
  /** Names of the agent's tools, or tools that only it gets. Default: the agent's. */
  tools: z.optional(z.array(z.union([z.string(), z.custom((given) => given instanceof Object)], 'expected a tool'))),
  /** Default: the agent's. */
  model: z.optional(z.string()),
  /** Whether it takes the conversation over. */
  handoff: z.optional(z.boolean()),
}) as z.ZodMiniType<Specialist, Specialist>;

/** A tool that the agent has already is shared. The others belong to the specialists that list them. */
async function addTools(scope: Scope, roster: Roster): Promise<void> {
  // The config copies objects, so a tool is known by its function.
  const isAdded = ({ name, run }: Tool): boolean => run !== undefined && scope.tools.get(name)?.run === run;
  for (const { name, description, tools = [], handoff } of roster.members) {
    const own = tools.filter((tool) => typeof tool !== 'string').filter((tool) => !isAdded(tool));
    for (const tool of own) roster.brought.add(tool.name);
    if (handoff) own.push(transferTool(name, `Hand the conversation over to the ${name} specialist: ${description}`));
    // As a plugin of its own, a specialist is named in its tools' errors.
    await scope.use({ name: `agents.${name}`, setup: (inner) => own.map((tool) => inner.tools.add(tool)) });
  }
  if (!roster.members.some(({ handoff }) => handoff)) return;
  const description = 'Hand the conversation back to the main agent, if the request is not one for you.';
  scope.tools.add({ ...transferTool(null, description), core: true });
}

function warnOfMissingTools(scope: Scope, { name, tools = [] }: Member): void {
  const known = scope.tools.list().map(toolName);
  const coming = scope.registry('toolSources').list();
  for (const tool of tools.map(toolName)) {
    if (tool.endsWith('*') || known.includes(tool)) continue;
    if (coming.some((source) => source.prefixes(scope).some((prefix) => tool.startsWith(prefix)))) continue;
    const hint = didYouMean(tool, known) || " For the coding tools, add extends: 'code'.";
    scope.warn(`agents.${name}.tools: there is no tool "${tool}".${hint}`);
  }
}

/** Specialists with their own instructions and tools, which the model delegates to or hands the conversation over to. */
export default definePlugin({
  name: 'specialists',
  tenants: true,
  options: z.record(z.string().check(z.regex(NAME)), specialist, {
    error: ({ code }) => (code === 'invalid_key' ? 'a name has up to 48 letters, digits, "_" and "-"' : undefined),
  }),
  needs: ['models'],
  needsLater: ['subagents'],
  uses: ['session', 'delegation'],
  async setup(scope, specialists) {
    const roster = new Roster(specialists);
    await addTools(scope, roster);
    const delegates = roster.members.filter(({ handoff }) => !handoff);
    for (const { name, description } of delegates)
      scope.registry('agents').add({ name, description, prompt: '', access: 'write', specialist: true });
    scope.registry('afterLoad').add({
      name: 'specialists',
      async run(root) {
        const [first] = delegates;
        if (first && !(await root.tryLoad('subagents')))
          throw new UsageError(
            `agents.${first.name}: giving it tasks takes the subagents plugin. Add that, or set handoff: true.`,
          );
        for (const member of roster.members) warnOfMissingTools(root, member);
      },
    });

    scope.on('toolList', (tools, caller) => {
      const actor = roster.actor(caller, nextSpeaker);
      return tools.filter(({ name }) => roster.has(caller, actor, name));
    });
    scope.on('permission', ({ name }, caller) => {
      // A tool that the session lacks is not the model's. A user's file is attached through one.
      if (!(caller.find('session')?.scope ?? caller).tools.get(name)) return undefined;
      const actor = roster.actor(caller, currentSpeaker);
      if (roster.has(caller, actor, name)) return undefined;
      return {
        vote: 'deny',
        reason: `${actor ? `the ${actor.name} specialist` : 'the main agent'} has no ${name} tool`,
      };
    });

    scope.on(
      'context',
      async (notes, _, caller) => {
        const actor = roster.actor(caller, nextSpeaker);
        if (!actor) return notes;
        const { name, instructions } = actor;
        const written = typeof instructions === 'string' ? instructions : await instructions(caller.context);
        const note = { key: 'instructions', text: `You are the ${name} specialist.\n${written}`, rebuilds: true };
        return notes.some(({ key }) => key === note.key)
          ? notes.map((one) => (one.key === note.key ? note : one))
          : [...notes, note];
      },
      { stage: Stage.late - 50 },
    );
    scope.on(
      'route',
      async (models, { purpose }, caller) => {
        const model = purpose === 'turn' && roster.actor(caller, nextSpeaker)?.model;
        return model ? [await caller.get('models').resolve(caller, model)] : models;
      },
      { stage: Stage.first },
    );
  },
});
