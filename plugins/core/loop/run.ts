import { messageOf, type ToolCall, textOf, type Undo, untilAborted } from 'tenon-agent/kernel';
import { maskError } from 'tenon-agent/lib';
import type { AssistantMessage, UserMessage } from 'tenon-agent/plugins/models';
import type { Session } from 'tenon-agent/plugins/sessions';
import { ask, NO_ANSWER, standIn } from './ask.ts';
import { Budget, noUsage } from './budget.ts';
import { refuseCutOff, runCalls } from './calls.ts';
import { Blocked } from './filters.ts';
import type { Run } from './hooks.ts';
import { applyOptions } from './options.ts';
import { askForJson, readOutput } from './output.ts';
import { configuredNotes, prepareTurn } from './prepare.ts';
import { Progress } from './progress.ts';
import { keepLate, passedLate, receive } from './receive.ts';
import { callsToMake, checkResume, storeAnswers } from './resume.ts';
import { remaining, save } from './saved.ts';
import type { PromptOptions, RunResult, StopReason } from './types.ts';

/** How often in one run an answer may be sent back: for not fitting the schema, and by `stop` hooks. */
const RETURNS = { output: 2, hooks: 8 };

/** Messages that arrive while a run is in progress. The run accepts them while `open` is true. */
export type Inbox = { open: boolean; messages: string[] };

/** Runs one prompt, from the user's message to the answer. However it stops, the session can continue afterwards. */
export async function run<Output>(
  session: Session,
  message: string,
  options: PromptOptions<Output>,
  inbox: Inbox,
): Promise<RunResult<Output>> {
  const { scope } = session;
  let restore: Undo | undefined;
  const budget = new Budget(scope, options, options.signal);
  const result: RunResult<Output> = {
    text: '',
    sessionId: session.id,
    stopReason: 'error',
    pending: [],
    usage: budget.usage,
  };
  let error: string | undefined;
  try {
    restore = applyOptions(session, options);
    scope.emit({ type: 'agent_start', sessionId: session.id });
    result.stopReason = await work(session, message, { ...options, signal: budget.signal }, inbox, result);
    return result;
  } catch (thrown) {
    if (thrown instanceof Blocked) {
      scope.emit({ type: 'text_delta', delta: thrown.message });
      return Object.assign(result, { text: thrown.message, stopReason: 'blocked' });
    }
    if (budget.stopReason) return Object.assign(result, { stopReason: budget.stopReason });
    maskError(thrown, scope);
    error = scope.redact(messageOf(thrown));
    throw thrown;
  } finally {
    inbox.open = false;
    budget.close();
    await keepLate(session, inbox.messages.splice(0));
    // A sub-agent's answer lasts as a result in the session that it works for.
    if (session.top === session || result.pending.length > 0)
      await session.sync().catch((failure) => scope.warn(`The session may not be on disk: ${messageOf(failure)}`));
    scope.emit({ type: 'agent_end', ...result, error });
    restore?.();
  }
}

