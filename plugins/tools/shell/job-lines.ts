// `job 1` and the like are answered by Tenon. A second tool would cost tokens in every request.

/** Models poll with `sleep 2; job 1`. */
export const PAUSE = /^\s*sleep\s+(\d*\.?\d+)s?\s*(?:;|&&|\n)(?=\s*job\s+\d)/;

export const LIST_JOBS = /^\s*jobs?(\s+(-l|list))?\s*$/;

/** The start of `job 1 | grep x`, which stands for that job's file. */
export const JOB_PIPE = /^\s*job\s+(\d+)\s*(?:2>&1\s*)?(?=\|(?!\|))/;

/** Whether Tenon answers the line, and no shell runs. */
export function isJobLine(command: string): boolean {
  const line = command.replace(PAUSE, '');
  return LIST_JOBS.test(line) || (/^\s*job\s+(\d|stop|kill)/.test(line) && !JOB_PIPE.test(line));
}
