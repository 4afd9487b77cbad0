import { definePlugin } from 'tenon-agent/kernel';
import * as z from 'zod/mini';
import { complete } from './complete.ts';
import { credential } from './credential.ts';
import { isForChat, RECOMMENDED, rank } from './recommended.ts';
import { providers, resolve } from './resolve.ts';
import { objection, substituted } from './route.ts';
import { LEVELS } from './thinking.ts';
import { tokens } from './tokens.ts';
import type { Experience } from './types.ts';
import { usageOf } from './usage.ts';

export type * from './hooks.ts';
export type * from './messages.ts';
export type * from './types.ts';

const count = z.optional(z.int().check(z.positive()));
const dollars = z.number().check(z.nonnegative());
const cached = z.optional(dollars);
const level = z.enum(LEVELS);
const traits = z.object({
  contextWindow: count,
  maxTokens: count,
  temperature: z.optional(z.number()),
  thinking: z.optional(level),
  thinkingLevels: z.optional(z.array(level)),
  cache: z.optional(z.enum(['none', 'short', 'long'])),
  timeout: z.optional(z.number().check(z.positive(), z.lte(86_400))),
  retryFor: z.optional(z.number().check(z.nonnegative())),
  images: z.optional(z.boolean()),
  pdf: z.optional(z.boolean()),
  maxImages: count,
  toolCalling: z.optional(z.boolean()),
  structuredOutput: z.optional(z.boolean()),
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
