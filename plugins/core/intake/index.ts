import { type CallOptions, definePlugin, type Part, type Scope, Stage } from 'tenon-agent/kernel';
import * as z from 'zod/mini';
import { mentioned } from './mentions.ts';
import { ATTACH, bounded, imageFormat, imageOf, withSoundImages } from './parts.ts';

/** Checks the type and limits the size of content that enters a conversation from outside. */
export interface Intake {
  /** How many characters of a tool's result are kept. A tool that can page its output stays below it. */
  readonly maxResult: number;
  /** Reads the paths, and checks the parts. */
  attach(
    scope: Scope,
    attachments: readonly (string | Part)[],
    signal: AbortSignal,
    options?: CallOptions,
  ): Promise<Part[]>;
  /** The files that a text names as `@path` or `@"a path"`, and that are there. `warn` names the others. */
  mentioned(scope: Scope, text: string, options?: { warn?: boolean }): string[];
  /** Whether these bytes, or the first 16 of them, are of an image format that models read. */
  isImage(bytes: Buffer): boolean;
  /** Returns the image within providers' limits, with a note if it was scaled. Rejects if the image is truncated. */
  image(bytes: Buffer): Promise<Part[]>;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    intake: Intake;
    /** Reads a PDF as far as it is wanted. Each page's text starts with its number, and `pages` is how many there are. */
    pdf: { pages(bytes: Buffer, signal: AbortSignal): AsyncIterable<{ text: string; pages: number }> };
  }
}

const NESTED = 100;

const characters = (fallback: number) => z._default(z.int().check(z.gte(2000)), fallback);

/** Checks and bounds what tools bring into the conversation. */
export default definePlugin({
  name: 'intake',
  tenants: true,
  guard: true,
  options: z.object({
    /** The characters that are kept of a tool's result. */
    maxResult: characters(50_000),
    /** The characters that are kept of an attachment. */
    maxAttachment: characters(400_000),
  }),
  needs: ['settings'],
  uses: ['pdf'],
  provides: ['intake'],
  setup(scope, { maxResult, maxAttachment }) {
    scope.provide('intake', {
      maxResult,
      mentioned,
      isImage: (bytes) => imageFormat(bytes) !== undefined,
      image: imageOf,
      async attach(caller, attachments, signal, options) {
        const { attachFile, attachPart } = await import('./attach.ts');
        const parts: Part[] = [];
        for (const one of attachments) {
          const read =
            typeof one === 'string'
              ? attachFile(caller, one, { ...options, signal })
              : attachPart(caller, one, maxAttachment, signal);
          parts.push(...(await read));
        }
        return parts;
      },
    });

    // The user knows the file, and the result is that wrapped for the model.
    scope.registry('renderers').add({ name: ATTACH, show: ({ result }) => (result?.isError ? {} : { body: [] }) });

    // The size is bounded after other taps have added to the result.
    scope.on(
      'toolResult',
      async (result, call, caller) => {
        const hasImages = result.content.some(({ type }) => type !== 'text');
        const parts = hasImages ? await withSoundImages(result.content) : result.content;
        // A nested call's result reaches the model only through its parent's result, which is limited too, so it may be
        // larger.
        const max = call.parentId ? maxResult * NESTED : maxResult;
        if (call.id !== ATTACH)
          return {
            ...result,
            content: bounded(caller, parts, max, 'To see them, ask for less: a range, filter or page.'),
          };
        const content = bounded(caller, parts, maxAttachment, 'To see them, read the file from an offset.');
        if (content !== parts)
          caller.warn(`${call.effects[0]?.target} is over ${maxAttachment} characters, so its middle is cut.`);
        return { ...result, content };
      },
      { stage: Stage.late },
    );
  },
});
