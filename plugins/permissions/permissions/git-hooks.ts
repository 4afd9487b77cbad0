import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { contains, fileStatus, gitFolders } from 'tenon-agent/lib';
import type { Workspace } from 'tenon-agent/plugins/workspace';
import { smallFileText } from './secret-files.ts';

const HOOKS_PATH = /^[ \t]*hookspath[ \t]*=[ \t]*"?([^"#;\r\n]+)/gim;

function linksIn(folder: string): string[] {
  try {
    return readdirSync(folder)
      .map((name) => join(folder, name))
      .filter((path) => fileStatus(path)?.kind === 'link');
  } catch {
    return [];
  }
}

/** Where the repository keeps hooks under names of its own: the folder in `core.hooksPath`, and where linked hooks lead. */
export function gitHooksOf({ root, real }: Workspace): string[] {
  const { common } = gitFolders(root);
  const named = smallFileText(join(common, 'config')).matchAll(HOOKS_PATH);
  const folders = [join(common, 'hooks'), ...Array.from(named, ([, path = '']) => resolve(root, path.trim()))];
  return [...folders, ...folders.flatMap(linksIn)]
    .map((path) => real(path))
    .filter((path) => path !== root && contains(root, path));
}
