import type { Option, Command as Parser } from 'commander';
import type { Command, Scope } from 'tenon-agent/kernel';
import { catalog, commandSummaries } from '../host/catalog.generated.ts';
import { edition, product } from '../host/edition.ts';
import { parserFor } from '../plugins/services/argv/input.ts';

/** The built-ins that the short help shows, by heading. A word stands for all the commands that start with it. */
const EVERYDAY: Record<string, string[]> = {
  'Getting started': ['setup', 'login', 'models', 'doctor', 'demo'],
  Sessions: ['session', 'diff', 'undo', 'review', 'why'],
  Settings: ['init', 'config', 'trust', 'permissions'],
  Extending: ['skill', 'persona', 'plugin', 'marketplace', 'mcp'],
  'Background and shipping': ['goal', 'daemon', 'studio', 'serve', 'trim'],
};
const EVERYDAY_FLAGS = '--print --model --continue --resume --persona --plan --add-dir --yes --json --version'.split(
  ' ',
);
const COMMON_VERBS = 'list activate search install add allow deny start stop status update remove'.split(' ');
const MAX_VERBS = 6;
const UNGROUPED = 'From your plugins';

type Row = [name: string, about: string];
type Section = [heading: string, rows: Row[]];

const firstWord = (name: string): string => name.replace(/ .*/, '');
const flagRow = ({ flags, description }: Option): Row => [flags, description];

function print(sections: Section[]): string {
  const width = Math.max(...sections.flatMap(([, rows]) => rows.map(([name]) => name.length)));
  const lines = (rows: Row[]): string =>
    rows.map(([name, about]) => `${`  ${name.padEnd(width)}  ${about}`.trimEnd()}\n`).join('');
  return sections.flatMap(([heading, rows]) => (rows.length > 0 ? `${heading}:\n${lines(rows)}` : [])).join('\n');
}

/** The commands of the user's own plugins. */
const addedTo = (scope: Scope | undefined): Command[] =>
  (scope?.commands.list() ?? []).filter(({ name }) => !catalog[scope?.commands.ownerOf(name) ?? '']?.adds.commands);

const everyCommand = (scope: Scope | undefined): Row[] =>
  Object.entries({
    ...commandSummaries,
    ...Object.fromEntries(addedTo(scope).map(({ name, description = '' }) => [name, description])),
  }).sort(([a], [b]) => (a < b ? -1 : 1));

/** One row for a built-in command, or for all that start with `word`. */
function rowFor(word: string): Row[] {
  const summary = commandSummaries[word];
  if (summary) return [[word, summary]];
  const verbs = Object.keys(commandSummaries).flatMap((name) =>
    name.startsWith(`${word} `) ? name.slice(word.length + 1) : [],
  );
  const ordered = [...new Set([...COMMON_VERBS.filter((verb) => verbs.includes(verb)), ...verbs])];
  const shown = [...ordered.slice(0, MAX_VERBS), ...(ordered.length > MAX_VERBS ? ['…'] : [])];
  return verbs.length > 0 ? [[`${word} …`, shown.join(', ')]] : [];
}

const has = (command: string): boolean => !product.leftOut.includes(command);

function usage(name: string): string {
  const examples = [
    has('chat') && `${name}${' '.repeat(27)}(talk; see /help there)`,
    ...(catalog.shell
      ? [`${name} "fix the failing test"`, `git diff | ${name} "review this"`]
      : [`${name} "your prompt"`]),
  ];
  return `Usage: ${name} [flags] [prompt | command]\n\n  ${examples.filter(Boolean).join('\n  ')}\n`;
}

/** The flags that work in this build. A trimmed one has no presets, and reads no config. */
function flagsOf({ options }: Parser): Option[] {
  const lacking = [
    ...(edition.baseLayers ? ['--code', '--general', '--config', '--isolated'] : []),
    !has('models') && '--list-models',
    !catalog.personas && '--persona',
  ];
  return options.filter(({ long = '' }) => !lacking.includes(long));
}

/** The everyday commands and flags, and all those of the user's own plugins. */
export function shortHelp(program: Parser, scope: Scope | undefined): string {
  const groups = new Map(Object.entries(EVERYDAY).map(([heading, words]) => [heading, words.flatMap(rowFor)]));
  for (const { name, description = '', group = UNGROUPED } of addedTo(scope)) {
    const heading = [...groups.keys()].find((known) => known.toLowerCase() === group.toLowerCase()) ?? group;
    groups.set(heading, [...(groups.get(heading) ?? []), [name, description]]);
  }
  const trimmedIn = Object.values(catalog).filter(({ origin }) => origin);
  const own = [...trimmedIn, ...Object.values(scope?.get('loader').external() ?? {})].flatMap(({ flags = {} }) =>
    Object.values(flags),
  );
  const flags = flagsOf(program).filter(
    ({ long = '', flags }) => EVERYDAY_FLAGS.includes(long) || own.some(([spelling]) => spelling === flags),
  );
  const name = program.name();
  const more = `For every command and flag, see: ${name} --help --all\nFor one command, see: ${name} COMMAND --help\n`;
  return [usage(name), print([...groups]), print([['Flags', flags.map(flagRow)]]), more].join('\n');
}

export const fullHelp = (program: Parser, scope: Scope | undefined): string =>
  [
    usage(program.name()),
    print([['Commands', everyCommand(scope)]]),
    print([['Flags', flagsOf(program).map(flagRow)]]),
  ].join('\n');

/** The commands that start with `word`. */
export const groupHelp = (scope: Scope, word: string): string =>
  print([['Commands', everyCommand(scope).filter(([name]) => name !== word && firstWord(name) === word)]]);

export const commandHelp = (command: Command, program: Parser, scope: Scope): string =>
  [
    parserFor(command, program).helpInformation(),
    groupHelp(scope, command.name),
    `For the flags that every command takes, see: ${program.name()} --help --all\n`,
  ]
    .filter(Boolean)
    .join('\n');
