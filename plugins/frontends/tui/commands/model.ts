import type { Scope } from 'tenon-agent/kernel';
import { THINKING_LEVELS } from 'tenon-agent/lib';
import * as z from 'zod/mini';
import type { Chat } from '../chat.ts';

/** A choice among the models that `models` lists, or else any name. */
async function pickModel(scope: Scope, signal: AbortSignal): Promise<string | undefined> {
  const ui = scope.find('ui');
  if (!ui) return undefined;
  const listed = await scope.get('slash').run(scope, '/tenon:models', signal);
  const choices = ((listed?.data ?? []) as { id: string }[]).map(({ id }) => ({ label: id, value: id }));
  const another = { label: 'Another: type its name', value: '' };
  const chosen = choices.length > 0 ? await ui.select('Which model?', [...choices, another], { signal }) : '';
  return chosen === '' ? ui.input('Which model? Name it as provider/name.', { signal }) : chosen;
}

export function addModelCommands(chat: Chat): void {
  chat.scope.commands.add({
    name: 'model',
    description: 'Switch model for this chat',
    input: z.object({ name: z.optional(z.string()) }),
    args: ['name'],
    async run({ name }, { scope, signal }) {
      const wanted = name ?? (await pickModel(scope, signal));
      const { id } = await scope.get('models').resolve(scope, wanted || undefined);
      const named = (wanted || scope.get('settings').model) ?? '';
      const alias = scope.registry('modelAliases').get(named.trim().toLowerCase())?.name;
      if (wanted) chat.override({ model: alias ?? id });
      return { id, auto: alias !== undefined };
    },
    show: ({ id, auto }) => (auto ? 'A model is chosen for each message. /why says which.' : `The model is ${id}.`),
  });
  chat.scope.commands.add({
    name: 'thinking',
    description: 'Set how hard the model thinks',
    input: z.object({ level: z.optional(z.enum(THINKING_LEVELS)) }),
    args: ['level'],
    async run({ level }, { scope, signal }) {
      const choices = THINKING_LEVELS.map((value) => ({ label: value, value }));
      const thinking = level ?? (await scope.find('ui')?.select('How hard should it think?', choices, { signal }));
      if (thinking) chat.override({ thinking });
      return { level: scope.get('settings').thinking };
    },
    show: ({ level }) => `Thinking is ${level ?? "at the model's default"}.`,
  });
}
