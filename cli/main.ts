import type { Command as Parser } from 'commander';
import { messageOf, type Plugin, type Scope, UsageError } from 'tenon-agent/kernel';
import { asMap, printable, withSourceLines } from 'tenon-agent/lib';
import type { CommandMark } from 'tenon-agent/plugins/config';
import type { Channel } from 'tenon-agent/plugins/driver';
import terminal from 'tenon-agent/plugins/terminal';
import { boot } from '../host/boot.ts';
import { catalog, commandSummaries } from '../host/catalog.generated.ts';
import { product } from '../host/edition.ts';
import { inputFor } from '../plugins/services/argv/input.ts';
import { isSentence, noCommand, orAPrompt, typoHint } from './ambiguous.ts';
import { reserveStdio } from './channel.ts';
import { wantsDebug } from './failure.ts';
import { addPluginFlags, type Flags, flagLayers, globalFlags } from './flags.ts';

/** The command line, read with the flags of the built-in plugins and of `others`, which are keyed as in the config. */
type CommandLine = {
  program: Parser;
  flags: Flags;
  words: string[];
  rest: string[];
  start(failure?: string): Promise<Scope>;
};

function readLine(argv: string[], others: Record<string, Plugin>): CommandLine {
  const program = globalFlags();
  const pluginFlags = Object.entries({ ...catalog, ...others }).flatMap(([key, { flags }]) =>
    addPluginFlags(program, key, flags),
  );
  const { operands, unknown } = program.parseOptions(argv);
  const flags = program.opts<Flags>();
  const [first, topic] = operands;
  const isTopic = (name: string): boolean => `${name} `.startsWith(`${operands.slice(1).join(' ')} `);
  if (!flags.print && first === 'help' && (!topic || builtInCommands().some(isTopic)))
    flags.help = Boolean(operands.shift());
  if (flags.listModels) {
    operands.unshift('models');
    flags.print = false;
  }
  if (flags.mode && product.leftOut.includes(flags.mode))
    throw new UsageError(`--mode ${flags.mode} is left out of this build. See: ${product.command} --help --all`);
  if (flags.mode && commandsWith('protocol').includes(flags.mode)) {
    if (operands.length > 0)
      throw new UsageError(`--mode ${flags.mode} takes its prompts on stdin. Leave out: ${operands.join(' ')}`);
    operands.push(flags.mode);
    flags.print = false;
  }
  const pluginNamed = async (key: string): Promise<Plugin | undefined> =>
    others[key] ?? (await catalog[key]?.load())?.default;
  // Start-up warnings are left out for `trust`, which resolves them, and on a second start, which would repeat them.
  let quiet = operands[0] === 'trust' || Object.keys(others).length > 0;
  const start = async (failure?: string): Promise<Scope> =>
    boot({
      cwd: process.cwd(),
      env: process.env,
      discover: true,
      standalone: commandIn({ words: operands, flags }, commandsWith('standalone')) !== undefined,
      summaries: commandSummaries,
      flags: program.options,
      root: flags.workspace,
      addDirs: flags.addDir,
      file: flags.config,
      trust: flags.trust,
      yes: flags.yes,
      debug: wantsDebug(argv),
      overrides: await flagLayers(flags, pluginFlags, pluginNamed),
      ...(failure && {
        failure,
        discover: false,
        file: undefined,
        env: { ...process.env, TENON_CONFIG: undefined, TENON_PRESET: undefined },
      }),
      formatWarning: withSourceLines,
      onWarning: (message) => (quiet ? undefined : process.stderr.write(`${product.name}: ${printable(message)}\n`)),
    }).finally(() => {
      quiet = false;
    });
  return { program, flags, words: operands, rest: unknown, start };
}

const commandsWith = (mark: CommandMark): string[] =>
  Object.values(catalog).flatMap(({ marked }) => marked?.[mark] ?? []);
const builtInCommands = (): string[] => Object.values(catalog).flatMap(({ adds }) => adds.commands ?? []);

/** The longest command that the words start with. With `-p`, they are a prompt whatever they are. */
function commandIn(
  { words, flags }: Pick<CommandLine, 'words' | 'flags'>,
  names: readonly string[],
): string | undefined {
  const spelled = words.slice(0, 3).map((_, at) => words.slice(0, at + 1).join(' '));
  return flags.print || words[0]?.includes(' ') ? undefined : spelled.findLast((name) => names.includes(name));
}

/** Whether to open the chat: there is no prompt, and a person is at the terminal. */
const wantsChat = ({ words, rest, flags }: CommandLine): boolean =>
  words.length === 0 &&
  rest.every((word) => word === '--plain') &&
  !(flags.print || flags.mode || flags.outputSchema) &&
  process.stdin.isTTY &&
  process.stdout.isTTY;

