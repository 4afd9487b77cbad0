import { dirname, resolve } from 'node:path';
import { messageOf, type Scope, textOf } from 'tenon-agent/kernel';
import { isFile } from 'tenon-agent/lib';
import type { ImportedFile, ResourceFile } from './types.ts';

const MAX_DEPTH = 5;
const MAX_FILES = 50;

/** What looks like an import inside code is passed over. */
const mentionsIn = (markdown: string): string[] =>
  [...markdown.matchAll(/```[\s\S]*?```|`[^`\n]*`|(?<=^|\s)@(\S{0,255}[^\s.,;:!?)])/g)].flatMap(
    ([, path]) => path ?? [],
  );

export async function imports(
  scope: Scope,
  file: ResourceFile & { text: string },
  seen: Set<string>,
  signal: AbortSignal,
): Promise<ImportedFile[]> {
  const resources = scope.get('resources');
  const { userHome } = scope.get('settings');
  const found = [{ path: file.path, text: file.text, depth: 0, mention: '', from: '' }];
  const leaveOut = (mention: string, from: string, cause: string): void =>
    resources.report(scope, [{ path: `@${mention} in ${from}`, cause }]);
  for (const { path: from, text, depth } of found) {
    if (depth > 0 && !/\.md$/i.test(from)) continue;
    for (const mention of new Set(mentionsIn(text))) {
      const path = resolve(
        dirname(from),
        mention.replace(/^~(?=\/)/, () => userHome),
      );
      if (seen.has(path) || !isFile(path)) continue;
      if (depth === MAX_DEPTH) {
        leaveOut(mention, from, `imports may be ${MAX_DEPTH} levels deep at most; import it from a file higher up`);
        continue;
      }
      if (found.length > MAX_FILES) {
        const cause = `a file may import ${MAX_FILES} others at most, so this and the rest are left out; join some`;
        leaveOut(mention, from, cause);
        return found.slice(1);
      }
      seen.add(path);
      try {
        const parts = await resources.include(scope, file, path, signal);
        found.push({ path, text: textOf(parts), depth: depth + 1, mention, from });
      } catch (error) {
        leaveOut(mention, from, messageOf(error));
      }
    }
  }
  return found.slice(1);
}
