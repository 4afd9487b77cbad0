import { THINKING_LEVELS } from 'tenon-agent/lib';
import type { Thinking } from 'tenon-agent/plugins/config';
import type { Model } from './types.ts';

/** The level that the model is set to if it takes that one, else the next one up, else its highest. */
export function levelFor({ thinking, thinkingLevels }: Model): Thinking | undefined {
  if (!thinking || !thinkingLevels) return thinking;
  const taken = THINKING_LEVELS.filter((level) => thinkingLevels.includes(level));
  return taken.find((level) => THINKING_LEVELS.indexOf(level) >= THINKING_LEVELS.indexOf(thinking)) ?? taken.at(-1);
}
