import { definePlugin, type Scope, UsageError } from 'tenon-agent/kernel';
import type { Host } from 'tenon-agent/plugins/openai';
import * as z from 'zod/mini';

const keyVariable = 'AZURE_OPENAI_API_KEY';
const AZURE = { provider: 'azure', keyVariable, keyHeader: 'api-key', needsKey: true } as const;

/** OpenAI's models on Azure. */
export default definePlugin({
  name: 'azure',
  tenants: true,
  options: z.partial(
    z.object({
      /** The resource's address. */
      baseUrl: z.string(),
      /** The key. */
      apiKey: z.string(),
      /** A dated version of the API. */
      apiVersion: z.string(),
      /** Chat Completions, or the Responses API. */
      api: z.enum(['chat', 'responses']),
    }),
  ),
  needs: ['openai', 'models', 'settings'],
  setup(scope, options) {
    /** Takes the resource's address, or any of the longer ones that the portal shows. */
    function hostOf(caller: Scope, deployment: string): Host {
      const { env } = caller.get('settings');
      const given = env.AZURE_OPENAI_ENDPOINT || env.AZURE_OPENAI_BASE_URL || options.baseUrl || '';
      if (!URL.canParse(given))
        throw new UsageError('Set AZURE_OPENAI_ENDPOINT to an address such as https://NAME.openai.azure.com.');
      const url = new URL(given);
      const { pathname: path, searchParams: query } = url;
      const api = options.api ?? (/\/chat\/completions\/?$/.test(path) ? 'chat' : undefined);
      const version = env.AZURE_OPENAI_API_VERSION || options.apiVersion || query.get('api-version') || '';
      const dated = /^\d/.test(version) && !/\/openai\/(v1|responses)/.test(path) && api !== 'responses';
      const route = dated ? `deployments/${encodeURIComponent(deployment)}` : 'v1';
      url.pathname = `${path.replace(/\/openai(\/.*)?$|\/+$/, '')}/openai/${route}`;
      if (dated) query.set('api-version', version);
      else query.delete('api-version');
      const speaks = dated ? 'chat' : (api ?? 'responses');
      return { ...AZURE, baseUrl: url.href, apiKey: options.apiKey, api: speaks, capField: 'max_completion_tokens' };
    }
    scope.registry('providers').add({
      name: 'azure',
      keyVariable,
      endpoint: (caller) => hostOf(caller, ''),
      stream: (request, caller) => caller.get('openai').stream(caller, hostOf(caller, request.model.name), request),
      describe: (name, caller) => caller.get('models').lookUp('azure', name),
    });
  },
});
