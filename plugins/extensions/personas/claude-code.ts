import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, type Scope } from 'tenon-agent/kernel';
import { asMap, contains, isMap, parseData } from 'tenon-agent/lib';
import type { ClaudePlugin, Personas } from './types.ts';

async function dataIn(scope: Scope, file: string): Promise<Record<string, unknown>> {
  try {
    return existsSync(file) ? asMap(await parseData(file, new TextDecoder().decode(readFileSync(file)))) : {};
  } catch (error) {
    scope.get('resources').report(scope, [{ path: file, cause: messageOf(error) }]);
    return {};
  }
}

async function entryOf(scope: Scope, home: string, name: string, market: string): Promise<ClaudePlugin['entry']> {
  const { plugins } = await dataIn(
    scope,
    join(home, 'plugins', 'marketplaces', market, '.claude-plugin', 'marketplace.json'),
  );
  const { source: _, ...entry } = [plugins]
    .flat()
    .filter(isMap)
    .find((one) => one.name === name) ?? { name };
  return entry;
}

/** Only the user's own record says where a plugin is, so a project's settings can name no folder. */
export const enabledInClaudeCode: Personas['inClaudeCode'] = async (scope) => {
  const { env, userHome, root, discover } = scope.get('settings');
  if (!discover) return [];
  const home = env.CLAUDE_CONFIG_DIR || join(userHome, '.claude');
  const installed = asMap((await dataIn(scope, join(home, 'plugins', 'installed_plugins.json'))).plugins);
  if (Object.keys(installed).length === 0) return [];
  const enabledIn = async (...path: string[]) => asMap((await dataIn(scope, join(...path))).enabledPlugins);
  const users = await enabledIn(home, 'settings.json');
  const here = {
    ...users,
    ...(await enabledIn(root, '.claude', 'settings.json')),
    ...(await enabledIn(root, '.claude', 'settings.local.json')),
  };
  const found: ClaudePlugin[] = [];
  for (const id of Object.keys(here).filter((id) => here[id])) {
    const records = [installed[id]].flat().filter(isMap);
    const own = records.find(({ projectPath }) => typeof projectPath === 'string' && contains(root, projectPath));
    const path = (own ?? records.find(({ projectPath }) => !projectPath))?.installPath;
    const [name = id, market = ''] = id.split('@');
    if (typeof path === 'string' && existsSync(path))
      found.push({
        name: name.toLowerCase(),
        path,
        entry: await entryOf(scope, home, name, market),
        global: Boolean(users[id]),
      });
    else scope.get('resources').report(scope, [{ path: id, cause: 'Claude Code has it enabled, but not installed' }]);
  }
  return found;
};
