import { realpathSync } from 'node:fs';
import type { ToolContext, ToolOutput } from 'tenon-agent/kernel';
import { shorten } from 'tenon-agent/lib';
import { report } from './report.ts';
import { withheldNote, withholds } from './withheld.ts';

const MAX = { shown: 200, characters: 400, ms: 60_000 };

type AstMatch = { file: string; lines: string; range: { start: { line: number } } };

export async function astGrep(
  { pattern, language }: { pattern: string; language?: string },
  { scope, signal, effects }: ToolContext,
): Promise<ToolOutput> {
  const [processes, { includes, shown }] = [scope.get('processes'), scope.get('workspace')];
  const command = processes.which(scope, 'ast-grep');
  if (!command) throw new Error('ast-grep is not installed. Use grep.');
  if (!scope.get('settings').trusted && [command, realpathSync(command)].some(includes))
    throw new Error(`${command} belongs to this project, which is not trusted. Use grep.`);
  const target = effects[0]?.target ?? '';
  const args = [
    'run',
    '--json=stream',
    `--pattern=${pattern}`,
    ...(language ? [`--lang=${language}`] : []),
    '--',
    target,
  ];
  // From inside the project it would obey an sgconfig.yml, which can load native code.
  const ran = await processes.run(scope, { command, args, cwd: '/', timeoutMs: MAX.ms, signal });
  // Status 1 means that nothing matched.
  const failed = ran.status === null || ran.status > 1 || (!ran.stdout && ran.stderr !== '');
  const ending = ran.timedOut ? 'it ran out of time' : `it ended with ${ran.signal ?? `status ${ran.status}`}`;
  const failure = failed ? shorten(ran.stderr.trim(), 2000) || ending : undefined;

  const matches = ran.stdout
    .split('\n')
    .slice(0, -1)
    .map((line): AstMatch => JSON.parse(line))
    .filter(({ file }) => file === target || !withholds(file, scope))
    .sort((a, b) => a.file.localeCompare(b.file) || a.range.start.line - b.range.start.line);
  const lines = matches.slice(0, MAX.shown).map(({ file, lines, range }) => ({
    text: `${shown(file)}:${range.start.line + 1}:${shorten(lines, MAX.characters)}`,
  }));
  return report({
    what: 'matches',
    lines,
    total: matches.length,
    stopped: ran.cut,
    failure,
    withheld: withheldNote({ target, includes: () => true }, matches.length > 0, scope),
  });
}
