/** One piece of a message: text, or an image or a PDF in base64. */
export type Part = { type: 'text'; text: string } | ImagePart | FilePart;

/** An image in a message. */
export type ImagePart = { type: 'image'; mediaType: string; data: string };

/** A PDF that the user attached. `text` and `pages` are read from it on the way in. */
export type FilePart = { type: 'file'; mediaType: string; data: string; name?: string; text?: string; pages?: number };

/**
 * The text of a message, with each image as its media type in brackets.
 *
 * @example
 * textOf([{ type: 'text', text: 'Hello' }]); // 'Hello'
 */
export const textOf = (content: readonly Part[]): string =>
  content
    .map((part) => (part.type === 'text' ? part.text : (part.type === 'file' && part.text) || `[${part.mediaType}]`))
    .join('\n');

/** A call as it was asked for. `input` is the raw text when a model's arguments were not JSON. */
export interface ToolCall {
  id: string;
  name: string;
  input: unknown;
  /** Why its arguments could not be kept. Such a call is refused. */
  fault?: string;
}
