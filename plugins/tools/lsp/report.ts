import { messageOf, type Scope, untilAborted } from 'tenon-agent/kernel';
import { printable } from 'tenon-agent/lib';
import type { LspClient } from './client.ts';
import { linesOf } from './source.ts';
import type { CodeProblem, FileChange } from './types.ts';

const MAX = { shown: 20, characters: 400 };

export type PendingReport = { ms: number; signal: AbortSignal; onLate(report: string): void };
type FileProblems = { text: string | undefined; problems: CodeProblem[] };

/** The problems in `after` that were not there before, wherever they have moved to. */
export function introduced(before: FileProblems, after: FileProblems): CodeProblem[] {
  const [oldLines, newLines] = [linesOf(before.text), linesOf(after.text)];
  const without = (problems: CodeProblem[], keys: string[], keyOf: (problem: CodeProblem) => string): CodeProblem[] => {
    const counts = new Map<string, number>();
    for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
    return problems.filter((problem) => {
      const count = counts.get(keyOf(problem)) ?? 0;
      counts.set(keyOf(problem), count - 1);
      return count <= 0;
    });
  };
  const then = ({ line, message }: CodeProblem): string => `${message}\n${oldLines[line]?.trim()}`;
  const now = ({ line, message }: CodeProblem): string => `${message}\n${newLines[line]?.trim()}`;
  // Those on lines that read the same pair up first, so that of two alike it is the new one that is left.
  const gone = without(before.problems, after.problems.map(now), then).map(({ message }) => message);
  return without(without(after.problems, before.problems.map(then), now), gone, ({ message }) => message);
}

/** Shows the server the files as they were, then as they are. Other open files are checked along with them. */
async function newErrors(scope: Scope, client: LspClient, changes: FileChange[]): Promise<string[]> {
  const look = async (when: 'before' | 'after'): Promise<Map<string, FileProblems>> => {
    for (const change of changes) client.show(change.path, change[when] ?? '');
    if (when === 'after') client.saved(changes);
    const seen = [...client.open].map(async ([path, { text }]) => {
      const isNew = when === 'before' && changes.some((change) => change.path === path && !change.before);
      return [path, { text, problems: isNew ? [] : await client.problems(path) }] as const;
    });
    return new Map(await Promise.all(seen));
  };
  const [before, after] = [await look('before'), await look('after')];
  const { shown } = scope.get('workspace');
  const removed = changes.filter((change) => change.after === undefined).map(({ path }) => path);
  await scope.find('router')?.noteRead(
    scope,
    [...after].flatMap(([path, seen]) => (seen.problems.length > 0 ? path : [])),
  );
  return [...after].reverse().flatMap(([path, seen]) => {
    if (removed.includes(path) || scope.find('policy')?.unreadable(path, scope)) return [];
    return introduced(before.get(path) ?? seen, seen).map(
      ({ line, character, message }) => `${shown(path)}:${line + 1}:${character + 1}: ${message}`,
    );
  });
}

/** What to tell the model: the new errors, that they are not known, or nothing. It never says that a file is clean. */
export async function reportOn(
  scope: Scope,
  client: LspClient,
  changes: FileChange[],
  waiting: PendingReport,
): Promise<string> {
  const names = changes.map(({ path }) => scope.get('workspace').shown(path)).join(', ');
  const safe = (text: string): string => printable(scope.redact(text)).replace(/\s+/g, ' ').slice(0, MAX.characters);
  const report = client
    .inTurn(() => newErrors(scope, client, changes))
    .then(
      (errors) => {
        const more = errors.length > MAX.shown ? [`[and ${errors.length - MAX.shown} more]`] : [];
        const lines = [...errors.slice(0, MAX.shown).map(safe), ...more];
        return errors.length > 0 ? [`New errors from the change to ${names}:`, ...lines].join('\n') : '';
      },
      (error) => `[Not checked for errors: ${names}. ${client.name}: ${safe(messageOf(error))}]`,
    );
  let timer: NodeJS.Timeout | undefined;
  // A server that is still behind on an earlier write is not waited for again.
  const overdue = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), client.overdue > 0 ? 0 : waiting.ms);
  });
  const text = await Promise.resolve(untilAborted(waiting.signal, Promise.race([report, overdue]))).catch(
    () => undefined,
  );
  clearTimeout(timer);
  if (text !== undefined) return text;
  client.overdue++;
  void report.then((late) => {
    client.overdue--;
    if (late) waiting.onLate(late);
  });
  return `[Not checked for errors yet: ${client.name} is still working. Any that it finds will follow.]`;
}
