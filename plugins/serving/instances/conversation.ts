import { NotFoundError, type Scope } from 'tenon-agent/kernel';
import type { Conversation } from 'tenon-agent/plugins/commands';
import * as z from 'zod/mini';

async function resume(scope: Scope, conversation: Conversation, name: string, signal: AbortSignal): Promise<void> {
  const { data } = await scope.get('driver').call(scope, 'session list', { search: name }, signal);
  const others = (data as { id: string; title: string }[]).filter(({ id }) => id !== conversation.agent.id);
  if (others.length === 0) throw new NotFoundError(`There is no other session${name && ` like "${name}"`}.`);
  const choices = others.map(({ id, title }) => ({ label: title || id, value: id }));
  const only = name && others.length === 1 ? others[0]?.id : undefined;
  const id = only ?? (await scope.get('ui').select('Go on with which session?', choices, { signal }));
  if (id) await conversation.open({ id });
}

/** The conversation of a process that has no front end of its own, such as a daemon. */
export async function openConversation(scope: Scope): Promise<Conversation> {
  const conversation: Conversation = (await scope.load('slash')).conversation(scope, {
    unsent: (line) => conversation.show({ kind: 'notice', text: `This was not sent:\n${line}`, tone: 'quiet' }),
  });
  await conversation.open();
  scope.commands.add({ name: 'new', description: 'Start a new session', run: () => conversation.open() });
  scope.commands.add({
    name: 'resume',
    description: 'Go on with another session',
    input: z.object({ title: z.optional(z.string()) }),
    args: ['title'],
    run: ({ title = '' }, { signal }) => resume(scope, conversation, title, signal),
  });
  scope.commands.add({
    name: 'help',
    description: 'Say what a line can do',
    run: () => 'Type / for commands and skills, and @ to attach a file. A line that starts with ! runs in the shell.',
    show: (text) => text,
  });
  return conversation;
}
