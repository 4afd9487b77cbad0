import { definePlugin, type Scope } from 'tenon-agent/kernel';
import * as z from 'zod/mini';
import type { Host, OpenAiCompatible } from './types.ts';

export type * from './types.ts';

const OWN_URL = 'https://api.openai.com/v1';
const OWN_HOST = /^https:\/\/(\w+\.)?api\.openai\.com(\/|$)/i;
const OWN = { api: 'responses', catalogue: 'openai', caching: 'key' } as const;

let adapter: Promise<typeof import('./adapter.ts')> | undefined;

const compatible: OpenAiCompatible = {
  async stream(scope, host, request) {
    adapter ??= import('./adapter.ts');
    return (await adapter).stream(scope, host, request);
  },
  list: async (scope, host) => (await import('./listing.ts')).list(scope, host),
  async describe(scope, host, name) {
    const known = host.catalogue && (await scope.get('models').lookUp(host.catalogue, name));
    if (known || !(host.describes ?? host.catalogue)) return known || undefined;
    return (await import('./listing.ts')).describe(scope, host, name);
  },
};

/** OpenAI's API, and any server that is compatible with it. */
export default definePlugin({
  name: 'openai',
  tenants: true,
  options: z.object({
    /** The API's address. */
    baseUrl: z.optional(z.string()),
    /** The key. */
    apiKey: z.optional(z.string()),
    /** Default: the Responses API at OpenAI, and Chat Completions elsewhere. */
    api: z.optional(z.enum(['chat', 'responses'])),
    /** Added to each request. */
    headers: z.optional(z.record(z.string(), z.string())),
    /** Signs in with a platform's token in place of a key. The default file is Kubernetes's. */
    workloadIdentity: z.optional(
      z.object({ identityProviderId: z.string(), serviceAccountId: z.string(), tokenFile: z.optional(z.string()) }),
    ),
  }),
  needs: ['wire', 'models', 'settings'],
  uses: ['session'],
  provides: ['openai'],
  setup(scope, { workloadIdentity, ...options }) {
    const keyVariable = 'OPENAI_API_KEY';
    function hostOf(caller: Scope): Host {
      const { env } = caller.get('settings');
      const baseUrl = (env.OPENAI_BASE_URL || options.baseUrl || OWN_URL).trim();
      const host = { provider: 'openai', keyVariable, ...options, baseUrl };
      if (!OWN_HOST.test(baseUrl)) return host;
      const account = { 'openai-organization': env.OPENAI_ORG_ID, 'openai-project': env.OPENAI_PROJECT_ID };
      return {
        ...OWN,
        needsKey: !workloadIdentity,
        capField: 'max_completion_tokens',
        ...host,
        headers: { ...account, ...options.headers },
      };
    }

    let signedIn: Promise<(caller: Scope) => Promise<string>> | undefined;
    /** A workload identity's key is only ever sent to OpenAI itself. */
    async function signedInHostOf(caller: Scope): Promise<Host> {
      const host = hostOf(caller);
      if (!workloadIdentity || !OWN_HOST.test(host.baseUrl)) return host;
      signedIn ??= import('./account.ts').then(({ signIn }) => signIn(workloadIdentity));
      return { ...host, apiKey: await (await signedIn)(caller) };
    }

    async function list(caller: Scope): Promise<string[]> {
      const host = await signedInHostOf(caller);
      const credential = OWN_HOST.test(host.baseUrl) && (await caller.get('models').credential(caller, host));
      if (!credential || credential.subscription) return compatible.list(caller, host);
      return (await import('./account.ts')).listModels(caller, host, credential.key);
    }

    scope.provide('openai', compatible);
    scope.registry('providers').add({
      name: 'openai',
      keyVariable,
      endpoint: hostOf,
      stream: async (request, caller) => compatible.stream(caller, await signedInHostOf(caller), request),
      describe: (name, caller) => compatible.describe(caller, hostOf(caller), name),
      list,
    });
  },
});
