import type { Effect } from 'tenon-agent/kernel';

/**
 * Whether an effect may change something.
 *
 * @example
 * scope.on('permission', ({ effects }) => (effects.some(mutates) ? { vote: 'ask' } : undefined));
 */
export const mutates = ({ kind, understood, readOnly }: Effect): boolean =>
  kind === 'write' || (!readOnly && (kind === 'opaque' || kind === 'external' || (kind === 'exec' && !understood)));

/**
 * Whether an effect's target is a file or a folder.
 *
 * @example
 * const paths = effects.filter(onFiles).map(({ target }) => target);
 */
export const onFiles = ({ kind }: Effect): boolean => kind === 'read' || kind === 'write';

/**
 * Whether the resolved path `inner` is `outer` or lies below it.
 *
 * @example
 * contains('/repo', '/repo/src/a.ts'); // true
 */
export function contains(outer: string, inner: string): boolean {
  if (!inner.startsWith(outer)) return false;
  return inner.length === outer.length || /[\\/]/.test(inner.slice(Math.max(0, outer.length - 1), outer.length + 1));
}

function clash(a: Effect, b: Effect): boolean {
  if (a.kind === 'opaque' || b.kind === 'opaque') return true;
  const areAlike = a.kind === 'external' ? b.kind === 'external' : onFiles(a) && onFiles(b);
  if (!areAlike || !(mutates(a) || mutates(b))) return false;
  return contains(a.target, b.target) || contains(b.target, a.target);
}

/**
 * Whether two calls must take turns. A call with no effects never has to.
 *
 * @example
 * conflicts([{ kind: 'write', target: '/repo/a' }], [{ kind: 'read', target: '/repo' }]); // true
 */
export const conflicts = (a: readonly Effect[], b: readonly Effect[]): boolean =>
  a.some((first) => b.some((second) => clash(first, second)));
