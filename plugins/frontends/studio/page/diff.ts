import { diffRows } from '#widgets/diff.ts';

const TONES = { '+': 'good', '-': 'bad', ' ': '' };
const NO_FILE = '/dev/null';

type DiffLine = { text: string; number?: number; tone: string };

/** The lines of a unified diff with their numbers. Of each file's header only the name is kept. */
export function linesOf(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  for (const { text, sign, number, opensHunk } of diffRows(diff.split('\n'))) {
    const last = lines.at(-1);
    if (sign) lines.push({ text, number, tone: TONES[sign] });
    else if (opensHunk) {
      if (last?.number !== undefined) lines.push({ text: '⋯', tone: 'faint' });
    } else if (text.startsWith('+++ ') && last?.number === undefined && last?.text.startsWith('--- ')) {
      const [from, to] = [last.text.slice(4), text.slice(4)];
      last.text =
        from === to ? to : from === NO_FILE ? `${to} (new)` : to === NO_FILE ? `${from} (deleted)` : `${from} → ${to}`;
    } else lines.push({ text, tone: 'faint' });
  }
  return lines;
}
