import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Approval, type ApprovalRequest, jsonCopy, type Scope } from 'tenon-agent/kernel';
import type { PendingCall, Session } from 'tenon-agent/plugins/sessions';
import type { Approvals } from './approvals.ts';
import type { ServerTurn, TurnAnswer, WaitingApproval } from './types.ts';

/** `closing` aborts when the server begins to stop. */
export type AskingParts = { approvals: Approvals; approvalMs: number; closing: AbortSignal };

/**
 * One job's questions. A call suspends its turn, but first waits a while if a stream is open for it. One that cannot
 * suspend, because a tool made it, only waits.
 */
export class Asking {
  readonly #turn: ServerTurn;
  readonly #parts: AskingParts;
  readonly #tell: (event: object) => void;
  readonly #answers = new Map<string, Approval>();
  readonly #waits = new Map<string, AbortController>();
  readonly #announced = new Set<string>();
  #holds: boolean;

  constructor(turn: ServerTurn, parts: AskingParts, tell: (event: object) => void) {
    [this.#turn, this.#parts, this.#tell] = [turn, parts, tell];
    this.#holds = turn.streamed === true;
  }

  take({ approvalId, ...approval }: TurnAnswer): void {
    this.#answers.set(approvalId, approval);
    this.#waits.get(approvalId)?.abort();
  }

  async ask(request: ApprovalRequest, caller: Scope): Promise<Approval | 'later' | undefined> {
    const { id: callId, name: toolName, input, effects, verdict, canWait, signal } = request;
    if (canWait && !this.#holds) return 'later';
    const session = caller.get('session');
    const stored = session.transcript.open.question(callId);
    const made = { approvalId: randomUUID(), callId, toolName, input, effects, verdict, time: Date.now() };
    const call = { ...(stored ?? caller.redact(jsonCopy(made) as PendingCall)), agent: session.label };
    const { approvalId } = call;
    const { top } = session;
    if (stored && session === top) await this.#wait(call, request);
    else
      await top.asking(async () => {
        await top.append({ type: 'inner_question', call, expires: Date.now() + this.#parts.approvalMs });
        await top.sync();
        await this.#wait(call, request);
        await top.append({ type: 'inner_answer', approvalId });
      });

    const answer = this.#answers.get(approvalId);
    if (answer || signal.aborted || !canWait) return answer;
    this.#holds = false;
    return 'later';
  }

  /** What the run has left waiting. Its caller is told of each question that was not there `before` it. */
  announce({ transcript }: Session, before: readonly PendingCall[]): WaitingApproval[] {
    const { pending } = transcript.open;
    for (const call of pending) if (!before.includes(call)) this.#publish(call);
    return pending.map((call) => this.#parts.approvals.shown(this.#turn, call));
  }

  async #wait(call: PendingCall, { canWait, signal }: ApprovalRequest): Promise<void> {
    const { approvalMs, closing } = this.#parts;
    const answered = new AbortController();
    this.#waits.set(call.approvalId, answered);
    this.#publish(call);
    const ends = AbortSignal.any([answered.signal, signal, ...(canWait ? [closing] : [])]);
    if (!this.#answers.has(call.approvalId)) await sleep(approvalMs, undefined, { signal: ends }).catch(() => {});
  }

  #publish(call: PendingCall): void {
    if (this.#announced.has(call.approvalId)) return;
    this.#announced.add(call.approvalId);
    this.#tell({ type: 'approval_request', ...this.#parts.approvals.shown(this.#turn, call) });
  }
}
