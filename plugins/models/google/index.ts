import { definePlugin, type Scope, UsageError } from 'tenon-agent/kernel';
import * as z from 'zod/mini';

const PACKAGE = { name: '@ai-sdk/google', version: '3.0.152', neededBy: 'The google provider' };
const OWN_URL = 'https://generativelanguage.googleapis.com/v1beta';
const keyVariable = 'GOOGLE_GENERATIVE_AI_API_KEY';

const map = z.record(z.string(), z.unknown());

/** Gemini through its own API. */
export default definePlugin({
  name: 'google',
  tenants: true,
  options: z.partial(
    z.object({
      /** The API's address. */
      baseUrl: z.string(),
      /** The key. */
      apiKey: z.string(),
      /** Passed to the AI SDK's provider. */
      settings: map,
      /** Sent with each request. */
      providerOptions: map,
    }),
  ),
  needs: ['models', 'settings'],
  needsLater: ['aiSdk'],
  uses: ['credentials'],
  setup(scope, options) {
    function endpointOf(caller: Scope) {
      const baseUrl = caller.get('settings').env.GOOGLE_GENERATIVE_AI_BASE_URL || options.baseUrl || OWN_URL;
      return { provider: 'google', baseUrl, keyVariable, apiKey: options.apiKey, needsKey: true };
    }
    scope.registry('providers').add({
      name: 'google',
      keyVariable,
      endpoint: endpointOf,
      describe: (name, caller) => caller.get('models').lookUp('google', name),
      async stream(request, caller) {
        const endpoint = endpointOf(caller);
        const given = caller.get('settings').env.GEMINI_API_KEY?.trim() || endpoint.apiKey;
        const apiKey = (await caller.get('models').credential(caller, { ...endpoint, apiKey: given }))?.key;
        if (!apiKey) {
          const orLogIn = caller.find('credentials') ? ', or run: tenon login google' : '.';
          throw new UsageError(`There is no API key for google. Set GEMINI_API_KEY${orLogIn}`);
        }
        const settings = { ...options.settings, apiKey, baseURL: endpoint.baseUrl };
        const providerOptions = { google: options.providerOptions ?? {} };
        return (await caller.load('aiSdk')).stream(caller, { from: PACKAGE, settings, providerOptions }, request);
      },
    });
  },
});
