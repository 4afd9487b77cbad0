import { createHash } from 'node:crypto';
import type { Worker } from 'node:worker_threads';
import { untilAborted } from 'tenon-agent/kernel';
import { pageFrom, startThread } from './thread.ts';
import type { PdfPage } from './worker/main.ts';

const MAX_CHARACTERS = 20_000_000;
/** A thread takes long to start, and one PDF is often followed by another. */
const IDLE_MS = 10_000;

/** Reads one PDF at a time. A long one is read part by part, so the pages of the last are kept. */
export class PdfReader {
  #last = { hash: '', pages: [] as PdfPage[], characters: 0 };
  #queue: Promise<unknown> = Promise.resolve();
  #thread: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;

  async *pages(pdf: Buffer, signal: AbortSignal): AsyncGenerator<PdfPage> {
    const earlier = this.#queue;
    let done = (): void => {};
    this.#queue = Promise.all([earlier, new Promise<void>((resolve) => (done = resolve))]).then(() => {});
    try {
      await untilAborted(signal, earlier);
      yield* this.#read(pdf, signal);
    } finally {
      done();
    }
  }

  async stopThread(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    clearTimeout(this.#idle);
    await thread?.terminate();
  }

  async *#read(pdf: Buffer, signal: AbortSignal): AsyncGenerator<PdfPage> {
    const hash = createHash('sha256').update(pdf).digest('hex');
    if (this.#last.hash !== hash) this.#last = { hash, pages: [], characters: 0 };
    const { pages } = this.#last;
    yield* pages;
    clearTimeout(this.#idle);
    try {
      for (let isOpen = false; pages.length !== pages[0]?.pages; isOpen = true) {
        signal.throwIfAborted();
        const number = pages.length + 1;
        this.#thread ??= startThread();
        const page = await pageFrom(this.#thread, { number, bytes: isOpen ? undefined : new Uint8Array(pdf) }, signal);
        if (this.#last.characters + page.text.length > MAX_CHARACTERS)
          throw new Error(
            `its text passes ${MAX_CHARACTERS} characters on page ${number}. Use pdftotext for the rest.`,
          );
        this.#last.characters += page.text.length;
        pages.push(page);
        yield page;
      }
    } catch (error) {
      await this.stopThread();
      throw error;
    } finally {
      this.#idle = setTimeout(() => this.stopThread(), IDLE_MS).unref();
    }
  }
}
