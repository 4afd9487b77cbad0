import { definePlugin, Stage } from 'tenon-agent/kernel';
import type { Message } from 'tenon-agent/plugins/models';
import * as z from 'zod/mini';
import type { Describer } from './describer.ts';

const SEEING = /(^|[/.])(claude-|gpt-(4o|4\.|[5-9])|gemini-)|vision|llava|pixtral|\bvl\b/i;

const hasImage = (message: Message): boolean =>
  message.type !== 'assistant' && message.content.some(({ type }) => type === 'image');

declare module 'tenon-agent/plugins/sessions' {
  interface Entries {
    /** What a model that cannot see is told of the image with this SHA-256. */
    image_description: { digest: string; text: string };
  }
}

/** Has a second model describe images for one that cannot see. */
export default definePlugin({
  name: 'vision',
  tenants: true,
  options: z.object({
    /** The model that describes images. */
    model: z._default(z.string(), 'helper'),
  }),
  needs: ['models'],
  menu: [{ option: 'model', label: 'describes images to a model that cannot see' }],
  uses: ['session'],
  setup(scope, { model }) {
    let describer: Promise<Describer> | undefined;
    scope.registry('modelWrappers').add({
      name: 'vision',
      // Outermost, so that other wrappers see the words that the model will get.
      stage: Stage.early,
      async wrap(request, next, caller) {
        const { id, name, images = SEEING.test(name) } = request.model;
        if (images || request.purpose === 'vision' || !request.messages.some(hasImage)) return next(request);
        if ((await caller.get('models').resolve(caller, model)).id === id) return next(request);
        describer ??= import('./describer.ts').then(({ Describer }) => new Describer(model));
        const messages: Message[] = [];
        for (const message of request.messages)
          messages.push(hasImage(message) ? await (await describer).inWords(message, caller, request.signal) : message);
        return next({ ...request, messages });
      },
    });
  },
});
