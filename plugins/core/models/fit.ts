import type { Scope } from 'tenon-agent/kernel';
import type { Message } from './messages.ts';
import { levelFor } from './thinking.ts';
import type { Experience, Model, ProviderRequest } from './types.ts';

export const hasImage = (message: Message): boolean =>
  message.type !== 'assistant' && message.content.some(({ type }) => type === 'image');

export const hasFile = (message: Message): boolean =>
  message.type === 'user' && message.content.some(({ type }) => type === 'file');

const TAKES_PDFS = /(^|[/.])(gpt-(4o|4\.|[5-9])|o[3-9]\b|claude-|gemini-)/i;

function warnOnce(scope: Scope, { warnings }: Experience, warning: string): void {
  if (!warnings.has(warning)) scope.warn(warning);
  warnings.add(warning);
}

/** The model with only the settings that it takes. */
export function fitSettings(scope: Scope, model: Model, experience: Experience): Model {
  const listed = levelFor(model);
  const learned = `${model.id} ${listed}`;
  const thinking = experience.levels.has(learned) ? experience.levels.get(learned) : listed;
  if (listed !== model.thinking && (listed || model.thinking !== 'off')) {
    const instead = listed ? `it gets "${listed}"` : 'that is left out';
    warnOnce(scope, experience, `${model.id} has no thinking level "${model.thinking}", so ${instead}.`);
  }
  const maxTokens = model.maxTokens && Math.min(model.maxTokens, model.maxOutput ?? model.maxTokens);
  return thinking === model.thinking && maxTokens === model.maxTokens ? model : { ...model, thinking, maxTokens };
}

/** The request with the text of each PDF in its place, if the model takes no PDFs. */
export async function fitFiles(
  scope: Scope,
  request: ProviderRequest,
  experience: Experience,
): Promise<ProviderRequest> {
  const { model, messages } = request;
  if (!messages.some(hasFile) || (model.pdf ?? (model.images !== false && TAKES_PDFS.test(model.name)))) return request;
  warnOnce(scope, experience, `${model.id} takes no PDFs, so it is sent only their text.`);
  return { ...request, messages: messages.map((await import('./rewrite.ts')).withoutFiles) };
}

/** The request with only the images that its model takes. */
export async function fitImages(
  scope: Scope,
  request: ProviderRequest,
  experience: Experience,
): Promise<ProviderRequest> {
  const { model, messages } = request;
  if (!messages.some(hasImage)) return request;
  const fitted = (await import('./images.ts')).withinLimits(model, messages);
  if (fitted === messages) return request;
  const warning =
    model.images === false
      ? `${model.id} cannot see images, so they are left out. The vision plugin can have them described.`
      : `The conversation has more images than ${model.id} takes, so the oldest are left out.`;
  warnOnce(scope, experience, warning);
  return { ...request, messages: fitted };
}
