import type { Usage } from 'tenon-agent/plugins/models';
import type { Entry } from 'tenon-agent/plugins/sessions';

/** `cost` is in US dollars, for the calls whose price is known. The others are counted in `unpriced`. */
export type StatsRow = Usage & { cost: number; calls: number; unpriced: number };

/** What sessions have used, in total and by model and purpose. */
export type Stats = { sessions: number; total: StatsRow; rows: (StatsRow & { model: string; purpose: string })[] };

const COUNTS = ['inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheWriteTokens', 'cost'] as const;
const NOTHING: StatsRow = {
  calls: 0,
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  cost: 0,
  unpriced: 0,
};

function add(row: StatsRow, usage: Usage): void {
  row.calls++;
  if (usage.cost === null) row.unpriced++;
  for (const count of COUNTS) row[count] += usage[count] ?? 0;
}

/** Every branch counts, since a rewind refunds nothing. What a fork copied counts once. */
export function tally(sessions: readonly (readonly Entry[])[]): Stats {
  const total = { ...NOTHING };
  const rows = new Map<string, Stats['rows'][number]>();
  const seen = new Set<string>();
  for (const entry of sessions.flat()) {
    if (entry.type !== 'assistant' && entry.type !== 'model') continue;
    const { id, time, model, usage } = entry;
    const identity = JSON.stringify([id, time, model, usage]);
    if (seen.has(identity)) continue;
    seen.add(identity);
    const purpose = entry.type === 'assistant' ? 'turn' : entry.purpose === 'turn' ? 'sub-agent' : entry.purpose;
    const row = rows.get(`${model} ${purpose}`) ?? { model, purpose, ...NOTHING };
    rows.set(`${model} ${purpose}`, row);
    add(row, usage);
    add(total, usage);
  }
  return { sessions: sessions.length, total, rows: [...rows.values()].sort((a, b) => b.cost - a.cost) };
}

function figures({
  calls,
  inputTokens,
  outputTokens,
  cacheReadTokens,
  cacheWriteTokens,
  cost,
  unpriced,
}: StatsRow): string[] {
  const counts = [calls, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens].map(String);
  const price = unpriced === calls ? 'unknown' : `${unpriced ? 'over ' : ''}$${cost.toFixed(4)}`;
  return [...counts, `${Math.round((100 * cacheReadTokens) / (inputTokens || 1))}%`, price];
}

export function table({ total, rows }: Stats): string {
  if (total.calls === 0) return 'No model has been asked yet.';
  const lines = [
    ['model', 'for', 'calls', 'in', 'out', 'cache read', 'cache write', 'cached', 'cost'],
    ...rows.map((row) => [row.model, row.purpose, ...figures(row)]),
    ['total', '', ...figures(total)],
  ];
  const padded = (cell: string, at: number): string =>
    cell[at < 2 ? 'padEnd' : 'padStart'](Math.max(...lines.map((line) => line[at]?.length ?? 0)));
  return lines.map((line) => line.map(padded).join('  ')).join('\n');
}
