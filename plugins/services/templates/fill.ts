import { shellWord } from 'tenon-agent/lib';
import type { FrontMatterFields } from 'tenon-agent/plugins/resources';
import { words } from './words.ts';

/** `$1.50` and `$1,000` are prices. */
const PLACEHOLDER = /(\\?)(?:\$ARGUMENTS\[(\d+)\]|\$(\d+)(?!\w|[.,]\d)|\$\{([\w.]+)\}|\$([A-Za-z_]\w*)|\{(baseDir)\})/g;

type Quote = '' | '"' | "'";

/** The quote that is open at the end of a piece of a shell line. */
function openQuote(line: string): Quote {
  const rest = line.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"|(["']).*/gs, '$1');
  return (/["']/.exec(rest)?.[0] ?? '') as Quote;
}

/** Quotes `value` so that the shell takes it as text, whichever quote is open around it. */
function quoted(value: string, open: Quote): string {
  const word = shellWord(value);
  return word === value ? value : `${open}${word}${open}`;
}

export const expand = (text: string, variables: Readonly<Record<string, string>>): string =>
  text.replace(/\$\{([\w.]+)\}/g, (whole, name) => (Object.hasOwn(variables, name) ? (variables[name] ?? '') : whole));

/** Puts arguments and variables in a template's text, in one pass: what is put in is never read again. */
export class Filler {
  readonly #args: string;
  readonly #words: string[];
  readonly #names: string[];
  readonly #variables: Readonly<Record<string, string>>;
  readonly #first: number;
  readonly #unused: Set<number>;

  constructor(body: string, fields: FrontMatterFields, args: string, variables: Readonly<Record<string, string>>) {
    this.#args = args;
    this.#words = words(args);
    this.#names = fields.list('arguments', 'spaces') ?? [];
    this.#variables = variables;
    this.#unused = new Set(this.#words.keys());
    // Positions count from 0. A template that announces arguments, and has $1 but no first one, plainly counts from 1.
    const fromOne = /\$1\b/.test(body) && !/\$0\b|\$ARGUMENTS\[/.test(body) && this.#names.length === 0;
    this.#first = fromOne && fields.text('argument-hint') ? 1 : 0;
  }

  /** The arguments, if the text had no placeholder for some of them. */
  get leftOver(): string | undefined {
    return this.#unused.size > 0 ? this.#args : undefined;
  }

  text(template: string): string {
    return this.#fill(template, (value) => value);
  }

  command(template: string): string {
    return this.#fill(template, (value, before, whole) => {
      const open = openQuote(before);
      return whole && !open ? this.#words.map((word) => quoted(word, '')).join(' ') : quoted(value, open);
    });
  }

  #fill(template: string, spell: (value: string, before: string, whole: boolean) => string): string {
    return template.replace(PLACEHOLDER, (found: string, escaped, index, position, braced, bare, baseDir, at) => {
      const name = baseDir ? 'CLAUDE_SKILL_DIR' : (braced ?? bare);
      if (escaped && (!name || name === 'ARGUMENTS' || this.#names.includes(name))) return found.slice(1);
      const value = name ? this.#named(name, !bare) : this.#word(index ? Number(index) : position - this.#first);
      return value === undefined ? found : escaped + spell(value, template.slice(0, at), name === 'ARGUMENTS');
    });
  }

  #named(name: string, braced: boolean): string | undefined {
    if (name === 'ARGUMENTS') {
      this.#unused.clear();
      return this.#args;
    }
    if (this.#names.includes(name)) return this.#word(this.#names.indexOf(name)) ?? '';
    return braced && Object.hasOwn(this.#variables, name) ? this.#variables[name] : undefined;
  }

  #word(at: number): string | undefined {
    this.#unused.delete(at);
    return this.#words[at];
  }
}
