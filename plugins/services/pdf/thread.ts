// A few kilobytes of PDF can unpack to gigabytes, and the library cannot be interrupted. So it runs in a thread.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { asMap, requireFrom } from 'tenon-agent/lib';
import type { PageAnswer, PageRequest, PdfPage } from './worker/main.ts';
import { source } from './worker.generated.ts';

/** What one page may take. */
const MAX = { seconds: 20, bytes: 512 * 2 ** 20 };
const WATCH_MS = 100;

/** How many threads of the process are reading a page. */
let busy = 0;

/** It is looked up when it is needed, and not imported, so that a trimmed build neither holds nor requires it. */
function library(): string {
  try {
    return requireFrom().resolve('unpdf');
  } catch {
    throw new Error('reading a PDF needs the package unpdf, which this build lacks. Install it, or use pdftotext.');
  }
}

export function startThread(): Worker {
  const resourceLimits = { maxOldGenerationSizeMb: MAX.bytes / 2 ** 20 };
  const thread = new Worker(source, { eval: true, execArgv: [], env: {}, workerData: library(), resourceLimits });
  // An error matters only to a request that is under way.
  thread.on('error', () => {}).unref();
  return thread;
}

/** Asks for one page. If this fails, the thread may still be at work, and must be ended. */
export async function pageFrom(thread: Worker, request: PageRequest, signal: AbortSignal): Promise<PdfPage> {
  // A thread's limit does not count buffers, which are what a page unpacks into. Only the whole process's use does.
  const [began, memory] = [performance.now(), process.memoryUsage.rss()];
  const stop = new AbortController();
  const watch = setInterval(() => {
    const isSlow = performance.now() - began > MAX.seconds * 1000;
    if (signal.aborted || isSlow || process.memoryUsage.rss() - memory > MAX.bytes * busy) stop.abort();
  }, WATCH_MS);
  busy++;
  try {
    thread.postMessage(request, request.bytes && [request.bytes.buffer as ArrayBuffer]);
    const [answer] = (await once(thread, 'message', { signal: stop.signal })) as [PageAnswer];
    if ('problem' in answer) throw new Error(answer.problem);
    return answer;
  } catch (error) {
    signal.throwIfAborted();
    if (!stop.signal.aborted && asMap(error).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    const limit = `${MAX.seconds} s or ${MAX.bytes / 2 ** 20} MiB`;
    throw new Error(`page ${request.number} takes over ${limit} to read. Use a program such as pdftotext.`);
  } finally {
    busy--;
    clearInterval(watch);
  }
}
