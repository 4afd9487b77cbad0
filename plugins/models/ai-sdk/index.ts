import { definePlugin, type Scope, UsageError } from 'tenon-agent/kernel';
import type { ModelObject } from 'tenon-agent/plugins/config';
import * as z from 'zod/mini';
import type { AiSdk } from './types.ts';

export type * from './types.ts';

const map = z.record(z.string(), z.unknown());
const packageOptions = z.object({
  /** The installed package of the provider that you call `*`. */
  package: z.string(),
  /** Which `create…` function to use, if the package has several. */
  factory: z.optional(z.string()),
  /** Passed to that function. */
  settings: z.optional(map),
  /** Sent with each request. */
  providerOptions: z.optional(z.record(z.string(), map)),
});

/** Where the catalogue lists the models of a package, by how the name of its provider starts. */
const CATALOGUES = [
  [/^amazon-bedrock/, 'amazon-bedrock'],
  [/^google\.vertex/, 'google-vertex'],
  [/^(google\.)?vertex\.anthropic/i, 'anthropic'],
  [/^xai/, 'x-ai'],
] as const;

const catalogueOf = (provider: string): string =>
  CATALOGUES.find(([start]) => start.test(provider))?.[1] ?? provider.replace(/\..*/, '');

const stream: AiSdk['stream'] = async (...args) => (await import('./packages.ts')).streamFromPackage(...args);

function objectFor(scope: Scope, name: string): ModelObject {
  const given = scope.registry('modelObjects').get(`ai-sdk/${name}`);
  if (given) return given.model;
  throw new UsageError(
    `ai-sdk/${name} stands for a model that a program passed in, and this one has not. Name another.`,
  );
}

/** Runs the language models of the AI SDK, whether they are given as objects or by the name of their package. */
export default definePlugin({
  name: 'ai-sdk',
  tenants: true,
  takesModelObjects: true,
  options: z.record(z.string().check(z.regex(/^[\w.-]+$/)), packageOptions),
  needs: ['wire', 'models'],
  needsLater: ['claude', 'peers'],
  uses: ['config', 'launch'],
  provides: ['aiSdk'],
  setup(scope, packages) {
    scope.provide('aiSdk', { stream });
    scope.registry('providers').add({
      name: 'ai-sdk',
      async stream(request, caller) {
        const model = objectFor(caller, request.model.name);
        return (await import('./stream.ts')).stream(caller, request, () => model);
      },
      describe(name, caller) {
        const { provider, modelId } = objectFor(caller, name);
        return caller.get('models').lookUp(catalogueOf(provider), modelId);
      },
    });
    for (const [name, { package: specifier, settings = {}, ...rest }] of Object.entries(packages)) {
      if (Object.values(scope.find('launch')?.catalog ?? {}).some(({ adds }) => adds.providers?.includes(name)))
        throw new UsageError(`plugins.ai-sdk.${name}: a built-in provider has that name. Choose another.`);
      let exports: unknown;
      scope.registry('providers').add({
        name,
        // At another address, a model of the same name may have another price.
        describe: (model, caller) =>
          settings.baseURL
            ? undefined
            : caller.get('models').lookUp(catalogueOf(specifier.replace('@ai-sdk/', '')), model),
        async stream(request, caller) {
          exports ??= await (await import('./packages.ts')).importPackage(scope, name, specifier);
          return stream(caller, { ...rest, settings, from: { exports } }, request);
        },
      });
    }
  },
});
