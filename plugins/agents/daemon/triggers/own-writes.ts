import type { Scope } from 'tenon-agent/kernel';
import { contains, mutates } from 'tenon-agent/lib';

/** File times are coarser than the process's clock, and the only time known for a deletion is when it was noticed. */
const SLACK_MS = { change: 20, deletion: 500 };
const KEPT_MS = 60_000;

/** `targets` is missing for a call that may have touched anything. */
type CallSpan = { from: number; to: number; targets?: string[] };

export type IsOwnWrite = (path: string, changed?: number) => boolean;

/** Tells whether a change came from a tool call in `scope`. Without `changed`, the file's ctime, it is a deletion. */
export function ownWrites(scope: Scope): IsOwnWrite {
  const spans = new Set<CallSpan>();
  scope.on('hold', ({ effects }) => {
    const changes = effects.filter(mutates);
    if (changes.length === 0) return undefined;
    const targets = changes.every(({ kind }) => kind === 'write') ? changes.map(({ target }) => target) : undefined;
    const span: CallSpan = { from: Date.now(), to: Number.POSITIVE_INFINITY, targets };
    for (const old of spans) if (old.to < span.from - KEPT_MS) spans.delete(old);
    spans.add(span);
    return () => {
      span.to = Date.now();
    };
  });
  return (path, changed) => {
    const [time, slack] = changed === undefined ? [Date.now(), SLACK_MS.deletion] : [changed, SLACK_MS.change];
    const covers = (target: string): boolean => contains(target, path);
    return [...spans].some(
      ({ from, to, targets }) =>
        time >= from - SLACK_MS.change && time <= to + slack && (targets?.some(covers) ?? true),
    );
  };
}
