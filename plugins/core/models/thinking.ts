import type { Thinking } from 'tenon-agent/plugins/config';
import type { Model } from './types.ts';

export const LEVELS = ['off', 'minimal', 'low', 'medium', 'high', 'xhigh'] as const;

/** The level that the model is set to if it takes that one, else the next one up, else its highest. */
export function levelFor({ thinking, thinkingLevels }: Model): Thinking | undefined {
  if (!thinking || !thinkingLevels) return thinking;
  const taken = LEVELS.filter((level) => thinkingLevels.includes(level));
  return taken.find((level) => LEVELS.indexOf(level) >= LEVELS.indexOf(thinking)) ?? taken.at(-1);
}
