import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, type Scope, UsageError } from 'tenon-agent/kernel';
import { contains, decodeUtf8, parseData, shellWord } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/argv';
import type {} from 'tenon-agent/plugins/personas';
import { Translation } from './foreign.ts';
import type { ImportResult, ImportStep, Leftover } from './types.ts';

const lineOf = (move: ImportStep): string =>
  'byHand' in move ? move.byHand : `tenon ${move.command} ${(move.shown ?? move.words).map(shellWord).join(' ')}`;

/** Where Jiva, pikaara and @praveencs/agent keep their settings. */
function usualFiles(scope: Scope): string[] {
  const { userHome, root, cwd, env } = scope.get('settings');
  const configs = [
    env.XDG_CONFIG_HOME || join(userHome, '.config'),
    join(userHome, 'Library/Preferences'),
    env.APPDATA,
  ];
  const inProject = ['.pikaara/settings.json', '.agent/config.json', 'agent.config.json'];
  return [
    ...configs.flatMap((folder) => (folder ? join(folder, 'jiva-nodejs/config.json') : [])),
    join(env.PIKAARA_DIR || join(userHome, '.pikaara'), 'settings.json'),
    ...[root, cwd].flatMap((folder) => inProject.map((name) => join(folder, name))),
  ];
}

async function movesFor(scope: Scope, file: string): Promise<ImportStep[]> {
  const { root, userHome } = scope.get('settings');
  let settings: unknown;
  try {
    settings = await parseData(file, decodeUtf8(readFileSync(file)));
  } catch (error) {
    throw new UsageError(`${file} cannot be read: ${messageOf(error)}`);
  }
  // Settings from a project's file go to the project's config, so that they still need trust.
  return new Translation(scope, contains(root, file) && !contains(root, userHome)).of(settings);
}

export async function leftovers(scope: Scope): Promise<Leftover[]> {
  const found: Leftover[] = [];
  for (const file of new Set(usualFiles(scope).filter(existsSync))) {
    const lines = await movesFor(scope, file).then(
      (moves) => moves.map(lineOf),
      (error) => [`# ${messageOf(error)}`],
    );
    if (lines.length > 0) found.push({ file, lines, command: `tenon setup --from ${shellWord(file)}` });
  }
  const personas = scope.find('personas');
  const theirs = (await personas?.inClaudeCode(scope)) ?? [];
  const ours = theirs.length > 0 ? ((await personas?.survey(scope))?.personas ?? []) : [];
  const lines = theirs.flatMap(({ name }) => (ours.some((own) => own.name === name) ? [] : `the persona ${name}`));
  if (lines.length > 0) found.push({ file: "Claude Code's list of plugins", lines, command: 'tenon persona import' });
  return found;
}

/** Runs the commands that `doctor` lists for a file. If one fails, the others still run. */
export async function carry(scope: Scope, from: string, signal: AbortSignal): Promise<ImportResult> {
  const file = resolve(scope.get('settings').cwd, from);
  await scope.load('argv');
  const carried: ImportResult = { from: file, done: [], left: [] };
  for (const move of await movesFor(scope, file)) {
    if ('byHand' in move) {
      carried.left.push(move.byHand);
      continue;
    }
    try {
      const command = await scope.commands.load(move.command);
      if (!command) throw new Error('The config removes the plugin that has this command.');
      await command.run(await scope.get('argv').input(command, move.words), { scope, signal });
      carried.done.push(lineOf(move));
    } catch (error) {
      carried.left.push(`${lineOf(move)}  # ${messageOf(error).replace(/\s+/g, ' ')}`);
    }
  }
  return carried;
}
