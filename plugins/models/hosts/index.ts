import { definePlugin, type Scope, UsageError } from 'tenon-agent/kernel';
import type { Host } from 'tenon-agent/plugins/openai';
import * as z from 'zod/mini';
import { HOSTS } from './table.ts';

const hostOptions = z.partial(
  z.object({
    /** The API's address. */
    baseUrl: z.string(),
    /** The key. */
    apiKey: z.string(),
    /** The environment variable that holds the key. */
    keyVariable: z.string(),
    /** The header that carries the key. */
    keyHeader: z.string(),
    /** Added to each request. */
    headers: z.record(z.string(), z.string()),
    /** Chat Completions, or the Responses API. */
    api: z.enum(['chat', 'responses']),
    /** The field that carries the output limit. */
    capField: z.enum(['max_tokens', 'max_completion_tokens']),
    /** The field that carries the thinking level. */
    thinkingField: z.enum(['reasoning_effort', 'reasoning', 'reasoning.enabled', 'thinking', 'none']),
    /** Whether earlier reasoning is sent back. `own` sends it to the model that wrote it. */
    replay: z.enum(['own', 'always', 'never']),
    /** `key` sends `prompt_cache_key`, and `markers` sends Claude's `cache_control`. */
    caching: z.enum(['key', 'markers']),
    /** Fields to leave out of the request. */
    omit: z.array(z.string()),
    /** Fields to add to the request. */
    body: z.record(z.string(), z.unknown()),
    /** `false` sends a placeholder for each image. */
    images: z.boolean(),
    /** Reads windows, prices and abilities from the host's list of models. */
    describes: z.boolean(),
    /** For a host that refuses a user's message after a tool's. */
    alternates: z.boolean(),
    /** For a host that refuses long call ids. */
    shortIds: z.boolean(),
    /** For a host that refuses `$ref`. */
    plainSchemas: z.boolean(),
  }),
);

/** Hosts and local servers that speak OpenAI's API. */
export default definePlugin({
  name: 'hosts',
  tenants: true,
  options: z.record(z.string().check(z.regex(/^[\w.-]+$/)), hostOptions),
  needs: ['openai', 'settings'],
  setup(scope, configured) {
    for (const provider of Object.keys({ ...HOSTS, ...configured })) {
      const prefix = provider.toUpperCase().replace(/\W/g, '_');
      const given = { keyVariable: `${prefix}_API_KEY`, ...HOSTS[provider], ...configured[provider] };
      function hostOf(caller: Scope): Host {
        const baseUrl = caller.get('settings').env[`${prefix}_BASE_URL`] || given.baseUrl;
        if (baseUrl) return { ...given, provider, baseUrl };
        throw new UsageError(`The host ${provider} has no address. Set plugins.hosts.${provider}.baseUrl.`);
      }
      scope.registry('providers').add({
        name: provider,
        keyVariable: given.keyVariable,
        endpoint: hostOf,
        stream: (request, caller) => caller.get('openai').stream(caller, hostOf(caller), request),
        describe: (name, caller) =>
          given.catalogue || given.describes ? caller.get('openai').describe(caller, hostOf(caller), name) : undefined,
        list: (caller) => caller.get('openai').list(caller, hostOf(caller)),
      });
    }
  },
});
