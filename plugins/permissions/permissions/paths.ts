import { existsSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Effect, Vote } from 'tenon-agent/kernel';
import { contains, pathBelow, portablePath } from 'tenon-agent/lib';
import type { Tree } from 'tenon-agent/plugins/tree';
import { escapedGlob } from './path-patterns.ts';
import { unquoted } from './patterns.ts';
import { grantsExecution, isCriticalWrite, isSecret, type Places } from './places.ts';
import type { Rule, RuleSet } from './rules.ts';
import { atOnce, MAX_ENTRIES, type Walk, walk, withoutBlocking } from './tree.ts';

/** `folderVotes` holds what was worked out ahead about the folders that a call takes in. */
export type PolicyContext = { rules: RuleSet; places: Places; folderVotes?: ReadonlyMap<Effect, Vote | undefined> };
type FileAccess = 'read' | 'write';

const ENV_FILE = /^\.(env(\..*)?|dev\.vars)$/;

export const byRule = ({ list, rule, source }: Rule, what: string): Vote => ({
  vote: list,
  reason: `the rule ${rule} (${source}) ${{ deny: 'denies', ask: 'requires approval for', allow: 'allows' }[list]} ${what}`,
  rule,
  source,
});

/** The rule that names exactly this path. */
export function ruleFor(access: FileAccess, path: string, { workspace: { root } }: Places): string {
  const spelled = contains(root, path) ? `.${pathBelow(root, path)}` : `/${portablePath(path)}`;
  return `${access === 'read' ? 'read' : 'edit'}(${escapedGlob(spelled)})`;
}

/** A user's rule that matches the path and spells out what makes it special: `.env*` does, `**` does not. */
function naming(rules: readonly Rule[], path: string, places: Places, special: typeof isSecret): Rule | undefined {
  return rules.find(({ users, pattern, test }) => {
    if (!users || !pattern || !test(path)) return false;
    const plain = unquoted(pattern).replaceAll('*', '').replace(/^\/\//, '/');
    const { root, absolute } = places.workspace;
    return special(/^[~/]/.test(plain) ? absolute(plain) : resolve(root, plain), places);
  });
}

function onSecret(
  access: FileAccess,
  path: string,
  { rules, places }: PolicyContext,
  command?: Rule,
): Vote | undefined {
  const what = places.workspace.shown(path);
  const asked = naming(rules.about('ask', access), path, places, isSecret);
  if (asked) return { ...byRule(asked, what), secret: true, risk: 'high' };
  const allowing = [...rules.about('allow', access), ...(access === 'read' ? rules.about('allow', 'write') : [])];
  if (naming(allowing, path, places, isSecret)) return undefined;
  if (command?.users && command.pattern?.split(/[ /=]/).includes(basename(path))) return undefined;
  const rule = ruleFor(access, path, places);
  const reason = `${what} may hold secrets. Only the user can open it, with the allow rule ${rule}`;
  return { vote: 'deny', reason, source: 'defaults', secret: true, risk: 'high', wouldAllow: [rule] };
}

/** What stands against touching this one path. A rule against reading it is against changing it too. */
export function objection(
  access: FileAccess,
  path: string,
  context: PolicyContext,
  command?: Rule,
  opensSecrets = false,
): Vote | undefined {
  const { rules, places } = context;
  const denied =
    rules.find('deny', access, [path]) ??
    (access === 'write' && rules.matching('deny', 'read', path).find(({ pattern }) => pattern));
  if (denied) return byRule(denied, places.workspace.shown(path));
  const secret = !opensSecrets && isSecret(path, places) && onSecret(access, path, context, command);
  if (secret) return secret;
  const asked = rules.find('ask', access, [path]);
  return asked && byRule(asked, places.workspace.shown(path));
}

/** A program may load the project's own secrets. What it prints of them is masked. */
const isLoaded = ({ kind, target, scripted }: Effect, { places }: PolicyContext): boolean =>
  kind === 'read' && scripted === true && places.workspace.includes(target);

export function isFolder(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  } catch {
    return false;
  }
}

/** A folder stands for all it holds. */
function* below(effect: Effect, context: PolicyContext, tree?: Tree): Walk<Vote | undefined> {
  const { kind, target, reach = {}, guess, removes } = effect;
  const access = kind === 'read' ? 'read' : 'write';
  const { workspace } = context.places;
  let found: Vote | undefined;
  const whole = yield* walk(target, reach, { real: (path) => workspace.real(path), tree }, (path, isFile) => {
    if (found?.vote === 'deny') return false;
    const vote = objection(access, path, context, undefined, isLoaded(effect, context) && workspace.includes(path));
    if (vote && (vote.vote === 'deny' || !found?.secret)) found = vote;
    if (access === 'write' && isFile && !removes && grantsExecution(path, context.places))
      found ??= onWrite({ kind: access, target: path }, context);
    if (!contains(target, path) && !workspace.includes(path) && !context.rules.find('allow', access, [path]))
      found ??= { vote: 'ask', reason: `a link leads out of the workspace, to ${path}` };
    return true;
  });
  if (!whole && found?.vote !== 'deny')
    return {
      vote: 'ask',
      secret: true,
      reason: `${target} has over ${MAX_ENTRIES} entries, too many to check for secrets`,
    };
  if (found?.vote !== 'deny') return found;
  const reason = `it is not known which files it reads, and ${found.reason}`;
  if (guess) return { vote: 'ask', secret: true, confinable: true, reason };
  const hint = access === 'read' ? '. Name narrower paths, or use a search tool, which leaves such files out' : '';
  return { ...found, reason: `it takes in a whole folder, and ${found.reason}${hint}` };
}

