import type { Usage } from 'tenon-agent/plugins/models';
import type { StoredSession } from 'tenon-agent/plugins/sessions';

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

/** One call to a model, as short as it can be cached. The id and time are its entry's, and the counts those of `COUNTS`. */
export type ModelCall = [model: string, purpose: string, id: number, time: number, ...counts: (number | null)[]];

/** Every branch counts, since a rewind refunds nothing. Only an unknown cost is null. */
export const callsIn = ({ entries }: StoredSession): ModelCall[] =>
  entries.flatMap((entry): ModelCall[] => {
    if (entry.type !== 'assistant' && entry.type !== 'model') return [];
    const { id, time, model, usage } = entry;
    const purpose = entry.type === 'assistant' ? 'turn' : entry.purpose === 'turn' ? 'sub-agent' : entry.purpose;
    return [[model, purpose, id, time, ...COUNTS.map((count) => (usage[count] === undefined ? 0 : usage[count]))]];
  });

function add(row: StatsRow, counts: (number | null)[]): void {
  row.calls++;
  if (counts.at(-1) === null) row.unpriced++;
  for (const [at, count] of COUNTS.entries()) row[count] += counts[at] ?? 0;
}

/** What a fork copied counts once. */
export function tally(sessions: readonly ModelCall[][]): Stats {
  const total = { ...NOTHING };
  const rows = new Map<string, Stats['rows'][number]>();
  const seen = new Set<string>();
  for (const call of sessions.flat()) {
    const identity = call.join();
    if (seen.has(identity)) continue;
    seen.add(identity);
    const [model, purpose, , , ...counts] = call;
    const row = rows.get(`${model} ${purpose}`) ?? { model, purpose, ...NOTHING };
    rows.set(`${model} ${purpose}`, row);
    add(row, counts);
    add(total, counts);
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
