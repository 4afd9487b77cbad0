import { GENERATED } from './items.ts';
import type { Left, Report, TurnSummary } from './types.ts';

const MAX_LISTED = 40;
const MAX_GENERATED = 3;

function section(title: string, paths: readonly (string | Left)[], max: number): string[] {
  const lines = paths.slice(0, max).map((one) => (typeof one === 'string' ? `  ${one}` : `  ${one.path} (${one.why})`));
  if (paths.length > max) lines.push(`  and ${paths.length - max} more`);
  return lines.length > 0 ? [`${title}:`, ...lines] : [];
}

/** `max` limits the lists of what was not simply the agent's work taken back. */
function describe(report: Report, max: number): string {
  const during = new Set(report.duringCommands);
  const isDuring = (path: string): boolean => during.has(path);
  const isCertain = (path: string): boolean => !during.has(path);
  const generated = report.uncovered.flatMap(({ path, why }) => (why === GENERATED ? path : []));
  const uncovered = report.uncovered.filter(({ why }) => why !== GENERATED);
  return [
    report.summary,
    ...section('Restored', report.restored.filter(isCertain), MAX_LISTED),
    ...section('Removed', report.removed.filter(isCertain), MAX_LISTED),
    ...section('Restored, having changed while a command ran', report.restored.filter(isDuring), max),
    ...section('Removed, having appeared while a command ran', report.removed.filter(isDuring), max),
    ...(during.size > 0 ? ['If you saved one of those yourself, `tenon redo` brings it back.'] : []),
    ...section('Kept', report.kept, max),
    ...section('Failed', report.failed, max),
    ...section('Not covered, so not taken back', uncovered, max),
    ...section('Left for a build or an install to make anew', generated, MAX_GENERATED),
  ].join('\n');
}

/** The user sees every path that they may have to check, since any one of them can be their own work. */
export const show = (report: Report): string => describe(report, Number.POSITIVE_INFINITY);

export const showToModel = (report: Report): string => describe(report, MAX_LISTED);

export const showTurns = (turns: readonly TurnSummary[]): string =>
  [
    ...turns.map(({ turn, prompt, files }) => `${String(turn).padStart(3)}  ${prompt}  (${files.length} changed)`),
    turns.length > 0 ? 'To go back to before one of them: tenon rewind TURN' : 'There are no turns to go back over.',
  ].join('\n');
