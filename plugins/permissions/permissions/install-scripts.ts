import { basename } from 'node:path';
import type { CheckedCall, Scope, Vote } from 'tenon-agent/kernel';
import { type PolicyContext, ruleFor } from './paths.ts';
import { textsIn } from './rules.ts';
import { smallFileText } from './secret-files.ts';

/** The scripts that a package manager runs by itself. */
const NAME = /^((pre|post)?(install|prepare|uninstall)|prepublish)$/;
const FIELD = /"(\w+)"\s*:\s*("(?:\\.|[^"\\])*")/g;

const scriptsIn = (text: string): string[] =>
  [...text.matchAll(FIELD)].flatMap(([, name = '', code]) => (NAME.test(name) ? `${name}: ${code}` : []));

const isOpened = (path: string, { rules }: PolicyContext): boolean =>
  rules.matching('allow', 'write', path).some(({ users, pattern }) => users && pattern?.includes('package.json'));

export const maySetScript = (path: string, name: string, context: PolicyContext): boolean =>
  !NAME.test(name) || isOpened(path, context);

/** Asks about a call that adds or changes an install script in a `package.json`. The rest of that file is ordinary. */
export async function onInstallScripts(
  call: CheckedCall,
  context: PolicyContext,
  scope: Scope,
): Promise<Vote | undefined> {
  const files = call.effects
    .filter(({ kind, target }) => kind === 'write' && basename(target).toLowerCase() === 'package.json')
    .map(({ target }) => target)
    .filter((path) => !isOpened(path, context));
  if (files.length === 0) return undefined;

  // A call that cannot be previewed will fail, or else it has what it writes in its input.
  const diff = await (async () => scope.tools.get(call.name)?.preview?.(call.input, scope))().catch(() => undefined);
  const written = [diff?.replace(/^-.*\n|^[+ ]/gm, '') ?? '', ...textsIn(call.input)].flatMap(scriptsIn);
  const present = files.flatMap((path) => scriptsIn(smallFileText(path)));
  const added = written.find((script) => !present.includes(script));
  if (!added) return undefined;
  const reason = `it sets the script ${added}, which runs at the next install`;
  const wouldAllow = files.map((path) => ruleFor('write', path, context.places));
  return { vote: 'ask', reason, source: 'defaults', risk: 'high', wouldAllow };
}
