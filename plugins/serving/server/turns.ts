import { randomUUID } from 'node:crypto';
import { messageOf, type Scope } from 'tenon-agent/kernel';
import { isAboutAttachment } from 'tenon-agent/lib';
import type { JobOutcome, JobState, Queue, Submission } from 'tenon-agent/plugins/queue';
import { type Accounts, keyOf } from './accounts.ts';
import type { Admission } from './admission.ts';
import type { Approvals } from './approvals.ts';
import { hash, laterJob, partsOf, tagOf, turnIdIn, turnOf } from './ids.ts';
import { contextOf, KEY_REUSED, resultIn, startOf } from './progress.ts';
import { Refusal } from './refusal.ts';
import type { Caller, ServerTurn, TurnResult, TurnSignal, WaitingApproval } from './types.ts';

export const JOB = 'turn';

export type TurnRequest = Pick<
  ServerTurn,
  'message' | 'attachments' | 'metadata' | 'approvals' | 'detached' | 'streamed'
> & {
  sessionId?: string;
  idempotencyKey?: string;
};
export type TurnRef = Pick<ServerTurn, 'sessionId' | 'turnId'>;
export type ApprovalAnswer = {
  turnId: string;
  approvalId: string;
  approved: boolean;
  reason?: string;
  tenant?: string;
};
/** `id` is what to resume from. `data` is JSON. */
export type TurnEvent = { id: string; data: string };

function resultOf(outcome: JobOutcome): TurnResult {
  if ('error' in outcome) throw new Error(outcome.error);
  return outcome.output as TurnResult;
}

/** What callers can do with turns. A tenant's ids are looked up under its own name, so no other's can be named. */
export class Turns {
  readonly #queue: Queue;
  readonly #accounts: Accounts;
  readonly #admission: Admission;
  readonly #approvals: Approvals;

  constructor(host: Scope, accounts: Accounts, admission: Admission, approvals: Approvals) {
    this.#queue = host.get('queue');
    this.#accounts = accounts;
    this.#admission = admission;
    this.#approvals = approvals;
  }

