import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { contains } from 'tenon-agent/lib';
import { isCode } from '../read/find.ts';
import { importsOf, kindOf } from '../read/imports.ts';

const MAX_FILES = 20_000;

export const digest = (data: string | Buffer): string => createHash('sha256').update(data).digest('base64url');

/** A digest of each file at or below `paths`, and of the project's files that their code imports, by relative path. */
export function digestFiles(root: string, paths: readonly string[]): Record<string, string> {
  const digests: Record<string, string> = {};
  const folders = new Set<string>();
  const queue = new Set(paths);
  for (const path of queue) {
    if (queue.size > MAX_FILES) throw new Error(`${path} is among over ${MAX_FILES} files of agent config. Trim them.`);
    const kind = kindOf(path);
    if (kind === 'folder') {
      // A link to a folder elsewhere is recorded but not followed, because it may lead to the whole disk.
      const real = realpathSync(path);
      if (folders.has(real) || !contains(root, real)) digests[relative(root, path)] = digest(real);
      else
        for (const name of readdirSync(path))
          if (!/^(node_modules|\.git|__pycache__)$/.test(name)) queue.add(join(path, name));
      folders.add(real);
    } else if (kind === 'file') {
      const bytes = readFileSync(path);
      digests[relative(root, path)] = digest(bytes);
      for (const other of isCode(path) ? importsOf(path, bytes.toString()) : [])
        if (contains(root, other)) queue.add(other);
    }
  }
  return digests;
}