async function work<Output>(
  session: Session,
  message: string,
  options: PromptOptions<Output> & { signal: AbortSignal },
  inbox: Inbox,
  result: RunResult<Output>,
): Promise<StopReason> {
  const { scope } = session;
  const { signal, schema, context, resume, answers, maxTurns = Number.POSITIVE_INFINITY } = options;
  const tell = (text: string): Promise<void> => session.append({ type: 'note', text });
  const returned = { output: 0, hooks: 0 };
  let progress = new Progress();
  let turns = 0;
  const began = Date.now();
  const rest = (): PromptOptions =>
    remaining(options, { turns, cost: result.usage.cost ?? 0, seconds: (Date.now() - began) / 1000 });
  const asking = {
    canWait: options.canWait ?? session.top === session,
    asksAgain: !answers,
    save: () => save(scope, rest(), false),
  };

  /** Makes calls, and says why the run must stop after them, if it must. */
  async function act(calls: readonly ToolCall[], cut?: ToolCall): Promise<StopReason | undefined> {
    const refused = cut ? [await refuseCutOff(session, cut)] : [];
    const outcomes = await runCalls(session, calls, { signal, context }, asking);
    const { open } = session.transcript;
    if (open.calls.length > 0) {
      inbox.open = false;
      const unread = (await passedLate(scope, inbox.messages.splice(0))).map(({ content }) => textOf(content));
      await session.append({ type: 'suspended', saved: save(scope, rest(), true), unread });
      signal.throwIfAborted();
      result.pending = open.pending;
      return 'awaiting_approval';
    }
    signal.throwIfAborted();
    const { stuck, warning } = progress.after([...outcomes, ...refused]);
    if (warning && !stuck) await tell(warning);
    return stuck ? 'stuck' : undefined;
  }

  if (resume) checkResume(session, options);
  if (resume) session.top.syncsCalls = true;
  const { unread } = session.transcript.open;
  const stored = resume ? session.branch().findLast((entry) => entry.type === 'user') : undefined;
  const answer = stored && (await pickUp(session));
  if (answer) {
    result.text = answer.text;
    if (answer.blocked) return 'blocked';
    return answer.finish === 'stop' ? 'done' : answer.finish;
  }
  if (!stored) for (const text of unread) await receive(session, text, signal);
  let input: UserMessage | undefined = stored ?? (await receive(session, message, signal, options));
  const thisRun: Run = { input, signal, context, result, resumed: stored !== undefined };
  await untilAborted(signal, scope.series('start', thisRun));
  const configured = configuredNotes(scope, options.instructions);
  if (schema && !session.transcript.open.saved?.options.schema) await tell(askForJson(schema));
  if (stored) {
    await storeAnswers(session, answers ?? {});
    inbox.messages.unshift(...unread);
    const stop = await act(await callsToMake(session));
    if (stop) return stop;
  }

  while (turns++ < maxTurns) {
    // Each waits until the hooks have passed or blocked it, so that a stop meanwhile can hand it back.
    while (inbox.messages.length > 0) {
      const receiving = receive(session, inbox.messages[0] ?? '', signal, { steers: true });
      input = await receiving.finally(() => inbox.messages.shift());
    }
    if (input) progress = new Progress();
    await untilAborted(signal, prepareTurn(session, { input, signal }, configured));
    input = undefined;
    const reply = await ask(session, options);
    result.text = reply.text;
    signal.throwIfAborted();
    if (reply.blocked) return 'blocked';

    if (reply.calls.length > 0) {
      const { calls, finish } = reply;
      const stop = await (finish === 'length' ? act(calls.slice(0, -1), calls.at(-1)) : act(calls));
      if (stop) return stop;
      continue;
    }
    if (reply.finish !== 'stop') return reply.finish;

    const read = schema && (await readOutput(reply.text, schema));
    if (read && 'problem' in read) {
      if (returned.output++ === RETURNS.output) throw new Error(`The answer does not fit the schema: ${read.problem}`);
      await tell(`Your answer does not fit the schema: ${read.problem}. Answer again, with the JSON alone.`);
      continue;
    }
    const more = await untilAborted(signal, scope.bail('stop', reply, thisRun));
    if (more) {
      result.text = '';
      await tell(more.value);
      if (returned.hooks++ === RETURNS.hooks) {
        scope.warn(
          `Plugin "${more.plugin}" sent the answer back ${returned.hooks} times, so the run ends without one.`,
        );
        await session.append(standIn({ ...reply, usage: noUsage() }, NO_ANSWER));
        throw new Blocked(NO_ANSWER);
      }
    } else if (inbox.messages.length === 0) {
      inbox.open = false;
      result.output = read?.output;
      return 'done';
    }
  }
  return 'max_turns';
}

/** Prepares an interrupted branch for the next turn. If the branch already ends with an answer, it returns that. */
async function pickUp(session: Session): Promise<AssistantMessage | undefined> {
  const last = session.transcript.messages.at(-1);
  if (last?.type !== 'assistant' || last.calls.length > 0) return undefined;
  if (last.finish !== 'aborted') return last;
  await session.append({ type: 'note', text: 'Your reply was cut short by a restart. Give it again, whole.' });
  return undefined;
}
