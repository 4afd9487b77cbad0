import type { Command } from './command.ts';
import type { Context, RunOptions } from './context.ts';
import { type Answer, fits, type Question } from './decide.ts';
import { type CallOptions, callTool } from './door.ts';
import { attribute, messageOf, UsageError } from './errors.ts';
import type { AgentEvent } from './events.ts';
import { type Args, type Handlers, type HookName, type HookOfKind, KINDS, type Returned } from './hooks.ts';
import { Layer, type LayerOptions } from './layer.ts';
import type { ToolCall } from './messages.ts';
import { checkApi, type Plugin } from './plugin.ts';
import { type Replacement, type Tools, withReplacements } from './replace.ts';
import { check, describeIssues } from './schema.ts';
import type { Tap } from './taps.ts';
import { didYouMean } from './text.ts';
import { checkTool, type Tool, type ToolOutcome } from './tool.ts';
import { within } from './wait.ts';

/** Service types by key. Plugins add theirs by module augmentation. */
export interface Services {
  loader: Loader;
  /** Provided in a session's scope while a run is in progress. */
  runOptions: RunOptions;
  /** What `scope.redact` calls to mask secrets. */
  redactor: <Value>(value: Value, scope: Scope) => Value;
}

/** Loads plugins on first use, for `scope.load` and a registry's `load`. The `config` plugin provides it. */
export interface Loader {
  /** Loads the plugin that adds `name` to `table`, unless the config removes it. Says whether there is one. */
  require(table: string, name: string): Promise<boolean>;
}

/** What each registry holds. Plugins add theirs by module augmentation. */
export interface Registries {
  tools: Tool;
  toolReplacements: Replacement;
  commands: Command;
  plugins: Plugin;
}

/** Takes one registration back early. Disposal does it otherwise. */
export type Undo = () => void;

/** One thing that a scope has added. `table` is a registry's name, `services` or `hooks`. */
export type Registration = { table: string; name: string };

/** Named things that many plugins add to, such as tools or commands. */
export interface Registry<Item> {
  add(item: Item): Undo;
  /** Keeps an item from being seen at this level and below. */
  hide(name: string): Undo;
  get(name: string): Item | undefined;
  /** Like `get`, but first loads the built-in plugin that adds it, if need be. */
  load(name: string): Promise<Item | undefined>;
  list(): Item[];
  /** The plugin that added it. */
  ownerOf(name: string): string | undefined;
}

/** Owns what is registered through it, and undoes it on disposal. It sees its parent; its parent never sees it. */
export class Scope {
  /** The name that errors, votes and registrations made through this scope carry. */
  readonly name: string;
  readonly #layer: Layer;
  readonly #cleanups = new Set<() => unknown>();
  readonly #registered = new Set<Registration>();
  #disposal: Promise<void> | undefined;

  constructor(name: string, layer: Layer) {
    this.name = name;
    this.#layer = layer;
  }

  /** The `context` of the run in progress, on the scope that a hook or a tool is given. Undefined outside a run. */
  get context(): Context {
    return this.find('runOptions')?.context as Context;
  }

