import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { type ESTree, parseSync } from 'rolldown/utils';
import { ALIASES, ROOT } from './sources.ts';
import { childrenOf } from './syntax.ts';

/** The globals that give the same on every machine, at every time. */
const STEADY = /^(undefined|NaN|Infinity|Array|Boolean|JSON|Map|Math|Number|Object|RegExp|Set|String)$/;
const UNSTEADY = /^(import\.meta|\.random|\.toLocale\w+)$/;
/** zod calls a function that is given to one of these only to check a value, so the build never runs it. */
const RUN_LATER = /^z\.(refine|superRefine|check|custom|transform|overwrite)$/;

type Binding = { node: ESTree.Node; mutable: boolean } | { from: string; name: string };

/** What a file declares or imports at its top, by name. `stars` are the modules that it exports whole. */
type Bindings = { named: Map<string, Binding>; stars: string[] };

const nameOf = (node: ESTree.ModuleExportName): string => (node.type === 'Literal' ? node.value : node.name);

const namesIn = (pattern: ESTree.Node): string[] =>
  pattern.type === 'Identifier' ? [pattern.name] : childrenOf(pattern).flatMap(namesIn);

const parsed = new Map<string, Bindings>();

function bindingsOf(file: string): Bindings {
  const known = parsed.get(file);
  if (known) return known;
  const { named, stars }: Bindings = { named: new Map(), stars: [] };
  for (const statement of parseSync(file, readFileSync(file, 'utf8')).program.body) {
    const node = ('declaration' in statement && statement.declaration) || statement;
    if (node.type === 'ExportAllDeclaration') stars.push(node.source.value);
    if (node.type === 'ExportNamedDeclaration' && node.source) {
      for (const { exported, local } of node.specifiers)
        named.set(nameOf(exported), { from: node.source.value, name: nameOf(local) });
    }
    if (node.type === 'ImportDeclaration') {
      for (const one of node.specifiers)
        named.set(one.local.name, { from: node.source.value, name: 'imported' in one ? nameOf(one.imported) : '*' });
    }
    if (node.type === 'VariableDeclaration') {
      for (const { id, init } of node.declarations)
        for (const name of namesIn(id)) named.set(name, { node: init ?? id, mutable: node.kind !== 'const' });
    }
    if ((node.type === 'FunctionDeclaration' || node.type === 'ClassDeclaration') && node.id)
      named.set(node.id.name, { node, mutable: false });
  }
  parsed.set(file, { named, stars });
  return { named, stars };
}

/** The names that an expression reads as it is evaluated. A property's name starts with a dot. */
function namesReadBy(node: ESTree.Node): string[] {
  if (node.type === 'Identifier') return [node.name];
  if (node.type === 'MetaProperty') return ['import.meta'];
  if (node.type === 'Property' && !node.computed) return namesReadBy(node.value);
  if (node.type === 'MemberExpression' && !node.computed)
    return [...namesReadBy(node.object), `.${namesIn(node.property)}`];
  if (node.type === 'CallExpression' && RUN_LATER.test(namesIn(node.callee).join('.')))
    return node.arguments.slice(1).flatMap(namesReadBy);
  return node.type.startsWith('TS') && !('expression' in node) ? [] : childrenOf(node).flatMap(namesReadBy);
}

const sourceFileOf = (specifier: string, importer: string): string | undefined =>
  specifier.startsWith('.') ? join(dirname(importer), specifier) : ALIASES[specifier];

/**
 * Throws unless a schema that stands in `file` is made only of zod and of constants, which are followed through
 * functions and imports. Whatever else it read would be shipped as the build's machine had it.
 */
export function requireConstant(schema: ESTree.Node, file: string): void {
  const seen = new Set<string>();
  function refuse(what: string, where: string): never {
    throw new Error(
      `A schema in ${relative(ROOT, file)} depends on ${what} (in ${relative(ROOT, where)}). The build would ship ` +
        'the value that it has here and now. Make the option optional, and work out its default in setup.',
    );
  }
  function follow(name: string, where: string): void {
    if (seen.has(`${where} ${name}`)) return;
    seen.add(`${where} ${name}`);
    const { named, stars } = bindingsOf(where);
    const binding = named.get(name);
    if (name === '*') for (const one of named.keys()) follow(one, where);
    if (!binding) {
      if (UNSTEADY.test(name) || (Object.hasOwn(globalThis, name) && !STEADY.test(name))) refuse(name, where);
      for (const star of stars.flatMap((one) => sourceFileOf(one, where) ?? [])) follow(name, star);
    } else if ('from' in binding) {
      if (/^zod($|\/)/.test(binding.from)) return;
      follow(binding.name, sourceFileOf(binding.from, where) ?? refuse(`${name} from ${binding.from}`, where));
    } else {
      if (binding.mutable) refuse(`the variable ${name}`, where);
      for (const inner of namesReadBy(binding.node)) follow(inner, where);
    }
  }
  for (const name of namesReadBy(schema)) follow(name, file);
}
