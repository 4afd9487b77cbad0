import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import { fieldErrors, skillText } from './rules.ts';

type CreateInput = {
  name: string;
  description?: string;
  author?: string;
  tools?: string;
  dir?: string;
  global?: boolean;
};

const body = (name: string): string => `
# ${name}

Replace this with what the model would not know by itself: the steps in order, the pitfalls, and how to tell that the
work is done. Put long reference material in \`references/\` and exact procedures in \`scripts/\`, and name them here.
`;

const cases = (name: string): string => `# Run these with: tenon skill test ${name}
# \`script\` stands in for the model. With --live or -m, a real one answers instead.
- prompt: Use the ${name} skill.
  script:
    - Done.
  expect:
    loads: true
`;

export async function create(scope: Scope, input: CreateInput): Promise<{ name: string; path: string }> {
  const { cwd, root } = scope.get('settings');
  const usual = join(input.global ? scope.get('state').home : join(root, '.tenon'), 'skills');
  // A name with a slash in it is a path.
  const path = resolve(cwd, input.dir ?? (/[\\/]/.test(input.name) ? '' : usual), input.name);
  const name = basename(path);
  const description = input.description?.trim() ?? `Say here what ${name} does, and when to use it.`;
  const data = {
    name,
    description,
    'allowed-tools': input.tools || undefined,
    metadata: input.author ? { author: input.author } : undefined,
  };
  const errors = fieldErrors(data);
  if (errors.length > 0) throw new UsageError(`Cannot create the skill: ${errors.join('; ')}.`);
  if (existsSync(path)) throw new UsageError(`${path} is already there. Choose another name, or edit it.`);
  mkdirSync(dirname(path), { recursive: true });
  for (const folder of [path, join(path, 'evals')]) mkdirSync(folder);
  writeFileSync(join(path, 'SKILL.md'), skillText(data, body(name)));
  writeFileSync(join(path, 'evals/cases.yaml'), cases(name));
  if (contains(root, path)) await scope.find('trust')?.accept(path);
  if (contains(scope.get('state').home, path)) await scope.find('config')?.markChanged('user');
  return { name, path };
}
