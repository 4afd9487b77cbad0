import { definePlugin } from 'tenon-agent/kernel';
import * as z from 'zod/mini';
import { type LocalOptions, listModels, weightsFor } from './files.ts';
import type { Runtime } from './runtime.ts';

/** A model's full window may not fit in memory. */
const WINDOW = 16_384;

/** Runs a GGUF model in this process. */
export default definePlugin<LocalOptions>({
  name: 'local',
  tenants: true,
  options: z.partial(
    z.object({
      /** Where `local/default` is downloaded from. */
      url: z.string(),
      /** The hash that the download must have. */
      sha256: z.string(),
      /** `false` keeps to the processor. */
      gpu: z.boolean(),
      /** How many threads it uses. */
      threads: z.int(),
    }),
  ),
  needs: ['settings', 'state', 'http', 'peers'],
  uses: ['config', 'ui'],
  setup(scope, options) {
    let runtime: Promise<Runtime> | undefined;
    scope.registry('providers').add({
      name: 'local',
      describe: () => ({ contextWindow: WINDOW, price: { input: 0, output: 0 }, images: false }),
      list: async (caller) => listModels(caller, options),
      async stream(request, caller) {
        const file = await weightsFor(caller, request.model.name, options, request.signal);
        runtime ??= import('./runtime.ts').then(({ Runtime }) => new Runtime(options));
        return (await runtime).answer(caller, file, request);
      },
    });
    scope.onDispose(async () => (await runtime)?.close());
  },
});
