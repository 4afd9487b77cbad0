import { type Scope, UsageError } from 'tenon-agent/kernel';
import { asMap } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/config';
import * as z from 'zod/mini';
import { DEFAULT_MODEL, isOn } from './hosts.ts';
import type { JevOptions, JevRequest } from './types.ts';

type Chosen = Pick<JevOptions, 'model' | 'baseUrl'>;

const OFF = 'No decision model is set, so rules decide. To set one, run: tenon jev set';
const PROBE: JevRequest = {
  state: 'Two and two make four.',
  questions: { q0: { type: 'noul', instructions: 'Is this true?' } },
};

async function probe(scope: Scope, options: JevOptions): Promise<{ model?: string; ms: number }> {
  if (!isOn(options)) throw new UsageError(OFF);
  const began = Date.now();
  const answers = await (await import('./ask.ts')).ask(scope, PROBE, options);
  if (typeof answers.q0?.noul !== 'number')
    throw new Error(`${options.model} replied, but not with a typed answer. Choose another with: tenon jev set`);
  return { model: options.model, ms: Date.now() - began };
}

/** `choose` puts a change into effect for the rest of this process. */
export function addCommands(scope: Scope, options: JevOptions, choose: (chosen: Chosen) => void): void {
  scope.commands.add({
    name: 'jev',
    description: 'Show the decision model',
    run: (_, { scope }) => ({
      ...options,
      on: isOn(options),
      source: scope.find('config')?.sourceOf(['plugins', 'jev', 'model']),
    }),
    show: ({ on, model, baseUrl, source, loosen }) =>
      on
        ? `${model}${baseUrl ? ` at ${baseUrl}` : ''}${source ? `, from ${source}` : ''}\nIt may ${loosen ? 'tighten and loosen' : 'only tighten'} permissions.`
        : OFF,
  });
  scope.commands.add({
    name: 'jev set',
    description: 'Choose the decision model, for all your sessions',
    savesConfig: true,
    input: z.object({
      model: z._default(z.string(), DEFAULT_MODEL),
      baseUrl: z.optional(z.url({ protocol: /^https?$/ }).check(z.describe("the System One host's address"))),
    }),
    args: ['model'],
    async run({ model: named, baseUrl }, { scope }) {
      const { id: model } = await scope.get('models').resolve(scope, named);
      const config = scope.get('config');
      const file = await config.save('user', ['plugins', 'jev'], (current) => {
        const { baseUrl: _, ...kept } = asMap(current);
        return { ...kept, model, ...(baseUrl && { baseUrl }) };
      });
      choose({ model, baseUrl });
      return { model, baseUrl, file };
    },
    show: ({ model, file }) => `Saved ${model} in ${file}.\nTry: tenon jev test`,
  });
  scope.commands.add({
    name: 'jev test',
    description: 'Ask the decision model one question',
    run: (_, { scope }) => probe(scope, options),
    show: ({ model, ms }) => `${model} answered in ${ms} ms.`,
  });
  scope.commands.add({
    name: 'jev reset',
    description: 'Forget the decision model',
    savesConfig: true,
    async run(_, { scope }) {
      const file = await scope.get('config').save('user', ['plugins', 'jev'], () => undefined);
      choose({ model: undefined, baseUrl: undefined });
      return { file };
    },
    show: ({ file }) => `${file} names no decision model now.`,
  });
}
