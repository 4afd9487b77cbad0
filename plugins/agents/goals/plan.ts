import type { Scope } from 'tenon-agent/kernel';
import { mutates } from 'tenon-agent/lib';
import * as z from 'zod/mini';
import { checkTasks, offered } from './check.ts';
import { title } from './schemas.ts';
import type { NewGoal, NewTask } from './types.ts';

const MAX = { tasks: 50, offered: 100 };

const schema = z.object({
  tasks: z
    .array(
      z.object({
        name: z.optional(z.string()),
        title,
        description: z.optional(z.string()),
        depends: z.optional(z.array(z.string())),
        skill: z.optional(z.string()),
        script: z.optional(z.string()),
        args: z.optional(z.record(z.string(), z.string())),
        approval: z.optional(z.boolean()),
      }),
    )
    .check(z.minLength(1), z.maxLength(MAX.tasks)),
});

const BRIEF = `Break this goal into as few tasks as will do. You may read the project, but change nothing.
Each task is done by an agent that sees only the goal, the task, and the results of the tasks whose names are in its "depends".
Tasks that do not depend on each other run at the same time. Set "approval" on any that is hard to undo.`;

async function menu(scope: Scope, kind: 'skill' | 'script'): Promise<string> {
  const lines = (await offered(scope, kind))
    .slice(0, MAX.offered)
    .map(({ name, description }) => `- ${name}: ${description.slice(0, 200)}`);
  return lines.length > 0 ? `A task may name one ${kind}:\n${lines.join('\n')}` : '';
}

/** Has the model break a goal down, in a session that can only read. A plan that cannot run is sent back to it. */
export async function plan(
  scope: Scope,
  goal: NewGoal,
  had: readonly NewTask[],
  signal: AbortSignal,
): Promise<NewTask[]> {
  const already = had.length > 0 && `It has these tasks already:\n${had.map((task) => `- ${task.title}`).join('\n')}`;
  const parts = [
    BRIEF,
    `Goal: ${goal.title}`,
    goal.description,
    already,
    await menu(scope, 'skill'),
    await menu(scope, 'script'),
  ];
  const session = await (await scope.load('driver')).open(scope, { apart: true, label: 'planner' });
  session.log.scope.registry('readOnlyModes').add({ name: 'planner', isOn: () => true });
  session.log.scope.on('permission', ({ effects }) =>
    effects.some(mutates) ? { vote: 'deny', reason: 'planning changes nothing' } : undefined,
  );
  const runnable = schema.check(async ({ value, issues }) => {
    await checkTasks(scope, value.tasks).catch(({ message }) => issues.push({ code: 'custom', message, input: value }));
  });
  try {
    const { output, stopReason } = await session.prompt(parts.filter(Boolean).join('\n\n'), {
      schema: runnable,
      signal,
    });
    if (!output) throw new Error(`The model gave no plan (${stopReason}), so nothing was added. Try again.`);
    return output.tasks;
  } finally {
    await session.close();
  }
}
