import { specOf } from 'tenon-agent/kernel';
import type { Note } from 'tenon-agent/plugins/loop';
import type { Model, Recovery } from 'tenon-agent/plugins/models';
import type { Entries, Session } from 'tenon-agent/plugins/sessions';
import type { Compacting } from './compact.ts';
import { Gauge, windowOf } from './size.ts';

/** Real tokens. A rebuild for cost leaves `keep` of the newest steps, and none is made below `floor`. */
export type Sizes = { keep: number; floor: number };

/** The share of the window that a request may fill. */
const FULL = 0.85;
/** The shares of the room for messages that a rebuild comes down to, and must stay within. */
const SHARES = { window: { target: 0.4, limit: 0.9 }, overflow: { target: 0.4, limit: 0.75 } };
/** Messages get this many tokens even if the system prompt leaves them none. */
const MIN_ROOM = 500;

/** The most that a request may be, leaving room for the reply. */
const roomIn = (window: number, { maxTokens = 0 }: Model): number =>
  Math.min(window * FULL, window - Math.min(maxTokens, window / 4));

/** Decides, for one session, when a rebuild is due. */
export class Ladder {
  readonly #gauge = new Gauge();
  readonly #session: Session;
  readonly #sizes: Sizes;

  constructor(session: Session, sizes: Sizes) {
    this.#session = session;
    this.#sizes = sizes;
  }

  async beforeRequest(model: Model, notes: readonly Note[], signal: AbortSignal): Promise<void> {
    const [gauge, session] = [this.#gauge, this.#session];
    const size = gauge.measure(session, notes) * gauge.scale;
    const room = roomIn(windowOf(session, model) ?? Number.POSITIVE_INFINITY, model);
    const forMessages = this.#forMessages(room, notes);
    if (size > room) await this.#rebuildWithin(forMessages, 'window', signal);
    else if (size > this.#sizes.floor && (await this.#pays(model, size))) {
      const target = this.#sizes.keep / gauge.scale;
      const cached = Math.max(0, (gauge.cached ?? 0) / gauge.scale - gauge.prefix);
      await this.#rebuild({ reason: 'cost', target, limit: forMessages, cached, signal });
      gauge.carried = 0;
    }
    if (session.last('compact')) await this.#offerRecall(forMessages);
  }

  /**
   * Handles a request that the host refused as too large, by assuming a smaller window and building a smaller request.
   */
  async afterOverflow(model: Model, signal: AbortSignal): Promise<Recovery | undefined> {
    const [gauge, session] = [this.#gauge, this.#session];
    const refused = gauge.measure(session) * gauge.scale;
    const fixed = gauge.prefix * gauge.scale;
    // The guess is lower than what was refused, but leaves the messages room beside a large system prompt.
    const guess = Math.min(refused, Math.max(refused * FULL, (fixed + refused) / 2 / FULL));
    const tokens = Math.floor(Math.min(guess, windowOf(session, model) ?? guess));
    const forMessages = this.#forMessages(roomIn(tokens, model));
    if (!(await this.#rebuildWithin(forMessages, 'overflow', signal))) return undefined;

    // The request that is made again must already offer `recall`.
    await this.#offerRecall(forMessages);
    const { scope, transcript } = session;
    const tools = await scope.waterfall('toolList', scope.tools.list().map(specOf));
    await session.append(
      { type: 'window', model: model.id, tokens, believed: model.contextWindow },
      { type: 'rebuild', notes: [...transcript.notes.values()], tools },
    );
    return { system: transcript.system, tools, messages: transcript.messages };
  }

  /** Shortens the conversation because the user said so. */
  compactNow(focus: string | undefined, signal: AbortSignal): Promise<Entries['ladder'] | undefined> {
    const { keep, floor } = this.#sizes;
    const [target, limit] = [this.#forMessages(keep / 2), this.#forMessages(Math.max(keep, floor))];
    return this.#rebuild({ reason: 'asked', target, limit, focus, signal });
  }

  /** The estimated tokens that a request of so many real ones leaves for the messages that are there now. */
  #forMessages(tokens: number, notes: readonly Note[] = []): number {
    const gauge = this.#gauge;
    return Math.max(MIN_ROOM, tokens / gauge.scale - gauge.prefix - gauge.pending(this.#session, notes));
  }

  #rebuildWithin(
    room: number,
    reason: keyof typeof SHARES,
    signal: AbortSignal,
  ): Promise<Entries['ladder'] | undefined> {
    const { target, limit } = SHARES[reason];
    return this.#rebuild({ reason, target: room * target, limit: room * limit, signal });
  }

  async #rebuild(job: Compacting): Promise<Entries['ladder'] | undefined> {
    const { scope } = this.#session;
    const { reason, focus } = job;
    for (const { run } of scope.registry('beforeCompaction').list()) await run({ reason, focus }, scope);
    const record = await (await import('./compact.ts')).compact(this.#session, job);
    if (record) scope.emit({ type: 'compacted', reason, before: record.before, after: record.after });
    return record;
  }

  /**
   * Whether a rebuild would save money. The session's length is unknown, so it rebuilds once resending old content has
   * cost as much as a rebuild would.
   */
  async #pays({ price }: Model, size: number): Promise<boolean> {
    if (!price) return false;
    const { input, cacheRead = input, cacheWrite = input } = price;
    const { carried, scale, atRebuild, cached = 0 } = this.#gauge;
    const rewritten = Math.max(this.#sizes.keep, atRebuild * scale - cached);
    const carrying = (carried * scale * cacheRead) / 1e6;
    const rebuilding = (rewritten * (cacheWrite - cacheRead)) / 1e6;
    if (carrying <= rebuilding) return false;
    const answer = await this.#session.scope.decide({
      kind: 'choice',
      point: 'cache',
      options: ['reuse', 'rebuild'],
      rule: () => 'rebuild',
      question: 'Keep the cached context as it is, or rebuild it smaller?',
      state: { tokens: Math.round(size), carrying, rebuilding },
    });
    if (answer === 'reuse') this.#gauge.carried = 0;
    return answer === 'rebuild';
  }

  async #offerRecall(room: number): Promise<void> {
    (await import('./recall.ts')).offerRecall(this.#session, room);
  }
}
