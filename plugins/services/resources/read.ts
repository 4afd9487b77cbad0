import { readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, extname, relative, sep } from 'node:path';
import type { Part, Scope } from 'tenon-agent/kernel';
import { contains, decodeUtf8 } from 'tenon-agent/lib';
import type { ResourceFile } from './types.ts';

const MAX_BYTES = 2 ** 20;
const MISSING = 'it is missing, or a link to nothing';
const TRUST = 'If you trust this project, run "tenon trust"';

function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    throw new Error(MISSING);
  }
}

/**
 * Resolves `path`, and returns its target and the segments from `within` to it. Throws if an untrusted link leads
 * outside.
 */
function follow({ trust, within }: ResourceFile, path: string): { target: string; steps: string[] } {
  const target = realPath(path);
  if (trust !== 'stranger') return { target, steps: [] };
  const bound = realpathSync.native(within);
  const steps = relative(bound, target).split(sep);
  if (!contains(bound, target) || steps.includes('.git')) throw new Error(`it leads out of the project. ${TRUST}`);
  return { target, steps };
}

export function real(scope: Scope, place: ResourceFile): string {
  const { target } = follow(place, place.path);
  if (place.trust !== 'stranger' || target === place.path) return target;
  if (extname(target).toLowerCase() !== extname(place.path).toLowerCase() && statSync(target).isFile())
    throw new Error(`it is a link to another kind of file, ${basename(target)}. ${TRUST}`);
  if (scope.find('policy')?.unreadable(target, scope)) throw new Error('it is a link to a file that may not be read');
  return target;
}

export const isTrusted = async (scope: Scope, { trust, path }: ResourceFile): Promise<boolean> =>
  trust === 'user' || (trust === 'trusted' && (await scope.get('trust').covers(path)));

function checkSize(bytes: number): void {
  if (bytes > MAX_BYTES) throw new Error('it is over 1 MiB; move details into files that it points to');
}

export function decode(bytes: Uint8Array): string {
  checkSize(bytes.length);
  return decodeUtf8(bytes).replace(/\r\n?/g, '\n');
}

/** Throws unless the file may be read, and tells the router that it has been. */
export async function admit(scope: Scope, file: ResourceFile): Promise<{ target: string; stats: Stats }> {
  // Nothing below depends on where a link in the user's own files leads.
  const isUsers = file.trust === 'user' && file.level !== 'project';
  const target = isUsers ? file.path : real(scope, file);
  const stats = statSync(target, { throwIfNoEntry: false });
  if (!stats) throw new Error(MISSING);
  if (!stats.isFile()) throw new Error('it is not a file');
  checkSize(stats.size);
  if (file.level === 'project' && scope.find('policy')?.unreadable(target, scope))
    throw new Error('it is secret, or a permission rule keeps it from being read');
  await scope.find('router')?.noteRead(scope, [file.path]);
  return { target, stats };
}

export const read = async (scope: Scope, file: ResourceFile): Promise<string> =>
  decode(readFileSync((await admit(scope, file)).target));

export async function include(scope: Scope, from: ResourceFile, path: string, signal: AbortSignal): Promise<Part[]> {
  const { target, steps } = follow(from, path);
  if (steps.some((step) => step.startsWith('.')) && !/\.md$/i.test(target))
    throw new Error(`it is a hidden file. ${TRUST}`);
  checkSize(statSync(target).size);
  return scope.get('intake').attach(scope, [target], signal, { ask: false });
}
