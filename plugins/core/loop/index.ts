import { definePlugin, Stage } from 'tenon-agent/kernel';
import type { Session } from 'tenon-agent/plugins/sessions';
import * as z from 'zod/mini';
import { Budget } from './budget.ts';
import { type Inbox, run } from './run.ts';
import { restored } from './saved.ts';

export type * from './hooks.ts';
export type * from './tool-names.ts';
export type * from './types.ts';

/** After whatever answers by itself, and before a person or a program is asked. */
const JUST_BEFORE_ASKING = -0.5;

/** The agent loop: asks the model and runs its tool calls until it answers. */
export default definePlugin({
  name: 'loop',
  tenants: true,
  options: z.object({
    maxTurns: z.optional(z.int().check(z.positive())),
    maxCost: z.optional(z.number().check(z.positive())),
    timeout: z.optional(z.number().check(z.positive())),
  }),
  flags: {
    maxTurns: ['--max-turns <count>', 'stop after this many requests to the model'],
    maxCost: ['--max-cost <dollars>', 'stop once this much is spent'],
    timeout: ['--timeout <seconds>', 'stop after this long'],
  },
  needs: ['settings', 'models', 'intake'],
  uses: ['session', 'launch', 'ui'],
  provides: ['loop'],
  setup(scope, limits) {
    scope.registry('onReload').add({ name: 'loop' });
    const lastRuns = new WeakMap<Session, Promise<unknown>>();
    const inboxes = new WeakMap<Session, Inbox>();

    // A plugin that manages the context answers first. This is the last resort.
    scope.on(
      'modelError',
      async ({ kind, purpose, model }, caller) => {
        const session = kind === 'overflow' && purpose === 'turn' ? caller.find('session') : undefined;
        return session && (await import('./overflow.ts')).makeRoom(session, model);
      },
      { stage: Stage.last },
    );

    // A question that was put outlasts a power cut. So must the start of its call, or it would be put again.
    scope.on(
      'approve',
      async (_, caller) => {
        const session = caller.find('session');
        const isAnybodyThere = caller.find('ui') || caller.registry('approvers').list().length > 0;
        if (!session || !isAnybodyThere) return;
        session.top.syncsCalls = true;
        await session.sync();
      },
      { stage: JUST_BEFORE_ASKING },
    );

    scope.provide('loop', {
      run(session, message, options = {}) {
        const inbox: Inbox = { open: true, messages: [] };
        if (!inboxes.get(session)?.open) inboxes.set(session, inbox);
        const start = () => {
          inboxes.set(session, inbox);
          const given = options.resume ? restored(session.transcript.open.saved, options) : options;
          // A limit that is given as undefined leaves the configured one in force.
          const { maxTurns = limits.maxTurns, maxCost = limits.maxCost, timeout = limits.timeout } = given;
          return run(session, message, { ...given, maxTurns, maxCost, timeout }, inbox);
        };
        // A run that cannot have its session takes no messages either.
        const held = () => session.during(start).finally(() => (inbox.open = false));
        const result = (lastRuns.get(session) ?? Promise.resolve()).then(held, held);
        lastRuns.set(session, result);
        return result;
      },
      async screen(caller, message, options) {
        const filters = caller.registry('messageFilters').list();
        if (!filters.some(({ input }) => input)) return undefined;
        return (await import('./screen.ts')).screen(caller, message, options);
      },
      async limited(caller, signal, work) {
        const budget = new Budget(caller, limits, signal);
        const value = await work(budget.signal).finally(() => budget.close());
        return { value, stopReason: budget.stopReason ?? 'done', usage: budget.usage };
      },
      inbox: (session) => inboxes.get(session)?.messages ?? [],
      steer(session, message) {
        const inbox = inboxes.get(session);
        if (inbox?.open) inbox.messages.push(message);
        return inbox?.open ?? false;
      },
    });
  },
});
