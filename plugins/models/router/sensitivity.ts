import { type CheckedCall, type Scope, textOf } from 'tenon-agent/kernel';
import type { Message } from 'tenon-agent/plugins/models';
import type { Session } from 'tenon-agent/plugins/sessions';
import { everywhere, finders, isUnclear, isUnknown, reached, showsContent } from './reach.ts';
import { LEVELS, type Mark, type ModelLimit, type SensitivityRule } from './types.ts';

/** How much text goes into one question, in characters. */
const PIECE = 16_000;
const UNSCORED = 'a "level" rule is set and no decision model scored a text (see: tenon jev)';

const keyOf = ({ only, excludeVendors }: ModelLimit): string => JSON.stringify([only, excludeVendors]);

/** Works out which limits are in force, and keeps them in the session, where they outlast the process. */
export class Sensitivity {
  readonly #rules: readonly SensitivityRule[];
  readonly #stored = new WeakMap<Session, { read: number; marks: Map<string, Mark> }>();
  /** From files that were read outside any session, such as a persona's. They bind every session. */
  readonly #ambient = new Map<string, Mark>();

  constructor(rules: readonly SensitivityRule[]) {
    this.#rules = rules;
  }

  marks(scope: Scope): Map<string, Mark> {
    const session = scope.find('session');
    return new Map([...this.#ambient, ...(session ? [...this.#in(session), ...this.#in(session.top)] : [])]);
  }

  /** A sub-agent's session gets its own copy of each mark, since it can be resumed alone. */
  async store(scope: Scope, added: readonly Mark[] = []): Promise<void> {
    const own = scope.find('session');
    if (!own) for (const mark of added) this.#ambient.set(keyOf(mark), mark);
    for (const session of own ? new Set([own.top, own]) : [])
      for (const mark of [...this.marks(scope).values(), ...added])
        if (!this.#in(session).has(keyOf(mark)))
          await session.append({ ...mark, type: 'sensitive', binding: mark.cause });
  }

  noteCall(scope: Scope, { name, effects }: CheckedCall): Promise<void> {
    const certain = effects.filter((effect) => showsContent(effect) && effect.guess !== 'below');
    return this.#note(scope, async ({ paths = [], trustPrograms }) => {
      const path = await reached(scope, paths, certain);
      if (path) return `${name} touched ${path}`;
      if (!effects.some(trustPrograms ? isUnclear : isUnknown)) return undefined;
      const unseen = await reached(scope, paths, [...everywhere(scope, paths), ...effects.filter(showsContent)]);
      return unseen && `what ${name} reads cannot be known, and it could read ${unseen}`;
    });
  }

  noteRead(scope: Scope, files: readonly string[]): Promise<void> {
    const { real } = scope.get('workspace');
    return this.#note(scope, async ({ paths = [] }) => {
      const path = await reached(
        scope,
        paths,
        files.map((via) => ({ kind: 'read', target: real(via), via })),
      );
      return path && `${path} was read`;
    });
  }

  /** Those of these real paths that a rule names. */
  among(scope: Scope, files: readonly string[]): string[] {
    const patterns = this.#rules.flatMap(({ paths = [] }) => paths);
    const all = patterns.length > 0 ? finders(scope, patterns) : [];
    return files.filter((target) => all.some(({ findSync }) => findSync({ kind: 'read', target })));
  }

  /** Has the decision model score what has come in since the last reply. A score can only add a limit. */
  async noteMessages(scope: Scope, messages: readonly Message[]): Promise<void> {
    if (!this.#open(scope).some(({ level }) => level)) return;
    const fresh = messages.slice(messages.findLastIndex(({ type }) => type === 'assistant') + 1);
    const text = fresh.flatMap((message) => (message.type === 'assistant' ? [] : textOf(message.content))).join('\n');
    let unscored = false;
    // No rule can tell how sensitive a text is, so one that nobody scores counts as the most sensitive.
    const rule = (): number => {
      unscored = true;
      return LEVELS.length - 1;
    };
    const scores = Array.from({ length: Math.ceil(text.length / PIECE) }, (_, at) =>
      scope.decide({
        kind: 'score',
        point: 'sensitivity',
        levels: LEVELS,
        rule,
        question: 'How sensitive is this text? Personal, medical and financial records and trade secrets rank highest.',
        state: text.slice(at * PIECE, (at + 1) * PIECE).toWellFormed(),
      }),
    );
    const score = Math.round(Math.max(0, ...(await Promise.all(scores))));
    const cause = unscored ? UNSCORED : `a text was scored as ${LEVELS[score]}`;
    await this.#note(scope, async ({ level }) => (level && score >= LEVELS.indexOf(level) ? cause : undefined));
  }

  #open(scope: Scope): SensitivityRule[] {
    const marks = this.marks(scope);
    return this.#rules.filter((rule) => !marks.has(keyOf(rule)));
  }

  async #note(scope: Scope, causeFor: (rule: SensitivityRule) => Promise<string | undefined>): Promise<void> {
    const added: Mark[] = [];
    for (const rule of this.#open(scope)) {
      const cause = await causeFor(rule);
      if (cause) added.push({ only: rule.only, excludeVendors: rule.excludeVendors, cause });
    }
    if (added.length > 0) await this.store(scope, added);
  }

  #in(session: Session): Map<string, Mark> {
    const stored = this.#stored.get(session) ?? { read: 0, marks: new Map<string, Mark>() };
    for (const entry of session.entries.slice(stored.read))
      if (entry.type === 'sensitive') stored.marks.set(keyOf(entry), entry);
    this.#stored.set(session, { ...stored, read: session.entries.length });
    return stored.marks;
  }
}
