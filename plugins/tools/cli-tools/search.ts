import { realpathSync } from 'node:fs';
import { delimiter, isAbsolute } from 'node:path';
import type { ToolContext } from 'tenon-agent/kernel';
import { namesIn } from 'tenon-agent/lib';

const MAX_SHOWN = 30;

/** What the system's manual says of the programs that fit, where there is one. */
async function summaries(words: string[], { scope, signal }: ToolContext): Promise<Map<string, string>> {
  const processes = scope.get('processes');
  const command = processes.which(scope, 'apropos');
  if (!command || [command, realpathSync(command)].some(scope.get('workspace').includes)) return new Map();
  const { stdout } = await processes.run(scope, { command, args: words, cwd: '/', timeoutMs: 3000, signal });
  const rows = stdout.matchAll(/^(\S+?) ?\([18]\w*\) +- (.*)/gm);
  return new Map([...rows].map(([, name = '', summary = '']) => [name, summary]));
}

/** It runs none of the programs that it finds. */
export async function search(query: string, context: ToolContext): Promise<string> {
  const { scope } = context;
  const words = query
    .toLowerCase()
    .match(/\w[\w-]*/g)
    ?.slice(0, 10);
  if (!words) throw new Error('Give part of a name, or a word for what the program does.');
  const about = await summaries(words, context);
  const rowOf = (name: string): string => [name, about.get(name)].filter(Boolean).join(': ');
  const scoreOf = (name: string): number =>
    words.filter((word) => rowOf(name).toLowerCase().includes(word)).length + (words.includes(name) ? 2 : 0);
  const folders = (scope.get('settings').env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const found = [...new Set(folders.flatMap(namesIn))]
    .map((name) => ({ name, score: scoreOf(name) }))
    .filter(({ name, score }) => score > 0 && scope.get('processes').which(scope, name))
    .sort((a, b) => b.score - a.score || a.name.length - b.name.length)
    .map(({ name }) => name);
  const more = found.length > MAX_SHOWN ? [`[and ${found.length - MAX_SHOWN} more]`] : [];
  return [...found.slice(0, MAX_SHOWN).map(rowOf), ...more].join('\n') || 'No installed program fits that.';
}
