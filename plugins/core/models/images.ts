import { imageMeta } from 'image-meta';
import type { ImagePart } from 'tenon-agent/kernel';
import type { Message } from './messages.ts';
import { withoutImages } from './rewrite.ts';
import type { Model } from './types.ts';

const LARGE_PIXELS = 2000;
/** The share of a request that images may take. The rest is for its text. */
const IMAGE_SHARE = 0.8;
const BLIND = 'you cannot see images';
const TOO_MANY = 'a request holds only so many. Fetch it again if you need it';

const large = new WeakMap<ImagePart, boolean>();

function isLarge(image: ImagePart): boolean {
  if (!large.has(image)) {
    try {
      const { width = 0, height = 0 } = imageMeta(Buffer.from(image.data, 'base64'));
      large.set(image, Math.max(width, height) > LARGE_PIXELS);
    } catch {
      large.set(image, false);
    }
  }
  return large.get(image) === true;
}

/** Whether these images stay within a share of each of the model's limits. */
function fit(images: readonly ImagePart[], model: Model, share: number): boolean {
  const {
    maxImages = Number.POSITIVE_INFINITY,
    maxImagesIfLarge = Number.POSITIVE_INFINITY,
    maxRequestBytes = Number.POSITIVE_INFINITY,
  } = model;
  if (images.length > maxImages * share) return false;
  if (images.length > maxImagesIfLarge * share && images.some(isLarge)) return false;
  return images.reduce((sum, { data }) => sum + data.length, 0) <= maxRequestBytes * IMAGE_SHARE * share;
}

const imagesIn = (message: Message): ImagePart[] =>
  message.type === 'assistant' ? [] : message.content.filter((part) => part.type === 'image');

/**
 * How many of the oldest images must go. Each cut makes room for several more, out of those that the model has seen, so
 * that the start of the request stays the same, and cached, for some turns.
 */
function surplus(model: Model, messages: readonly Message[]): number {
  const kept: ImagePart[] = [];
  let [dropped, seen] = [0, 0];
  for (const message of messages) {
    if (message.type === 'assistant') seen = dropped + kept.length;
    const added = imagesIn(message);
    kept.push(...added);
    if (added.length === 0 || fit(kept, model, 1)) continue;
    for (; kept.length > 0 && !fit(kept, model, dropped < seen ? 0.5 : 1); dropped++) kept.shift();
  }
  return dropped;
}

/** The messages with a note in place of each image that the model cannot take. The same list if it takes them all. */
export function withinLimits(model: Model, messages: readonly Message[]): readonly Message[] {
  if (model.images === false) return messages.map((message) => withoutImages(message, BLIND));
  let left = surplus(model, messages);
  if (left === 0) return messages;
  return messages.map((message) => {
    const count = Math.min(left, imagesIn(message).length);
    left -= count;
    return withoutImages(message, TOO_MANY, count);
  });
}
