/**
 * How much a model can be asked to reason, from the least to the most.
 *
 * @example
 * const input = z.object({ level: z.enum(THINKING_LEVELS) });
 */
export const THINKING_LEVELS = ['off', 'minimal', 'low', 'medium', 'high', 'xhigh'] as const;

/**
 * Whether the `model` in a file written for Claude Code names a tier, and no particular model.
 *
 * @example
 * isModelTier('sonnet'); // true
 */
export const isModelTier = (name: string): boolean => /^(inherit|default|haiku|sonnet|opus|fable)$/i.test(name);