  /** Loads a plugin into this scope. Dispose the scope it returns to unload the plugin. */
  async use<Options>(plugin: Plugin<Options>, options: unknown = {}): Promise<Scope> {
    checkApi(plugin);
    const { name, needs = [], provides = [] } = plugin;
    const missing = needs.find((key) => !this.#layer.find('services', key));
    if (missing) throw new UsageError(`plugin "${name}" needs the "${missing}" service; add a plugin that provides it`);
    const checked = plugin.options ? await check(plugin.options, options) : { value: options as Options };
    if (checked.issues) throw new UsageError(`plugin "${name}" has wrong options: ${describeIssues(checked.issues)}`);

    const scope = this.#adopt(new Scope(name, this.#layer));
    try {
      scope.registry('plugins').add(plugin);
      await within(this.#layer.limitMs, plugin.setup(scope, checked.value));
      const unmet = provides.find((key) => !this.#layer.find('services', key));
      if (unmet) throw new Error(`it lists "${unmet}" in provides, but did not call scope.provide for it`);
      return scope;
    } catch (error) {
      await scope.dispose();
      throw attribute(error, name, 'setup');
    }
  }

  /** A scope for a tenant, a session or a sub-agent. It ends with this one. */
  child(name: string, options: LayerOptions = {}): Scope {
    return this.#adopt(new Scope(name, new Layer(this.#layer, options)));
  }

  provide<Key extends keyof Services>(key: Key, service: Services[Key]): Undo {
    return this.#put('services', key, service);
  }

  /** Stands in for a service at this level and below, even one that was provided at this level. */
  replace<Key extends keyof Services>(key: Key, service: Services[Key]): Undo {
    return this.#put('services', key, service, true);
  }

  /** A service that may be absent. Name it in the plugin's `uses`. */
  find<Key extends keyof Services>(key: Key): Services[Key] | undefined {
    return this.#layer.find('services', key)?.value as Services[Key] | undefined;
  }

  /** A service that is there already. Name it in the plugin's `needs`. */
  get<Key extends keyof Services>(key: Key): Services[Key] {
    const service = this.find(key);
    if (service === undefined) throw new Error(`"${this.name}" has no "${key}" service; add a plugin that provides it`);
    return service;
  }

  /** A service whose plugin is loaded now, if it is not yet. Name it in the plugin's `needsLater`. */
  async load<Key extends keyof Services>(key: Key): Promise<Services[Key]> {
    return (await this.tryLoad(key)) ?? this.get(key);
  }

  /** Like `load`, but gives `undefined` when no plugin provides it or the config removes that plugin. */
  tryLoad<Key extends keyof Services>(key: Key): Promise<Services[Key] | undefined> {
    return this.#load('services', key) as Promise<Services[Key] | undefined>;
  }

  registry<Name extends keyof Registries>(table: Name): Registry<Registries[Name]> {
    const registry: Registry<Registries[Name]> = {
      add: (item) => {
        if (table === 'tools') checkTool(item as Tool);
        return this.#put(table, item.name, item);
      },
      hide: (name) => this.#put(table, name, undefined, true),
      get: (name) => this.#layer.find(table, name)?.value as Registries[Name] | undefined,
      load: (name) => this.#load(table, name) as Promise<Registries[Name] | undefined>,
      list: () => [...this.#layer.all(table).values()].filter(Boolean) as Registries[Name][],
      ownerOf: (name) => this.#layer.find(table, name)?.plugin,
    };
    return table === 'tools' ? (withReplacements(this, this.#layer, registry as never) as never) : registry;
  }

  get tools(): Tools {
    return this.registry('tools') as Tools;
  }

  get commands(): { add<Input, Data>(command: Command<Input, Data>): Undo } & Omit<Registry<Command>, 'add'> {
    return this.registry('commands');
  }

  /** Taps a hook, for calls made from this scope's level and below. Taps of a lower `stage` run first. */
  on<Name extends HookName>(name: Name, handler: Handlers[Name], { stage = 0 }: { stage?: number } = {}): Undo {
    const { restricted } = this.#layer;
    if (!Object.hasOwn(KINDS, name))
      throw new Error(`there is no hook "${name}".${didYouMean(name, Object.keys(KINDS))}`);
    if (restricted && name === 'approve') throw new Error("a sub-agent's scope cannot answer approvals");
    return this.#own('hooks', name, () =>
      this.#layer.tap(name, { plugin: this.name, handler: handler as Tap['handler'], restricted, stage }),
    );
  }

  /** What has been added through this scope, and not taken back. */
  registered(): Registration[] {
    return [...this.#registered];
  }

  /** Passes a value through each tap in turn. */
  async waterfall<Name extends HookOfKind<'waterfall'>>(name: Name, ...args: Args<Name>): Promise<Returned<Name>> {
    return ((await this.#dispatch(name, args)) ?? args[0]) as Returned<Name>;
  }

  /** The first answer that a tap gives, and whose it is. */
  async bail<Name extends HookOfKind<'bail'>>(name: Name, ...args: Args<Name>): Promise<Bailed<Name> | undefined> {
    return (await this.#dispatch(name, args)) as Bailed<Name> | undefined;
  }

  async series<Name extends HookOfKind<'series'>>(name: Name, ...args: Args<Name>): Promise<void> {
    await this.#dispatch(name, args);
  }

  emit(event: AgentEvent): void {
    this.#dispatch('event', [event]);
  }

  /** Tells the user of something that went wrong and was survived. */
  warn(message: string, cause?: unknown): void {
    this.emit({ type: 'warning', message: this.redact(message), cause });
  }

  /**
   * Masks known secrets in a text, or in each text of plain data. Tool results, warnings, decisions and what plugins add
   * to a session pass through this by themselves. Call it for what you send or store in some other way.
   */
  redact<Value>(value: Value): Value {
    return this.find('redactor')?.(value, this) ?? value;
  }

  /** Asks a typed question. The question's own rule answers unless a plugin gives an answer that fits. */
  async decide<Q extends Question>(question: Q): Promise<Answer<Q>> {
    const masked = this.#layer.hook('decide') && { ...question, state: this.redact(question.state) };
    const advice = masked && (await this.bail('decide', masked).catch((error) => this.warn(messageOf(error), error)));
    const { value, plugin } =
      advice && fits(question, advice.value) ? advice : { value: question.rule(), plugin: 'rule' };
    if (plugin !== 'rule' || !question.optional)
      this.emit({ type: 'decision', point: question.point, question: question.question, answer: value, by: plugin });
    return value as Answer<Q>;
  }

  /** The one door for tools. It never rejects: whatever goes wrong is in the outcome. */
  call(call: ToolCall, options: CallOptions = {}): Promise<ToolOutcome> {
    return callTool(this, (name, one, into) => this.#dispatch(name, [one], into), call, options, this.#layer.limitMs);
  }

  /** Runs `cleanup` on disposal, latest first. The function it returns cancels that. */
  onDispose(cleanup: () => unknown): Undo {
    return this.#track(() => within(this.#layer.limitMs, cleanup()));
  }

  /** Undoes everything. A cleanup that throws is reported, and the rest still run. */
  dispose(): Promise<void> {
    this.#disposal ??= Promise.resolve().then(async () => {
      for (const cleanup of [...this.#cleanups].reverse()) {
        try {
          const pending = cleanup();
          if (pending instanceof Promise) await pending;
        } catch (error) {
          this.warn(attribute(error, this.name, 'disposal').message, error);
        }
      }
      this.#cleanups.clear();
    });
    return this.#disposal;
  }

  async #load(table: string, name: string): Promise<unknown> {
    if (!this.#layer.find(table, name)) await this.find('loader')?.require(table, name);
    return this.#layer.find(table, name)?.value;
  }

  #track(cleanup: () => unknown): Undo {
    if (this.#disposal) throw new Error(`"${this.name}" has been disposed, so nothing can be added to it`);
    this.#cleanups.add(cleanup);
    return () => void this.#cleanups.delete(cleanup);
  }

  #dispatch(name: HookName, [subject, ...rest]: unknown[], collected: unknown[] = []): unknown {
    const { limitMs } = this.#layer;
    return this.#layer.hook(name)?.call(subject, { rest: [...rest, this], collected, name, limitMs });
  }

  #put(table: string, name: string, value: unknown, covers?: true): Undo {
    return this.#own(table, name, () => this.#layer.put(table, name, { value, plugin: this.name, covers }));
  }

  #own(table: string, name: string, register: () => Undo): Undo {
    const registration = { table, name };
    const undo = (): void => {
      if (this.#registered.delete(registration)) remove();
      cancel();
    };
    const cancel = this.#track(undo);
    const remove = register();
    this.#registered.add(registration);
    return undo;
  }

  #adopt(scope: Scope): Scope {
    scope.#track(this.#track(() => scope.dispose()));
    return scope;
  }
}

type Bailed<Name extends HookName> = { value: Returned<Name>; plugin: string };

/**
 * Makes an empty root scope.
 *
 * @example
 * const root = createScope();
 * await root.use(myPlugin);
 */
export const createScope = (options: LayerOptions = {}): Scope => new Scope('tenon', new Layer(undefined, options));
