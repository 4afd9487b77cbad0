import type { ToolOutcome } from 'tenon-agent/kernel';
import { asMap, mutates } from 'tenon-agent/lib';

/** For each way of making no progress, the counts at which the model is warned and the run is stopped. */
const LIMITS = {
  repeats: {
    warn: 3,
    stop: 5,
    warning:
      'That call keeps giving the same result. Try something else, or say what is in your way. If you are waiting for something, use a call that waits.',
  },
  failures: {
    warn: 6,
    stop: 12,
    warning: 'Your calls keep failing or being denied. Change your approach, or stop and say what is in your way.',
  },
  polls: {
    warn: 50,
    stop: 100,
    warning: 'What you are waiting for has not changed. Wait longer in each call, or find out whether it has hung.',
  },
};
type Stall = keyof typeof LIMITS;

/** A call that changes nothing and takes this long is taken to be waiting, even if it does not say so. */
const WAIT_MS = 1000;
/** The weight of a failed turn that waited, or that changed a file and then ran a check. */
const PARTIAL_FAILURE = 0.25;

const CLOCK = /\b\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?|(?<=\dT)[\d:.]+/g;
const DURATION = /(?<![\d.])\d[\d.]* ?(?:[nµμum]?s|m|min|secs?|(?:milli)?seconds?)(?![a-z])/gi;
const LABELLED_DURATION = /(?<=(?:duration|elapsed|time|took)\w{0,8}["':= ]{1,4})[\d.]+/gi;

/** A result without what differs from one run to the next: times, and in a failure also ids, ports and line order. */
function essenceOf({ content, isError }: ToolOutcome): string {
  const steady = (text: string): string =>
    isError
      ? text
          .replace(/\w+/g, (word) => (/\d/.test(word) ? '#' : word))
          .split('\n')
          .sort()
          .join('\n')
      : text.replace(CLOCK, '#').replace(DURATION, '#').replace(LABELLED_DURATION, '#');
  return content.map((part) => (part.type === 'text' ? steady(part.text) : part.data)).join('\n');
}

const isWaiting = ({ details, isError, effects, ms }: ToolOutcome): boolean =>
  asMap(details).waiting === true || (!isError && ms >= WAIT_MS && !effects.some(mutates));

/** Whether a call both edits and checks, such as `sed -i … && npm test`, which can fail although the edit was made. */
const editsAndChecks = ({ status, effects }: ToolOutcome): boolean =>
  status === 'failed' && effects.some(({ kind }) => kind === 'write') && effects.some(({ kind }) => kind === 'exec');

/**
 * Judges whether a run is getting anywhere. Progress is a call and result that the run has not had before, so an
 * edit between two failing test runs is progress, and undoing and redoing that edit is not.
 */
export class Progress {
  readonly #seen = new Set<string>();
  /** How often each call has had the same result since the last progress. */
  readonly #repeats = new Map<string, number>();
  #counts: Record<Stall, number> = { repeats: 0, failures: 0, polls: 0 };

  /** Takes one turn's calls. Says whether to stop the run, or what to warn the model of. */
  after(outcomes: readonly ToolOutcome[]): { stuck: boolean; warning?: string } {
    const before = this.#counts;
    const counts = this.#count(outcomes);
    this.#counts = counts;
    const stalls = Object.keys(LIMITS) as Stall[];
    const warned = stalls.find((stall) => before[stall] < LIMITS[stall].warn && counts[stall] >= LIMITS[stall].warn);
    return {
      stuck: stalls.some((stall) => counts[stall] >= LIMITS[stall].stop),
      warning: warned && LIMITS[warned].warning,
    };
  }

  #count(outcomes: readonly ToolOutcome[]): Record<Stall, number> {
    const calls = new Map(outcomes.map((one) => [JSON.stringify([one.name, one.input]) + essenceOf(one), one]));
    const fresh = [...calls].filter(([key]) => !this.#seen.has(key)).map(([, outcome]) => outcome);
    if (fresh.length > 0) this.#repeats.clear();

    const waited = outcomes.some(isWaiting);
    let repeats = 0;
    for (const key of calls.keys()) {
      const times = (this.#repeats.get(key) ?? 0) + (waited ? 0 : 1);
      this.#seen.add(key);
      this.#repeats.set(key, times);
      repeats = Math.max(repeats, times);
    }

    let { failures, polls } = this.#counts;
    if (fresh.some(({ isError }) => !isError)) failures = 0;
    else if (outcomes.some(({ isError }) => isError))
      failures += waited || fresh.some(editsAndChecks) ? PARTIAL_FAILURE : 1;
    if (fresh.length > 0) polls = 0;
    else if (waited) polls++;
    return { repeats, failures, polls };
  }
}
