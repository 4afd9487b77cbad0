// Lists a folder of session files without reading them.
import {
  appendFileSync,
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  statSync,
} from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { eraseRecords, tryJson } from 'tenon-agent/lib';
import { type ListedSession, type SessionHeader, summaryOf } from './store.ts';

export const NEWLINE = 10;
const ENDING = '.jsonl';
/** No header is longer, with its metadata at the limit. */
const MAX_HEADER = 2 ** 16;
/** Thousands of headers may be read in a row, each into this. */
let fileStart: Buffer | undefined;
/** The file beside a workspace's sessions that has a line for each title, so that listing reads only one file. */
const TITLES = 'titles-1';

/** The name of a session's file, its title, and what else a list shows. Release 0.1.0 wrote only the first two. */
type TitleLine = [name: string, title: string, summary?: ReturnType<typeof summaryOf>];

/** A line that is not JSON was cut short by a crash, before anything depended on it. It stays, and is passed over. */
export function* records(bytes: Buffer): Generator<unknown> {
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf(NEWLINE, start) + 1 || bytes.length;
    const record = tryJson(bytes.toString('utf8', start, end).trim());
    if (record !== undefined) yield record;
    start = end;
  }
}

/** Undefined if the file is damaged, or has gone. */
export function headerIn(path: string): SessionHeader | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(path, 'r');
    fileStart ??= Buffer.allocUnsafe(MAX_HEADER);
    const [header] = records(fileStart.subarray(0, readSync(fd, fileStart))) as Iterable<SessionHeader>;
    return typeof header?.id === 'string' ? header : undefined;
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** The line break comes first, to end a line that a crash cut short. The entries are stored, so failing is no error. */
export function noteTitle(path: string, header: SessionHeader, title: string): void {
  const line: TitleLine = [basename(path, ENDING), title, summaryOf(header)];
  try {
    appendFileSync(join(dirname(path), TITLES), `\n${JSON.stringify(line)}`, { mode: 0o600 });
  } catch {}
}

export const forgetTitles = (path: string): Promise<void> =>
  eraseRecords(join(dirname(path), TITLES), (line) => !Array.isArray(line) || line[0] === basename(path, ENDING));

function titlesIn(folder: string): Map<string, TitleLine> {
  const path = join(folder, TITLES);
  const lines = existsSync(path) ? [...records(readFileSync(path))] : [];
  return new Map(lines.filter((line): line is TitleLine => Array.isArray(line)).map((line) => [line[0], line]));
}

export function listedIn(folder: string): ListedSession[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const titles = titlesIn(folder);
  return readdirSync(folder)
    .filter((file) => file.endsWith(ENDING))
    .flatMap((file) => {
      const [name, path] = [file.slice(0, -ENDING.length), folder + sep + file];
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats?.size) return [];
      const line = titles.get(name);
      const header = line ? undefined : headerIn(path);
      const summary = line?.[2] ?? (header && summaryOf(header));
      // A file that was copied by hand goes by its new name.
      const id = name.includes('~') ? (summary?.id ?? name) : name;
      return { ...summary, id, updated: Math.floor(stats.mtimeMs), title: line?.[1] };
    });
}
