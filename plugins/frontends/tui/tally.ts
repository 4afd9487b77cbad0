import type { Usage } from 'tenon-agent/plugins/models';
import type { Session } from 'tenon-agent/plugins/sessions';
import { dollars } from './words.ts';

/** What a session has used. `last` is its latest turn, which tells how full the context is. */
export type Tally = { input: number; output: number; cost: number | null; unpriced?: boolean; last?: Usage };

/** What has been added up so far, so that the status line costs the same however long the session is. */
const counted = new WeakMap<Session, { entries: number; tally: Tally }>();

export function tallyOf(session: Session): Tally {
  const { entries, tally } = counted.get(session) ?? {
    entries: 0,
    tally: { input: 0, output: 0, cost: null } as Tally,
  };
  for (const entry of session.entries.slice(entries)) {
    if (entry.type !== 'assistant' && entry.type !== 'model') continue;
    const { inputTokens, outputTokens, cost } = entry.usage;
    tally.input += inputTokens;
    tally.output += outputTokens;
    if (cost !== null) tally.cost = (tally.cost ?? 0) + cost;
    else if (inputTokens > 0) tally.unpriced = true;
  }
  counted.set(session, { entries: session.entries.length, tally });
  const last = session.transcript.messages.findLast(
    (message) => message.type === 'assistant' && message.usage.inputTokens > 0,
  );
  return { ...tally, last: last?.type === 'assistant' ? last.usage : undefined };
}

/** Formats the cost, or returns undefined if no price is known. If only some are known, the sum is a lower bound. */
export const costOf = ({ cost, unpriced }: Pick<Tally, 'cost' | 'unpriced'>): string | undefined =>
  cost === null ? undefined : `${unpriced ? 'over ' : ''}${dollars(cost)}`;
