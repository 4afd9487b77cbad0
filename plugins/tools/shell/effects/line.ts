import { type Stats, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { Effect, Scope } from 'tenon-agent/kernel';
import { nativePath, shellQuoted } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/config';
import type {} from 'tenon-agent/plugins/workspace';

/** Opens a piece of a word that is not known until the line runs. No real argument can hold it. */
export const UNKNOWN = '\0';
export const PIPED = `${UNKNOWN}|`;
export const isUnknown = (word: string): boolean => word.includes(UNKNOWN);

/** What the shell would have in hand at one point of the line. */
export interface ShellState {
  /** Every folder that it might be in. Empty when that cannot be known. */
  cwds: readonly string[];
  /** The variables that the line has set, with UNKNOWN for a value that is not certain. */
  vars: Map<string, string>;
  /** What is set here may or may not be set by the time later commands run. */
  unsure?: boolean;
  /** The last `cd` may have failed. */
  mayStay?: boolean;
  /** Another command runs this one, and the rule for that one covers it. */
  scripted?: boolean;
  /** It stands in a script and not on the line, so only what it spells out counts. */
  inFile?: boolean;
  /** Under `find -exec`, a folder stands for these files in it. */
  found?: Effect['reach'];
  /** How often the folder has been changed. */
  moves?: number;
  /** The text of a here-document or here-string, else PIPED or UNKNOWN. */
  stdin?: string;
}

/** A child process: what it does to its folder and variables stays with it. */
export const inChild = (state: ShellState): ShellState => ({ ...state, vars: new Map(state.vars) });

const MAX_BY = 200;
const STREAMS = /^\/dev\/(null|zero|u?random|std(in|out|err)|fd\/\d+)$/;

export const quote = (word: string): string =>
  isUnknown(word) || /^(?!~)[\w@%+=:,./^~-]+$/.test(word) ? word.replaceAll(UNKNOWN, '') : shellQuoted(word);
export const spell = (argv: readonly string[]): string => argv.map(quote).join(' ').trimEnd();

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function withoutParser(): never {
  throw new Error('A command that runs another was read without the parser, which would hide its effects.');
}

/** Gathers the effects of one command line. */
export class Line {
  readonly scope: Scope;
  /** What can only be learnt by asking a program, once the whole line has been read. */
  readonly probes: (() => Promise<void>)[] = [];
  /** The scripts that have been read, so that one that runs itself is read once. */
  readonly scripts = new Set<string>();
  /** Whether an earlier command may have changed the files that later ones meet. */
  changed = false;
  /** Account for code, or a command, that a command runs. They come with the parser, which few lines need. */
  run: (argv: readonly string[], state: ShellState, settings?: readonly string[]) => void = withoutParser;
  read: (code: string, state: ShellState) => void = withoutParser;
  readonly #text: string;
  readonly #effects = new Map<string, Effect>();
  /** Each effect of `unknown` holds the whole line, and a long line may give the same one for each of its words. */
  readonly #doubts = new Set<string>();
  readonly #briefs = new Map<string, string>();

  constructor(scope: Scope, text: string) {
    this.scope = scope;
    this.#text = text;
  }

  get effects(): Effect[] {
    return [...this.#effects.values()];
  }

  add(effect: Effect, { scripted, inFile }: ShellState): void {
    if (inFile && effect.guess) return;
    const whole = { ...effect };
    const command = effect.kind === 'exec' ? effect.target : effect.by;
    if (command && command.length > MAX_BY) whole.by = this.#brief(command);
    if (inFile) delete whole.unresolved;
    if (inFile || (scripted && effect.kind !== 'read')) whole.scripted = true;
    this.changed ||= effect.kind === 'write' || effect.kind === 'opaque';
    this.#effects.set(JSON.stringify(whole), whole);
  }

  /** A command's start, flags and number. Each of its thousands of files would otherwise repeat all the others. */
  #brief(command: string): string {
    const known = this.#briefs.get(command);
    if (known) return known;
    const flags = [...new Set(command.match(/ --?[a-z]+/gi))].join('');
    const brief = `${command.slice(0, MAX_BY).toWellFormed()}…${flags} #${this.#briefs.size + 1}`;
    this.#briefs.set(command, brief);
    return brief;
  }

  /** A command. Unless it is `understood`, it may touch anything. */
  exec(target: string, state: ShellState, more: Partial<Effect> = {}): void {
    this.add({ kind: 'exec', target, ...more }, state);
    if (!more.understood && !state.scripted) this.add({ kind: 'opaque', target }, state);
  }

  /** For a part of the line that is no command, and whose outcome cannot be known. It is named by the line as written. */
  unknown(state: ShellState, more: Partial<Effect> = {}): void {
    const doubt = JSON.stringify([state.scripted, more]);
    if (state.inFile || this.#doubts.has(doubt)) return;
    this.#doubts.add(doubt);
    this.exec(this.#text, state, { unresolved: 'arguments', ...more });
  }

  /** Where a word may lead. `..` is left in, since after a link it does not mean what it seems to. */
  paths(word: string, { cwds }: ShellState): string[] {
    if (isUnknown(word) || word === '' || STREAMS.test(word)) return [];
    return isAbsolute(word) ? [nativePath(word)] : cwds.map((cwd) => `${cwd}/${word}`);
  }

  /** A read or a write. A folder stands for its names alone, unless `more` has a `reach`. */
  touch(kind: 'read' | 'write', word: string, state: ShellState, more: Partial<Effect> = {}): void {
    if (isUnknown(word) || (state.cwds.length === 0 && !isAbsolute(word))) {
      this.unknown(state);
      if (kind === 'read' && !more.listing) this.readsAnything(state);
    }
    for (const target of this.paths(word, state)) {
      if (!statOf(target)?.isDirectory()) this.add({ kind, target, ...more, reach: undefined }, state);
      else if (state.found) this.add({ kind, target, ...more, reach: state.found, removes: undefined }, state);
      else this.add({ kind, target, listing: !more.reach || undefined, ...more }, state);
    }
  }

  /** For a program that shows files which are not known beforehand. */
  readsAnything(state: ShellState): void {
    this.add({ kind: 'read', target: this.scope.get('workspace').root, guess: 'below' }, state);
  }

  /** Words given to a program that is not understood. Those that name a file, as in `--in=x` or `@x`, may be read. */
  mention(words: readonly string[], state: ShellState): void {
    const names = words.flatMap((word) => [word, word.replace(/^-\w|^[^=@:]*[=@:]+[@<]?/, '')]);
    for (const target of [...new Set(names)].flatMap((name) => (name.length < 4096 ? this.paths(name, state) : [])))
      if (statOf(target)) this.add({ kind: 'read', target, guess: 'named' }, state);
  }
}

/** One command, as the code that knows its program sees it. */
export interface ShellCommand {
  line: Line;
  state: ShellState;
  /** The program's name, without its folder. */
  name: string;
  args: string[];
  /** The whole command, as rules see it. */
  text: string;
}

/** What to say of the command itself. Returning nothing means that the program is not understood this time. */
export type CommandHandler = (call: ShellCommand) => Partial<Effect> | undefined;
export const UNDERSTOOD: Partial<Effect> = { understood: true };

/** Whether it is a file of the host's, and this a tenant's line. Nothing that is read from one may show in the effects. */
export function isHidden({ scope }: Line, path: string, cwd = ''): boolean {
  if (!scope.find('tenant')) return false;
  const workspace = scope.get('workspace');
  return !workspace.includes(workspace.real(isAbsolute(path) ? path : `${cwd}/${path}`));
}
