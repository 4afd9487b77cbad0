import { type FilePart, messageOf, type Part, type Scope } from 'tenon-agent/kernel';
import { isPdf } from 'tenon-agent/lib';

/** The strictest host takes no more pages than this as a file. */
const MAX_PAGES = 100;
const MAX_TEXT_PAGES = 2000;

/**
 * A PDF with its text, which guardrails check and which a model that takes no PDFs gets instead. It throws for one that
 * cannot be read, because a host would refuse that in every later request too.
 */
export async function pdfOf(scope: Scope, bytes: Buffer, name: string, signal: AbortSignal): Promise<Part> {
  if (!isPdf(bytes) || !bytes.includes('%%EOF')) throw new Error('the PDF is damaged or cut short; make it again');
  const file: FilePart = { type: 'file', mediaType: 'application/pdf', name, data: bytes.toString('base64') };
  const reader = await scope.tryLoad('pdf');
  if (!reader) return file;
  const texts: string[] = [];
  try {
    for await (const { text, pages } of reader.pages(bytes, signal)) {
      if (pages > MAX_TEXT_PAGES)
        throw new Error(`it has over ${MAX_TEXT_PAGES} pages; attach a part, or name the file for the agent to read`);
      texts.push(text);
    }
  } catch (error) {
    throw new Error(`the PDF cannot be read: ${messageOf(error)}`);
  }
  const [pages, inside] = [texts.length, texts.join('\n')];
  const text = `<file path=${JSON.stringify(name)}>\n${inside.toWellFormed()}\n</file>`;
  if (pages <= MAX_PAGES) return { ...file, pages, text };
  scope.warn(`${name} has over ${MAX_PAGES} pages, so only its text is sent.`);
  return { type: 'text', text };
}
