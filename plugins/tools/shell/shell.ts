import { messageOf, type Scope } from 'tenon-agent/kernel';
import { shellQuoted } from 'tenon-agent/lib';
import { Job } from './job.ts';
import { JOB_PIPE, LIST_JOBS, PAUSE } from './job-lines.ts';
import { Jobs } from './jobs.ts';
import { launch, restoreWorkingFolder } from './launch.ts';
import { followOutput } from './live.ts';
import { Output } from './output.ts';
import { listing, newOutput, page, progress, report } from './report.ts';
import type { CommandCall, CommandReport, CommandSite, Shell, ShellOptions } from './types.ts';
import { matcherFor, waitForEnd, waitForFirstOutput, waitForMatch } from './wait.ts';

/** Seconds, for a `wait_for` that names no timeout. */
const USUAL_WAIT = 30;
/** Whoever stops a job has seen enough of it. */
const OUTPUT_AT_STOP = 1000;
const JOB_LINE = /^job\s+(\d+)(?:\s+(stop|kill)|\s+from\s+(\d+))?$/;

/** Waits for a call's `wait_for`, and gives a note if it did not come. */
async function waitAsAsked(
  job: Job,
  pattern: string,
  timeout: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  const seconds = timeout > 0 ? timeout : USUAL_WAIT;
  if (pattern === 'exit') return void (await waitForEnd(job, seconds, signal));
  if (await waitForMatch(job, await matcherFor(pattern), seconds, signal)) return undefined;
  return `No new output matched wait_for ${job.exit || signal.aborted ? 'before the wait ended' : `in ${seconds} s`}.`;
}

export async function openShell(scope: Scope, options: ShellOptions): Promise<Shell> {
  const folder = await scope
    .get('processes')
    .temporaryFolder(scope)
    .catch((error: Error) => error);
  const outputFolders = [...(typeof folder === 'string' ? [folder] : []), ...(scope.find('outputFolders') ?? [])];
  scope.replace('outputFolders', outputFolders);
  const jobs = new Jobs(scope, folder);

  /** It runs as output arrives, where a throw would end the process. */
  function redact(text: string): string {
    try {
      return scope.find('policy')?.redact(text, scope) ?? text;
    } catch (error) {
      return `[Output is withheld, since it could not be checked for secrets: ${messageOf(error)}]\n`;
    }
  }

  async function start(call: CommandCall, site: CommandSite): Promise<Job> {
    const output = new Output(
      jobs.storeFor(() => job),
      options.maxOutput,
    );
    const cleaning = { redact, keepReturns: call.showsFiles === true };
    const job: Job = new Job(call.command, await launch(options.path, call, site), output, cleaning);
    return job;
  }

  async function inBackground(call: CommandCall, signal: AbortSignal, site: CommandSite): Promise<CommandReport> {
    const { timeout = 0, wait_for: pattern } = call;
    jobs.checkRoom();
    const job = await start(call, site);
    job.output.save();
    if (pattern) return progress(job, options.maxOutput, await waitAsAsked(job, pattern, timeout, signal));
    if (timeout > 0)
      waitForEnd(job, timeout).then(() => (job.exit ? undefined : job.stop(`Timed out after ${timeout} s`)));
    await waitForFirstOutput(job, signal);
    return progress(job, options.maxOutput);
  }

  async function inForeground(call: CommandCall, signal: AbortSignal, site: CommandSite): Promise<CommandReport> {
    const seconds = call.timeout && call.timeout > 0 ? call.timeout : options.timeout;
    const job = await start(call, site);
    const unfollow = call.onOutput && followOutput(job, call.onOutput);
    await waitForEnd(job, seconds, signal);
    unfollow?.();
    if (!job.exit) {
      const timedOut = `Timed out after ${seconds} s. Give a longer timeout, or use background.`;
      await job.stop(signal.aborted ? 'Interrupted' : timedOut);
    }
    const failed = job.whyStopped !== undefined || job.exit?.status !== 0;
    const text = newOutput(job, options.maxOutput);
    // Nobody can ask for what its leftovers go on to print.
    if (job.id === undefined) job.output.close();
    return job.withNotes(report(job, text, [failed && job.status], failed));
  }

  return {
    async run(call, signal, site = { scope, confinement: scope.find('sandbox') }) {
      const note = restoreWorkingFolder(site.scope);
      const result = await (call.background || call.wait_for ? inBackground : inForeground)(call, signal, site);
      return note ? { ...result, content: `[${note}]\n${result.content}` } : result;
    },

    async job({ command, timeout = 0, wait_for: pattern }, signal) {
      if (LIST_JOBS.test(command)) return listing(jobs.all);
      const [, id, stop, from] = JOB_LINE.exec(command.replace(PAUSE, '').trim()) ?? [];
      if (!id)
        throw new Error(
          '"job" stands alone on its line, as one of: jobs, job N, job N from BYTE, job N stop, job N | …',
        );
      const job = jobs.get(Number(id));
      await waitForEnd(job, Number(PAUSE.exec(command)?.[1] ?? 0), signal);
      if (from) return page(job, Number(from));
      if (stop) {
        await job.stop('Stopped');
        return { ...(await progress(job, OUTPUT_AT_STOP)), isError: false };
      }
      if (pattern) return progress(job, options.maxOutput, await waitAsAsked(job, pattern, timeout, signal));
      await waitForEnd(job, timeout, signal);
      return progress(job, options.maxOutput);
    },

    running() {
      const running = jobs.all.filter(({ exit }) => !exit);
      return running.length > 0 ? listing(running).content : undefined;
    },

    withJobFile(command) {
      const [pause = ''] = PAUSE.exec(command) ?? [];
      const piped = command.slice(pause.length).replace(JOB_PIPE, (_, id) => {
        const { output } = jobs.get(Number(id));
        output.save();
        if (!output.file?.path) throw new Error(`The output of job ${id} could not be saved: ${output.file?.whyFull}.`);
        return `cat ${shellQuoted(output.file.path)} `;
      });
      return pause + piped;
    },

    outputFolders,
  };
}
