import { jsonSchemaOf, messageOf, type Scope, UsageError } from 'tenon-agent/kernel';
import { asMap, THINKING_LEVELS } from 'tenon-agent/lib';
import type { MenuEntry } from '../declarations.ts';
import { parse } from '../schema.ts';
import { keyOf } from '../values.ts';
import { set } from './edit.ts';
import { listSettings, type Setting } from './show.ts';

const EVERYDAY = {
  model: 'the model, as provider/name',
  helper: 'the cheap model for titles and summaries',
  thinking: THINKING_LEVELS.join(', '),
  cache: 'none, short, long',
  instructions: 'added to the system prompt',
};

type CommandEntry = Extract<MenuEntry, { command: string }>;

/** The entries that plugins declare, less those of plugins that the config removes. */
function declaredEntries(scope: Scope): { key: string; entry: MenuEntry }[] {
  const { declarations, merged } = scope.get('config');
  const { plugins } = merged();
  return Object.entries(declarations).flatMap(([key, { menu = [] }]) =>
    plugins[key] === false ? [] : menu.map((entry) => ({ key, entry })),
  );
}

/** Asks an entry's questions, and runs its command with the answers. */
async function runCommand(
  scope: Scope,
  { command: name, questions }: CommandEntry,
  project: boolean | undefined,
  signal: AbortSignal,
): Promise<Setting[]> {
  const command = await scope.commands.load(name);
  if (!command?.input) throw new UsageError(`There is no command "${name}" that takes input.`);
  const { properties = {} } = jsonSchemaOf(command.input);
  const answers: Record<string, unknown> = {};
  for (const [key, question] of Object.entries(questions)) {
    const answer = (await scope.get('ui').input(question, { signal }))?.trim();
    if (!answer) return [];
    answers[key] = properties[key]?.type === 'array' ? [answer] : answer;
  }
  const input = await parse(command.input, properties.project ? { ...answers, project } : answers, [], () => name);
  const { file = '' } = asMap(await command.run(input, { scope, signal }));
  // Later answers may hold secrets, so only the first is shown.
  return [{ name, value: Object.values(answers)[0], source: String(file) }];
}

async function changeOne(
  scope: Scope,
  chosen: string,
  project: boolean | undefined,
  signal: AbortSignal,
): Promise<Setting[]> {
  const ui = scope.get('ui');
  const key = chosen === 'another' ? await ui.input('Its name, such as plugins.loop.maxTurns:', { signal }) : chosen;
  if (!key) return [];
  const secret = /key|token|secret/i.test(key) && !/tokens/i.test(key);
  const value = await ui.input(`${key} (- to unset):`, { signal, secret });
  return value ? [await set(scope, { key, value: value === '-' ? undefined : value, project })] : [];
}

/** A menu of the everyday settings, until the user leaves it. Resolves to what was changed. */
export async function editFromMenu(
  scope: Scope,
  project: boolean | undefined,
  signal: AbortSignal,
): Promise<Setting[]> {
  const ui = scope.get('ui');
  const changed: Setting[] = [];
  const settings = Object.entries(EVERYDAY);
  const commands: CommandEntry[] = [];
  for (const { key, entry } of declaredEntries(scope)) {
    if ('command' in entry) commands.push(entry);
    else settings.push([keyOf(['plugins', key, entry.option]), entry.label]);
  }
  for (;;) {
    const now = [...listSettings(scope.get('config')), ...changed];
    const choices = settings.map(([key, about]) => ({
      label: `${key}: ${now.findLast(({ name }) => name === key)?.value ?? 'not set'}  (${about})`,
      value: key,
    }));
    const menu = [
      ...choices,
      ...commands.map((entry) => ({ label: entry.label, value: entry })),
      { label: 'another setting', value: 'another' },
      { label: 'done', value: '' },
    ];
    const chosen = await ui.select<string | CommandEntry>('Change which setting?', menu, { signal });
    if (!chosen) return changed;
    try {
      changed.push(
        ...(await (typeof chosen === 'string'
          ? changeOne(scope, chosen, project, signal)
          : runCommand(scope, chosen, project, signal))),
      );
    } catch (error) {
      signal.throwIfAborted();
      ui.notify(messageOf(error));
    }
  }
}
