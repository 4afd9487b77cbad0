import type { Scope } from 'tenon-agent/kernel';
import type { StatusItem } from 'tenon-agent/plugins/driver';
import type { Model } from 'tenon-agent/plugins/models';
import { costOf, tallyOf } from './tally.ts';
import { compact } from './words.ts';

const NEARLY_FULL = 80;

const percent = (part: number, whole: number): number => Math.round((100 * part) / whole);
const tally = (scope: Scope) => tallyOf(scope.get('session'));

const modelOf = (scope: Scope): Promise<Model | undefined> =>
  scope
    .get('models')
    .expected(scope, 'turn')
    .catch(() => undefined);

export async function describeModel(scope: Scope): Promise<string> {
  const { id = 'no model', thinking } = (await modelOf(scope)) ?? {};
  return thinking ? `${id} · ${thinking}` : id;
}

/** How full the context is. `share` is in per cent. */
export async function contextOf(scope: Scope): Promise<{ text: string; share: number }> {
  const { contextWindow } = (await modelOf(scope)) ?? {};
  const { last } = tally(scope);
  const used = last ? last.inputTokens + last.outputTokens : 0;
  if (!contextWindow) return { text: used > 0 ? `${compact(used)} tokens` : '', share: 0 };
  const share = percent(used, contextWindow);
  return { text: `${share}% of ${compact(contextWindow)}`, share };
}

const ITEMS: StatusItem[] = [
  { name: 'model', show: describeModel },
  { name: 'persona', show: (scope) => [scope.get('settings').persona ?? []].flat().join(' + ') },
  {
    name: 'context',
    right: true,
    async show(scope) {
      const { text, share } = await contextOf(scope);
      return share >= NEARLY_FULL ? { text, tone: 'warning' } : text;
    },
  },
  {
    name: 'cache',
    right: true,
    show(scope) {
      const { last } = tally(scope);
      return last?.cacheReadTokens ? `${percent(last.cacheReadTokens, last.inputTokens)}% cached` : undefined;
    },
  },
  { name: 'cost', right: true, show: (scope) => costOf(tally(scope)) },
];

/** Who answers, and what it has used. An item that a plugin has added or hidden under the same name stays so. */
export function addStatusItems(scope: Scope): void {
  const items = scope.registry('statusItems');
  for (const item of ITEMS) if (!items.ownerOf(item.name)) items.add(item);
}
