import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { type Command, parse, type Redirection, type SyntaxNode } from 'unbash';
import { withPaths } from './parse.ts';

const PATCHER = /^apply_?patch$/;
const SHELL = /(^|\/)(ba|z)?sh$/;

/** A command's words and standard input. `undefined` stands for shell code that is more than that. */
type PlainCommand = { argv: string[]; stdin?: string } | undefined;

/** A here-document is taken as it is written, quoted or not: a `$` in a patch is code, and no variable. */
function plain({ name, args, redirects }: Command): PlainCommand {
  const argv = [name, ...args].map((word) => (word?.type === 'Word' ? word.value : ''));
  const input = redirects.find(({ type }) => type === 'HereDoc' || type === 'HereString');
  if (input?.type === 'HereString') return { argv, stdin: input.target?.value };
  if (input?.type !== 'HereDoc') return { argv };
  return { argv, stdin: input.operator === '<<-' ? input.body.text.replace(/^\t+/gm, '') : input.body.text };
}

const isInput = ({ type, descriptor }: Redirection): boolean => type !== 'Redirect' && !descriptor;

/** Such as `2>&1` and `>/dev/null`. */
const touchesNoFile = (one: Redirection): boolean =>
  one.type === 'Redirect' &&
  one.operator.includes('>') &&
  (one.target?.value === '/dev/null' || (one.operator === '>&' && /^[12]$/.test(one.target?.value ?? '')));

/** Whether a command is only its words and one text for its input, so that nothing of it would be lost. */
function isPlain({ prefix, redirects }: Command): boolean {
  const [first, ...others] = redirects.filter((one) => !touchesNoFile(one));
  return (!first || isInput(first)) && others.length === 0 && !prefix.some(({ type }) => type === 'Assignment');
}

/** The commands that run one after another. `cat <<EOF | program` is one. */
function sequenceOf(node: SyntaxNode): PlainCommand[] {
  if (node.type === 'Script') return node.commands.flatMap(sequenceOf);
  if (node.type === 'Statement') return sequenceOf(node.command);
  if (node.type === 'AndOr') {
    return [...node.commands.flatMap(sequenceOf), ...(node.operators.includes('||') ? [undefined] : [])];
  }
  if (node.type === 'Command') return [...unwrapped(plain(node)), ...(isPlain(node) ? [] : [undefined])];
  if (node.type !== 'Pipeline') return [undefined];
  const piped = node.commands.flatMap(sequenceOf);
  const [from, to] = piped;
  if (piped.length === 2 && String(from?.argv) === 'cat' && to) return [{ argv: to.argv, stdin: from?.stdin }];
  return [...piped, undefined];
}

function unwrapped(command: PlainCommand): PlainCommand[] {
  const [program = '', flag = '', script] = command?.argv ?? [];
  return SHELL.test(program) && /^-l?c$/.test(flag) && script ? sequenceOf(parse(script)) : [command];
}

/**
 * The patch that a `bash` call hands to `apply_patch`, with its paths taken from the folder that the call would be
 * in. There is no such program: models that were trained on one call it, as a line or as a list of words.
 */
export function patchIn(command: unknown, cwd: unknown, scope: Scope): string | undefined {
  const commands = Array.isArray(command)
    ? unwrapped({ argv: command.map(String) })
    : sequenceOf(parse(String(command)));
  const patcher = commands.find((one) => PATCHER.test(one?.argv[0] ?? ''));
  if (!patcher) return undefined;
  const patch = patcher.argv[1] ?? patcher.stdin;
  const moves = commands
    .slice(0, -1)
    .map((one) => (one?.argv[0] === 'cd' && one.argv.length === 2 ? one.argv[1] : undefined));
  const isAlone = patcher === commands.at(-1) && patcher.argv.length <= 2;
  if (patch === undefined || !isAlone || moves.some((folder) => !folder || /[$`]/.test(folder)))
    throw new UsageError(
      'Nothing was run. Give apply_patch a call of its own, with one patch, no redirect, and at most a plain "cd" before it.',
    );

  const folders = [...(typeof cwd === 'string' && cwd ? [cwd] : []), ...(moves as string[])];
  if (folders.length === 0) return patch;
  const within = (folder: string, path: string): string =>
    isAbsolute(path) || /^~($|\/)/.test(path) ? path : `${folder}/${path}`;
  const folder = folders.reduce(within);
  // The call is not approved yet, so it must learn nothing about what lies outside the workspace.
  const { real, includes } = scope.get('workspace');
  if (includes(real(folder)) && !existsSync(real(folder)))
    throw new UsageError(`Nothing was run. There is no folder ${folder}.`);
  return withPaths(patch, (path) => within(folder, path));
}
