import { type Scope, textOf } from 'tenon-agent/kernel';
import { oneLine } from 'tenon-agent/lib';
import type { Note, Turn } from 'tenon-agent/plugins/loop';
import type { Skill } from './types.ts';

/** Budgets in tokens. The catalogue and the skills offered with one request together stay within `all`. */
const BUDGET = { all: 2000, offer: 250, wording: 50 };
/** The least that a skill's line takes, in tokens, and the least of a description that is worth showing, in characters. */
const LEAST = { line: 3, description: 8 };
const MAX = { considered: 20, offered: 5 };
const BYTES_PER_TOKEN = 4;
const PIECE = /[a-z]{1,7}|\d{1,3}|[^ ]/gi;

/** An estimate that errs on the high side, without a tokenizer. */
const tokens = (text: string): number =>
  Math.max(text.match(PIECE)?.length ?? 0, Buffer.byteLength(text) / BYTES_PER_TOKEN) + 1;

const line = ({ name, description }: Skill): string => `- ${name}: ${description}`;

/** Words with which many descriptions open, and that tell no skill from another. */
const OPENING =
  /^(?:this skill (?:should be used|is used|is for)|use(?: this)?(?: skill)?)(?: when(?:ever)?| for| to)(?: the user(?: asks| wants)?(?: to| about| for)?)? /i;

/** A skill's line with at most `length` characters of its description, in whole words where there are several. */
function shortLine(skill: Skill, length: number): string {
  const { name, description } = skill;
  if (description.length <= length) return line(skill);
  const text = description.replace(OPENING, '');
  const start = oneLine(text, length + 1, '');
  return `- ${name}: ${text.length > length ? start.replace(/ \S{0,15}$/, '') : start}`;
}

/** The first skills that fit, as text. */
function fitting(skills: readonly Skill[], spell: (skill: Skill) => string, budget: number): string[] {
  const texts: string[] = [];
  let room = budget;
  for (const skill of skills) {
    const text = spell(skill);
    room -= tokens(text);
    if (room < 0) break;
    texts.push(text);
  }
  return texts;
}

/** The greatest length of a description at which all the lines fit, or 0. */
function greatestLength(skills: readonly Skill[], budget: number): number {
  const fits = (length: number): boolean =>
    fitting(skills, (skill) => shortLine(skill, length), budget).length === skills.length;
  if (skills.length * LEAST.line > budget || !fits(LEAST.description)) return 0;
  const longest = Math.max(...skills.map(({ description }) => description.length));
  let low = LEAST.description;
  // Short lines are the quickest to try, and many skills leave room for no others, so the search starts from below.
  while (low < longest && fits(low * 2)) low *= 2;
  let high = Math.min(low * 2 - 1, longest);
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Lists skills whose descriptions do not all fit. Each is cut to one length, and only after that are any left out. */
function abridged(skills: readonly Skill[], budget: number): string {
  const length = greatestLength(skills, budget);
  if (length > 0)
    return `${skills.map((skill) => shortLine(skill, length)).join('\n')}\nThese are cut short. To see more, call it with a query.`;
  const names = fitting(skills, ({ name }) => name, budget);
  const more = skills.length > names.length ? ` and ${skills.length - names.length} more` : '';
  return `${names.join(', ')}${more}\nTo find one, call it with a query.`;
}

/** Returns the skills that share words with the query, best match first. */
const ranked = (scope: Scope, query: string, skills: readonly Skill[]) =>
  scope.get('ranking').rank(query, skills, ({ name, description, condition }) => ({
    name,
    text: condition?.keywords ? `${description} ${condition.keywords.join(' ')}` : description,
  }));

export function search(scope: Scope, query: string, skills: readonly Skill[]): string {
  const found = ranked(scope, query, skills).slice(0, 10);
  return fitting(
    found.map(({ item }) => item),
    line,
    BUDGET.all,
  ).join('\n');
}

/** What the model is told of the skills that it may load. */
export class Catalogue {
  readonly text: string;
  /** The skills that `text` has no room to describe in full. */
  readonly #unseen: readonly Skill[];
  readonly #conditional: Set<Skill>;

  constructor(skills: readonly Skill[]) {
    this.#conditional = new Set(skills.filter(({ condition }) => condition));
    const open = skills.filter(({ condition }) => !condition?.paths?.length);
    // If some skills are activated by paths, room is reserved for offering one of them.
    const room = BUDGET.all - BUDGET.wording - (open.length < skills.length ? BUDGET.offer : 0);
    const whole = open.length < room / LEAST.line ? fitting(open, line, room) : [];
    const list =
      whole.length === open.length ? whole.join('\n') : abridged(open, BUDGET.all - BUDGET.wording - BUDGET.offer);
    this.text = list && `When a skill fits the task, load it with the skill tool first. Skills:\n${list}`;
    this.#unseen =
      whole.length === open.length ? [] : open.filter((skill) => !`${list}\n`.includes(`${line(skill)}\n`));
  }

  /** Describes the skills that this turn calls for, unless the model has been told of them or is using them. */
  async offer(scope: Scope, turn: Turn): Promise<Note[]> {
    if (!turn.input && this.#conditional.size === 0) return [];
    const resources = scope.get('resources');
    const context = resources.turnContext(scope, turn);
    const met: Skill[] = [];
    for (const skill of this.#conditional)
      if (await resources.meets(scope, skill.condition ?? {}, context)) met.push(skill);
    for (const skill of met) this.#conditional.delete(skill);

    const active = scope
      .get('templates')
      .active(scope)
      .map(({ template }) => template.name);
    const messages = scope.find('session')?.transcript.messages ?? [];
    const isNews = (skill: Skill): boolean =>
      !active.includes(skill.name) &&
      !messages.some((message) => message.type === 'user' && textOf(message.content).includes(`\n- ${skill.name}: `));
    const chosen = [...new Set([...met, ...(await this.#choose(scope, context.text))])].filter(isNews);
    if (chosen.length === 0) return [];
    const room = BUDGET.all - BUDGET.wording / 2 - tokens(this.text);
    const length = greatestLength(chosen, room) || LEAST.description;
    const lines = fitting(chosen, (skill) => shortLine(skill, length), room);
    return lines.length > 0 ? [{ text: `Skills that may fit, to load with the skill tool:\n${lines.join('\n')}` }] : [];
  }

  async #choose(scope: Scope, request: string): Promise<Skill[]> {
    const candidates = ranked(scope, request, this.#unseen).slice(0, MAX.considered);
    const best = candidates[0]?.score;
    if (!best) return [];
    const names = await scope.decide({
      kind: 'ranked',
      point: 'skills',
      question: 'Which of these skills would help with the request?',
      options: candidates.map(({ item }) => item.name),
      state: { request, skills: Object.fromEntries(candidates.map(({ item }) => [item.name, item.description])) },
      rule: () => candidates.filter(({ score }) => score >= best / 2).map(({ item }) => item.name),
    });
    return names.slice(0, MAX.offered).flatMap((name) => this.#unseen.find((skill) => skill.name === name) ?? []);
  }
}
