import type { Effect } from 'tenon-agent/kernel';
import { conflicts } from 'tenon-agent/lib';
import type { ResizablePool } from './types.ts';

type PoolTicket = { claims: readonly Effect[]; start(): void; leave(): void };

/** A task takes its slot and all its claims at once or not at all, so no two can wait for each other. */
export function createPool(size: number): ResizablePool {
  let slots = size;
  const holding = new Set<PoolTicket>();
  /** One queue for each priority. */
  const lines = new Map<number, Set<PoolTicket>>();

  function admit(tickets: Iterable<PoolTicket>): void {
    for (const ticket of tickets) {
      if (holding.size >= slots) return;
      if (ticket.claims.length > 0 && [...holding].some(({ claims }) => conflicts(claims, ticket.claims))) continue;
      ticket.leave();
      holding.add(ticket);
      ticket.start();
    }
  }

  function* waiting(): Iterable<PoolTicket> {
    for (const [, line] of [...lines].sort(([a], [b]) => b - a)) yield* line;
  }

  return {
    resize(next) {
      const hasGrown = next > slots;
      slots = next;
      if (hasGrown) admit(waiting());
    },
    take: (claims, signal, priority = 0) =>
      new Promise((resolve, reject) => {
        signal.throwIfAborted();
        const line = lines.get(priority) ?? new Set();
        const giveUp = (): void => {
          ticket.leave();
          reject(signal.reason);
        };
        const ticket: PoolTicket = {
          claims,
          start: () => resolve(() => holding.delete(ticket) && admit(waiting())),
          leave() {
            signal.removeEventListener('abort', giveUp);
            if (line.delete(ticket) && line.size === 0) lines.delete(priority);
          },
        };
        signal.addEventListener('abort', giveUp);
        lines.set(priority, line.add(ticket));
        admit([ticket]);
      }),
  };
}
