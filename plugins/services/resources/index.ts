import { definePlugin } from 'tenon-agent/kernel';
import { cache } from './cache.ts';
import { meets, noteEffects, turnContext, withdrawing } from './conditions.ts';
import { digest } from './digest.ts';
import { fields } from './fields.ts';
import { bases, files, folders, places, variables } from './find.ts';
import { decode, include, isTrusted, read, real } from './read.ts';
import { report, tellApart } from './report.ts';

export type * from './types.ts';

/** Finds and reads what users write for an agent: instructions, skills, commands, agents, personas and scripts. */
export default definePlugin({
  name: 'resources',
  tenants: true,
  needs: ['settings', 'state', 'intake'],
  uses: ['session', 'policy', 'trust', 'router', 'config'],
  provides: ['resources'],
  trustFiles: {
    onUse: ['.tenon', '.agents', '.claude', '.agent', '.pikaara', '.jiva', '.iosm'].flatMap((folder) =>
      ['skills', 'personas', 'agents', 'commands', 'scripts'].map((kind) => `${folder}/${kind}`),
    ),
  },
  setup(scope) {
    scope.provide('resources', {
      bases,
      places,
      folders,
      files,
      variables,
      real,
      isTrusted,
      decode,
      read,
      include,
      fields,
      cache,
      digest,
      report,
      tellApart,
      turnContext,
      meets,
      withdrawing,
      imports: async (...args) => (await import('./imports.ts')).imports(...args),
      shipped: async (kind) => (await import('./shipped.ts')).shipped(kind),
      programFor: async (file) => (await import('./program.ts')).programFor(file),
      parse: async (text) => (await import('./markdown.ts')).parse(text),
    });
    scope.on('event', (event, caller) => event.type === 'tool_call_end' && noteEffects(caller, event.outcome));
  },
});
