import { type Scope, untilAborted } from 'tenon-agent/kernel';
import { timerDelay } from 'tenon-agent/lib';
import { explain } from './explain.ts';
import { isUnreachable, kindOf, looksTooLong, tellable } from './failures.ts';
import type { ModelFailure, Recovery } from './hooks.ts';
import type { Experience, Model, ModelRequest, ProviderError } from './types.ts';

/** Seconds for which a passing failure is tried again: for a person at a command, and for a program. */
const RETRY_FOR = { command: 300, program: 60 };
const MAX_BACKOFF_MS = 30_000;
/** A bad reply is paid for, and silence takes long, so those are counted rather than timed. */
const MAX_BAD_REPLIES = 5;
/** No chain of recoveries by plugins goes on for longer. */
const MAX_RECOVERIES = 20;
const NUDGE = 'Your reply came back empty or malformed. Go on with the task, or give your answer if it is done.';

/** A model that is worth asking again, as the request named it, and when. */
type Waiting = { named: ModelRequest['model']; readyAt: number };

function pause(ms: number, signal: AbortSignal): Promise<unknown> {
  let timer: ReturnType<typeof setTimeout>;
  const passed = new Promise((resolve) => {
    timer = setTimeout(resolve, timerDelay(ms));
  });
  return Promise.resolve(untilAborted(signal, passed)).finally(() => clearTimeout(timer));
}

/** The failures of one call to a model, and what to do after each. */
export class Retries {
  readonly #scope: Scope;
  readonly #experience: Experience;
  readonly #firstAt = Date.now();
  readonly #tried: string[] = [];
  readonly #waiting = new Map<string, Waiting>();
  #badReplies = 0;
  #recoveries = 0;

  constructor(scope: Scope, experience: Experience) {
    this.#scope = scope;
    this.#experience = experience;
  }

  /** Waits, and gives the request to make next. It throws, in words for the user, if there is none worth making. */
  async after(thrown: unknown, model: Model, request: ModelRequest): Promise<ModelRequest> {
    const error = tellable(thrown);
    if ('exitCode' in error && this.#tried.length === 0) throw error;
    const failure = this.#failure(error, model, request);
    if (request.once) throw await explain(this.#scope, failure);
    this.#schedule(failure, request);

    const recovery = await this.#recovery(failure);
    const next = recovery ? undefined : this.#next(failure);
    if (!recovery && !next) throw await explain(this.#scope, failure);
    const { waitMs = Math.max(0, (next?.readyAt ?? 0) - Date.now()), ...changes } = recovery ?? {};
    // Whoever names the `next` model tells the user. A wait is for the front end to show.
    const moved = recovery?.model && { next: recovery.model };
    this.#scope.emit({ type: 'model_retry', model: model.id, error: error.message, waitMs, ...moved });
    await pause(waitMs, request.signal);
    return next ? this.#nudged({ ...request, model: next.named }, failure) : { ...request, ...changes };
  }

  #failure(error: ProviderError, model: Model, request: ModelRequest): ModelFailure {
    const { purpose, messages, signal } = request;
    const { reached } = this.#experience;
    let kind = kindOf(error);
    if (kind === 'other' && looksTooLong(error, model, request)) kind = 'overflow';
    // An address that has never answered is more likely wrong than gone for a moment.
    if (isUnreachable(error)) kind = reached.has(model.provider) ? 'transient' : 'other';
    else if (error.status) reached.add(model.provider);
    this.#tried.push(model.id);
    const attempt = this.#tried.filter((id) => id === model.id).length;
    return { purpose, messages, signal, error, kind, model, attempt, tried: this.#tried };
  }

  async #recovery(failure: ModelFailure): Promise<Recovery | undefined> {
    if (this.#recoveries === MAX_RECOVERIES) return undefined;
    const recovery = (await this.#scope.bail('modelError', failure))?.value;
    if (recovery) this.#recoveries++;
    return recovery;
  }

  /** Notes when the model that failed may be asked again, if at all. */
  #schedule({ kind, model, attempt, ...failure }: ModelFailure, { model: named }: ModelRequest): void {
    const error: ProviderError = failure.error;
    const { id } = model;
    this.#waiting.delete(id);
    if (kind !== 'transient') return;
    const counted = error.badReply || /ETIMEDOUT|tool_use_failed/.test(error.code ?? '');
    if (counted && ++this.#badReplies >= MAX_BAD_REPLIES) return;
    // A connection that was dropped once, or one bad reply, says nothing of the host's load.
    const calm = !error.status && !isUnreachable(error) && (attempt === 1 || (counted && error.status === undefined));
    const backoffMs = calm ? 0 : Math.min(250 * 2 ** attempt, MAX_BACKOFF_MS) * (0.75 + Math.random() / 4);
    const [now, asked] = [Date.now(), error.retryAfterMs];
    const deadline = this.#firstAt + this.#retryFor(model, error) * 1000;
    // A host that keeps asking for no wait at all is given one all the same.
    const waitMs = asked === undefined ? backoffMs : Math.max(asked, attempt > 3 ? backoffMs : 0);
    if (now < deadline && now + (asked ?? 0) <= deadline)
      this.#waiting.set(id, { named, readyAt: Math.min(now + Math.ceil(waitMs), deadline) });
  }

  #retryFor({ retryFor }: Model, { status }: ProviderError): number {
    const usual = this.#scope.find('launch')?.flags ? RETRY_FOR.command : RETRY_FOR.program;
    const own = this.#scope.find('patience')?.seconds ?? usual;
    // A plain 500 may be this one request's doing, and must not hold up a queue for good.
    return retryFor ?? (status === 500 ? Math.min(own, usual) : own);
  }

  /** Of the models whose failure may pass, the one that is ready first. No other model mends a full window. */
  #next({ kind }: ModelFailure): Waiting | undefined {
    return kind === 'overflow' ? undefined : [...this.#waiting.values()].sort((a, b) => a.readyAt - b.readyAt)[0];
  }

  /** A model that has twice said nothing would go on so, unless the request changes. */
  async #nudged(request: ModelRequest, failure: ModelFailure): Promise<ModelRequest> {
    const { code }: ProviderError = failure.error;
    const session = request.purpose === 'turn' ? this.#scope.find('session') : undefined;
    if (!session || this.#badReplies !== 2 || !/^(empty|malformed)_reply$/.test(code ?? '')) return request;
    await session.append({ type: 'note', text: NUDGE });
    return { ...request, messages: session.transcript.messages };
  }
}