async function showHelp({ program, rest }: CommandLine, scope: Scope | undefined): Promise<number> {
  const { fullHelp, shortHelp } = await import('./help.ts');
  process.stdout.write((rest.includes('--all') ? fullHelp : shortHelp)(program, scope));
  return 0;
}

/** Resolves to the exit status, or to nothing if the command asks for a fresh start. */
async function dispatch(line: CommandLine, scope: Scope, signal: AbortSignal): Promise<number | undefined> {
  const { program, flags, words, rest } = line;
  const names = [...builtInCommands(), ...scope.commands.list().map(({ name }) => name)];
  const named = isSentence(words) ? undefined : commandIn(line, names);
  const [word = ''] = words;
  const isGroupIn = (list: readonly string[]): boolean =>
    !flags.print && !word.includes(' ') && list.some((name) => name.startsWith(`${word} `));
  const absent =
    !named && (commandIn(line, product.leftOut) ?? (!isGroupIn(names) && isGroupIn(product.leftOut) && word));
  if (absent) throw noCommand(words, `"${absent}" is left out of this build.`);
  if (!named && isGroupIn(names)) {
    const commands = (await import('./help.ts')).groupHelp(scope, word);
    const hint = words.length > 1 ? typoHint(words, {}, names) : '';
    const cause = `"${words.slice(0, 2).join(' ')}" is no command.${hint}`;
    if (!flags.help) throw noCommand(words, `${cause}\n${commands.trim()}`);
    process.stdout.write(commands);
    return 0;
  }
  if (flags.help && !named) return showHelp(line, scope);

  const slip = !named && typoHint(words, flags, names);
  if (slip) throw noCommand(words, `"${words.join(' ')}" is no command.${slip}`);

  const name = named ?? (wantsChat(line) && !product.leftOut.includes('chat') ? 'chat' : 'run');
  const command = await scope.commands.load(name);
  if (!command && product.leftOut.includes(name))
    throw new UsageError(`"${name}" is left out of this build. See: ${product.command} --help`);
  if (!command) throw new UsageError(`The config removes the plugin that has the "${name}" command.`);
  if (flags.help) {
    process.stdout.write((await import('./help.ts')).commandHelp(command, program, scope));
    return 0;
  }

  const operands = words.slice(named?.split(' ').length ?? 0);
  const input = await inputFor(command, operands, rest, program).catch((error) => {
    throw named ? orAPrompt(error, words, named) : error;
  });
  const data = await command.run(input, { scope, signal });
  if (name === 'chat') return asMap(data).restart ? undefined : 0;
  const shown =
    flags.json && name !== 'run'
      ? JSON.stringify(data ?? null, null, 2)
      : command.show && printable(command.show(data));
  if (shown) process.stdout.write(`${shown}\n`);
  const status = command.exitCode?.(data) ?? 0;
  if (command.endless) process.exitCode = status;
  return status;
}

/** Handles a failed start. A command that can repair the config starts without it, and any other gets the error. */
function recover(error: unknown, line: CommandLine): Promise<Scope> | undefined {
  if (line.flags.help) return undefined;
  if (!commandIn(line, commandsWith('despiteBrokenConfig'))) throw error;
  return line.start(messageOf(error));
}

/** Reserves stdin and stdout if the line names one of these commands. */
const channelFor = (line: CommandLine, protocols: string[]): Channel | undefined =>
  !line.flags.help && commandIn(line, protocols) ? reserveStdio() : undefined;

/** Parses the arguments, loads the config and runs the command. Resolves to the exit status. */
export async function main(argv: string[], signal: AbortSignal): Promise<number> {
  let line = readLine(argv, {});
  if (line.flags.version) {
    process.stdout.write(`${product.version}\n`);
    return 0;
  }
  // Stdout is reserved before any plugin loads, because a plugin may print while it loads.
  let channel = channelFor(line, commandsWith('protocol'));
  let scope = await line.start().catch((error) => recover(error, line));
  if (!scope) return showHelp(line, undefined);
  try {
    // The flags of the user's own plugins are known only now. If one was given, the config is read again with it.
    const others = Object.entries(scope.get('loader').external()).filter(([, { flags }]) => flags);
    const unread = line.rest.length;
    if (others.length > 0) line = readLine(argv, Object.fromEntries(others));
    if (line.rest.length < unread) {
      await scope.dispose();
      scope = await line.start();
    }
    channel ??= channelFor(
      line,
      scope.commands.list().flatMap(({ name, protocol }) => (protocol ? name : [])),
    );
    if (channel) scope.provide('channel', channel);
    else await scope.use(terminal);
    const status = await dispatch(line, scope, signal);
    if (status !== undefined) return status;
  } finally {
    await scope.dispose();
  }
  return main(argv, signal);
}
