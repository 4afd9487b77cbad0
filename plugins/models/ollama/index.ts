import { definePlugin, type Scope } from 'tenon-agent/kernel';
import type { ModelTraits, ProviderError } from 'tenon-agent/plugins/models';
import type { Endpoint } from 'tenon-agent/plugins/wire';
import * as z from 'zod/mini';
import { chat } from './chat.ts';

/** Ollama's own default of 4,096 is too small to work in, and a model's full window may not fit in memory. */
const WINDOW = 32_768;
const REST_MS = 5 * 60_000;
const keyVariable = 'OLLAMA_API_KEY';

type ModelDetails = {
  model_info?: Record<string, unknown>;
  capabilities?: string[];
  parameters?: string;
  remote_host?: string;
};

/** OLLAMA_HOST is often just a host or a port, and sometimes the address that the server listens on. */
function rootOf(given: string): string {
  const root = given.trim().replace(/(\/(v1(\/chat\/completions)?|api(\/chat)?))?\/*$/, '');
  const full = root.includes('://')
    ? root
    : `http://${root.replace(/^(?=:|$)/, '127.0.0.1')}${/:\d+(\/|$)/.test(root) ? '' : ':11434'}`;
  return full.replace('//0.0.0.0', '//127.0.0.1');
}

/** Models served by Ollama. */
export default definePlugin({
  name: 'ollama',
  tenants: true,
  options: z.partial(
    z.object({
      /** The server's address. */
      baseUrl: z.string(),
      /** The key, if it needs one. */
      apiKey: z.string(),
    }),
  ),
  needs: ['wire', 'settings'],
  setup(scope, { baseUrl = '', apiKey }) {
    function endpointOf(caller: Scope): Endpoint {
      const { env } = caller.get('settings');
      return {
        provider: 'ollama',
        baseUrl: rootOf(env.OLLAMA_BASE_URL || env.OLLAMA_HOST || baseUrl),
        keyVariable,
        apiKey,
      };
    }

    /** What each server has said of each model. One that would not say is not asked again until `retryAt`. */
    const shown = new Map<string, { answer: ModelDetails; retryAt?: number }>();
    const keyOf = (caller: Scope, model: string): string => `${endpointOf(caller).baseUrl} ${model}`;

    /** A server that does not answer is reported by the request that follows. */
    async function show(caller: Scope, model: string): Promise<ModelDetails> {
      const key = keyOf(caller, model);
      let known = shown.get(key);
      if (!known || Date.now() >= (known.retryAt ?? Number.POSITIVE_INFINITY)) {
        const asked = caller.get('wire').ask<ModelDetails>(caller, endpointOf(caller), '/api/show', { model });
        known = await asked.then(
          (answer) => ({ answer: answer ?? {} }),
          () => ({ answer: {}, retryAt: Date.now() + REST_MS }),
        );
        shown.set(key, known);
      }
      return known.answer;
    }

    async function describe(name: string, caller: Scope): Promise<ModelTraits> {
      const { model_info = {}, parameters = '', remote_host } = await show(caller, name);
      const trained = Number(model_info[`${model_info['general.architecture']}.context_length`]) || undefined;
      if (remote_host || endpointOf(caller).baseUrl === 'https://ollama.com') return { contextWindow: trained };
      const chosen = Number(
        /^num_ctx\s+(\d+)/m.exec(parameters)?.[1] ?? caller.get('settings').env.OLLAMA_CONTEXT_LENGTH,
      );
      return {
        contextWindow: Math.min(chosen || WINDOW, trained ?? Number.POSITIVE_INFINITY),
        price: { input: 0, output: 0 },
      };
    }

    scope.registry('providers').add({
      name: 'ollama',
      describe,
      endpoint: endpointOf,
      async stream(request, caller) {
        const { capabilities } = await show(caller, request.model.name);
        return caller
          .get('wire')
          .exchange(caller, endpointOf(caller), request, chat(request, capabilities))
          .catch((error: ProviderError) => {
            // Whatever mends this, such as a pull or a start of the server, may mend that too.
            const key = keyOf(caller, request.model.name);
            if (shown.get(key)?.retryAt) shown.delete(key);
            if (error.status === 404) error.message += `\nTo get it, run: ollama pull ${request.model.name}`;
            throw error;
          });
      },
      async list(caller) {
        const { models } = await caller
          .get('wire')
          .ask<{ models: { name: string }[] }>(caller, endpointOf(caller), '/api/tags');
        return models.map(({ name }) => name);
      },
    });
  },
});
