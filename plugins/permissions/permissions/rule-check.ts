import { didYouMean, type Scope, UsageError } from 'tenon-agent/kernel';
import { shorten } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/toolbox';
import type { Rule, RuleSet } from './rules.ts';

/** In lower case. A server that has not started is known only by its own name. */
type KnownNames = { tools: string[]; servers: string[] };
/** A rule whose tool is not there. With a `hint`, one of a like name is. */
type UnknownTool = { rule: Rule; name: string; hint: string };

const SERVER = /^mcp__(?:(?!__).)+/;

function namesIn(scope: Scope): KnownNames {
  const builtIn = Object.values(scope.find('launch')?.catalog ?? {}).flatMap(({ adds }) => adds.tools ?? []);
  const sources = scope.registry('toolSources').list();
  const cached = scope.find('toolbox')?.cachedNames(scope) ?? [];
  return {
    tools: [...scope.tools.list().map(({ name }) => name), 'fetch', ...builtIn, ...cached].map((name) =>
      name.toLowerCase(),
    ),
    servers: sources.flatMap((source) => source.prefixes(scope)).map((one) => one.replace(/__$/, '').toLowerCase()),
  };
}

/** Two slips make most short names into others. */
const hintFor = (name: string, known: string[]): string => didYouMean(name, known, name.length > 3 ? 2 : 1);

function unknownToolOf(rule: Rule, { tools, servers }: KnownNames): UnknownTool | undefined {
  const name = rule.rule.trim().replace(/(__\*)?\s*(\(.*)?$/s, '');
  if (name.includes('*')) return undefined;
  const server = SERVER.exec(name.toLowerCase())?.[0];
  const isThere = server !== undefined && servers.includes(server);
  if (isThere && !tools.some((tool) => tool.startsWith(`${server}__`))) return undefined;
  return { rule, name, hint: hintFor(name, tools) || (server && !isThere ? hintFor(server, servers) : '') };
}

function complaint({ rule: { rule, source }, name, hint }: UnknownTool): string {
  const advice =
    hint || (SERVER.test(name) ? '' : ` For a command write bash(${name} *), and for a file read(${name}).`);
  return `The rule ${rule} (${source}) names no tool, so it would stop nothing.${advice} For a tool that is not always there, write ${name}*`;
}

/** The rules that could name a missing tool. Those written for another agent may well name one of that agent's. */
const checkable = (rules: RuleSet): Rule[] =>
  [...rules.about('deny', 'tool'), ...rules.about('ask', 'tool')].filter(({ kind, foreign }) => !kind && !foreign);

const flawOf = ({ rule, source, flaw }: Rule): string =>
  `The rule ${shorten(rule, 300)} (${source}) cannot match: ${flaw}.`;

/** A rule on commands that has a redirect may be right for the other agent that it was written for. */
const isFatal = ({ list, foreign, kind }: Rule): boolean => list !== 'allow' && !(foreign && kind === 'exec');

/** Finds the rules that can match nothing, since their author counts on them. */
export class RuleCheck {
  /** For each set, the rules whose tool has not been seen yet, and how they stood among that many names. */
  readonly #open = new WeakMap<RuleSet, { rules: Rule[]; among?: number; unknown: UnknownTool[] }>();
  /** A rule that has named a tool once is right, even in a sub-agent that the tool is hidden from. */
  readonly #named = new Set<string>();
  readonly #reported = new Set<string>();

  /**
   * Throws if a deny or ask rule cannot match, or is a slip away from a tool's name. A rule that was `justTyped` is
   * refused if it cannot match, whichever list it is on, and if it names no tool at all.
   */
  check(scope: Scope, rules: RuleSet, justTyped?: (rule: Rule) => boolean): void {
    const flawed = rules.flawed.find((rule) => isFatal(rule) || justTyped?.(rule));
    if (flawed) throw new UsageError(flawOf(flawed));
    const wrong = this.#unknown(scope, rules).find(({ hint, rule }) => hint || justTyped?.(rule));
    if (wrong) throw new UsageError(complaint(wrong));
  }

  /** Tells of each other such rule, once. A tool that is missing may be another project's, as a server often is. */
  warn(scope: Scope, rules: RuleSet): void {
    for (const rule of rules.flawed) {
      if (!this.#reported.has(rule.rule)) scope.warn(flawOf(rule));
      this.#reported.add(rule.rule);
    }
    for (const one of this.#unknown(scope, rules)) {
      if (!SERVER.test(one.name) && !this.#reported.has(one.rule.rule)) scope.warn(complaint(one));
      this.#reported.add(one.rule.rule);
    }
  }

  #unknown(scope: Scope, rules: RuleSet): UnknownTool[] {
    const open = this.#open.get(rules) ?? { rules: checkable(rules), unknown: [] };
    this.#open.set(rules, open);
    if (open.rules.length === 0) return [];
    const names = namesIn(scope);
    const among = names.tools.length + names.servers.length;
    if (among !== open.among) {
      open.among = among;
      for (const { rule, namesTool } of open.rules) if (names.tools.some(namesTool)) this.#named.add(rule);
      open.rules = open.rules.filter(({ rule }) => !this.#named.has(rule));
      open.unknown = open.rules.flatMap((rule) => unknownToolOf(rule, names) ?? []);
    }
    return open.unknown;
  }
}
