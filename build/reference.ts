import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, type JsonSchema, jsonSchemaOf, type Plugin } from 'tenon-agent/kernel';
import { presets } from '../host/presets.ts';
import { inspect } from './catalog.ts';
import { optionComments } from './option-comments.ts';
import { importSource, PLUGIN_FILES, ROOT } from './sources.ts';
import { commentBefore, firstSentence } from './syntax.ts';

export const REFERENCE = join(ROOT, 'docs/reference.md');

const HEAD = `# Plugins and their options

\`\`\`sh
tenon plugin list     # those in use here, and what each costs
tenon init            # a config, with these options as a JSON Schema for your editor
\`\`\`

Options go under \`plugins.NAME\` in the [config](config.md). In an option's name, \`*\` stands for a name that you choose.
A plugin that is in no preset loads when the config names it, when another needs its [service](services.md), or when one
of its commands, flags or providers is used. \`npm run reference\` writes this page from the source.`;

const code = (text: string): string => `\`${text}\``;
const row = (cells: string[]): string =>
  `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replace(/\s+/g, ' ')).join(' | ')} |`;

/** Leaves out a column that would be empty, and the whole table if it has no rows. */
function table(head: string[], rows: string[][]): string[] {
  const used = (cells: string[]): string[] => cells.filter((_, column) => rows.some((one) => one[column]));
  const [titles = '', ...lines] = [head, ...rows].map((cells) => row(used(cells)));
  return rows.length > 0 ? [[titles, `|${'-|'.repeat(used(head).length)}`, ...lines].join('\n')] : [];
}

/** The first sentence of the comment on a plugin's default export. */
export function descriptionIn(file: string): string {
  const source = readFileSync(join(ROOT, file), 'utf8');
  return firstSentence(commentBefore(source, source.search(/^export default/m)));
}

function typeOf(schema: JsonSchema): string {
  const choices = (schema.anyOf ?? schema.oneOf) as JsonSchema[] | undefined;
  const values = 'const' in schema ? [schema.const] : (schema.enum as unknown[] | undefined);
  if (choices) return [...new Set(choices.map(typeOf))].join(' or ');
  if (values) return values.map((value) => code(String(value))).join(', ');
  if (schema.type === 'array')
    return schema.items?.type || schema.items?.anyOf ? `list of ${typeOf(schema.items)}` : 'list';
  const { additionalProperties: others } = schema;
  if (schema.type === 'object') return others instanceof Object && others.type ? `map of ${typeOf(others)}` : 'map';
  // JSON Schema has no type for what only a config in code can hold, such as a function.
  return [schema.type ?? 'code'].flat().join(' or ');
}

type Option = { name: string; schema: JsonSchema; isRequired: boolean };

/** The keys directly inside a schema. `*` is a name of the user's choosing, and `[]` an item of a list. */
function optionsIn(schema: JsonSchema, path = ''): Option[] {
  const { properties = {}, required = [], additionalProperties: others, items, anyOf = [] } = schema;
  const below = (key: string): string => (path ? `${path}.${key}` : key);
  return [
    ...Object.entries(properties).map(([key, inner]) => ({
      name: below(key),
      schema: inner,
      isRequired: required.includes(key),
    })),
    ...(others instanceof Object ? optionsIn(others, below('*')) : []),
    ...(items ? optionsIn(items, `${path}[]`) : []),
    ...anyOf.flatMap((choice) => optionsIn(choice, path)),
  ];
}

export const asSentence = (text: string): string =>
  text.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, '.');

/** A row for each option. Inner keys that have no meaning of their own are named in the row of what holds them. */
function optionRows({ options, flags = {} }: Plugin, file: string): string[][] {
  const comments = optionComments(file);
  function meaningOf({ name, schema }: Option): string {
    const [flag, help] = flags[name] ?? [];
    const text = comments.get(name.replace(/\*\.|\[\]/g, '')) || schema.description || help;
    return [text && asSentence(text), flag && `Flag: ${code(flag)}.`].filter(Boolean).join(' ');
  }
  function rowsOf(option: Option): string[][] {
    const { name, schema, isRequired } = option;
    const inner = optionsIn(schema, name);
    const plainKeys = inner
      .filter((one) => !meaningOf(one))
      .map((one) => code(one.name.slice(name.length).replace(/^(\[\])?\./, '')));
    const type =
      plainKeys.length > 0 ? `${schema.items ? 'list of maps' : 'map'} with ${plainKeys.join(', ')}` : typeOf(schema);
    const preset = schema.default === undefined ? '' : code(JSON.stringify(schema.default));
    return [
      [code(name), type, preset || (isRequired ? 'required' : ''), meaningOf(option)],
      ...inner.filter(meaningOf).flatMap(rowsOf),
    ];
  }
  return options ? optionsIn(jsonSchemaOf(options)).flatMap(rowsOf) : [];
}

const usage = ({ name, args = [] }: Command): string => code([name, ...args.map((arg) => arg.toUpperCase())].join(' '));

async function section(name: string, file: string): Promise<string> {
  const { default: plugin } = await importSource<{ default: Plugin }>(file);
  const { adds, commands } = await inspect(plugin);
  const facts = Object.entries({
    Presets: Object.keys(presets).filter((preset) => presets[preset]?.includes(name)),
    Tools: adds.tools,
    Providers: adds.providers,
  }).flatMap(([label, names = []]) => (names.length > 0 ? `- ${label}: ${names.map(code).join(', ')}` : []));
  return [
    `### ${name}`,
    descriptionIn(file),
    facts.join('\n'),
    ...table(['Option', 'Type', 'Default', 'Meaning'], optionRows(plugin, file)),
    ...table(
      ['Command', 'What it does'],
      commands.map((command) => [usage(command), command.description]),
    ),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export async function reference(): Promise<string> {
  const groups = new Map<string, string[]>();
  for (const [name, file] of Object.entries(PLUGIN_FILES)) {
    const group = file.split('/')[1] ?? '';
    groups.set(group, [...(groups.get(group) ?? []), await section(name, file)]);
  }
  const parts = [...groups].flatMap(([group, sections]) => [
    `## ${group[0]?.toUpperCase()}${group.slice(1)}`,
    ...sections,
  ]);
  return `${[HEAD, ...parts].join('\n\n')}\n`;
}
