import { join } from 'node:path';
import { type ESTree, parseSync } from 'rolldown/utils';
import type { Plugin } from 'tenon-agent/kernel';
import { asSentence, descriptionIn } from './reference.ts';
import { type DeclaredService, declaredServices } from './services.ts';
import { importSource, PLUGIN_FILES, ROOT } from './sources.ts';
import { commentBefore, firstSentence } from './syntax.ts';

export const SERVICE_REFERENCE = join(ROOT, 'docs/services.md');

const HEAD = `# Services and their methods

\`\`\`ts
export default definePlugin({
  name: 'where',
  needs: ['workspace'],
  setup(scope) {
    scope.commands.add({ name: 'where', description: 'Show the root', run: (_, { scope }) => scope.get('workspace').root });
  },
});
\`\`\`

[Your first plugin](plugins.md#services) says how to declare and take a service. This page names each service's members.

Their full types and comments come with the package, and your editor shows them as you type. To read them, go to the
definition of the type, or open the service's plugin under \`node_modules/tenon-agent/dist/types/plugins\`. Import a type
from \`tenon-agent/plugins/NAME\`, where \`NAME\` is the plugin that declares the service. \`npm run reference\` writes this
page from the source.`;

/** A member as it is used: `write(path, bytes)`, or `root`. Nothing for what is private, or a constructor. */
function usageOf(member: ESTree.TSSignature | ESTree.ClassElement): string[] {
  if (!('key' in member) || member.key.type !== 'Identifier' || member.key.name === 'constructor') return [];
  const name = `${member.key.name}${member.optional ? '?' : ''}`;
  const method = member.type === 'MethodDefinition' && member.kind === 'method' ? member.value : member;
  return ['params' in method ? `${name}(${method.params.map(parameterOf).join(', ')})` : name];
}

function parameterOf(parameter: ESTree.ParamPattern): string {
  if (parameter.type === 'RestElement') return `...${parameterOf(parameter.argument)}`;
  if (parameter.type === 'AssignmentPattern') return `${parameterOf(parameter.left)}?`;
  return parameter.type === 'Identifier' ? `${parameter.name}${parameter.optional ? '?' : ''}` : 'options';
}

/** The comment and the members of the interface or class of that name, with those that it inherits. */
function declarationOf(name: string, source: string): { about: string; members: string[] } | undefined {
  const found = new RegExp(`^(?:export )?((?:interface|class) ${name}\\b.*?^\\})`, 'ms').exec(source);
  const [node] = found?.[1] ? parseSync('service.ts', found[1]).program.body : [];
  if (!found || (node?.type !== 'TSInterfaceDeclaration' && node?.type !== 'ClassDeclaration')) return undefined;
  const parents = node.type === 'TSInterfaceDeclaration' ? node.extends : [];
  const inherited = parents.flatMap(
    ({ expression }) => (expression.type === 'Identifier' && declarationOf(expression.name, source)?.members) || [],
  );
  return { about: commentBefore(source, found.index), members: [...inherited, ...node.body.body.flatMap(usageOf)] };
}

/** What a service's type says of it. One that is no object, such as a function, is given as it is written. */
function shapeOf({ type, source }: DeclaredService): { about: string; members: string[] } {
  const declared = /^\w+$/.test(type) ? declarationOf(type, source) : undefined;
  const inline = type.startsWith('{')
    ? declarationOf('Inline', `interface Inline ${type.replace(/\}$/, '\n}')}`)
    : undefined;
  return declared ?? inline ?? { about: '', members: [type] };
}

/** The text of docs/services.md. */
export async function serviceReference(): Promise<string> {
  const plugins: Plugin[] = [];
  for (const file of Object.values(PLUGIN_FILES)) plugins.push((await importSource<{ default: Plugin }>(file)).default);
  const link = (name: string): string =>
    name === 'kernel' ? '`tenon-agent/kernel`' : `[${name}](reference.md#${name})`;
  const sections = declaredServices().map((service) => {
    const { key, plugin } = service;
    const { about, members } = shapeOf(service);
    const providers = plugins.filter(({ provides }) => provides?.some((one) => one === key)).map(({ name }) => name);
    const summary = firstSentence(about).replace(/^The `\w+` service, which /, '');
    const purpose = asSentence(`${summary} ${service.about}`.trim() || descriptionIn(PLUGIN_FILES[plugin] ?? ''));
    const provided = providers.some((name) => name !== plugin)
      ? `, and provided by ${providers.map(link).join(', ')}`
      : '';
    const list = members.map((member) => `\`${member}\``).join(', ');
    return `## ${key}\n\n${purpose} Declared by ${link(plugin)}${provided}.\n\n${list}`;
  });
  return `${[HEAD, ...sections].join('\n\n')}\n`;
}
