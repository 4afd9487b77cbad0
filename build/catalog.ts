import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command, Plugin, Scope, Tool } from 'tenon-agent/kernel';
import type { CommandMark } from 'tenon-agent/plugins/config';
import { importSource, PLUGIN_FILES, ROOT } from './sources.ts';

const MARKS: CommandMark[] = ['standalone', 'frontEnd', 'protocol', 'despiteBrokenConfig', 'savesConfig'];

type Found = { adds: Record<string, string[]>; commands: Command[]; tools: Tool[] };

/** Runs a `setup` against a scope that only takes notes. So a built-in's `setup` must only register. */
export async function inspect(plugin: Plugin): Promise<Found> {
  const found: Found = { adds: plugin.provides ? { services: [...plugin.provides] } : {}, commands: [], tools: [] };
  const ignore = () => (): void => {};
  const registry = (table: string) => ({
    add(item: Command & Tool) {
      found.adds[table] = [...(found.adds[table] ?? []), item.name];
      if (table === 'commands' || table === 'tools') found[table].push(item);
      return ignore();
    },
  });
  const scope = {
    registry,
    tools: registry('tools'),
    commands: registry('commands'),
    on: ignore,
    provide: ignore,
    onDispose: ignore,
    find: () => undefined,
    get: () => {
      throw found;
    },
  };
  const checked = await plugin.options?.['~standard']?.validate({});
  try {
    await plugin.setup(scope as unknown as Scope, checked && !checked.issues ? checked.value : {});
  } catch (error) {
    // A setup that goes on to use a service is listed with what it had registered by then.
    if (error !== found) throw error;
  }
  return found;
}

/** Writes the index that lets a run find the owner of a command, flag or service without importing every plugin. */
export async function writeCatalog(): Promise<void> {
  const entries: string[] = [];
  const summaries: Record<string, string> = {};
  for (const [name, file] of Object.entries(PLUGIN_FILES)) {
    const { default: plugin } = await importSource<{ default: Plugin }>(file);
    if (plugin.name !== name) throw new Error(`${file} must name its plugin "${name}", as its folder is named`);
    const { adds, commands } = await inspect(plugin);
    for (const command of commands) summaries[command.name] = command.description;
    const marked = MARKS.flatMap((mark) => {
      const names = commands.flatMap((command) => (command[mark] ? command.name : []));
      return names.length > 0 ? [[mark, names]] : [];
    });
    // All but these keys are declarations, which a run must know without importing the plugin.
    const { name: _, api, options, needs, needsLater, uses, provides, setup, erase, ...declarations } = plugin;
    const facts = JSON.stringify({
      ...declarations,
      adds,
      ...(erase && { erases: true }),
      ...(marked.length > 0 && { marked: Object.fromEntries(marked) }),
    }).slice(1, -1);
    entries.push(`  '${name}': { load: () => import('tenon-agent/plugins/${name}'), ${facts} },`);
  }
  const source = `// Written by build/catalog.ts.
import type { CatalogEntry } from 'tenon-agent/plugins/config';

export const catalog: Record<string, CatalogEntry> = {
${entries.join('\n')}
};

export const commandSummaries: Record<string, string> = ${JSON.stringify(summaries)};

export interface BuiltIn {
${Object.keys(PLUGIN_FILES)
  .map((name) => `  '${name}': typeof import('tenon-agent/plugins/${name}');`)
  .join('\n')}
}
`;
  writeFileSync(join(ROOT, 'host/catalog.generated.ts'), source);
}
