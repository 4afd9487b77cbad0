import { definePlugin, type Scope, UsageError } from 'tenon-agent/kernel';
import * as z from 'zod/mini';

const PACKAGE = { name: '@ai-sdk/google-vertex', version: '4.0.208', neededBy: 'The vertex provider' };
const keyVariable = 'GOOGLE_VERTEX_API_KEY';
const NO_PROJECT = `Set GOOGLE_VERTEX_PROJECT to your Google Cloud project, and run: gcloud auth application-default login
For Gemini, a key in ${keyVariable} will do instead.`;

const map = z.record(z.string(), z.unknown());
const isClaude = (name: string): boolean => name.startsWith('claude');

function originOf(location: string): string {
  if (location === 'global') return 'https://aiplatform.googleapis.com';
  return /^(eu|us)$/.test(location)
    ? `https://aiplatform.${location}.rep.googleapis.com`
    : `https://${location}-aiplatform.googleapis.com`;
}

/** Gemini and Claude on Google Cloud's Vertex AI. */
export default definePlugin({
  name: 'vertex',
  tenants: true,
  options: z.partial(
    z.object({
      /** The Google Cloud project. */
      project: z.string(),
      /** Default: `global`. */
      location: z.string(),
      /** The API's address. */
      baseUrl: z.string(),
      /** A key, for Gemini. */
      apiKey: z.string(),
      /** Passed to the AI SDK's provider. */
      settings: map,
      /** Sent with each request. */
      providerOptions: map,
    }),
  ),
  needs: ['models', 'settings'],
  needsLater: ['aiSdk'],
  setup(scope, options) {
    function placeOf(caller: Scope): { project?: string; location: string; baseURL?: string } {
      const { env } = caller.get('settings');
      return {
        project: options.project || env.GOOGLE_VERTEX_PROJECT || env.GOOGLE_CLOUD_PROJECT,
        location: options.location || env.GOOGLE_VERTEX_LOCATION || env.GOOGLE_CLOUD_LOCATION || 'global',
        baseURL: env.GOOGLE_VERTEX_BASE_URL || options.baseUrl,
      };
    }
    function endpointOf(caller: Scope) {
      const { location, baseURL = originOf(location) } = placeOf(caller);
      return { provider: 'vertex', baseUrl: baseURL, keyVariable, apiKey: options.apiKey, needsKey: true };
    }
    scope.registry('providers').add({
      name: 'vertex',
      keyVariable,
      endpoint: endpointOf,
      describe: (name, caller) =>
        caller.get('models').lookUp(isClaude(name) ? 'anthropic' : 'google-vertex', name.replace('@', '-')),
      async stream(request, caller) {
        const claude = isClaude(request.model.name);
        const place = placeOf(caller);
        const credential = claude ? undefined : await caller.get('models').credential(caller, endpointOf(caller));
        // Without a key the package looks for this machine's own credentials, so a project must have been named.
        if (!credential && !place.project) throw new UsageError(NO_PROJECT);
        const source = {
          from: { ...PACKAGE, entry: claude ? 'anthropic' : undefined },
          settings: { ...options.settings, ...place, apiKey: credential?.key ?? '' },
          providerOptions: { [claude ? 'anthropic' : 'google']: options.providerOptions ?? {} },
        };
        return (await caller.load('aiSdk')).stream(caller, source, request);
      },
    });
  },
});
