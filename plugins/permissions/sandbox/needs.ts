// Which commands are asked about at once. A command that this misses is still confined, and its result says so.
import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Effect } from 'tenon-agent/kernel';
import { contains, foldersUp } from 'tenon-agent/lib';
import type { TreeView } from 'tenon-agent/plugins/tree';
import type { PathLimits } from 'tenon-agent/plugins/workspace';
import type { AccessMap } from './access.ts';

/** A program, any options, and then one of these words. */
const subcommand = (programs: string, words: string): RegExp =>
  new RegExp(`^(${programs})( -\\S+( [^-\\s]\\S*)??)* (${words})( |$)`);

const NEEDS_MORE = [
  // It writes in .git, or reaches a remote.
  /^git (?!(status|log|show|diff|blame|grep|shortlog|describe|rev-\w+|ls-files|ls-tree|cat-file|merge-base|for-each-ref|check-ignore|apply(?!.* --(index|cached|3way)))( |$))/,
  // It installs or publishes packages.
  subcommand(
    'npm|pnpm|yarn|bun',
    'i|install|ci|add|remove|rm|uninstall|update|up|upgrade|link|publish|login|audit|outdated|view|info|create|dlx',
  ),
  subcommand(
    'pip[\\d.]*|pipx|uv|uv pip|uv tool|poetry|pipenv|conda|mamba|gem|bundle|composer',
    'install|uninstall|download|add|remove|sync|lock|update|upgrade|require|publish',
  ),
  subcommand('cargo', 'install|add|update|fetch|publish|search|login'),
  subcommand('go', 'get|install|mod (download|tidy)'),
  /^(yarn|bundle)$|^(npx (-y|--yes)|uvx|virtualenv|uv venv|rustup (?!show))|^python[\d.]* -m (venv|pip (un)?install)/,
  // It works on the machine, or on another one.
  /^(sudo|doas|apt(-get)?|dnf|yum|apk|pacman|brew|snap|systemctl|service|journalctl|crontab|mount|xdg-open|open)( |$)/,
  /^(ssh|scp|sftp|ping|dig|nslookup|gh|glab|docker(-compose)?|podman|kubectl|helm|aws|gcloud|az|terraform)( |$)/,
  // It would see only the processes of its own command.
  /^(ps|top|pgrep|pkill|killall|lsof|fuser)( |$)|^kill( -\S+)* \d/,
  // It destroys.
  /^(shred|dd)( |$)|^find .* -delete( |$)/,
];
const REMOVES_FOLDERS = /^rm( .*)? (-[a-zA-Z]*[rR]|--recursive)/;
const LOOPBACK = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/;

/** What a command would meet in the sandbox. */
export type SandboxContext = { access: AccessMap; rules: PathLimits; view: TreeView };

/** Whether the host has nothing where this private path is, so that the command cannot have meant a file of the host's. */
function isScratch(path: string, access: AccessMap): boolean {
  return access.at(path) === 'private' && !existsSync(foldersUp(path, access.originOf(path)).at(-2) ?? path);
}

function canRead({ target, guess }: Effect, { access }: SandboxContext): boolean {
  if (guess === 'below' && access.at(target) !== 'none') return true;
  // A word such as `/` or `..` need not be meant as a path.
  if (guess === 'named' && [...access.changes.keys()].some((path) => contains(target, dirname(path)))) return true;
  return /read|write/.test(access.at(target)) || /^\/proc\/[a-z]+$/.test(target) || isScratch(target, access);
}

function canWrite({ target, by = '', listing }: Effect, { access, rules, view }: SandboxContext): boolean {
  if (isScratch(target, access)) return true;
  if (access.at(target) !== 'write' || rules.of(target)) return false;
  if (!listing && [...access.changes.keys()].some((path) => path !== target && contains(target, path))) return false;
  if (!REMOVES_FOLDERS.test(by) || !existsSync(target)) return true;
  // Installed packages come back only with the network.
  return (
    foldersUp(target, view.root).some((path) => view.isGenerated(path) || view.outputFolderOf(path)) &&
    !/^(node_modules|\.?venv|vendor)$/.test(basename(target))
  );
}

function canRun({ target, spellings = [], understood, unresolved }: Effect): boolean {
  // The last spelling is the plainest: no variables, no folder before the program and none of git's own options.
  const command = spellings.at(-1) ?? target;
  if (unresolved && REMOVES_FOLDERS.test(command)) return false;
  return (understood && !command.startsWith('find ')) || !NEEDS_MORE.some((pattern) => pattern.test(command));
}

/** Whether a call's commands, and the addresses that it names, leave it able to work. What a script holds is only a guess. */
export function commandsFit(effects: readonly Effect[]): boolean {
  return effects.every((effect) => {
    const { kind, target, scripted } = effect;
    if (scripted) return true;
    if (kind === 'net') return URL.canParse(target) && LOOPBACK.test(new URL(target).hostname);
    return kind !== 'exec' || canRun(effect);
  });
}

/** Whether the sandbox leaves room for these reads and writes. */
export const filesFit = (effects: readonly Effect[], context: SandboxContext): boolean =>
  effects.every((effect) => (effect.kind === 'read' ? canRead : canWrite)(effect, context));
