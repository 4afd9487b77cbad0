import type { Message } from './messages.ts';
import { withoutContent, withoutFiles, withoutImages, withoutReasoning } from './rewrite.ts';
import type { LeftOut, ProviderRequest } from './types.ts';

/** A message's place for `LeftOut`: the id of its entry in a turn, and its position in any other request. */
export function placeOf({ purpose }: ProviderRequest, message: Message, at: number): number {
  if (purpose !== 'turn') return at + 1;
  return 'id' in message && typeof message.id === 'number' ? message.id : Number.NaN;
}

/** The request without what its host refuses. The session keeps all of it, for any other model. */
export function leaveOut(
  request: ProviderRequest,
  { imagesUpTo = 0, filesUpTo = 0, reasoningUpTo = 0, contentOf = [] }: LeftOut,
): ProviderRequest {
  const messages = request.messages.map((message, at) => {
    const place = placeOf(request, message, at);
    if (message.type === 'assistant') return place <= reasoningUpTo ? withoutReasoning(message) : message;
    if (contentOf.includes(place)) return withoutContent(message);
    const kept = place <= filesUpTo ? withoutFiles(message) : message;
    return place <= imagesUpTo ? withoutImages(kept, 'the host refused a request that held it') : kept;
  });
  return { ...request, messages };
}
