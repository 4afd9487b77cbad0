import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CheckedCall, Scope } from 'tenon-agent/kernel';
import { contains, MASK, mutates } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/shell';

/** The files of saved output that a call reads, or that its input names for a program to read. */
function outputFilesOf({ input, effects }: CheckedCall, scope: Scope): string[] {
  const spelled = JSON.stringify(input) ?? '';
  const isNamed = (path: string): boolean => spelled.includes(JSON.stringify(path).slice(1, -1));
  const isRead = (path: string): boolean =>
    effects.some(({ ownOutput, target }) => ownOutput && contains(target, path));
  return (scope.find('outputFolders') ?? [])
    .filter((folder) => isNamed(folder) || effects.some(({ target }) => contains(folder, target)))
    .filter(existsSync)
    .flatMap((folder) => {
      const files = readdirSync(folder, { withFileTypes: true }).flatMap((one) =>
        one.isFile() ? join(folder, one.name) : [],
      );
      const meant = files.filter((path) => isNamed(path) || isRead(path));
      // Named in some other way, as by a pattern or after `cd`, it could be any of them.
      return meant.length > 0 ? meant : files;
    });
}

/**
 * A command's saved output has masks in place of secrets. This throws for a call that could copy one of them into a
 * file, as `cp` would, although its input has no mask.
 */
export function refuseMaskedOutput(call: CheckedCall, scope: Scope): undefined {
  if (!call.effects.some(mutates) || scope.tools.get(call.name)?.handlesMasks) return;
  const files = outputFilesOf(call, scope);
  const masked =
    files.length > 0 &&
    scope.find('policy')?.hasShownMask(scope) &&
    files.find((path) => readFileSync(path).includes(MASK));
  if (masked)
    throw new Error(
      `Not run: ${masked} has ${MASK} in place of a secret, and this call could write that to a file. ` +
        'Read or search it in a call that changes nothing, or run the first command again with its output redirected.',
    );
}
