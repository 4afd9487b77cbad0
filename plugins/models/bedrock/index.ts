import { definePlugin, type Scope, UsageError } from 'tenon-agent/kernel';
import * as z from 'zod/mini';

const PACKAGE = { name: '@ai-sdk/amazon-bedrock', version: '4.0.186', neededBy: 'The bedrock provider' };
const keyVariable = 'AWS_BEARER_TOKEN_BEDROCK';
const baseUrlVariable = 'AWS_ENDPOINT_URL_BEDROCK_RUNTIME';
const NO_CREDENTIALS = `There are no credentials for bedrock. Set ${keyVariable}, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
For a profile, run: eval "$(aws configure export-credentials --format env)"`;

const map = z.record(z.string(), z.unknown());

/** The models on Amazon Bedrock, through its Converse API. */
export default definePlugin({
  name: 'bedrock',
  tenants: true,
  options: z.partial(
    z.object({
      /** Default: `$AWS_REGION`. */
      region: z.string(),
      /** The API's address. */
      baseUrl: z.string(),
      /** A bearer token. */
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
    function endpointOf(caller: Scope) {
      const { env } = caller.get('settings');
      const region = options.region || env.AWS_REGION || env.AWS_DEFAULT_REGION || '';
      if (!/^[a-z\d-]+$/.test(region))
        throw new UsageError('Set AWS_REGION, or plugins.bedrock.region, to a region such as us-east-1.');
      const baseUrl = env[baseUrlVariable] || options.baseUrl || `https://bedrock-runtime.${region}.amazonaws.com`;
      return { provider: 'bedrock', region, baseUrl, keyVariable, apiKey: options.apiKey, needsKey: true };
    }
    scope.registry('providers').add({
      name: 'bedrock',
      keyVariable,
      baseUrlVariable,
      endpoint: endpointOf,
      async describe(name, caller) {
        const { lookUp } = caller.get('models');
        // What Claude can do is the same everywhere, but its price on Bedrock is not known from that.
        const claude = /claude-.*?(?=(-v\d+(:\d+)?)?$)/.exec(name)?.[0];
        const known = await lookUp('amazon-bedrock', name);
        return known ?? (claude ? { ...(await lookUp('anthropic', claude)), price: undefined } : undefined);
      },
      async stream(request, caller) {
        const { env } = caller.get('settings');
        const endpoint = endpointOf(caller);
        const credential = await caller.get('models').credential(caller, endpoint);
        // Each setting is given, even if empty, or the package would take the process's own in its place.
        const settings: Record<string, unknown> = {
          accessKeyId: env.AWS_ACCESS_KEY_ID ?? '',
          secretAccessKey: env.AWS_SECRET_ACCESS_KEY ?? '',
          sessionToken: options.settings?.accessKeyId ? undefined : env.AWS_SESSION_TOKEN,
          ...options.settings,
          apiKey: credential?.key ?? '',
          region: endpoint.region,
          baseURL: endpoint.baseUrl,
        };
        if (!credential && !settings.credentialProvider && !(settings.accessKeyId && settings.secretAccessKey))
          throw new UsageError(NO_CREDENTIALS);
        const providerOptions = { bedrock: options.providerOptions ?? {} };
        return (await caller.load('aiSdk')).stream(caller, { from: PACKAGE, settings, providerOptions }, request);
      },
    });
  },
});
