import {
  type AgentEvent,
  type Approval,
  type ApprovalRequest,
  messageOf,
  type Scope,
  type ToolOutcome,
} from 'tenon-agent/kernel';
import { asMap, isAboutAttachment } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/driver';
import type { Answers } from 'tenon-agent/plugins/loop';
import type { QueueJob } from 'tenon-agent/plugins/queue';
import type { Session } from 'tenon-agent/plugins/sessions';
import { type Account, type Accounts, isForeign } from './accounts.ts';
import { Asking, type AskingParts } from './asking.ts';
import { joinBursts } from './bursts.ts';
import { contextOf, failed, progressOf, resultIn, startOf, stopped, withEarlier } from './progress.ts';
import { Refusal, refusalFor } from './refusal.ts';
import type { ServerTurn, TurnAnswer, TurnResult, TurnSignal } from './types.ts';

const CALLER_WAITS_S = 60;
/** The events that callers are sent. The others repeat these, or concern only the host. */
const SHOWN = new Set([
  'text_delta',
  'thinking_delta',
  'tool_call_start',
  'tool_call_progress',
  'tool_call_end',
  'handoff',
  'model_retry',
  'warning',
]);

export type Workplace = AskingParts & { host: Scope; accounts: Accounts };

const waits = ({ status, waitsFor }: ToolOutcome): boolean => status === 'waiting' || waitsFor !== undefined;

function shown(event: AgentEvent): object {
  if (event.type !== 'tool_call_end') return event;
  if (waits(event.outcome)) return { type: 'tool_call_waiting', callId: event.callId, toolName: event.toolName };
  const { uiOutput: value = event.value } = asMap(event.outcome.details);
  return { ...event, value, outcome: undefined, status: event.outcome.status };
}

/** A job, with what its caller can do to it meanwhile. `stop` aborts when the caller or the queue says so. */
type SteerableJob = QueueJob<ServerTurn> & { stop: AbortSignal; tell(event: object): void; asking: Asking };

function steered(job: QueueJob<ServerTurn>, parts: AskingParts): SteerableJob {
  const tell = (event: object): void => job.publish(JSON.stringify(event));
  const controller = new AbortController();
  const asking = new Asking(job.input, parts, tell);
  job.listen((message) => {
    const { type, ...answer } = message as TurnSignal;
    if (type === 'abort') controller.abort();
    else asking.take(answer as TurnAnswer);
  });
  job.signal.addEventListener('abort', () => controller.abort());
  if (job.signal.aborted) controller.abort();
  return { ...job, stop: controller.signal, tell, asking };
}

/**
 * How long a turn waits for a model's host that is down. A caller who waits is told after a minute. Turns that nobody
 * waits for, and those that were in line when another failed, are held until the host is back or they are aborted.
 */
function patienceFor({ input: { detached, submittedAt = 0 }, rerun }: QueueJob<ServerTurn>, session: Session): number {
  const before = session.last('turn_end');
  const wasInLine = before?.result.stopReason === 'error' && before.time >= submittedAt;
  return detached || rerun || wasInLine ? Number.POSITIVE_INFINITY : CALLER_WAITS_S;
}

/** A job that is run again may have stored its answer already. */
function answersOf({ transcript }: Session, { approvalId, ...approval }: TurnAnswer): Answers {
  return transcript.open.pending.some((call) => call.approvalId === approvalId) ? { [approvalId]: approval } : {};
}

/** A question outlasts a server that must let go of its turn. */
async function ask(
  job: SteerableJob,
  request: ApprovalRequest,
  caller: Scope,
): Promise<Approval | 'later' | undefined> {
  return (await job.asking.ask(request, caller)) ?? (job.signal.aborted ? 'later' : undefined);
}

async function withdraw(session: Session, turn: ServerTurn): Promise<TurnResult> {
  await session.append(...session.transcript.open.missingResults());
  return stopped(turn, 'aborted');
}

