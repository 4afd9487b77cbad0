import { type CheckedCall, type Scope, textOf } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { Thinking } from 'tenon-agent/plugins/config';
import type { Note } from 'tenon-agent/plugins/loop';
import type { Message, Model, UserMessage } from 'tenon-agent/plugins/models';
import type { Activation } from './types.ts';

export type Active = Activation & { model?: Model; thinking?: Thinking; directive?: string };

/** The templates that are active in one session. */
class ActiveTemplates {
  /** When the config had been loaded, as of the session's last message. */
  loadedAt: number | undefined;
  readonly #active = new Map<string, Active>();
  /** These stay readable after their skill has ended, because its text still points to them. */
  readonly #folders = new Set<string>();
  #messages: readonly Message[] | undefined;

  get(name: string): Active | undefined {
    return this.#active.get(name);
  }

  list(): Active[] {
    return [...this.#active.values()];
  }

  add(active: Active): void {
    const { scope, folder, template, invocation } = active;
    const { name, kind } = template;
    this.#active.set(scope.name, active);
    if (folder) this.#folders.add(folder);
    scope.emit({ type: 'template_start', name, kind, by: invocation.by });
    scope.onDispose(() => {
      this.#active.delete(scope.name);
      scope.emit({ type: 'template_end', name, kind });
    });
  }

  /** Deactivates every template whose condition the user's new message does not meet. */
  async expire(scope: Scope, input: UserMessage, signal: AbortSignal): Promise<void> {
    const resources = scope.get('resources');
    for (const { template, scope: lifetime } of this.list()) {
      const { condition } = template;
      const holds =
        condition && (await resources.meets(scope, condition, resources.turnContext(scope, { input, signal })));
      if (!holds) await lifetime.dispose();
    }
  }

  onlyReadsFolders({ effects }: CheckedCall): boolean {
    const own = (target: string): boolean => [...this.#folders].some((folder) => contains(folder, target));
    return effects.length > 0 && effects.every(({ kind, target }) => kind === 'read' && own(target));
  }

  route(models: Model[]): Model[] {
    const model = this.list().findLast((one) => one.model)?.model;
    const thinking = this.list().findLast((one) => one.thinking)?.thinking;
    const chosen = model ? [model, ...models.slice(1).filter(({ id }) => id !== model.id)] : models;
    return thinking ? chosen.map((one) => ({ ...one, thinking })) : chosen;
  }

  directives(prefix: string): Note[] {
    return this.list().flatMap(({ scope, directive }) =>
      directive ? { key: prefix + scope.name, text: `Directive of the ${scope.name}:\n${directive}` } : [],
    );
  }

  /** The text of active skills that the history has lost, as on another branch. One that was cut to fit is not lost. */
  lost(messages: readonly Message[]): Note[] {
    const rebuilt = this.#messages !== undefined && this.#messages !== messages;
    this.#messages = messages;
    if (!rebuilt) return [];
    const said = (text: string): boolean =>
      messages.some((message) => message.type !== 'assistant' && textOf(message.content).includes(text.slice(0, 200)));
    return this.list()
      .filter(({ template }) => template.kind === 'skill')
      .map(({ content }) => ({ text: textOf(content.slice(0, 1)) }))
      .filter(({ text }) => !said(text));
  }
}

const sessions = new WeakMap<object, ActiveTemplates>();

export function activeIn(scope: Scope): ActiveTemplates {
  const key = scope.find('session') ?? scope;
  const inForce = sessions.get(key) ?? new ActiveTemplates();
  sessions.set(key, inForce);
  return inForce;
}
