import { definePlugin, type Scope, UsageError } from 'tenon-agent/kernel';
import type { Credential, KeyRequest } from 'tenon-agent/plugins/models';
import * as z from 'zod/mini';
import { originOf, renewalOf, secretsIn, store } from './store.ts';
import type { Auth, KeyStatus } from './types.ts';

export type * from './types.ts';

const text = z.optional(z.string());
const flag = (description: string) => z.optional(z.boolean().check(z.describe(description)));

const line = ({ name, source, variable, origin = '', note = '' }: KeyStatus): string =>
  `${name.padEnd(12)}${(source === 'environment' ? `$${variable}` : source).padEnd(24)}${origin}  ${note}`.trimEnd();

async function stored(scope: Scope, wanted: KeyRequest): Promise<Credential | undefined> {
  const login = store(scope).read().logins[wanted.provider];
  if (!login?.key || login.origin !== originOf(wanted.baseUrl)) return undefined;
  const renewal = renewalOf(login);
  if (!renewal) return { key: login.key };
  const due = !wanted.peek && renewal.expires <= Date.now();
  const fresh = due ? await (await import('./renew.ts')).renew(scope, wanted.provider, login) : login;
  return fresh?.origin === login.origin ? { key: fresh.key, subscription: 'subscription' in fresh } : undefined;
}

/** Keeps API keys and sign-ins, and hands each only to the address that it was given for. */
export default definePlugin({
  name: 'auth',
  options: z.object({
    /** Another address for OpenRouter's sign-in. */
    openrouter: z.optional(z.object({ url: text })),
    /** Other addresses for ChatGPT's sign-in and API, and the port that the browser returns to. */
    chatgpt: z.optional(z.object({ url: text, api: text, port: z.optional(z.int()) })),
  }),
  needs: ['state', 'settings', 'models', 'http'],
  needsLater: ['browser'],
  uses: ['policy', 'ui'],
  provides: ['credentials', 'auth'],
  setup(scope, options) {
    const auth: Auth = {
      login: async (caller, request, signal) => (await import('./login.ts')).login(caller, request, signal),
      status: async (caller) => (await import('./status.ts')).status(caller),
    };
    scope.provide('auth', auth);
    scope.provide('credentials', { get: stored });
    scope.registry('signIns').add({
      name: 'ChatGPT',
      provider: 'openai',
      run: async (caller, signal) => (await import('./flows.ts')).chatGpt(caller, options, signal),
      renew: async (caller, renewal) => (await import('./flows.ts')).renewChatGpt(caller, options, renewal),
    });
    scope.registry('signIns').add({
      name: 'OpenRouter',
      provider: 'openrouter',
      run: async (caller, signal) => (await import('./flows.ts')).openRouter(caller, options, signal),
    });
    scope.registry('secretStores').add({ name: 'auth', values: (caller) => secretsIn(store(caller).read()) });
    scope.registry('checks').add({ name: 'keys', run: async (caller) => (await import('./status.ts')).check(caller) });

    scope.commands.add({
      name: 'login',
      description: "Store a provider's API key, or sign in",
      input: z.object({
        provider: text,
        key: z.optional(z.string().check(z.describe('the API key, or - to read it from standard input'))),
        apiKey: flag('ask for an API key, or read it from a pipe, and offer no sign-in'),
        browser: flag('sign in, as to OpenRouter or ChatGPT, in place of giving a key'),
      }),
      args: ['provider'],
      run({ apiKey, ...request }, { scope, signal }) {
        if (apiKey && request.browser) throw new UsageError('Give --api-key or --browser, not both.');
        const key = request.key ?? (apiKey && !scope.find('ui') ? '-' : undefined);
        return auth.login(scope, apiKey ? { ...request, key, browser: false } : request, signal);
      },
      show: line,
    });
    scope.commands.add({
      name: 'logout',
      description: 'Forget a stored key or sign-in',
      input: z.object({ provider: text, all: flag('forget them all') }),
      args: ['provider'],
      run: async (request, { scope }) => (await import('./login.ts')).logout(scope, request),
      show: (gone) => gone.map(({ name }) => `Logged out of ${name}.`).join('\n') || 'Nothing was stored.',
    });
    scope.commands.add({
      name: 'auth',
      description: "Show where each provider's key comes from",
      input: z.object({ all: flag('list providers without a key too'), refresh: flag('renew sign-ins now') }),
      async run({ all, refresh }, { scope }) {
        for (const [name, login] of refresh ? Object.entries(store(scope).read().logins) : [])
          await (await import('./renew.ts')).renew(scope, name, login);
        return (await auth.status(scope)).filter(({ source, note }) => all || note || source !== 'none');
      },
      show: (all) => all.map(line).join('\n') || 'There are no keys. To add one, run: tenon login',
    });
  },
});
