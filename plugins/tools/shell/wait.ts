import { timerDelay } from 'tenon-agent/lib';
import type { Job } from './job.ts';

/** How long a background start waits for its first output, and then for a pause in it. */
const FIRST_OUTPUT_SECONDS = 1.5;
const PAUSE_MS = 150;
/** A pattern that backtracks without end must not hold up the whole process. */
const MATCH_MS = 1000;

/** Waits until the job ends, the time is up, `signal` aborts or `onOutput` calls `done`. */
export function waitForEnd(
  job: Job,
  seconds: number,
  signal?: AbortSignal,
  onOutput?: (text: string, done: () => void) => void,
): Promise<void> {
  return new Promise((resolve) => {
    const listener = (text: string): void => onOutput?.(text, done);
    const done = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', done);
      job.listeners.delete(listener);
      resolve();
    };
    const timer = setTimeout(done, signal?.aborted ? 0 : timerDelay(seconds * 1000));
    signal?.addEventListener('abort', done);
    job.listeners.add(listener);
    job.ended.then(done);
  });
}

export async function waitForFirstOutput(job: Job, signal: AbortSignal): Promise<void> {
  let pause: NodeJS.Timeout | undefined;
  await waitForEnd(job, FIRST_OUTPUT_SECONDS, signal, (_, done) => {
    clearTimeout(pause);
    pause = setTimeout(done, PAUSE_MS);
  });
  clearTimeout(pause);
}

/** A test for text that holds the pattern, as it is written or as a regular expression in any letter case. */
export async function matcherFor(pattern: string): Promise<(text: string) => boolean> {
  const { createContext, Script } = await import('node:vm');
  const context = createContext({ source: pattern.replace(/^\(\?i\)/, ''), text: '' });
  const script = new Script("new RegExp(source, 'im').test(text)");
  let usable = true;
  return (text) => {
    if (text.includes(pattern)) return true;
    try {
      context.text = text;
      return usable && script.runInContext(context, { timeout: MATCH_MS });
    } catch {
      usable = false;
      return false;
    }
  };
}

/** Says whether output that has not been reported yet matched in time. */
export async function waitForMatch(
  job: Job,
  matches: (text: string) => boolean,
  seconds: number,
  signal: AbortSignal,
): Promise<boolean> {
  for (let position = job.reported; position < job.output.length; ) {
    const page = job.output.page(position);
    if (matches(page.text)) return true;
    position = page.to;
  }
  let matched = matches(job.unfinishedLine);
  if (matched) return true;
  await waitForEnd(job, seconds, signal, (text, done) => {
    matched = matches(text + job.unfinishedLine);
    if (matched) done();
  });
  return matched;
}
