import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { ContentBlock, SessionUpdate } from '@agentclientprotocol/sdk';
import { type Part, type Scope, type ToolCall, textOf, UsageError } from 'tenon-agent/kernel';
import type { Entry } from 'tenon-agent/plugins/sessions';
import { ended, started } from './calls.ts';

const pathOf = (uri: string): string => (uri.startsWith('file:///') ? fileURLToPath(uri) : uri);

const isFile = (uri: string): boolean =>
  uri.startsWith('file:///') && statSync(pathOf(uri), { throwIfNoEntry: false })?.isFile() === true;

/** An editor's prompt. What it mentions is named where it stood, and attached if it is a file. */
export function readPrompt(blocks: readonly ContentBlock[]): { message: string; attachments: (string | Part)[] } {
  const words: string[] = [];
  const attachments: (string | Part)[] = [];
  for (const block of blocks) {
    if (block.type === 'text') words.push(block.text);
    else if (block.type === 'image') attachments.push({ type: 'image', mediaType: block.mimeType, data: block.data });
    else if (block.type === 'resource_link') {
      words.push(pathOf(block.uri));
      if (isFile(block.uri)) attachments.push(pathOf(block.uri));
    } else if (block.type === 'resource') {
      const { resource } = block;
      const [, range = ''] = /(#.*)$/.exec(resource.uri.startsWith('file:///') ? resource.uri : '') ?? [];
      const path = pathOf(resource.uri) + range;
      words.push(path);
      attachments.push(
        'text' in resource
          ? { type: 'text', text: `<file path=${JSON.stringify(path)}>\n${resource.text}\n</file>` }
          : { type: 'file', mediaType: resource.mimeType ?? '', data: resource.blob, name: path },
      );
    } else throw new UsageError(`Tenon cannot read ${block.type}. Send text, files or images.`);
  }
  const message = words.reduce(
    (text, next) => (/\S$/.test(text.slice(-1)) && /^\S/.test(next) ? `${text} ${next}` : text + next),
    '',
  );
  if (!message.trim() && attachments.length === 0) throw new UsageError('The prompt is empty. Say what to do.');
  return { message, attachments };
}

type Speaker = 'user_message_chunk' | 'agent_message_chunk' | 'agent_thought_chunk';

export const said = (sessionUpdate: Speaker, text: string): SessionUpdate => ({
  sessionUpdate,
  content: { type: 'text', text },
});

/** A stored entry, as the editor saw it when it happened. `calls` are the branch's, by id. */
export function replayed(scope: Scope, entry: Entry, calls: ReadonlyMap<string, ToolCall>): SessionUpdate[] {
  switch (entry.type) {
    case 'user':
      return entry.content.map((part) =>
        part.type !== 'image'
          ? said('user_message_chunk', textOf([part]))
          : {
              sessionUpdate: 'user_message_chunk',
              content: { type: 'image', mimeType: part.mediaType, data: part.data },
            },
      );
    case 'assistant':
      return [
        ...(entry.thinking ? [said('agent_thought_chunk', entry.thinking)] : []),
        ...(entry.text ? [said('agent_message_chunk', entry.text)] : []),
        ...entry.calls.map((call) => started(scope, call)),
      ];
    case 'tool': {
      const { callId: id, content, isError, outcome } = entry;
      const { name, input } = entry.ran ?? { name: entry.name, input: calls.get(id)?.input };
      return ended(scope, { ...outcome, id, name, input, content, isError });
    }
    default:
      return [];
  }
}
