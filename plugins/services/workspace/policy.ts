import type { CheckedCall, Effect, Scope, Undo, Vote } from 'tenon-agent/kernel';

/** How much harm a call could do. */
export type Risk = 'low' | 'medium' | 'high' | 'critical';

/** The list that a permission rule is in. */
export type RuleList = 'deny' | 'ask' | 'allow';

/** Rules in the `tool(pattern)` form. */
export type RuleLists = { [Name in RuleList]?: readonly string[] };
export type ListedRule = {
  list: RuleList;
  rule: string;
  source: string;
  /** It was written for another agent, so it may name a tool that only that one has. */
  foreign?: boolean;
  /** In `permissions list`: it cannot match, or matches no file at present. */
  note?: string;
};

/** What a rule is matched against. */
export type JudgedCall = Pick<CheckedCall, 'name' | 'input' | 'effects'>;

/** What stands against a path: it is `secret` or `runs later` by default, and `unreadable` or `unwritable` by a rule. */
export type PathLimit = 'secret' | 'unreadable' | 'unwritable' | 'runs later';

/** What a sandbox must keep a program from. Rules that ask count like those that deny. */
export interface PathLimits {
  of(real: string): PathLimit | undefined;
  /** Whether a program may leave a new file here. That its name marks a secret is no objection. */
  mayCreate(real: string): boolean;
  /** Whether a program may add or change this script of a `package.json`. One that runs at an install needs a rule. */
  maySetScript(real: string, name: string): boolean;
  /** The secret and unreadable paths that exist and can be found without looking through the workspace. */
  closedElsewhere(): string[];
}

export interface PathFinder {
  find(effect: Effect): Promise<string | undefined>;
  /** For an effect on a file. Looking through a folder this way holds up the event loop. */
  findSync(effect: Effect): string | undefined;
}

/** The user's rules and Tenon's defaults. Pass the calling scope, so that its workspace is the one that counts. */
export interface Policy {
  /** Whether a file's content must stay out of search results: it is secret, or a rule denies or asks about it. */
  unreadable(real: string, scope?: Scope): boolean;
  /** The files and folders, in the workspace and the user's home, that exist and are unreadable. */
  secretPaths(scope?: Scope): string[];
  /** Counts `scopedRules` too. It is the same object for as long as the rules are the same. */
  pathLimits(scope: Scope): PathLimits;
  /** The unreadable files and folders that a read of a folder in the workspace takes in. */
  unreadableIn(effect: Effect, scope: Scope): Promise<string[]>;
  /**
   * What is known to be unreadable in a folder without looking through it: the `files` that the search for secrets has
   * found, and whether a rule may close more.
   */
  knownUnreadable(folder: string, scope: Scope): { files: string[]; byRule: boolean };
  /** The text with known secret values replaced. */
  redact(text: string, scope?: Scope): string;
  /** The known secret values that a file's content holds, longest first. A model sees a mask in place of each. */
  secretsIn(content: Buffer, scope: Scope): string[];
  /** Whether the session may have been shown a mask. If not, the text of a mask in its calls is only text. */
  hasShownMask(scope: Scope): boolean;
  /** Registers a value as a secret, such as a token that was just fetched. */
  conceal(value: string): void;
  /** Whether any of these rules names the tool or any one thing that the call does, as a deny rule would. */
  matches(rules: readonly string[], call: JudgedCall, scope: Scope): boolean;
  /** Finds a path that an effect touches, in a folder too, and that one of these patterns names as a deny rule would. */
  reaches(patterns: readonly string[], scope: Scope): PathFinder;
  /** The vote on a call, with these rules added to the user's. They can unlock no secret and nothing critical. */
  judge(call: JudgedCall, scope: Scope, rules?: RuleLists, source?: string): Vote;
  /** Has those rules vote in `scope` and below, until it ends or this is undone. Throws if one is malformed. */
  add(scope: Scope, rules: RuleLists, source: string): Undo;
  /** Throws if a deny rule is malformed or looks like a misspelled tool name, and warns if one matches no tool. */
  checkNames(scope: Scope, deny: readonly string[], source: string): void;
  /** The rules from config, flags and earlier grants. Those of one session are not among them. */
  rules(scope: Scope): ListedRule[];
  /** Keeps allow rules that the user gave: for the calling session, or for this project under Tenon's home. */
  grant(scope: Scope, rules: readonly string[], until: 'session' | 'always'): Promise<void>;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    policy: Policy;
    /** The allow rules that the user gave for one session, provided in its scope. */
    sessionRules: { allow: readonly string[] };
  }

  interface Registries {
    /** Whatever answers `approve` without the `ui` service. With none, the model is told that nobody can approve. */
    approvers: {
      name: string;
      /** It is asked even about the commands that could run confined instead. */
      answersAll?: boolean;
    };
    /** Rules that vote beside the user's in some scope, such as a persona's. `Policy.add` lists its own here. */
    scopedRules: { name: string; rules(caller: Scope): RuleLists | undefined };
    /** Stores of secrets. Each is asked when a text is first redacted; tell `conceal` of what comes later. */
    secretStores: { name: string; values(scope: Scope): string[] };
  }

  interface Tool<Input> {
    /**
     * Set if the tool itself keeps masks in its input from reaching a file, so such a call is not refused beforehand.
     */
    handlesMasks?: boolean;
  }

  interface Effect {
    /** On `exec`: the part of the command that cannot be known before it runs. No rule allows such a command. */
    unresolved?: 'program' | 'arguments';
    /** On `exec`: other spellings, for deny and ask rules: `rm x` for `/bin/rm x`. */
    spellings?: string[];
    /** On `exec`: the opening words that make it critical. Only a rule that spells them out allows it. */
    grave?: string;
    /** On `exec`: a secret variable of which it may show a part, which no mask would hide. */
    reveals?: string;
    /**
     * The `exec` target that this effect is a normal part of, so that a rule for the command covers it. A long command
     * goes by a shorter name, which is the `by` of its own `exec` effect.
     */
    by?: string;
    /** Found in a script that the call runs. It needs no rule itself, and may read the workspace's secrets. */
    scripted?: boolean;
    /**
     * On `read`: why the read is only a guess. The program was merely given this path (`named`), reads unknown files
     * `below` it, or may print it from `history`, where it is protected or could not be checked.
     */
    guess?: 'named' | 'below' | 'history';
    /** On `read`: a file in which Tenon keeps the output of the caller's own commands. It needs no rule. */
    ownOutput?: boolean;
    /** On `write`: the target is deleted with all it holds. */
    removes?: boolean;
    /** On a folder: globs for the only file names touched, for names left out, and which links are followed. */
    reach?: { only?: string[]; except?: string[]; links?: true | 'to files' };
  }

  interface Vote {
    /** The rule that decided, and the file or flag that it came from. */
    rule?: string;
    source?: string;
    risk?: Risk;
    /** The call may touch a secret, so only a person can approve it. */
    secret?: boolean;
    /** On `ask`: it asks only about what a sandbox would keep the call from doing. */
    confinable?: boolean;
    /** The allow rules that, together, would have let the call through. */
    wouldAllow?: string[];
  }
}
