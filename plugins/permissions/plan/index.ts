import { definePlugin, type Scope } from 'tenon-agent/kernel';
import { mutates } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/driver';
import type {} from 'tenon-agent/plugins/permissions';
import type { Session } from 'tenon-agent/plugins/sessions';
import * as z from 'zod/mini';

/** Plan mode, for the calling session and all its sub-agents. */
export interface PlanMode {
  isOn(scope: Scope): boolean;
  /** For front ends, when a person asks for it. It takes effect at the next call. A sub-agent's scope cannot. */
  set(scope: Scope, on: boolean): Promise<void>;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    plan: PlanMode;
  }
}

declare module 'tenon-agent/plugins/sessions' {
  interface Entries {
    plan: { on: boolean };
  }
}

const ON =
  'Plan mode is on: you can only read. Explore, then answer with a concrete plan and stop. You may act once the user approves it.';
const OFF = 'Plan mode is off: you may make changes.';

function planMode(atStart: boolean): PlanMode & { record(scope: Scope): Promise<void> } {
  /** The sessions switched since they were opened. Until then, the option beats what their log says. */
  const switched = new WeakSet<Session>();
  const logged = (session: Session | undefined): boolean => session?.last('plan')?.on ?? false;
  const forced = (session: Session | undefined): boolean => atStart && !(session && switched.has(session));

  async function write(session: Session, on: boolean): Promise<void> {
    if (logged(session) !== on) await session.append({ type: 'plan', on });
    switched.add(session);
  }

  return {
    isOn(scope) {
      const top = scope.find('session')?.top;
      return forced(top) || logged(top);
    },
    async set(scope, on) {
      const session = scope.get('session');
      if (session.top !== session) throw new Error('A sub-agent cannot switch plan mode.');
      await write(session, on);
    },
    async record(scope) {
      const { top } = scope.get('session');
      if (forced(top)) await write(top, true);
    },
  };
}

/** Keeps the agent to reading until a person has approved its plan. */
export default definePlugin({
  name: 'plan',
  tenants: true,
  guard: true,
  options: z.object({ on: z.optional(z.boolean()) }),
  flags: { on: ['--plan', 'only read, until you have approved a plan'] },
  needsLater: ['sessions'],
  uses: ['session', 'ui'],
  provides: ['plan'],
  setup(scope, { on = false }) {
    const { record, ...plan } = planMode(on);
    scope.provide('plan', plan);
    scope.registry('readOnlyModes').add({ name: 'plan', isOn: plan.isOn });
    if (on) scope.on('start', (_, caller) => record(caller));

    scope.on('permission', ({ effects }, caller) => {
      const change = effects.find(mutates);
      if (!change || !plan.isOn(caller)) return undefined;
      const what = change.kind === 'write' ? `this writes ${change.target}` : `"${change.target}" may change things`;
      return { vote: 'deny', reason: `plan mode only reads, and ${what}. Put it in your plan instead.` };
    });
    scope.on('context', (notes, _, caller) => {
      if (plan.isOn(caller)) return [...notes, { key: 'plan', text: ON }];
      return caller.find('session')?.transcript.notes.has('plan') ? [...notes, { key: 'plan', text: OFF }] : undefined;
    });
    scope.on('stop', async (reply, { signal }, caller) =>
      plan.isOn(caller) ? (await import('./review.ts')).review(reply.text, caller, signal) : undefined,
    );

    scope.registry('statusItems').add({
      name: 'plan',
      show: (caller) => (plan.isOn(caller) ? { text: 'plan mode', tone: 'accent' } : undefined),
    });
    scope.registry('keys').add({ name: 'shift+tab', description: 'switch plan mode', command: 'plan', quiet: true });
    scope.commands.add({
      name: 'plan',
      description: 'Switch plan mode, in this or the last session',
      input: z.object({ state: z.optional(z.enum(['on', 'off'])), session: z.optional(z.string()) }),
      args: ['state'],
      run: async (input, { scope }) => (await import('./review.ts')).switchPlan(input, scope),
      show: ({ on, session }) => `Plan mode is ${on ? 'on' : 'off'} in session ${session}.`,
    });
  },
});
