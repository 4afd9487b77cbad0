import { definePlugin, type Scope, UsageError } from 'tenon-agent/kernel';
import { shorten } from 'tenon-agent/lib';
import * as z from 'zod/mini';
import { Catalogue } from './catalogue.ts';
import { allowed, type SkillChoice, TOOL } from './choice.ts';
import { isBundleName } from './names.ts';
import { survey, surveyFor } from './survey.ts';
import type { Skill, SkillScan } from './types.ts';

export type * from './types.ts';

const KEY = 'skills';

function usable(scope: Scope, { skills, problems }: SkillScan): Skill[] {
  scope.get('resources').report(scope, problems);
  return skills;
}

/** `/name` of a skill that is turned off says so, unless a command has that name. */
const refusing = (skill: Skill): Skill => ({
  ...skill,
  shipped: true,
  open() {
    throw new UsageError(`The skill "${skill.name}" is turned off. To use it, run: tenon skill enable ${skill.name}`);
  },
});

function permitted(scope: Scope): boolean {
  const listed = scope.get('settings').tools?.some((name) => name === '*' || name.toLowerCase() === TOOL) ?? true;
  return listed && scope.find('policy')?.judge({ name: TOOL, input: {}, effects: [] }, scope).vote !== 'deny';
}

/** Returns undefined if there is no skill for the model to load, or it may not use the tool. */
async function catalogueOf(scope: Scope, choice: SkillChoice): Promise<Catalogue | undefined> {
  const found = usable(scope, await survey(scope, choice, false));
  const skills = allowed(
    scope,
    found.filter(({ forModel }) => forModel),
  );
  // Descriptions come from a cache, so the router may not have seen their files being read.
  await scope.find('router')?.noteRead(
    scope,
    skills.map(({ place: { path } }) => (isBundleName(path) ? path : `${path}/SKILL.md`)),
  );
  return skills.length > 0 && permitted(scope) ? new Catalogue(skills) : undefined;
}

/** Skills in three levels: a description in the prompt, a body on request, and files to read or run. */
export default definePlugin({
  name: 'skills',
  tenants: true,
  options: z.object({
    off: z._default(z.array(z.string()), []).check(z.describe('Skills that are turned off')),
    only: z.optional(z.array(z.string()).check(z.describe('The only skills that are on'))),
  }),
  harmless: ['off', 'only'],
  additive: ['off'],
  needs: ['settings', 'state', 'config', 'resources', 'templates', 'ranking'],
  uses: ['loader', 'session', 'policy', 'router'],
  provides: ['skills'],
  setup(scope, choice) {
    scope.registry('onReload').add({ name: 'skills' });
    scope.provide('skills', {
      survey: (caller) => survey(caller, choice, true),
      read: async (caller, place) => (await import('./read.ts')).readSkill(caller, place),
      readBundle: async (path) => (await import('./bundle.ts')).readBundle(path),
      unpack: async (path, folder) => (await import('./bundle.ts')).unpack(path, folder),
      unzip: async (path, folder) => (await import('./bundle.ts')).unzip(path, folder),
    });
    scope.registry('templateSources').add({
      name: 'skills',
      async list(caller, wanted) {
        const scan = await surveyFor(caller, choice, wanted);
        return [...usable(caller, scan), ...(wanted ? scan.off.map(refusing) : [])];
      },
    });
    scope.tools.add({
      name: TOOL,
      core: true,
      description: 'Load a skill by name, or search skills by query',
      input: z.partial(z.object({ name: z.string(), args: z.string(), query: z.string() })),
      effects: () => [],
      delegates: true,
      run: async (request, context) => (await import('./tool.ts')).runSkill(request, context, choice),
    });

    const catalogues = new WeakMap<Scope, Catalogue | undefined>();
    scope.on('context', async (notes, turn, caller) => {
      if (turn.input || !catalogues.has(caller)) catalogues.set(caller, await catalogueOf(caller, choice));
      const catalogue = catalogues.get(caller);
      if (!catalogue) return notes;
      return [...notes, { key: KEY, text: catalogue.text }, ...(await catalogue.offer(caller, turn))];
    });
    scope.on('toolList', (tools, caller) =>
      catalogues.get(caller) ? tools : tools.filter(({ name }) => name !== TOOL),
    );

    scope.commands.add({
      name: 'skill list',
      description: 'List the skills, and name those that cannot be read',
      async run(_, { scope }) {
        const { skills, off, problems } = await survey(scope, choice, true);
        for (const problem of problems) scope.get('resources').report(scope, [problem]);
        return [...skills, ...off].map(({ name, description, shipped, place: { path, trust, level, root } }, at) => {
          const source = shipped ? 'built-in' : (root?.name ?? level);
          return { name, description, source, trust, path, off: at >= skills.length || undefined };
        });
      },
      show(skills) {
        const width = Math.min(32, Math.max(...skills.map(({ name }) => name.length)));
        const lines = skills.map(
          ({ name, source, description, off }) =>
            `${name.padEnd(width)}  ${source.padEnd(8)}  ${off ? '(off) ' : ''}${shorten(description, 79)}`,
        );
        return lines.join('\n') || 'No skills. Write one as .tenon/skills/NAME/SKILL.md';
      },
    });
    const show = ({ name, on, files }: { name: string; on: boolean; files: string[] }): string =>
      `The skill ${name} is ${on ? 'on' : 'off'}.${files.length > 0 ? ` Saved in ${files.join(' and ')}.` : ''}`;
    scope.commands.add({
      name: 'skill disable',
      description: 'Turn a skill off, without removing it',
      savesConfig: true,
      input: z.object({ name: z.string(), project: z.optional(z.boolean().check(z.describe('in this project only'))) }),
      args: ['name'],
      run: async ({ name, project }, { scope }) =>
        (await import('./switch.ts')).disable(scope, name, project ? 'project' : 'user'),
      show,
    });
    scope.commands.add({
      name: 'skill enable',
      description: 'Turn a skill on again',
      savesConfig: true,
      input: z.object({
        name: z.string(),
        project: z.optional(z.boolean().check(z.describe('not needed: both configs are changed'))),
      }),
      args: ['name'],
      run: async ({ name }, { scope }) => (await import('./switch.ts')).enable(scope, choice, name),
      show,
    });
  },
});
