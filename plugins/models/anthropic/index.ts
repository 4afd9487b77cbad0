import { definePlugin, type Scope } from 'tenon-agent/kernel';
import type { Model } from 'tenon-agent/plugins/models';
import type { Endpoint } from 'tenon-agent/plugins/wire';
import * as z from 'zod/mini';
import { describe, LIST_PATH, type ModelInfo } from './describe.ts';
import { type ClaudeLimits, limitsOf } from './limits.ts';

const OWN_URL = 'https://api.anthropic.com';
const keyVariable = 'ANTHROPIC_API_KEY';
const TOKEN_VARIABLE = 'ANTHROPIC_AUTH_TOKEN';

export type { ClaudeLimits };

declare module 'tenon-agent/kernel' {
  interface Services {
    /** Claude's limits, for other providers. `hasThought` says whether its signed reasoning is in the history. */
    claude: { limits(model: Model, hasThought: () => boolean): ClaudeLimits };
  }
}

/** Anthropic's Messages API. */
export default definePlugin({
  name: 'anthropic',
  tenants: true,
  options: z.partial(
    z.object({
      /** The API's address. */
      baseUrl: z.string(),
      /** The key. */
      apiKey: z.string(),
      /** Added to each request. */
      headers: z.record(z.string(), z.string()),
    }),
  ),
  needs: ['wire', 'models', 'settings'],
  provides: ['claude'],
  setup(scope, options) {
    scope.provide('claude', { limits: limitsOf });
    function endpointOf(caller: Scope): Endpoint {
      const { env, keys } = caller.get('settings');
      const given = env.ANTHROPIC_BASE_URL || options.baseUrl || OWN_URL;
      const root = given.trim().replace(/(\/v1(\/messages)?)?\/*$/, '');
      // With both set, the key is taken to be for Anthropic itself, and the token for a gateway.
      const hasKey = keys.anthropic || (root === OWN_URL && (env[keyVariable]?.trim() || options.apiKey));
      const bearer = !hasKey && env[TOKEN_VARIABLE]?.trim();
      return {
        provider: 'anthropic',
        baseUrl: `${root}/v1`,
        needsKey: root === OWN_URL,
        keyVariable: bearer ? TOKEN_VARIABLE : keyVariable,
        keyHeader: bearer ? undefined : 'x-api-key',
        apiKey: options.apiKey,
        headers: { 'anthropic-version': '2023-06-01', ...options.headers },
      };
    }
    let adapter: Promise<typeof import('./messages.ts')> | undefined;
    scope.registry('providers').add({
      name: 'anthropic',
      keyVariable,
      endpoint: endpointOf,
      async stream(request, caller) {
        adapter ??= import('./messages.ts');
        return (await adapter).stream(caller, endpointOf(caller), request);
      },
      describe: (name, caller) => describe(caller, endpointOf(caller), name),
      async list(caller) {
        const wire = caller.get('wire');
        const { data } = await wire.ask<{ data: ModelInfo[] }>(caller, endpointOf(caller), LIST_PATH);
        return data.map(({ id }) => id);
      },
    });
  },
});
