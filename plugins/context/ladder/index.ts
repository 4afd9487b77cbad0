import { type Awaitable, definePlugin, type Scope, UsageError } from 'tenon-agent/kernel';
import type { CompactionReason, Session } from 'tenon-agent/plugins/sessions';
import * as z from 'zod/mini';
import { Ladder } from './ladder.ts';

/** How a summary is asked of a model. `instructions` are added to the usual ones. */
export type SummaryAsking = { instructions?: string; model?: string };

/** The part of a conversation that a summary is to stand for. */
export interface SummaryRequest {
  /** The summary so far, and then the steps that are to go. */
  text: string;
  /** What the user asked `compact` to keep. */
  focus?: string;
  /** The size to aim for. */
  tokens: number;
  signal: AbortSignal;
  /** Has a model summarise `text`, in pieces if need be. Undefined if none does. */
  ask(asking?: SummaryAsking): Promise<string | undefined>;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    /** Provide it to write the summaries of long sessions. If it gives nothing or throws, a model is asked as usual. */
    summarizer: (request: SummaryRequest, scope: Scope) => Awaitable<string | undefined>;
  }
}

declare module 'tenon-agent/plugins/loop' {
  interface Note {
    /** The note is never hidden to make room. A tool asks the same for its result with `details: { keep: true }`. */
    keep?: boolean;
    /** The note describes the state of the work at a rebuild, and the next rebuild replaces it. */
    state?: boolean;
  }
}

const REASONS: Record<CompactionReason, string> = {
  window: 'it was about to outgrow the window',
  overflow: 'the host refused it as too long',
  cost: 'carrying it had come to cost more than losing the cache',
  asked: 'the user asked',
};

/** The ladder counts the notes of every other plugin, so its `context` tap comes after any stage that they name. */
const AFTER_ALL = Number.POSITIVE_INFINITY;

const tokens = (preset: number) => z._default(z.int().check(z.gte(1000)), preset);

/** Keeps a long session inside the window, and cheap, by showing less of what is older. */
export default definePlugin({
  name: 'ladder',
  tenants: true,
  options: z.object({
    /** The tokens that a rebuild for cost shrinks a request towards. */
    keep: tokens(16_000),
    /** A request with fewer tokens is never rebuilt for cost. */
    floor: tokens(64_000),
  }),
  needs: ['models', 'sessions', 'settings'],
  uses: ['templates', 'workspace', 'session', 'summarizer'],
  setup(scope, sizes) {
    const ladders = new WeakMap<Session, Ladder>();
    function ladderOf(session: Session): Ladder {
      const ladder = ladders.get(session) ?? new Ladder(session, sizes);
      ladders.set(session, ladder);
      return ladder;
    }

    /** The session in progress, or else the workspace's last. */
    async function current(caller: Scope): Promise<Session> {
      const session = caller.find('session') ?? (await caller.get('sessions').open(caller, { latest: true }));
      if (session.entries.length === 0) throw new UsageError('There is no conversation yet. Send a prompt first.');
      return session;
    }

    scope.on(
      'context',
      async (notes, { signal }, caller) => {
        const model = await caller.get('models').expected(caller, 'turn');
        await ladderOf(caller.get('session')).beforeRequest(model, notes, signal);
      },
      { stage: AFTER_ALL },
    );

    scope.on('modelError', async ({ kind, purpose, model, signal }, caller) => {
      const session = kind === 'overflow' && purpose === 'turn' ? caller.find('session') : undefined;
      return session && ladderOf(session).afterOverflow(model, signal);
    });

    scope.registry('explainers').add({
      name: 'ladder',
      explain(entry) {
        if (entry.type !== 'ladder') return undefined;
        const { reason, before, after, rungs, summary } = entry;
        const on = (rung: string): string[] => Object.keys(rungs).filter((id) => rungs[Number(id)] === rung);
        return [
          `Rebuilt the context, from about ${before} tokens to ${after}, because ${REASONS[reason]}`,
          ...[...new Set(Object.values(rungs))].map((rung) => `${rung}: entries ${on(rung).join(', ')}`),
          ...(summary ? ['A summary stands for the oldest steps.'] : []),
        ].join('\n  ');
      },
    });

    scope.commands.add({
      name: 'compact',
      description: 'Shorten the conversation, around a focus if given',
      input: z.object({ focus: z.optional(z.string().check(z.describe('what to keep, in quotes'))) }),
      args: ['focus'],
      async run({ focus }, { scope: caller, signal }) {
        const ladder = ladderOf(await current(caller));
        const { before = 0, after = 0 } = (await ladder.compactNow(focus, signal)) ?? {};
        return { before, after };
      },
      show: ({ before, after }) =>
        before > 0 ? `About ${before} tokens are now ${after}.` : 'There is nothing to shorten.',
    });

    scope.commands.add({
      name: 'context',
      description: "Show what fills the model's context",
      run: async (_, { scope: caller }) => (await import('./report.ts')).report(await current(caller)),
      show: ({ parts, tokens, window, shortened, hidden }) =>
        [
          ...Object.entries(parts).map(([part, size]) => `${String(size).padStart(8)}  ${part}`),
          `${String(tokens).padStart(8)}  tokens in all, estimated${window ? `, of ${window}` : ''}`,
          `${shortened} entries are shortened and ${hidden} hidden.`,
        ].join('\n'),
    });
  },
});
