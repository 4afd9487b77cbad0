import type { FilePart, Part } from 'tenon-agent/kernel';
import type { Message } from './messages.ts';

const variants = new WeakMap<Message, Map<string, Message>>();

/** The same rewrite of a message gives the same object, so that a provider need not serialise the history again. */
function variant(message: Message, key: string, make: () => Message): Message {
  const known = variants.get(message) ?? new Map<string, Message>();
  const made = known.get(key) ?? make();
  variants.set(message, known.set(key, made));
  return made;
}

/** The message with a note in place of each of its first `count` images. */
export function withoutImages(message: Message, why: string, count = Number.POSITIVE_INFINITY): Message {
  if (message.type === 'assistant' || count <= 0 || !message.content.some(({ type }) => type === 'image'))
    return message;
  return variant(message, `${count} ${why}`, () => {
    let left = count;
    const note: Part = { type: 'text', text: `[An image is left out here, because ${why}.]` };
    return { ...message, content: message.content.map((part) => (part.type === 'image' && left-- > 0 ? note : part)) };
  });
}

/** The message with the text of each PDF in the place of that file. */
export function withoutFiles(message: Message): Message {
  if (message.type === 'assistant' || !message.content.some(({ type }) => type === 'file')) return message;
  const textIn = ({ name, text }: FilePart): string =>
    text
      ? `[Only the text of this PDF is shown, without its pictures.]\n${text}`
      : `[The PDF ${name} is left out, because you cannot read PDFs.]`;
  return variant(message, 'files', () => ({
    ...message,
    content: message.content.map((part) => (part.type === 'file' ? { type: 'text', text: textIn(part) } : part)),
  }));
}

export const withoutReasoning = (message: Message): Message =>
  message.type === 'assistant' && message.native
    ? variant(message, 'reasoning', () => ({ ...message, native: undefined, thinking: undefined }))
    : message;

export function withoutContent(message: Message): Message {
  if (message.type === 'assistant') return message;
  const text = "[This is left out, because the host's content filter refused it. Go on without it, or tell the user.]";
  return variant(message, 'content', () => ({ ...message, content: [{ type: 'text', text }] }));
}
