import { UsageError } from './errors.ts';
import type { HookName } from './hooks.ts';
import { type Hooked, hookOf, type Tap } from './taps.ts';

export interface LayerOptions {
  /** A sub-agent's scope: it may ask or deny, but neither allow nor approve. Its children are restricted too. */
  restricted?: boolean;
  /** A tenant's scope: it sees these services of those above it, and none of their hooks or registries. */
  inherit?: readonly string[];
  /** How long a `setup` or a voter may take. Default: 10 s. */
  limitMs?: number;
}

type Owned = { value: unknown; plugin: string; covers?: true };
type Compiled = { hook: Hooked; inherited: Hooked | undefined };

/** What is registered at one level of the tree. A scope and the plugins loaded into it share one layer. */
export class Layer {
  readonly restricted: boolean;
  readonly limitMs: number;
  readonly depth: number;
  readonly #parent: Layer | undefined;
  readonly #inherit: readonly string[] | undefined;
  /** By table and name: what was put there, and then what covers it. The last is the one that is seen. */
  readonly #tables = new Map<string, Map<string, Owned[]>>();
  readonly #taps = new Map<HookName, readonly Tap[]>();
  readonly #compiled = new Map<HookName, Compiled>();

  constructor(parent: Layer | undefined, { restricted, inherit, limitMs }: LayerOptions) {
    this.#parent = parent;
    this.#inherit = inherit;
    this.depth = parent ? parent.depth + 1 : 0;
    this.restricted = restricted || (parent?.restricted ?? false);
    this.limitMs = limitMs ?? parent?.limitMs ?? 10_000;
  }

  /**
   * Adds a named thing, and returns what takes it out. A name is taken once in a layer, and a child may shadow it. One
   * that `covers` takes no name: it lies over whatever has the name or gets it later, in this layer too.
   */
  put(table: string, name: string, owned: Owned): () => void {
    const stacks = this.#tables.get(table) ?? new Map<string, Owned[]>();
    const stack = stacks.get(name) ?? [];
    const taken = !owned.covers && stack.find(({ covers }) => !covers);
    if (taken) {
      const who =
        table === 'plugins' ? 'it is loaded already' : `"${taken.plugin}" has added that name; remove one of them`;
      throw new UsageError(`plugin "${owned.plugin}" cannot add "${name}" to ${table}: ${who}`);
    }
    if (owned.covers) stack.push(owned);
    else stack.unshift(owned);
    this.#tables.set(table, stacks.set(name, stack));
    return () => {
      stack.splice(stack.indexOf(owned), 1);
      if (stack.length === 0) stacks.delete(name);
    };
  }

  find(table: string, name: string): Owned | undefined {
    const own = this.#tables.get(table)?.get(name)?.at(-1);
    if (own || (this.#inherit && !(table === 'services' && this.#inherit.includes(name)))) return own;
    return this.#parent?.find(table, name);
  }

  all(table: string): Map<string, unknown> {
    const all = (!this.#inherit && this.#parent?.all(table)) || new Map<string, unknown>();
    for (const [name, stack] of this.#tables.get(table) ?? []) all.set(name, stack.at(-1)?.value);
    return all;
  }

  tap(name: HookName, tap: Tap): () => void {
    const change = (edit: (taps: readonly Tap[]) => Tap[]): void => {
      this.#taps.set(name, edit(this.#taps.get(name) ?? []));
      this.#compiled.delete(name);
    };
    change((taps) => [...taps, tap]);
    return () => change((taps) => taps.filter((other) => other !== tap));
  }

  /** The taps by stage; within one, the parent's come first. A layer with none shares the parent's compiled hook. */
  hook(name: HookName): Hooked | undefined {
    const inherited = this.#inherit ? undefined : this.#parent?.hook(name);
    const own = this.#taps.get(name);
    if (!own?.length) return inherited;
    let compiled = this.#compiled.get(name);
    if (!compiled || compiled.inherited !== inherited) {
      compiled = { hook: hookOf(name, [...(inherited?.taps ?? []), ...own]), inherited };
      this.#compiled.set(name, compiled);
    }
    return compiled.hook;
  }
}
