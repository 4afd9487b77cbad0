import { definePlugin } from 'tenon-agent/kernel';
import type {} from 'tenon-agent/plugins/intake';
import { readPdf } from './pages.ts';

/** Reads the text of PDFs, for attachments, `read` and `web_fetch`. */
export default definePlugin({
  name: 'pdf',
  tenants: true,
  provides: ['pdf'],
  setup(scope) {
    scope.provide('pdf', { read: readPdf });
  },
});
