import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf, NotFoundError, type Scope, UsageError } from 'tenon-agent/kernel';
import type { Entry, StoredSession } from 'tenon-agent/plugins/sessions';
import { type ScoredTrial, scoredIn, withShortNames } from './harbor.ts';

export type Sources = { sessions: StoredSession[]; trials: ScoredTrial[] };

/** Drops an entry's results and prompts, which make up most of a log and are not used in a report. */
function lean(entry: Entry): Entry {
  if (entry.type === 'rebuild') return { ...entry, notes: [], tools: [] };
  if (entry.type !== 'tool') return entry;
  return { ...entry, content: [], outcome: entry.outcome && { ...entry.outcome, details: undefined } };
}

const leaned = ({ header, entries }: StoredSession): StoredSession => ({ header, entries: entries.map(lean) });
const readLog = async (scope: Scope, file: string): Promise<StoredSession> =>
  leaned(await scope.get('sessions').parse(file, readFileSync(file)));

/** Reads the sessions in a folder. An unreadable file is skipped, and the others are still read. */
async function inFolder(scope: Scope, folder: string, leftOut: (why: string) => void): Promise<Sources> {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .sort()
    .map((name) => join(folder, name));
  const trials = new Map<string, ScoredTrial>();
  const trialAt = (path: string): ScoredTrial | undefined =>
    trials.get(path) ?? (path === folder ? undefined : trialAt(dirname(path)));
  for (const file of files.filter((file) => basename(file) === 'result.json')) {
    try {
      const scored = scoredIn(file);
      if (scored) trials.set(dirname(file), scored);
    } catch (error) {
      leftOut(`${file}: ${messageOf(error)}`);
    }
  }
  const sessions: StoredSession[] = [];
  for (const file of files.filter((file) => /\.jsonl$/i.test(file))) {
    try {
      const session = await readLog(scope, file);
      sessions.push(session);
      trialAt(file)?.sessions.push(session.header.id);
    } catch (error) {
      leftOut(messageOf(error));
    }
  }
  return { sessions, trials: [...trials.values()] };
}

async function sourcesAt(scope: Scope, given: string, { leftOut, growing }: ReadOptions): Promise<Sources> {
  const path = resolve(scope.get('settings').cwd, given);
  if (!existsSync(path)) {
    const stored = await scope
      .get('sessions')
      .read(scope, given)
      .catch((error) => {
        if (!(error instanceof UsageError || error instanceof NotFoundError)) throw error;
        throw new NotFoundError(
          `"${given}" is no file, folder or session. To see the sessions, run: tenon session list`,
        );
      });
    return { sessions: [leaned(stored)], trials: [] };
  }
  if (!statSync(path).isDirectory()) return { sessions: [await readLog(scope, path)], trials: [] };
  let damaged = false;
  const found = await inFolder(scope, path, (why) => {
    damaged = true;
    leftOut(why);
  });
  if (found.sessions.length + found.trials.length > 0 || damaged || growing) return found;
  throw new UsageError(`${path} holds no .jsonl file. Name a folder of session logs.`);
}

/** A folder that is still `growing` may be empty. */
export type ReadOptions = { leftOut(why: string): void; growing?: boolean };

/** What these files, folders and ids hold. With none, the workspace's sessions. */
export async function sourcesIn(scope: Scope, paths: readonly string[], reading: ReadOptions): Promise<Sources> {
  const found = await Promise.all([...new Set(paths)].map((path) => sourcesAt(scope, path, reading)));
  const sessions =
    paths.length > 0
      ? found.flatMap((one) => one.sessions)
      : await scope.get('sessions').summaries(scope, { summarize: leaned });
  return { sessions, trials: withShortNames(found.flatMap((one) => one.trials)) };
}
