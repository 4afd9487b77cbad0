import type { ToolContext, ToolOutput } from 'tenon-agent/kernel';
import { areaOf } from './area.ts';
import type { GrepInput } from './index.ts';
import { type ResultLine, report } from './report.ts';
import { ripgrep } from './ripgrep.ts';
import { withheldNote, withholds } from './withheld.ts';

/** More are gathered than shown, so that most searches give the same sorted page each time, and a total. */
const SHOWN = 200;
const GATHERED = { matches: 5000, lines: 100_000 };
const ARGS = ['--with-filename', '--line-number', '--no-heading', '--no-context-separator', '--crlf', '--engine=auto'];
const COLUMN_ARGS = ['--max-columns=400', '--max-columns-preview'];
const BINARY_NOTICE = /: (binary file matches|WARNING: stopped searching binary file).* offset \d+\)\r?$/;
const NAMES_A_NEWLINE = /\n|(?<!\\|\[\^[^\]]*)(?:\\\\)*\\n/;

/** What ripgrep prints after a file's name: `12:a match`, `13-its context`, or a count. */
type Hit = string;

const isContext = (hit: Hit): boolean => /^\d+-/.test(hit);

function contextOf({ context = 0, before = context, after = context }: GrepInput): { before: number; after: number } {
  return { before, after };
}

function argsFor(input: GrepInput): string[] {
  const { pattern, literal, output = 'lines', type } = input;
  const { before, after } = contextOf(input);
  const perFile = output === 'files' ? 1 : input.max_per_file;
  const flags = [
    input.ignore_case && '--ignore-case',
    literal && '--fixed-strings',
    (input.multiline || (literal ? pattern.includes('\n') : NAMES_A_NEWLINE.test(pattern))) && '--multiline',
    input.multiline && '--multiline-dotall',
    type && `--type=${type}`,
    perFile && `--max-count=${perFile}`,
    ...(output === 'lines' ? [`--before-context=${before}`, `--after-context=${after}`] : ['--count']),
  ];
  return [...ARGS, ...COLUMN_ARGS, ...flags.flatMap((flag) => flag || []), '--regexp', pattern];
}

/** The matches from `offset` up to `end`, each with its context. `--` stands between lines that are not neighbours. */
function matchingLines(files: [string, Hit[]][], input: GrepInput, offset: number, end: number): ResultLine[] {
  const { before, after } = contextOf(input);
  const lines: ResultLine[] = [];
  let passed = 0;
  for (const [name, hits] of files) {
    const matches = hits.filter((hit) => !isContext(hit));
    const page = matches.slice(Math.max(0, offset - passed), Math.max(0, end - passed));
    passed += matches.length;
    if (page.length === 0) continue;
    const [first, last] = [Number.parseInt(page[0] ?? '', 10), Number.parseInt(page.at(-1) ?? '', 10)];
    let previous = -1;
    for (const hit of hits) {
      const number = Number.parseInt(hit, 10);
      if (number < first - before || number > last + after) continue;
      if (before + after > 0 && lines.length > 0 && number !== previous + 1)
        lines.push({ text: '--', isContext: true });
      previous = number;
      const text = `${name}${isContext(hit) ? '-' : ':'}${hit}`;
      lines.push({ text, isContext: isContext(hit) || number < first || number > last });
    }
  }
  return lines;
}

export async function grep(input: GrepInput, context: ToolContext): Promise<ToolOutput> {
  const { output = 'lines', offset = 0 } = input;
  const what = output === 'lines' ? 'matches' : 'matching files';
  const area = await areaOf({ ...input, ignore_case: false }, context);
  if (typeof area === 'string') return report({ what, lines: [], total: 0, stopped: false, whyNone: area });

  const { target } = area;
  const { scope } = context;
  const hits = new Map<string, Hit[] | undefined>();
  let [total, gathered, unfinished] = [0, 0, ''];
  // Two types would widen the search, not narrow it.
  const args = [...(input.type ? [] : area.byName), ...argsFor(input)];
  const searched = await ripgrep(context, area, args, (piece) => {
    const line = unfinished + piece;
    // A hit has a NUL after its file's name. Until that comes, a newline is part of the name.
    unfinished = line.includes('\0') || BINARY_NOTICE.test(line) ? '' : `${line}\n`;
    const binary = line.startsWith(`${target}: binary file matches`);
    const file = binary ? target : line.slice(0, Math.max(0, line.indexOf('\0')));
    // A file that was named has been judged already, and perhaps approved.
    if (!hits.has(file))
      hits.set(file, area.includes(file) && (file === target || !withholds(file, scope)) ? [] : undefined);
    const hit = binary ? ' binary file matches' : line.slice(file.length + 1).replace(/\r$/, '');
    if (!hits.get(file)?.push(hit)) return true;
    if (!isContext(hit)) total++;
    return total < GATHERED.matches && ++gathered < GATHERED.lines;
  });

  const found = [...hits.keys()].filter((file) => hits.get(file)).sort();
  await scope.find('router')?.noteRead(scope, found);
  const { shown } = scope.get('workspace');
  const files = found.map((file): [string, Hit[]] => [shown(file), hits.get(file) ?? []]);
  const end = offset + (input.limit || SHOWN);
  const lines =
    output === 'lines'
      ? matchingLines(files, input, offset, end)
      : files.slice(offset, end).map(([name, [count]]) => ({ text: output === 'count' ? `${name}:${count}` : name }));
  return report({ ...searched, what, lines, offset, total, withheld: withheldNote(area, total > 0, scope) });
}