async function prompt(job: SteerableJob, host: Scope, session: Session, resume: boolean): Promise<TurnResult> {
  const { input: turn } = job;
  const { approvals } = turn;
  const { scope } = session;
  job.signal.throwIfAborted();
  const undo = [
    scope.replace('patience', { seconds: patienceFor(job, session) }),
    joinBursts(session, (event) => SHOWN.has(event.type) && job.tell(shown(event))),
    approvals && scope.registry('approvers').add({ name: 'server' }),
    approvals && scope.on('approve', (request, caller) => ask(job, request, caller)),
  ];
  try {
    const { attachments, tenant, message, answer, claims = startOf(session.entries, turn.turnId)?.claims } = turn;
    const answers = typeof answer === 'object' ? answersOf(session, answer) : undefined;
    const options = {
      signal: job.stop,
      attachments,
      resume,
      answers,
      screening: turn.screening,
      context: contextOf({ tenant, claims }),
    };
    const { text, stopReason, usage } = await scope.get('loop').run(session, message, options);
    return { sessionId: turn.sessionId, turnId: turn.turnId, text, stopReason, usage };
  } catch (error) {
    return explained(error, turn, host, 502);
  } finally {
    for (const one of undo) if (one) one();
  }
}

/** The owner is told everything. A tenant is told only what is about its own request. */
function explained(error: unknown, turn: ServerTurn, host: Scope, otherwise: 500 | 502): TurnResult {
  const { cause } = asMap(error);
  const refusal = [error, cause].find((one) => one instanceof Refusal);
  if (refusal) return failed(turn, refusal.message, refusal.status);
  // The system's own EDQUOT error is excluded, because it would name the host's files.
  const full = [error, cause].map(asMap).find((one) => one.code === 'EDQUOT' && !one.syscall);
  if (full) return failed(turn, String(full.message), 507);
  if (isAboutAttachment(messageOf(error))) return failed(turn, messageOf(error), 422);
  if (turn.tenant === undefined) return failed(turn, messageOf(error), otherwise);
  return failed(turn, refusalFor(error, host).message, otherwise);
}

async function inSession(job: SteerableJob, host: Scope, account: Account, session: Session): Promise<TurnResult> {
  const { sessionId, turnId, digest, answer, approvals, detached } = job.input;
  if (isForeign(account.scope, session.header))
    throw new Refusal(422, `Session ${sessionId} belongs to ${session.header.workspace}. Choose another id.`);
  const progress = job.rerun || digest || answer ? progressOf(session, job.input) : 'new';
  if (typeof progress === 'object') return progress;
  session.syncsCalls = true;
  const began = Date.now();
  const before = session.transcript.open.pending;
  // A turn that is resumed needs its caller's claims, and the job that brought them may be gone by then.
  const claims = approvals ? session.scope.redact(job.input.claims) : undefined;
  if (progress === 'new') await session.append({ type: 'turn_start', turnId, digest, claims });
  const own = await (answer === 'withdraw'
    ? withdraw(session, job.input)
    : prompt(job, host, session, progress === 'begun'));
  job.signal.throwIfAborted();
  const result = answer ? withEarlier(own, resultIn(session.entries, turnId)) : own;
  const { stopReason, error } = result;
  // A run that is resumed finds an answer by itself, but not that it was stopped, nor what it cost.
  if (digest || detached || approvals || stopReason !== 'done') await session.append({ type: 'turn_end', result });
  await session.sync();
  const pending = job.asking.announce(session, before);
  if (stopReason === 'awaiting_approval') return { ...result, pending };
  account.ledger.add({ type: 'turn', sessionId, turnId, stopReason, error, ms: Date.now() - began });
  return result;
}

/** The handler of `turn` jobs. Its events open with `agent_start` and close with `agent_end`, whatever happens. */
export async function runTurn(given: QueueJob<ServerTurn>, place: Workplace): Promise<TurnResult> {
  const { accounts, host } = place;
  const job = steered(given, place);
  const { tenant, sessionId, turnId } = job.input;
  job.tell({ type: 'agent_start', sessionId, turnId, resumed: job.rerun || undefined });
  const result = await accounts
    .using(tenant, async (account) => {
      await account.checkDisk();
      return accounts.inSession(account, job.input, job.stop, (session) => inSession(job, host, account, session));
    })
    .catch((error) => {
      job.signal.throwIfAborted();
      if (job.stop.aborted && error.name === 'AbortError') return stopped(job.input, 'aborted');
      return explained(error, job.input, host, 500);
    });
  job.tell({ type: 'agent_end', ...result });
  return result;
}
