import { unlinkSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import type { Scope, ToolContext } from 'tenon-agent/kernel';
import { bundledRipgrep, ripgrepIgnoreArgs } from 'tenon-agent/lib';
import type { Area } from './area.ts';
import { withholds } from './withheld.ts';

const MAX_COMPLAINT = 1000;
const COMMON_ARGS = ['--no-config', '--no-ignore-messages', '--color=never', '--hidden', '--null'];
const SKIP_GIT = '--glob=!.git';
const FAILED_ON = /^(?:rg: )?(.+): PCRE2: error matching/;
const IN_GIT = /[\\/]\.git(?:[\\/]|$)/;
/** A walk's threads often wait, for the disk or for each other, so one to a core leaves a small machine idle. */
const WALKERS = availableParallelism() < 8 ? ['--threads=8'] : [];

let binary: string | undefined;

export function ripgrepPath(): string {
  binary ??= bundledRipgrep() ?? 'rg';
  return binary;
}

const commonArgs = (scope: Scope, path: string): string[] => [
  ...COMMON_ARGS,
  ...ripgrepIgnoreArgs(path, scope.get('workspace').root, scope.get('settings').userHome),
];

/** `path` is real. With `through`, files that are in no folder of that name may be passed over. */
type Search = { args: readonly string[]; path: string; through?: string | undefined };
type Take = (line: string) => boolean;

export interface Searched {
  /** Whether `take` ended the search early. */
  stopped: boolean;
  /** What went wrong, in the program's words. Some files, or all, were then not searched. */
  failure?: string | undefined;
}

/** Runs ripgrep over an area, handing each line of output (each name, with `--files`) to `take` until that returns false. */
export async function ripgrep(context: ToolContext, area: Area, args: string[], take: Take): Promise<Searched> {
  let failure: string | undefined;
  for (const path of area.starts) {
    const searched = await searchFrom(context, { args: [...args, ...area.args], path, through: area.through }, take);
    failure ??= searched.failure;
    if (searched.stopped) return { stopped: true, failure };
  }
  return { stopped: false, failure };
}

async function searchFrom(context: ToolContext, { args, path, through }: Search, take: Take): Promise<Searched> {
  if (!through) return run(context, { args: [...args, SKIP_GIT], path }, take);
  // Unlike `--glob`, a file of rules ranks below the project's own, so what they ignore stays ignored.
  const rules = join(tmpdir(), `tenon-search-${Math.random().toString(36).slice(2)}`);
  writeFileSync(rules, `*\n!*/\n!**/${through}/**\n.git\n`, { flag: 'wx', mode: 0o600 });
  try {
    const narrowed = [...args, `--ignore-file=${rules}`];
    if (args[0] !== '--files') return await run(context, { args: [...narrowed, SKIP_GIT], path }, take, path);
    // Each set of patterns costs a tenth of a search by name, so the rules skip `.git` too. A project's may undo that.
    return await run(
      context,
      { args: narrowed, path },
      (file) => IN_GIT.test(file.slice(path.length)) || take(file),
      path,
    );
  } finally {
    unlinkSync(rules);
  }
}

async function run(
  { scope, signal }: ToolContext,
  { args, path }: Search,
  take: Take,
  cwd = scope.get('workspace').cwd,
): Promise<Searched> {
  const names = args[0] === '--files';
  // Short paths are quicker to build and to match, by a tenth of a search by name.
  const here = names && path === cwd;
  const prefix = join(path, sep);
  const takeWhole: Take = here ? (name) => take(prefix + name.slice('./'.length)) : take;
  const child = await scope.get('processes').start(scope, {
    command: ripgrepPath(),
    args: [...commonArgs(scope, path), ...(names ? WALKERS : []), ...args, '--', here ? '.' : path],
    cwd,
    ignore: ['stdin'],
  });
  let [rest, complaint, unfinished, stopped, isHushed] = ['', '', '', false, false];
  const stop = (): void => {
    stopped = true;
    void child.stop();
  };
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    const lines = (unfinished + text).split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines) {
      // Whether a pattern fails on a file depends on what the file holds.
      const file = FAILED_ON.exec(line)?.[1];
      if (file && file !== path && withholds(file, scope)) isHushed = true;
      else complaint = `${complaint}${line}\n`.slice(0, MAX_COMPLAINT);
    }
  });
  let failure: unknown;
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    const lines = (rest + text).split(names ? '\0' : '\n');
    rest = lines.pop() ?? '';
    try {
      if (!stopped && !lines.every(takeWhole)) stop();
    } catch (error) {
      failure = error;
      stop();
    }
  });
  if (signal.aborted) stop();
  signal.addEventListener('abort', stop);
  const exit = await child.exited.finally(() => signal.removeEventListener('abort', stop));
  signal.throwIfAborted();
  if (failure) throw failure;
  // Status 1 with nothing to complain of means that nothing matched.
  complaint += unfinished.slice(0, MAX_COMPLAINT);
  const foundNothing = !complaint && exit.status === (isHushed ? 2 : 1);
  if (stopped || exit.status === 0 || foundNothing) return { stopped };
  const ending = exit.signal ? `was ended by ${exit.signal}` : `exited with status ${exit.status}`;
  return { stopped, failure: complaint.replace(/^rg: /gm, '').trim() || `ripgrep ${ending}.` };
}
