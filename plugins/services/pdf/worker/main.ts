// Answers each request with the text of one page. A request with `bytes` opens that PDF in place of the last.
import { createRequire } from 'node:module';
import { parentPort, workerData } from 'node:worker_threads';

export type PageRequest = { number: number; bytes?: Uint8Array };
/** `pages` is how many the PDF has. */
export type PdfPage = { text: string; pages: number };
export type PageAnswer = PdfPage | { problem: string };
type TextItem = { str?: string; hasEOL?: boolean };

const { getDocumentProxy }: typeof import('unpdf') = createRequire(workerData)(workerData);
let pdf: Awaited<ReturnType<typeof getDocumentProxy>>;

async function pageFor({ number, bytes }: PageRequest): Promise<PdfPage> {
  if (bytes) {
    await pdf?.destroy();
    pdf = await getDocumentProxy(bytes, { verbosity: 0, isEvalSupported: false });
  }
  const page = await pdf.getPage(number);
  const { items }: { items: TextItem[] } = await page.getTextContent();
  page.cleanup();
  const text = items.map(({ str = '', hasEOL }) => (hasEOL ? `${str}\n` : str)).join('');
  return {
    text: `[page ${number} of ${pdf.numPages}]\n${text.trim() || '[no text: it is blank, or a picture]'}`,
    pages: pdf.numPages,
  };
}

parentPort?.on('message', async (request: PageRequest) => {
  parentPort?.postMessage(await pageFor(request).catch((error): PageAnswer => ({ problem: error.message })));
});
