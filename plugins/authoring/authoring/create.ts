import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { NewCommand, NewScript } from './index.ts';
import { listed } from './items.ts';

const STARTERS = {
  bash: ['run.sh', 'set -euo pipefail\n\necho "Hello"\n'],
  node: ['run.mjs', "console.log('Hello');\n"],
  typescript: ['run.ts', "console.log('Hello');\n"],
  python: ['run.py', 'print("Hello")\n'],
} as const;

/** A JSON string is valid YAML, so `JSON.stringify` does the quoting. */
const yaml = (fields: Record<string, string | undefined>): string =>
  Object.entries(fields)
    .map(([key, value]) => (value ? `${key}: ${JSON.stringify(value)}\n` : ''))
    .join('');

/** Creates an item. The keys of `files` are paths relative to the new item. */
async function create(
  scope: Scope,
  kind: 'command' | 'script',
  { name, global }: NewCommand | NewScript,
  files: Record<string, string>,
  signal: AbortSignal,
) {
  const workspace = scope.get('workspace');
  const folder = join(global ? scope.get('state').home : join(workspace.root, '.tenon'), `${kind}s`);
  if (!global && !contains(workspace.root, workspace.real(folder)))
    throw new UsageError(`${folder} leads out of the project. Make it a folder of its own, or use --global.`);
  const path = join(folder, kind === 'command' ? `${name}.md` : name);
  const taken = (await listed(scope, kind, signal)).find((one) => one.name.toLowerCase() === name.toLowerCase())?.path;
  if (taken || lstatSync(path, { throwIfNoEntry: false }))
    throw new UsageError(`${taken ?? path} is already there. Choose another name, or edit it.`);
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(path, file)), { recursive: true });
    writeFileSync(join(path, file), text, { flag: 'wx' });
  }
  await (global ? scope.find('config')?.markChanged('user') : scope.find('trust')?.accept(path));
  return { name, path };
}

export function createCommand(scope: Scope, input: NewCommand, signal: AbortSignal) {
  const { description, tools, text = 'Say here what the agent is to do with $ARGUMENTS.' } = input;
  const head = yaml({ description, 'allowed-tools': tools });
  return create(scope, 'command', input, { '': `${head && `---\n${head}---\n`}${text.trimEnd()}\n` }, signal);
}

export function createScript(scope: Scope, input: NewScript, signal: AbortSignal) {
  const { name, description, language, text } = input;
  const [entrypoint, starter] = STARTERS[language];
  const files = { [entrypoint]: text ?? starter, 'script.yaml': yaml({ name, description, entrypoint }) };
  return create(scope, 'script', input, files, signal);
}
