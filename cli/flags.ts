import { type Command, Option } from 'commander';
import { jsonSchemaOf, type Plugin, UsageError } from 'tenon-agent/kernel';
import type { Config, Thinking } from 'tenon-agent/plugins/config';
import { product } from '../host/edition.ts';
import { collect, parser, typed } from '../plugins/services/argv/input.ts';

export interface Flags {
  print?: boolean;
  model?: string;
  listModels?: boolean;
  thinking?: Thinking;
  tools?: string;
  persona?: string[];
  code?: boolean;
  general?: boolean;
  config?: string;
  workspace?: string;
  addDir?: string[];
  isolated?: boolean;
  trust?: boolean;
  yes?: boolean;
  mode?: string;
  json?: boolean;
  help?: boolean;
  version?: boolean;
  [other: string]: unknown;
}

const MODES = Object.entries({ text: '', json: ' for one event a line', rpc: ' for programs', acp: ' for editors' })
  .filter(([mode]) => !product.leftOut.includes(mode))
  .map(([mode, use]) => mode + use);

/** The flags that apply to every command. */
export const globalFlags = (): Command =>
  parser(product.command)
    .option('-p, --print', 'work on one prompt, print the answer and exit')
    .option('-m, --model <provider/name>', 'the model to use')
    .option('--list-models', 'the same as the models command')
    .option('--thinking <level>', 'off, minimal, low, medium, high or xhigh')
    .option('-c, --continue', "go on with this workspace's last session")
    .option('--resume <id>', 'go on with that session')
    .option('--no-session', 'keep nothing on disk')
    .option('--mode <mode>', MODES.join('; '))
    .option('--output-schema <file>', 'answer with JSON that fits this JSON Schema')
    .option('--tools <names>', 'use only these tools, separated by commas')
    .option('--persona <name>', 'use this persona for one run; repeat it for several', collect)
    .option('--code', 'use the code preset')
    .option('--general', 'use the general preset: a manager and its workers')
    .option('--config <file>', 'a further config file, which is trusted')
    .option('--workspace <folder>', 'work in this folder')
    .option('--add-dir <folder>', 'count this folder as workspace too', collect)
    .option('--isolated', "find no files, and skip the user's and the project's config")
    .option('--trust', 'trust this project for one run')
    .option('-y, --yes', 'answer ordinary questions with yes')
    .option('--json', "print a command's data as JSON")
    .option('-h, --help', 'show help')
    .option('--version', 'print the version');

export type PluginFlag = { plugin: string; key: string; option: Option };

export function addPluginFlags(program: Command, plugin: string, flags: Plugin['flags'] = {}): PluginFlag[] {
  return Object.entries(flags).map(([key, [spelling, description]]) => {
    const option = new Option(spelling, description);
    program.addOption(option.required ? option.argParser(collect) : option);
    return { plugin, key, option };
  });
}

/** The config that the flags stand for: one layer for each plugin's flag, so that errors can name it. */
export async function flagLayers(
  flags: Flags,
  pluginFlags: readonly PluginFlag[],
  pluginNamed: (name: string) => Promise<Plugin | undefined>,
): Promise<{ source: string; config: Config }[]> {
  const { model, thinking, persona, code, general, isolated } = flags;
  if (code && general) throw new UsageError('Give --code or --general, not both.');
  const tools = flags.tools?.split(/[\s,]+/).filter(Boolean);
  const config: Config = {
    model,
    persona: persona?.length === 1 ? persona[0] : persona,
    tools,
    extends: code ? 'code' : general ? 'general' : undefined,
    discover: isolated ? false : undefined,
  };
  const layers = [{ source: 'flags', config }];
  if (thinking !== undefined) layers.push({ source: '--thinking', config: { thinking } });
  for (const { plugin, key, option } of pluginFlags) {
    const value = flags[option.attributeName()];
    if (value === undefined) continue;
    const schema = (await pluginNamed(plugin))?.options;
    const wanted = schema && jsonSchemaOf(schema).properties?.[key];
    const options = { [key]: typed(value, wanted) };
    // The error shows the flag's own spelling, because that names the unit.
    if (/^(number|integer)$/.test(String(wanted?.type)) && typeof options[key] === 'string')
      throw new UsageError(`${option.long} ${options[key]}: give a plain number, as in ${option.flags}.`);
    layers.push({ source: option.long ?? 'flags', config: { plugins: { [plugin]: options } } });
  }
  return layers;
}
