import { attribute } from './errors.ts';
import type { Layer } from './layer.ts';
import { check } from './schema.ts';
import type { Registry, Scope, Undo } from './scope.ts';
import { asks, checkTool, effectsOf, type Tool } from './tool.ts';

/** The registry of tools. */
export interface Tools extends Omit<Registry<Tool>, 'add'> {
  add<Input = Record<string, unknown>>(tool: Tool<Input>): Undo;
  /** Takes the place of the tool of that name, at this level and below, whether that is added before or after. */
  replace<Input = Record<string, unknown>>(tool: Tool<Input>): Undo;
  /** The same, with a tool that `wrap` makes from the one whose place it takes. */
  replace<Input = Record<string, unknown>>(name: string, wrap: (tool: Tool<Input>) => Tool<Input>): Undo;
}

/** One call of `replace`. `made` holds what it has put in the place of each tool. */
export interface Replacement {
  name: string;
  tool: string;
  plugin: string;
  depth: number;
  by: Tool | ((tool: Tool) => Tool);
  made: WeakMap<Tool, Tool>;
}

let count = 0;

const wraps = ({ by }: Replacement): number => Number(typeof by === 'function');

/** Innermost first. The order of loading plays no part. */
const inOrder = (a: Replacement, b: Replacement): number =>
  wraps(a) - wraps(b) || a.depth - b.depth || a.plugin.localeCompare(b.plugin, 'en');

/** The rules that were written for a tool look at its effects, so those still count, as does its wish for approval. */
function guardedAs(old: Tool, tool: Tool): Tool {
  const named = { ...tool, name: old.name };
  const effects: Tool['effects'] = async (input, scope) => {
    const own = await effectsOf(named, input, scope);
    const checked = await check(old.input, input);
    const earlier = (!checked.issues && (await old.effects?.(checked.value, scope))) || [];
    return [...new Map([...own, ...earlier].map((effect) => [JSON.stringify(effect), effect])).values()];
  };
  const rules = [old.needsApproval || undefined, tool.needsApproval].filter((rule) => rule !== undefined);
  const needsApproval: Tool['needsApproval'] = async (...call) =>
    (await Promise.all(rules.map((rule) => asks(rule, ...call)))).includes(true);
  return {
    ...named,
    effects: tool.effects === old.effects ? old.effects : effects,
    needsApproval: new Set(rules).size > 1 ? needsApproval : rules[0],
  };
}

/** A wrapper that fails costs only its tool, whose calls then say why. */
function make(old: Tool, { by, plugin }: Replacement): Tool {
  try {
    const tool = typeof by === 'function' ? by(old) : by;
    checkTool({ ...tool });
    return guardedAs(old, tool);
  } catch (error) {
    return { ...old, effects: () => Promise.reject(attribute(error, plugin, `its wrapper of "${old.name}"`)) };
  }
}

function applied(old: Tool | undefined, one: Replacement): Tool | undefined {
  if (!old) return typeof one.by === 'function' ? undefined : one.by;
  if (!one.made.has(old)) one.made.set(old, make(old, one));
  return one.made.get(old);
}

/** The tools that were `added`, as the scope's replacements leave them. */
export function withReplacements(scope: Scope, layer: Layer, added: Registry<Tool>): Tools {
  const replacements = scope.registry('toolReplacements');
  const of = (name: string): Replacement[] => {
    // A tool that is hidden stays so.
    const isHidden = added.ownerOf(name) && !added.get(name);
    const found = isHidden ? [] : replacements.list().filter(({ tool }) => tool === name);
    return found.sort(inOrder);
  };
  const get = (name: string): Tool | undefined => of(name).reduce(applied, added.get(name));
  return {
    ...added,
    get,
    load: (name) => added.load(name).then(() => get(name)),
    list() {
      const replaced = replacements.list().map(({ tool }) => tool);
      if (replaced.length === 0) return added.list();
      return [...new Set([...layer.all('tools').keys(), ...replaced])].flatMap((name) => get(name) ?? []);
    },
    ownerOf: (name) => (get(name) && of(name).at(-1)?.plugin) ?? added.ownerOf(name),
    replace(given: Tool | string, wrap?: unknown) {
      const by = (wrap ?? given) as Replacement['by'];
      if (layer.restricted) throw new Error("a sub-agent's scope cannot replace a tool");
      if (typeof by !== 'function') checkTool(by);
      const tool = typeof given === 'string' ? given : given.name;
      const one = { name: `${tool}#${++count}`, tool, plugin: scope.name, depth: layer.depth, by, made: new WeakMap() };
      const rival = of(tool).find((other) => !wraps(other) && !wraps(one) && other.depth === one.depth);
      if (rival) scope.warn(`Both "${rival.plugin}" and "${one.plugin}" replace ${tool}. The later by name wins.`);
      return replacements.add(one);
    },
  };
}
