import { definePlugin, type Scope } from 'tenon-agent/kernel';
import type { AgentSession, ItemContent } from 'tenon-agent/plugins/driver';
import { Conversation, type ConversationListener } from './conversation.ts';
import { steers } from './lines.ts';

export type { Conversation, ConversationListener };

/** One name that may follow a slash. */
export type Completion = {
  name: string;
  description: string;
  hint?: string;
  kind: 'skill' | 'command' | 'action';
  /** Lower is offered sooner: below 0 for the everyday commands, then skills and Markdown commands, then the rest. */
  rank: number;
};

/** `show` adds what the log does not hold, such as a command's output, to the front end's view. */
export type Performing = { signal: AbortSignal; show(content: ItemContent): void };

/** Runs slash commands, for front ends that take typed lines. */
export interface Slash {
  /** All that may follow a slash. An `action` is one of the kernel's commands, loaded or built in. */
  list(scope: Scope): Promise<Completion[]>;
  /** Runs the line if it names an action. Otherwise it returns `undefined`, and the line should be sent as a prompt. */
  run(scope: Scope, line: string, signal: AbortSignal): Promise<{ data: unknown; text: string } | undefined>;
  /**
   * Does what a typed line asks: a `!command`, a `/command`, or a prompt with its `@files`. Errors are shown, not thrown.
   * A prompt that is `unsent` never reached the log, and should be handed back.
   */
  perform(session: AgentSession, line: string, performing: Performing): Promise<{ unsent: boolean }>;
  /** Whether the line is plain text, which can join a run in progress. */
  steers(scope: Scope, line: string): boolean;
  /** Takes one person's lines in turn, and performs each in the session that is open. It needs the `driver` service. */
  conversation(scope: Scope, listener: ConversationListener): Conversation;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    slash: Slash;
  }
}

/** Offers Markdown files as slash commands. */
export default definePlugin({
  name: 'commands',
  tenants: true,
  needs: ['resources', 'templates'],
  needsLater: ['driver', 'argv'],
  uses: ['intake', 'loader', 'shell'],
  provides: ['slash'],
  setup(scope) {
    const list = async (caller: Scope) => (await import('./find.ts')).findCommands(caller);
    scope.registry('templateSources').add({ name: 'commands', list });
    // Names alone show a clash between personas, so no command is read for it.
    scope.on('start', (_, caller) => {
      const resources = caller.get('resources');
      if (caller.registry('roots').list().length > 1)
        resources.tellApart(caller, 'command', resources.files(caller, 'commands'), ({ root }) => root);
    });
    scope.provide('slash', {
      list: async (caller) => (await import('./slash.ts')).completions(caller),
      run: async (...args) => (await import('./slash.ts')).runAction(...args),
      perform: async (...args) => (await import('./perform.ts')).perform(...args),
      steers,
      conversation: (caller, listener) => new Conversation(caller, listener),
    });
    scope.commands.add({
      name: 'command list',
      description: 'List the Markdown commands that a prompt can name as /name',
      run: async (_, { scope }) =>
        (await list(scope)).map(({ name, description, hint, place: { path, trust } }) => ({
          name,
          description,
          hint,
          path,
          trust,
        })),
      show: (found) =>
        found
          .map(({ name, hint, description }) => `/${name}${hint ? ` ${hint}` : ''}  ${description.slice(0, 100)}`)
          .join('\n') || 'No commands. Write one as .tenon/commands/NAME.md',
    });
  },
});
