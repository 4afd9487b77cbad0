import { definePlugin } from 'tenon-agent/kernel';
import * as z from 'zod/mini';

const PARTS = ['skills', 'agents', 'commands', 'scripts', 'instructions', 'hooks', 'mcp', 'lsp'] as const;

/** A kind of file that the agent finds in a project or a home folder. */
export type Part = (typeof PARTS)[number];

/**
 * What a trimmed build contains, with the names of what it has of each part. `needs` lists the packages that could not
 * be bundled, which are looked for on first use. `command` is set for an npm package.
 */
export type Trimmed = Record<Part, string[]> & {
  name: string;
  bytes: number;
  plugins: string[];
  persona?: string;
  hasModel: boolean;
  needs: string[];
  command?: string;
};

const text = (description: string) => z.string().check(z.minLength(1), z.describe(description));
const input = z.object({
  out: text('the file to write, such as agent.mjs; for a package, its folder'),
  package: z.optional(text('write an npm package of this name')),
  bin: z.optional(text("the package's command; default: its name")),
  packageVersion: z.optional(text('default: the one that it has, or 0.1.0')),
  without: z.optional(z.array(z.enum(PARTS)).check(z.describe(`leave these files out: ${PARTS.join(', ')}`))),
});

export type TrimRequest = z.output<typeof input>;

const listed = (label: string, names: string[]): string[] =>
  names.length > 0 ? [`${label}: ${names.join(', ')}`] : [];
const labelOf = (part: Part): string =>
  part.length === 3 ? part.toUpperCase() : part.replace(/./, (first) => first.toUpperCase());

/** Writes the configured agent as one file that needs nothing but Node, or as an npm package. */
export default definePlugin({
  name: 'trim',
  needs: ['settings', 'config', 'loader', 'trust', 'peers', 'resources', 'launch', 'state'],
  needsLater: ['skills', 'models'],
  uses: ['personas', 'policy'],
  setup(scope) {
    scope.commands.add({
      name: 'trim',
      description: 'Write this agent as one file that needs only Node, or as an npm package',
      input,
      standalone: true,
      run: async (request, { scope, signal }) => (await import('./trim.ts')).trim(scope, request, signal),
      show: ({ name, bytes, plugins, persona, hasModel, needs, command, ...parts }: Trimmed) =>
        [
          `Wrote ${name} (${Math.ceil(bytes / 1000)} KB${command ? ' of code' : ''}).`,
          ...listed('Plugins', plugins),
          ...PARTS.flatMap((part) => listed(labelOf(part), parts[part])),
          ...listed('Persona', persona ? [persona] : []),
          ...listed('Not in the file, and looked for beside it when first used', needs),
          ...(hasModel
            ? []
            : ['It has no model. Name one with -m when you run it, or run tenon setup and trim again.']),
          ...(command ? [`Its command is ${command}. To share it, run npm publish or npm pack in that folder.`] : []),
        ].join('\n'),
    });
  },
});
