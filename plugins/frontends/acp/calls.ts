import type { PlanEntry, SessionUpdate, ToolCallContent, ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk';
import { type Effect, type Scope, type ToolCall, type ToolResult, textOf } from 'tenon-agent/kernel';
import { codeBlock, diffRows, oneLine, subjectOf } from 'tenon-agent/lib';
import type { Block, CallView, ShownCall } from 'tenon-agent/plugins/driver';

const KINDS: [Effect['kind'], ToolKind][] = [
  ['exec', 'execute'],
  ['write', 'edit'],
  ['net', 'fetch'],
  ['read', 'read'],
];

export const asText = (text: string): ToolCallContent => ({
  type: 'content',
  content: { type: 'text', text: codeBlock(text) },
});

/** A unified diff of the one file that a call writes, as the old and new text of each hunk. None if it was cut. */
export function asDiffs(diff: string, effects: readonly Effect[]): ToolCallContent[] | undefined {
  const [written, ...others] = effects.filter(({ kind }) => kind === 'write');
  if (!diff.startsWith('--- ') || !written || others.length > 0) return undefined;
  if (diff.endsWith('\n[the diff goes on]\n')) return undefined;
  const hunks: { oldText: string; newText: string }[] = [];
  const rows = diffRows(diff.split('\n'));
  for (const [at, { text, sign, opensHunk }] of rows.entries()) {
    if (opensHunk) hunks.push({ oldText: '', newText: '' });
    const hunk = hunks.at(-1);
    if (!hunk || !sign) continue;
    const line = text.slice(1) + (rows[at + 1]?.text.startsWith('\\') ? '' : '\n');
    if (sign !== '+') hunk.oldText += line;
    if (sign !== '-') hunk.newText += line;
  }
  if (hunks.length === 0) return undefined;
  const isNew = diff.startsWith('--- /dev/null\n');
  return hunks.map(({ oldText, newText }) => ({
    type: 'diff',
    path: written.target,
    oldText: isNew ? null : oldText,
    newText,
  }));
}

/** A block as far as an editor can draw it. A checklist becomes its plan, and it has no buttons or bars. */
function contentOf(block: Block, effects: readonly Effect[]): ToolCallContent[] {
  switch (block.type) {
    case 'diff':
      return asDiffs(block.text, effects) ?? [asText(block.text)];
    case 'markdown':
      return [{ type: 'content', content: { type: 'text', text: block.text } }];
    case 'text':
    case 'output':
      return [asText(block.text)];
    case 'table':
      return [asText([block.columns, ...block.rows.map(({ cells }) => cells)].map((row) => row.join('\t')).join('\n'))];
    default:
      return [];
  }
}

/** How the call's tool shows it. */
const viewOf = (scope: Scope, { name, input }: Omit<ToolCall, 'id'>, result?: ShownCall['result']): CallView =>
  scope.find('display')?.call(scope, name, { input, result }) ?? { subject: subjectOf(input), body: [] };

export const titleOf = (scope: Scope, call: Omit<ToolCall, 'id'>): string =>
  `${call.name} ${oneLine(viewOf(scope, call).subject, 200)}`.trim();

export const touched = (effects: readonly Effect[]): Pick<ToolCallUpdate, 'kind' | 'locations'> => ({
  kind: KINDS.find(([effect]) => effects.some(({ kind }) => kind === effect))?.[1] ?? 'other',
  locations: effects.flatMap(({ kind, target }) => (kind === 'read' || kind === 'write' ? { path: target } : [])),
});

export const started = (scope: Scope, call: ToolCall, agent?: string): SessionUpdate => ({
  sessionUpdate: 'tool_call',
  toolCallId: call.id,
  title: `${agent ? `[${agent}] ` : ''}${titleOf(scope, call)}`,
  status: 'pending',
  rawInput: call.input,
});

type EndedCall = ToolCall & ToolResult & { effects?: readonly Effect[] };

/** How a call ended, and the checklist if it shows one. */
export function ended(scope: Scope, { content, isError, details, effects = [], ...call }: EndedCall): SessionUpdate[] {
  const text = textOf(content);
  const { body } = viewOf(scope, call, { text, isError, details });
  const shown = body.flatMap((block) => contentOf(block, effects));
  const update: SessionUpdate = {
    sessionUpdate: 'tool_call_update',
    toolCallId: call.id,
    status: isError ? 'failed' : 'completed',
    content: shown.length > 0 ? shown : [asText(text)],
    ...touched(effects),
  };
  const checklist = body.find((block) => block.type === 'checklist');
  const entries = checklist?.items.flatMap(({ text, status }): PlanEntry[] =>
    status === 'cancelled' ? [] : [{ content: text, status, priority: 'medium' }],
  );
  return entries ? [update, { sessionUpdate: 'plan', entries }] : [update];
}
