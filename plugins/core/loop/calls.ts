import { isDeepStrictEqual } from 'node:util';
import type { CallOptions, Effect, Tool, ToolCall, ToolOutcome } from 'tenon-agent/kernel';
import { conflicts } from 'tenon-agent/lib';
import type { NewEntry, PendingCall, Session } from 'tenon-agent/plugins/sessions';
import { type Asking, mediator } from './questions.ts';

const CUT_OFF = 'Not run: the reply reached the output limit inside this call. Make it again, in smaller pieces.';

type RunningCall = { tool: Tool; effects: readonly Effect[] };

const reach = ({ tool, effects }: RunningCall): readonly Effect[] =>
  tool.delegates ? [{ kind: 'opaque', target: tool.name }] : effects;

const takeTurns = (a: RunningCall, b: RunningCall): boolean =>
  !(a.tool === b.tool && a.tool.delegates === 'parallel') && conflicts(reach(a), reach(b));

function entriesFor(call: ToolCall, outcome: ToolOutcome, { save }: Asking): NewEntry[] {
  if (outcome.status === 'waiting') return [];
  const { id: callId, name, input, content, isError, error: _, ...record } = outcome;
  // A tool that waits for the calls of a run that it started has no result yet. It is called again on a resume.
  const questions = ((outcome.waitsFor ?? []) as PendingCall[]).map(
    (inner): NewEntry => ({
      type: 'question',
      call: { ...inner, callId: `${callId}/${inner.callId}` },
      under: callId,
      saved: save(),
    }),
  );
  if (questions.length > 0) return questions;
  const repaired = name === call.name && isDeepStrictEqual(input, call.input) ? {} : { ran: { name, input } };
  return [{ type: 'tool', callId, name: call.name, content, isError, outcome: record, ...repaired }];
}

/** A call that says it touches nothing, or only reads, does no harm if a power cut has it run again. */
const onlyReads = (call: RunningCall): boolean => reach(call).every(({ kind }) => kind === 'read');

async function recordStart(session: Session, { id }: ToolCall, running: RunningCall | undefined): Promise<void> {
  await session.append({ type: 'started', callId: id });
  if (session.top.syncsCalls && !(running && onlyReads(running))) await session.sync();
}

/** Answers the last call of a reply that the output limit cut. */
export async function refuseCutOff(session: Session, cut: ToolCall): Promise<ToolOutcome> {
  const content = [{ type: 'text', text: CUT_OFF } as const];
  await session.append({ type: 'tool', callId: cut.id, name: cut.name, content, isError: true });
  return { ...cut, input: undefined, content, isError: true, status: 'invalid', effects: [], ms: 0 };
}

/**
 * Runs a reply's calls and stores their results, in the order they were asked for. Calls run together unless their
 * effects conflict; a call that must take its turn holds back those after it, whose effects may depend on it. A call that
 * waits for approval gets no result, and nor does one that would have to follow it.
 */
export async function runCalls(
  session: Session,
  calls: readonly ToolCall[],
  options: CallOptions,
  asking: Asking,
): Promise<ToolOutcome[]> {
  const running = new Map<Promise<ToolOutcome>, RunningCall>();
  const waiting: RunningCall[] = [];
  const outcomes: ToolOutcome[] = [];
  let stored: Promise<unknown> = Promise.resolve();

  for (const call of calls) {
    await new Promise<void>((next) => {
      let isHeld = false;
      const waitFor: CallOptions['waitFor'] = (effects, tool) => {
        const turn = { tool, effects };
        const earlier = [...running].filter(([, others]) => takeTurns(turn, others)).map(([other]) => other);
        if (earlier.length > 0) return Promise.all(earlier);
        isHeld = waiting.some((other) => takeTurns(turn, other));
        running.set(pending, turn);
        next();
        return undefined;
      };
      const pending: Promise<ToolOutcome> = session.scope.call(call, {
        ...options,
        waitFor,
        canWait: asking.canWait,
        mediate: mediator(session, asking, () => isHeld),
        onStart: () => recordStart(session, call, running.get(pending)),
      });
      pending.then((outcome) => {
        const turn = running.get(pending);
        if (turn && (outcome.status === 'waiting' || outcome.waitsFor)) waiting.push(turn);
        running.delete(pending);
        next();
      });
      stored = Promise.all([pending, stored]).then(([outcome]) => {
        outcomes.push(outcome);
        return session.append(...entriesFor(call, outcome, asking));
      });
      stored.catch(() => {}); // It is awaited below, once every call has ended.
    });
  }

  await Promise.all(running.keys());
  await stored;
  return outcomes;
}