  /** Resolves once the turn would survive a power cut. */
  async submit(
    { tenant, claims }: Caller,
    { sessionId: named, idempotencyKey: key, ...said }: TurnRequest,
  ): Promise<TurnRef> {
    const own = key === undefined ? randomUUID() : hash(named, key);
    const turnId = named === undefined ? own : turnIdIn(named, own);
    const digest = key === undefined ? undefined : hash(said.message, said.attachments);
    const sessionId = named ?? turnId;
    const input: ServerTurn = { ...said, tenant, claims, sessionId, turnId, digest, submittedAt: Date.now() };
    const job = { id: keyOf(tenant, turnId), name: JOB, key: keyOf(tenant, sessionId), input };
    // A repeat is no new turn, so no limit stands in its way.
    const state = (digest && (await this.#known(tenant, turnId))) || (await this.#admit(job));
    if ((state.input as ServerTurn).digest !== digest) throw new Refusal(422, KEY_REUSED);
    return { sessionId, turnId };
  }

  async result({ tenant }: Caller, turnId: string): Promise<TurnResult> {
    const outcome = await this.#queue.outcome(keyOf(tenant, turnId)).catch((error) => {
      if (!this.#admission.closed) throw error;
      throw new Refusal(503, 'This server stopped before the turn ended. The turn is kept, and will go on.', 1);
    });
    return resultOf(outcome);
  }

  /** A job that the queue still has, with its events. */
  async job({ tenant }: Caller, jobId: string): Promise<TurnRef> {
    const state = await this.#known(tenant, jobId);
    if (!state) throw new Refusal(404, `There is no recent turn ${turnOf(jobId)}. Read its session's history instead.`);
    return { sessionId: (state.input as ServerTurn).sessionId, turnId: jobId };
  }

  /** A turn, with its result unless it is under way. The session has what the queue has forgotten. */
  async find(caller: Caller, turnId: string): Promise<TurnRef & { result?: TurnResult }> {
    const { tenant } = caller;
    const state = await this.#known(tenant, turnId);
    const first = state?.outcome && resultOf(state.outcome);
    const sessionId = (state?.input as ServerTurn | undefined)?.sessionId ?? (await this.#sessionOf(tenant, turnId));
    if (state && first?.stopReason !== 'awaiting_approval') return { sessionId, turnId, result: first };
    if ((await this.pending(caller, sessionId)).some((job) => turnOf(job) === turnId)) return { sessionId, turnId };

    const stored = await this.#accounts.read(tenant, sessionId);
    const result = stored && resultIn(stored.entries, turnId);
    if (!result) throw new Refusal(404, `There is no result of turn ${turnId}. Read its session's history instead.`);
    const pending = this.#approvals.in(tenant, stored).filter((call) => call.turnId === turnId);
    return { sessionId, turnId, result: pending.length > 0 ? { ...result, pending } : result };
  }

  /** The ids of a session's jobs that have not ended, in order. */
  async pending({ tenant }: Caller, sessionId: string): Promise<string[]> {
    return (await this.#queue.pending(keyOf(tenant, sessionId))).map((id) => id.slice(keyOf(tenant, '').length));
  }

  async *follow({ tenant }: Caller, turnId: string, after: number, signal: AbortSignal): AsyncGenerator<TurnEvent[]> {
    for await (const batch of this.#queue.follow(keyOf(tenant, turnId), after, signal))
      yield batch.map(({ offset, event }) => ({ id: `${turnId}:${offset}`, data: event }));
  }

  /**
   * Answers a call that waits. The owner may do so in any tenant's turn. If the turn had suspended, this gives the job
   * that goes on with it.
   */
  async approve(
    caller: Caller,
    { turnId, approvalId, approved, reason, ...named }: ApprovalAnswer,
  ): Promise<string | undefined> {
    const call = await this.#approvals.find({ tenant: caller.tenant ?? named.tenant }, turnId, approvalId);
    if (!call) throw new Refusal(404, `No call of turn ${turnId} waits for that. It may be answered or withdrawn.`);
    if (caller.tenant !== undefined && call.approver !== 'tenant')
      throw new Refusal(403, "Only this server's owner may answer that. The call goes on waiting for them.");

    const answer = { approvalId, approved, reason, by: caller.tenant === undefined ? 'the API' : 'the tenant' };
    const earlier = await this.#queue.find(keyOf(call.tenant, laterJob(turnId, approvalId)));
    // The job's id lets only one answer in. If that job has ended and the call still waits, it failed.
    const failed = earlier?.outcome && (await this.#approvals.find(call, turnId, approvalId));
    const jobId = laterJob(turnId, failed ? randomUUID() : approvalId);
    const taken = (await this.#goOn(call, jobId, answer)).answer;
    if (typeof taken === 'object' && taken.approved !== approved)
      throw new Refusal(409, `That call was ${taken.approved ? 'approved' : 'refused'} a moment ago.`);

    // A turn that has not suspended yet takes the answer at once, and leaves the job nothing to do.
    const [running] = await this.pending(call, call.sessionId);
    const head = running && running !== jobId && (await this.#queue.find(keyOf(call.tenant, running)));
    const waitsThere = head && ((head.input as ServerTurn).streamed || call.expires !== undefined);
    return waitsThere && (await this.#send(call, running, { type: 'approve', ...answer })) ? undefined : jobId;
  }

  /** Stops a session's turns, the last first so that none begins meanwhile. Gives how many there were. */
  async abort(caller: Caller, sessionId: string): Promise<number> {
    const jobs = await this.pending(caller, sessionId);
    for (const jobId of jobs.toReversed()) await this.#send(caller, jobId, { type: 'abort' });
    const stored = await this.#accounts.read(caller.tenant, sessionId);
    const suspended = stored ? this.#approvals.in(caller.tenant, stored).slice(0, 1) : [];
    for (const call of suspended) await this.#goOn(call, laterJob(call.turnId, `end-${call.approvalId}`), 'withdraw');
    return new Set([...jobs.map(turnOf), ...suspended.map(({ turnId }) => turnId)]).size;
  }

  /** Ends a session's turns, and erases it. False if there is no such session. */
  async deleteSession(caller: Caller, sessionId: string): Promise<boolean> {
    const { tenant } = caller;
    const jobs = await this.pending(caller, sessionId);
    for (const jobId of jobs.toReversed()) await this.#send(caller, jobId, { type: 'abort' });
    await Promise.all(jobs.map((jobId) => this.#queue.outcome(keyOf(tenant, jobId))));
    if (!(await this.#accounts.read(tenant, sessionId))) return false;
    await this.#queue.forget?.(keyOf(tenant, sessionId));
    return this.#accounts.delete(tenant, sessionId);
  }

  /** The turn was admitted when it was sent, so no limit stands in the way of this. */
  async #goOn(
    { tenant, sessionId, turnId }: WaitingApproval,
    jobId: string,
    answer: ServerTurn['answer'],
  ): Promise<ServerTurn> {
    const input: ServerTurn = { tenant, sessionId, turnId, message: '', answer, approvals: true, detached: true };
    const job = { id: keyOf(tenant, jobId), name: JOB, key: keyOf(tenant, sessionId), input };
    return (await this.#queue.submit(job)).input as ServerTurn;
  }

  async #sessionOf(tenant: string | undefined, turnId: string): Promise<string> {
    const [own, tag] = partsOf(turnId);
    if (!tag) return own;
    const all = await this.#accounts.using(tenant, ({ scope }) =>
      scope.get('sessions').store(scope).list(scope.get('settings').root),
    );
    return all.find(({ id }) => tagOf(id) === tag)?.id ?? own;
  }

  #send({ tenant }: Caller, turnId: string, signal: TurnSignal): Promise<boolean> {
    return this.#queue.send(keyOf(tenant, turnId), signal);
  }

  /** A job, unless another process has deleted its session since it ended. The queue then forgets the session's jobs. */
  async #known(tenant: string | undefined, jobId: string): Promise<JobState | undefined> {
    const state = await this.#queue.find(keyOf(tenant, jobId));
    if (!state?.outcome || 'error' in state.outcome) return state;
    const { sessionId, turnId, stopReason, text } = state.outcome.output as TurnResult;
    // A turn that failed or was stopped may never have reached its session.
    if (!text && (stopReason === 'error' || stopReason === 'aborted')) return state;
    const stored = await this.#accounts.read(tenant, sessionId);
    if (stored && startOf(stored.entries, turnId)) return state;
    await this.#queue.forget?.(state.key);
    return undefined;
  }

  /** The queue outlasts the request, so it gets only what the filters on input have passed. */
  async #screened(turn: ServerTurn): Promise<ServerTurn> {
    const { tenant, message, attachments } = turn;
    const passed = await this.#accounts
      .using(tenant, async ({ scope, checkSpend }) => {
        checkSpend();
        return scope.get('loop').screen(scope, message, { attachments, context: contextOf(turn) });
      })
      .catch((error) => Promise.reject(isAboutAttachment(messageOf(error)) ? new Refusal(422, error.message) : error));
    return { ...turn, ...passed };
  }

  async #admit(job: Submission<ServerTurn>): Promise<JobState> {
    const leave = this.#admission.enter(job.input.tenant);
    try {
      const state = await this.#queue.submit({ ...job, input: await this.#screened(job.input) });
      this.#queue.outcome(job.id).then(leave, leave);
      return state;
    } catch (error) {
      leave();
      throw error;
    }
  }
}

/** The turn and the offset in an event's id. */
export function positionOf(eventId: string): [turnId: string, after: number] {
  const [, turnId, after] = /^([\w-]{1,160}):(\d{1,16})$/.exec(eventId) ?? [];
  if (!turnId) throw new Refusal(400, 'That is no event id. Send the last one that you got, or TURN:0 for all.');
  return [turnId, Number(after)];
}