/** Whether what is written here would later run unasked, and the user has not opened it by name. */
export const runsLater = (path: string, { rules, places }: PolicyContext): boolean =>
  grantsExecution(path, places) && !naming(rules.about('allow', 'write'), path, places, grantsExecution);

function onWrite({ target, via = target, removes }: Effect, context: PolicyContext): Vote | undefined {
  const { rules, places } = context;
  const shown = places.workspace.shown(target);
  const named = rules.matching('allow', 'write', target).some(({ users, pattern }) => users && pattern);
  const wouldAllow = [ruleFor('write', target, places)];
  const ask = (reason: string): Vote => ({ vote: 'ask', reason, source: 'defaults', risk: 'high', wouldAllow });
  if (isCriticalWrite(target, removes, places) && (removes || !named)) {
    const vote = ask(removes ? `it deletes ${target} with all it holds` : `${target} belongs to the system`);
    return { ...vote, risk: 'critical', wouldAllow: removes ? undefined : wouldAllow };
  }
  const granting = [target, via].find((path) => runsLater(path, context));
  if (granting)
    return { ...ask(`what is written to ${shown} can run later`), wouldAllow: [ruleFor('write', granting, places)] };
  if (places.workspace.includes(target) || named) return undefined;
  return { ...ask(`${shown} is outside the workspace`), confinable: true };
}

/** What stands against the path itself, and whether what it holds must be judged too. */
function onPath(
  effect: Effect,
  context: PolicyContext,
  command?: Rule,
): { votes: (Vote | undefined)[]; enters: boolean } {
  const { target, via, listing, filtered, guess } = effect;
  if (guess === 'history') {
    const reason = `it may print secrets from the history of ${target}`;
    return { votes: [{ vote: 'ask', secret: true, reason }], enters: false };
  }
  const access = effect.kind === 'read' ? 'read' : 'write';
  const opensSecrets = access === 'read' && (listing || isLoaded(effect, context));
  const votes = [objection(access, target, context, command, opensSecrets)];
  if (via) votes.push(objection(access, via, context, command, opensSecrets));
  if (access === 'write') votes.push(onWrite(effect, context));
  const settled = votes.some((vote) => vote?.vote === 'deny' || vote?.risk === 'critical');
  return { votes, enters: !settled && !listing && !filtered && guess !== 'named' && isFolder(target) };
}

/** Judges the folders that a call takes in ahead, so that a large one does not hold up the event loop. */
export async function withFolderVotes(
  effects: readonly Effect[],
  context: PolicyContext,
  tree?: Tree,
): Promise<PolicyContext> {
  const folderVotes = new Map<Effect, Vote | undefined>();
  function* judgeFolder(effect: Effect): Walk<void> {
    folderVotes.set(effect, yield* below(effect, context, tree));
  }
  for (const effect of effects) {
    const onFolder = (effect.kind === 'read' || effect.kind === 'write') && !effect.listing && isFolder(effect.target);
    if (onFolder && onPath(effect, context).enters) await withoutBlocking(judgeFolder(effect));
  }
  return { ...context, folderVotes };
}

/** Every reason to deny or ask about a read or a write. `command` is the allow rule for the command that does it. */
export function objections(effect: Effect, context: PolicyContext, command?: Rule): (Vote | undefined)[] {
  if (context.folderVotes?.has(effect))
    return [...onPath(effect, context, command).votes, context.folderVotes.get(effect)];
  const { votes, enters } = onPath(effect, context, command);
  return enters ? [...votes, atOnce(below(effect, context))] : votes;
}

/**
 * What is left of the objections to a write in the workspace when a command makes it. A command shows nothing of the
 * file, so it may make a new `.env`, and a person may let it change a secret.
 */
export function onCommandWrite({ target }: Effect, votes: readonly (Vote | undefined)[]): (Vote | undefined)[] {
  const isNew = ENV_FILE.test(basename(target)) && !existsSync(target);
  return votes.map((vote) => {
    if (vote?.vote !== 'deny' || vote.rule) return vote;
    return isNew ? undefined : { ...vote, vote: 'ask' };
  });
}
