import type { Note } from 'tenon-agent/plugins/loop';
import type { Model } from 'tenon-agent/plugins/models';
import type { Session, Transcript } from 'tenon-agent/plugins/sessions';

declare module 'tenon-agent/plugins/sessions' {
  interface Entries {
    /** An overflow showed the model's window to be `tokens` at most, where it was `believed` to be larger. */
    window: { model: string; tokens: number; believed?: number };
  }
}

/** Stands for a system prompt and tool list that are not known yet. */
const PREFIX = 1500;

/** The model's window. What an overflow has shown holds, until the user sets another. */
export function windowOf(session: Session, { id, contextWindow }: Model): number | undefined {
  const learned =
    session.last('window') && session.entries.findLast((one) => one.type === 'window' && one.model === id);
  return learned?.type === 'window' && learned.believed === contextWindow ? learned.tokens : contextWindow;
}

/** The size of one session's next request. It counts each message once, so a turn costs the same however long the session. */
export class Gauge {
  /** Real tokens for each estimated one. It rises when the host reports more than was estimated. */
  scale = 1;
  /** Tokens sent since the last rebuild that were not there after it, added up over the requests. */
  carried = 0;
  /** Real tokens that the host still had in its cache after the last rebuild. */
  cached: number | undefined;
  /** The size of the messages after the last rebuild. */
  atRebuild = 0;
  /** The system prompt and the tools. */
  prefix = PREFIX;
  #messages: Transcript['messages'] = [];
  #counted = 0;
  #tokens = 0;
  #rebuiltAt = 0;

  /** In estimated tokens, with the `notes` that are about to be added. */
  measure(session: Session, notes: readonly Note[] = []): number {
    const { tokens } = session.scope.get('models');
    const { messages, system, tools } = session.transcript;
    if (messages !== this.#messages) {
      [this.#messages, this.#counted, this.#tokens, this.atRebuild, this.carried] = [messages, 0, 0, 0, 0];
      this.cached = undefined;
      this.#rebuiltAt = session.branch().findLast(({ type }) => type === 'compact')?.id ?? 0;
      if (tools) this.prefix = tokens(system + JSON.stringify(tools));
    }
    // Each reply stands for a request, so a resumed session comes to the same figures as one that never stopped.
    for (const message of messages.slice(this.#counted)) {
      const since = (message.id ?? 0) > this.#rebuiltAt;
      if (message.type === 'assistant' && since) {
        this.cached ??= message.usage.cacheReadTokens;
        this.carried += this.#tokens - this.atRebuild;
        const reported = message.usage.inputTokens;
        if (reported > 0) this.scale = Math.max(1, reported / (this.prefix + this.#tokens));
      }
      const size = tokens(message);
      this.#tokens += size;
      if (!since) this.atRebuild += size;
    }
    this.#counted = messages.length;
    return this.prefix + this.#tokens + this.pending(session, notes);
  }

  /** The size of the notes that the model has not seen yet. */
  pending({ scope, transcript }: Session, notes: readonly Note[]): number {
    const { tokens } = scope.get('models');
    return notes.reduce(
      (sum, { key = '', text }) => sum + (transcript.notes.get(key)?.text === text ? 0 : tokens(text)),
      0,
    );
  }
}
