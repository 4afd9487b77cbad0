// Filters a message in two steps, for a caller such as a queue that stores it before its run.
import type { Part, Scope } from 'tenon-agent/kernel';
import type { UserMessage } from 'tenon-agent/plugins/models';
import { filterInput, withAttachments } from './filters.ts';
import type { Block, Loop, Screening } from './types.ts';

const isPath = (attachment: string | Part): attachment is string => typeof attachment === 'string';

/** A filter may have put another part first, or left none. */
function split([first, ...rest]: Part[]): [text: string, parts: Part[]] {
  return first?.type === 'text' ? [first.text, rest] : ['', first ? [first, ...rest] : []];
}

export const screen: Loop['screen'] = async (caller, text, { attachments = [], context }) => {
  const scope = caller.child('screening');
  // Each guardrail has its own time limit, and there is no run to stop yet.
  const { signal } = new AbortController();
  const filters = scope.registry('messageFilters').list();
  const screening: Screening = { by: filters.map(({ name }) => name), decisions: [] };
  scope.provide('runOptions', { context });
  scope.on('event', (event) => void (event.type === 'decision' && screening.decisions.push(scope.redact(event))));
  try {
    const given = await withAttachments(
      scope,
      text,
      attachments.filter((one) => !isPath(one)),
      signal,
    );
    const passed = await filterInput(scope, given, signal, filters);
    if ('block' in passed) return { message: '', attachments: [], screening: { ...screening, block: passed.block } };
    const [message, parts] = split(passed.content);
    return { message, attachments: [...parts, ...attachments.filter(isPath)], screening };
  } finally {
    await scope.dispose();
  }
};

/** Judges what is left: the files that were named by their paths, and all of it by any filter that has come since. */
export async function finish(
  scope: Scope,
  text: string,
  attachments: readonly (string | Part)[],
  { by, decisions, block }: Screening,
  signal: AbortSignal,
): Promise<UserMessage | Block> {
  for (const decision of decisions) scope.emit({ ...decision, type: 'decision' });
  if (block !== undefined) return { block };
  const filters = scope.registry('messageFilters').list();
  const [asked, unasked] = [
    filters.filter(({ name }) => by.includes(name)),
    filters.filter(({ name }) => !by.includes(name)),
  ];
  const content: Part[] = [{ type: 'text', text }, ...attachments.filter((one): one is Part => !isPath(one))];
  const paths = attachments.filter(isPath);
  if (paths.length > 0) {
    const files = await filterInput(scope, await withAttachments(scope, '', paths, signal), signal, asked);
    if ('block' in files) return files;
    content.push(...files.content.filter((part) => part.type !== 'text' || part.text !== ''));
  }
  return filterInput(scope, { type: 'user', content }, signal, unasked);
}
