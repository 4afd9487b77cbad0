import { definePlugin } from 'tenon-agent/kernel';
import * as z from 'zod/mini';

const addresses = () => import('./address.ts');

/** Lets the model read the web. */
export default definePlugin({
  name: 'web',
  tenants: true,
  needs: ['http'],
  needsLater: ['pdf'],
  uses: ['intake', 'policy', 'tenant'],
  setup(scope) {
    scope.tools.add({
      name: 'web_fetch',
      summary: 'read a URL',
      description: 'Fetch a web page or PDF by URL, as Markdown.',
      input: z.object({ url: z.string(), offset: z.optional(z.int().check(z.gte(0))) }),
      effects: async ({ url }) => [{ kind: 'net', target: (await addresses()).addressOf(url).href }],
      run: async ({ offset }, context) => (await import('./fetch.ts')).fetchPage(offset ?? 0, context),
    });
  },
});
