import type { Scope } from 'tenon-agent/kernel';
import { oneLine } from 'tenon-agent/lib';
import type { Thinking } from 'tenon-agent/plugins/config';
import { kindOf, tellable } from './failures.ts';
import { hasFile, hasImage } from './fit.ts';
import { leaveOut, placeOf } from './leave-out.ts';
import type { Message } from './messages.ts';
import type { Attempt, Experience, LeftOut, ProviderError, ProviderRequest, Reply } from './types.ts';

const ABOUT = {
  schema: /schema|response[ _]?(format|mime)|output_config|text\.format|structured.output|json mode|grammar/i,
  images: /\bimage|\bvision|multi-?modal|content must be a string/i,
  files: /\bpdf|\bdocument|\b(input_)?file/i,
  reasoning: /signature|thinking. block|encrypted|reasoning[ ._']+(item|content|details)|\brs_\w/i,
  content: /content[ _](filter|management|policy)|data_inspection|inappropriate content|Content Exists Risk|flagged/i,
  level:
    /effort|thinking\.type|reasoning\.enabled|reasoning is mandatory|(support|enable|disable)\w* (thinking|reasoning)/i,
};
/** The statuses that say the request itself is at fault. An error inside a stream has the status 0. */
const REFUSED = [0, 400, 403, 413, 415, 422];
const NEARER: Partial<Record<Thinking, Thinking>> = { off: 'low', minimal: 'low', medium: 'high', xhigh: 'high' };

/** A change that may get a request past its host. `what` names it for the user. */
type Remedy = { about: keyof typeof ABOUT; what: string; leftOut?: LeftOut; level?: Thinking };
type RefusedRequest = { request: ProviderRequest; error: unknown; send: Attempt; experience: Experience };

/** Every remedy that would change this request, with the one that loses least first. */
function remediesFor(request: ProviderRequest): Remedy[] {
  const { messages, model } = request;
  const answered = messages.findLastIndex(({ type }) => type === 'assistant');
  const typed = messages.findLastIndex((message) => message.type === 'user' && !('note' in message));
  const places = (test: (message: Message, at: number) => unknown): number[] =>
    messages.flatMap((message, at) => (test(message, at) ? placeOf(request, message, at) || [] : []));
  const seenImage = places((message, at) => at < answered && hasImage(message)).at(-1);
  const newImage = places((message, at) => at > answered && hasImage(message)).at(-1);
  const filesUpTo = places(hasFile).at(-1);
  const reasoningUpTo = places((message) => message.type === 'assistant' && message.native).at(-1);
  // The user's latest words stay: to answer without them would be to answer something else.
  const contentOf = places((message, at) => at > answered && at !== typed && !('note' in message));
  const nearer = model.thinking && NEARER[model.thinking];
  const remedies: (Remedy | undefined | 0)[] = [
    request.output && { about: 'schema', what: 'its structured output' },
    reasoningUpTo && { about: 'reasoning', what: 'its earlier reasoning', leftOut: { reasoningUpTo } },
    filesUpTo && { about: 'files', what: 'the PDFs, and with their text', leftOut: { filesUpTo } },
    seenImage && { about: 'images', what: 'the earlier images', leftOut: { imagesUpTo: seenImage } },
    newImage && { about: 'images', what: 'the images', leftOut: { imagesUpTo: newImage } },
    contentOf.length && { about: 'content', what: 'what its filter refuses', leftOut: { contentOf } },
    nearer && { about: 'level', what: `the thinking level "${model.thinking}", and with "${nearer}"`, level: nearer },
    model.thinking && { about: 'level', what: 'a thinking level' },
  ];
  return remedies.filter((remedy) => typeof remedy === 'object');
}

const names = ({ code, message }: ProviderError, about: Remedy['about']): boolean =>
  ABOUT[about].test(`${code} ${message}`);

/** Whether the host may have refused something that the request holds. */
function isRefusal(error: ProviderError): boolean {
  const { status, badReply } = error;
  if (badReply || status === undefined) return false;
  // llama.cpp refuses an image with a 500, and OpenRouter with a 404.
  if (status === 404 || status === 500) return names(error, 'images') || names(error, 'files');
  return status === 413 || (REFUSED.includes(status) && kindOf(error) === 'other');
}

/** The remedies that the host's words point to. If they point to none, those that lose nothing for good are tried. */
function worthTrying(request: ProviderRequest, error: ProviderError): Remedy[] {
  if (!isRefusal(error)) return [];
  const remedies = remediesFor(request);
  const named = remedies.filter(({ about }) => names(error, about));
  const guessed = error.status === 413 ? ['files', 'images'] : ['schema', 'reasoning', 'files', 'images'];
  return named.length > 0 ? named : remedies.filter(({ about }) => guessed.includes(about));
}

function remedied(request: ProviderRequest, { about, leftOut, level }: Remedy): ProviderRequest {
  if (about === 'schema') return { ...request, output: undefined };
  return leftOut ? leaveOut(request, leftOut) : { ...request, model: { ...request.model, thinking: level } };
}

async function remember(
  scope: Scope,
  { request, experience }: RefusedRequest,
  { about, leftOut, level }: Remedy,
): Promise<void> {
  const { id, thinking } = request.model;
  if (about === 'schema') return void experience.schemaless.add(id);
  if (!leftOut) return void experience.levels.set(`${id} ${thinking}`, level);
  const session = request.purpose === 'turn' ? scope.find('session') : undefined;
  const models = session?.last('left_out')?.models ?? {};
  const contentOf = [...(models[id]?.contentOf ?? []), ...(leftOut.contentOf ?? [])];
  await session?.append({ type: 'left_out', models: { ...models, [id]: { ...models[id], ...leftOut, contentOf } } });
}

/** The reply to the first changed request that passes, and the remedies that it took. */
async function search(
  request: ProviderRequest,
  error: ProviderError,
  send: Attempt,
  applied: Remedy[],
): Promise<{ reply: Reply; remedies: Remedy[] } | undefined> {
  for (const remedy of worthTrying(request, error)) {
    if (applied.some(({ about }) => about === remedy.about)) continue;
    const [changed, remedies] = [remedied(request, remedy), [...applied, remedy]];
    try {
      return { reply: await send(changed), remedies };
    } catch (thrown) {
      const again = thrown as ProviderError;
      if (!isRefusal(again)) throw again;
      // A host names one fault at a time. If it no longer names this one, the remedy worked and there is another.
      const worked = names(error, remedy.about) && !names(again, remedy.about);
      const found = worked && (await search(changed, again, send, remedies));
      if (found) return found;
    }
  }
  return undefined;
}

/**
 * Looks for what a host refuses in a request, by sending it without one thing after another. A remedy is kept only if
 * the request then passes. If none helps, this throws the first refusal.
 */
export async function mend(scope: Scope, refusal: RefusedRequest): Promise<Reply> {
  const { request, send } = refusal;
  const error = refusal.error instanceof Error ? refusal.error : tellable(refusal.error);
  const found = await search(request, error, send, []);
  if (!found) throw error;
  for (const remedy of found.remedies) await remember(scope, refusal, remedy);
  const said = oneLine(tellable(error).message, 200);
  const without = found.remedies.map(({ what }) => what).join(', and without ');
  scope.warn(`${request.model.id} refused a request (${said}). Going on without ${without}.`);
  return found.reply;
}
