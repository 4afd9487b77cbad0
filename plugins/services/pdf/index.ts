import { definePlugin } from 'tenon-agent/kernel';
import type {} from 'tenon-agent/plugins/intake';
import type { PdfReader } from './reader.ts';

/** Reads the text of PDFs, for attachments, `read` and `web_fetch`. */
export default definePlugin({
  name: 'pdf',
  tenants: true,
  provides: ['pdf'],
  setup(scope) {
    let reader: Promise<PdfReader> | undefined;
    scope.onDispose(async () => (await reader)?.stopThread());
    scope.provide('pdf', {
      async *pages(bytes, signal) {
        reader ??= import('./reader.ts').then(({ PdfReader }) => new PdfReader());
        yield* (await reader).pages(bytes, signal);
      },
    });
  },
});
