import { definePlugin } from 'tenon-agent/kernel';
import { mutates } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/sessions';
import * as z from 'zod/mini';
import type { Adviser } from './adviser.ts';
import { addCommands } from './commands.ts';
import { isOn, providers } from './hosts.ts';

export type * from './types.ts';

/** Answers the agent's questions about itself with a decision model. It does nothing until it is given one. */
export default definePlugin({
  name: 'jev',
  tenants: true,
  guard: true,
  options: z.object({
    model: z.optional(z.string().check(z.trim())),
    /** Another address for a model that is not a chat model. */
    baseUrl: z.optional(z.string()),
    // The timeout stays under ten seconds, because a voter that takes that long counts as a denial.
    /** Seconds to wait for an answer, at most 8. */
    timeout: z._default(z.number().check(z.positive(), z.lte(8)), 4),
    /** An answer that is less sure is left to the rule. */
    confidence: z._default(z.number().check(z.gte(0), z.lte(1)), 0.6),
    /** The kinds of question that it answers. Default: all. */
    points: z.optional(z.array(z.string())),
    /** Whether it may allow calls. */
    loosen: z._default(z.boolean(), false),
  }),
  flags: { model: ['-j, --jev <provider/name>', 'the decision model, or off'] },
  needs: ['settings', 'models', 'wire'],
  env: { model: 'TENON_JEV' },
  uses: ['session', 'config', 'launch', 'policy'],
  setup(scope, configured) {
    const options = { ...configured };
    let adviser: Promise<Adviser> | undefined;
    const answers = (point: string): boolean => isOn(options) && (options.points?.includes(point) ?? true);

    for (const provider of providers(options)) scope.registry('providers').add(provider);
    addCommands(scope, options, (chosen) => {
      Object.assign(options, chosen);
      adviser = undefined;
    });

    const { points } = options;
    if (points) scope.on('start', async (_, caller) => (await import('./points.ts')).checkPoints(caller, points));

    scope.on('decide', async (question, caller) => {
      if (!answers(question.point)) return undefined;
      adviser ??= import('./adviser.ts').then(({ Adviser }) => new Adviser(options));
      return (await adviser).advise(caller, question);
    });

    scope.on('permission', async (call, caller) => {
      const runsOrSends = call.effects.some((one) => one.kind === 'net' || (one.kind !== 'write' && mutates(one)));
      if (!runsOrSends || !(answers('permission') || answers('security'))) return undefined;
      return (await import('./vote.ts')).vote(call, caller, options);
    });

    scope.registry('explainers').add({
      name: 'unadvised',
      explain: (entry) =>
        entry.type === 'unadvised'
          ? `${entry.model} left ${entry.points.join(', ')} to the rules: ${entry.reason}`
          : undefined,
    });
  },
});
