import { definePlugin, didYouMean, type Scope, UsageError } from 'tenon-agent/kernel';
import type { UserMessage } from 'tenon-agent/plugins/models';
import type {} from 'tenon-agent/plugins/sessions';
import * as z from 'zod/mini';
import { activeIn } from './active.ts';
import { summarize } from './summary.ts';
import type { Template, Templates } from './types.ts';
import { words } from './words.ts';

export type * from './types.ts';

const DIRECTIVE = 'directive:';
/** A name with a further slash in it is a path. */
const SLASH = /^\s*\/([^\s/]+)(?:\s+|$)/;

async function list(scope: Scope, wanted?: string): Promise<Template[]> {
  const sources = scope.registry('templateSources').list();
  const all = (await Promise.all(sources.map((source) => source.list(scope, wanted)))).flat();
  const weakness = ({ kind, shipped }: Template): number => (shipped ? 2 : Number(kind === 'command'));
  return all.sort((a, b) => weakness(a) - weakness(b));
}

function named<One extends Template>(templates: readonly One[], name: string): One | undefined {
  const is = (other: string): boolean => other.toLowerCase() === name.toLowerCase();
  const found = templates.filter((one) => is(one.name) || one.aliases.some(is));
  return found.find((one) => is(one.name) && !one.shipped) ?? found[0];
}

/** Turns `/name args` into the template's text. Any other message goes on as it is. */
async function invoke(scope: Scope, message: UserMessage, signal: AbortSignal): Promise<UserMessage> {
  const [first, ...attached] = message.content;
  const text = first?.type === 'text' ? first.text : '';
  const [head, name] = SLASH.exec(text) ?? [];
  if (!head || !name) return message;
  const templates = scope.get('templates');
  const all = await templates.list(scope, name);
  const template = named(all, name);
  if (!template && Object.hasOwn(scope.find('launch')?.summaries ?? {}, name)) {
    scope.warn(`"/${name}" is a command only in a chat, so it is sent as text. To run it, use: tenon ${name}`);
    return message;
  }
  if (!template) {
    const hint = didYouMean(
      name,
      all.map((one) => one.name),
    );
    scope.warn(`There is no skill or command "/${name}", so it is sent as text.${hint}`);
    return message;
  }
  // One persona's skill may have the name of another's command.
  const namesakes = all.filter((one) => one.name === template.name);
  scope.get('resources').tellApart(scope, 'skill or command', namesakes, ({ place }) => place.root);
  if (!template.forUser) throw new UsageError(`/${name} is for the model alone: it says "user-invocable: false".`);
  const { content } = await templates.activate(scope, template, {
    args: text.slice(head.length).trim(),
    by: 'user',
    signal,
  });
  return { ...message, typed: text, content: [...content, ...attached] };
}

/** What skills and commands share: `/name args`, filling in the text, and the time for which their fields count. */
export default definePlugin({
  name: 'templates',
  tenants: true,
  options: z.object({
    /** The model that a name such as `haiku` stands for in a skill or command. */
    models: z.optional(z.record(z.string(), z.string())),
  }),
  needs: ['settings', 'state', 'resources'],
  uses: ['session', 'policy', 'launch', 'models', 'toolNames', 'tenant'],
  provides: ['templates'],
  setup(scope, options) {
    let loadedAt = Date.now();
    scope.registry('onReload').add({
      name: 'templates',
      commit() {
        loadedAt = Date.now();
      },
    });
    const activate: Templates['activate'] = async (...args) =>
      (await import('./activate.ts')).activate(...args, { ...options, loadedAt });
    scope.provide('templates', {
      summarize,
      list,
      named,
      words,
      activate,
      active: (caller) => activeIn(caller).list(),
    });
    scope.on('input', async (message, signal, caller) => {
      const active = activeIn(caller);
      await active.expire(caller, message, signal);
      if (active.list().length > 0 && active.loadedAt !== loadedAt)
        await (await import('./activate.ts')).renew(caller, { ...options, loadedAt }, signal);
      active.loadedAt = loadedAt;
      return invoke(caller, message, signal);
    });
    scope.on('context', (notes, _, caller) => {
      const active = activeIn(caller);
      const directives = caller.get('resources').withdrawing(caller, DIRECTIVE, active.directives(DIRECTIVE));
      return [...notes, ...directives, ...active.lost(caller.find('session')?.transcript.messages ?? [])];
    });
    scope.on('route', (offered, { purpose }, caller) =>
      purpose === 'turn' ? activeIn(caller).route(offered) : offered,
    );
    scope.on('permission', (call, caller) =>
      activeIn(caller).onlyReadsFolders(call) ? { vote: 'allow', reason: "it reads a skill's own files" } : undefined,
    );
  },
});
