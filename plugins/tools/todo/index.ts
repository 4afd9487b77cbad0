import { definePlugin, type Scope } from 'tenon-agent/kernel';
import { asMap } from 'tenon-agent/lib';
import type { Content } from 'tenon-agent/plugins/driver';
import type {} from 'tenon-agent/plugins/sessions';
import * as z from 'zod/mini';

const MARKS = { pending: '[ ]', in_progress: '[>]', completed: '[x]', cancelled: '[-]' };

/** A result's `details.todos` is the whole list, for front ends to show. */
export type Todo = { content: string; status: keyof typeof MARKS };

/** The list is kept nowhere but in the session, so it follows resumes and branches. */
function latest(scope: Scope): Todo[] {
  for (const entry of scope.find('session')?.branch().toReversed() ?? []) {
    const { todos } = asMap(entry.type === 'tool' && entry.outcome?.details);
    if (Array.isArray(todos)) return todos;
  }
  return [];
}

const listed = (todos: Todo[]): string => todos.map(({ content, status }) => `${MARKS[status]} ${content}`).join('\n');

/** How far the list has come, while any of it is left to do. */
function progressOf(todos: Todo[]): Content {
  const open = todos.filter(({ status }) => status === 'pending' || status === 'in_progress');
  const next = open.find(({ status }) => status === 'in_progress') ?? open[0];
  return next && { type: 'progress', done: todos.length - open.length, total: todos.length, text: next.content };
}

const status = z._default(z.enum(['pending', 'in_progress', 'completed', 'cancelled']), 'pending');

/** Keeps the model's list of things to do. */
export default definePlugin({
  name: 'todo',
  tenants: true,
  uses: ['session'],
  setup(scope) {
    scope.tools.add({
      name: 'todo',
      description: 'Keep a checklist of the steps of a long task. Give the whole list each time, or none to see it.',
      input: z.object({ todos: z.optional(z.array(z.object({ content: z.string(), status }))) }),
      effects: () => [],
      run(input, context) {
        const todos = input.todos ?? latest(context.scope);
        return { content: listed(todos) || 'The list is empty.', isError: false, details: { todos } };
      },
      show({ result }) {
        const { todos } = asMap(result?.details);
        if (!Array.isArray(todos)) return undefined;
        const items = todos.map(({ content, status }) => ({ text: content, status }));
        return { body: [items.length === 0 && result?.text, { type: 'checklist', items }] };
      },
    });

    scope.registry('widgets').add({ name: 'todo', show: (caller) => progressOf(latest(caller)) });

    scope.registry('workingState').add({
      name: 'todo',
      describe(caller) {
        const list = listed(latest(caller));
        return list && `Your todo list:\n${list}`;
      },
    });
  },
});
