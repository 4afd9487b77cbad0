import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type ESTree, parseSync } from 'rolldown/utils';
import { ROOT } from './sources.ts';
import { childrenOf, commentBefore } from './syntax.ts';

/** The value of `options` in the object that a file gives to `definePlugin`, or else the constant of that name. */
function optionsIn(program: ESTree.Program, constants: Map<string, ESTree.Node>): ESTree.Node | undefined {
  const exported = program.body.find((node) => node.type === 'ExportDefaultDeclaration')?.declaration;
  const [plugin] = exported?.type === 'CallExpression' ? exported.arguments : [];
  if (plugin?.type !== 'ObjectExpression') return constants.get('options');
  const properties = plugin.properties.filter((one) => one.type === 'Property');
  return properties.find(({ key }) => key.type === 'Identifier' && key.name === 'options')?.value;
}

function constantsIn(program: ESTree.Program): Map<string, ESTree.Node> {
  const declarators = program.body
    .map((node) => (node.type === 'ExportNamedDeclaration' && node.declaration) || node)
    .flatMap((node) => (node.type === 'VariableDeclaration' ? node.declarations : []));
  return new Map(declarators.flatMap(({ id, init }) => (id.type === 'Identifier' && init ? [[id.name, init]] : [])));
}

/**
 * The doc comment on each of a built-in's options, by a path such as `jwt.secret`. The schema stands in the plugin's
 * entry file, or in `options.ts` beside it. Unlike `z.describe`, a comment adds nothing to what a run loads.
 */
export function optionComments(entry: string): Map<string, string> {
  const beside = join(ROOT, dirname(entry), 'options.ts');
  const file = existsSync(beside) ? beside : join(ROOT, entry);
  const code = readFileSync(file, 'utf8');
  const { program } = parseSync(file, code);
  const constants = constantsIn(program);
  const comments = new Map<string, string>();
  // A part of the schema that is used twice is explained only where it comes first.
  const seen = new Set<ESTree.Node>();

  function visit(node: ESTree.Node | undefined, path: string[]): void {
    if (!node || seen.has(node)) return;
    seen.add(node);
    if (node.type === 'Identifier') visit(constants.get(node.name), path);
    else if (node.type === 'MemberExpression') visit(node.object, path);
    else if (node.type === 'Property' && node.key.type === 'Identifier') {
      comments.set([...path, node.key.name].join('.'), commentBefore(code, node.start));
      visit(node.value, [...path, node.key.name]);
    } else for (const child of childrenOf(node)) visit(child, path);
  }
  visit(optionsIn(program, constants), []);
  return comments;
}
