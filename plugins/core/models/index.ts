import { definePlugin } from 'tenon-agent/kernel';
import { THINKING_LEVELS } from 'tenon-agent/lib';
import * as z from 'zod/mini';
import { complete } from './complete.ts';
import { credential } from './credential.ts';
import { isForChat, RECOMMENDED, rank } from './recommended.ts';
import { providers, resolve } from './resolve.ts';
import { objection, substituted } from './route.ts';
import { tokens } from './tokens.ts';
import type { Experience } from './types.ts';
import { usageOf } from './usage.ts';

export type * from './hooks.ts';
export type * from './messages.ts';
export type * from './types.ts';

const count = z.optional(z.int().check(z.positive()));
const dollars = z.number().check(z.nonnegative());
const cached = z.optional(dollars);
const level = z.enum(THINKING_LEVELS);
const traits = z.object({
  /** The tokens that fit in its window. `*` is a model's id, or a pattern such as `ollama/*`. */
  contextWindow: count,
  /** The most tokens in a reply. */
  maxTokens: count,
  /** The sampling temperature. */
  temperature: z.optional(z.number()),
  /** How hard it thinks. */
  thinking: z.optional(level),
  /** The levels that it has. */
  thinkingLevels: z.optional(z.array(level)),
  /** How long the host keeps the prompt cached. */
  cache: z.optional(z.enum(['none', 'short', 'long'])),
  /** Seconds that the host may be silent. Default: 600. */
  timeout: z.optional(z.number().check(z.positive(), z.lte(86_400))),
  /** Seconds for which a failed request is tried again. */
  retryFor: z.optional(z.number().check(z.nonnegative())),
  /** Whether it takes images. */
  images: z.optional(z.boolean()),
  /** Whether it gets a PDF as a file, and not as text. */
  pdf: z.optional(z.boolean()),
  /** The most images in a request. The oldest are left out. */
  maxImages: count,
  /** Whether its host takes tools and returns calls. */
  toolCalling: z.optional(z.boolean()),
  /** Whether an answer's schema is sent as the host's structured output. */
  structuredOutput: z.optional(z.boolean()),
  /** US dollars for a million tokens. `input` and `output` are required. */
  price: z.optional(
    z.object({ input: dollars, output: dollars, cacheRead: cached, cacheWrite: cached, cacheWriteLong: cached }),
  ),
});

/** Resolves model names, and is the one door for calls to a model. */
export default definePlugin({
  name: 'models',
  tenants: true,
  options: z.record(z.string(), traits),
  harmless: ['*.contextWindow', '*.maxTokens', '*.temperature', '*.thinking'],
  needs: ['settings'],
  uses: ['credentials', 'launch', 'patience', 'runOptions', 'session'],
  provides: ['models'],
  setup(scope, configured) {
    const experience: Experience = {
      reached: new Set(),
      levels: new Map(),
      schemaless: new Set(),
      warnings: new Set(),
    };
    scope.provide('models', {
      complete: (caller, request) => complete(caller, request, experience),
      credential,
      objection,
      providers,
      tokens,
      rank,
      isForChat,
      recommended: RECOMMENDED,
      resolve: (caller, id) => resolve(caller, configured, id),
      async expected(caller, job) {
        const model = await resolve(caller, configured, job === 'helper' ? job : undefined);
        return substituted(caller, model, job);
      },
      cost: (model, usage) => usageOf(model, usage).cost,
      lookUp: async (host, name) => (await import('./catalogue.ts')).lookUp(host, name),
    });
  },
});
