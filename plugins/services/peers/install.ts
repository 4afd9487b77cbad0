import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, type Scope, UsageError } from 'tenon-agent/kernel';
import { shellWord } from 'tenon-agent/lib';
import type { Peer } from './index.ts';
import { npm } from './npm.ts';

/** Callers that want the same package at once share one question and one install. */
const underWay = new Map<string, Promise<string>>();

/** Installs the pinned version into `folder`, if the user agrees. Resolves to that folder. */
export function install(scope: Scope, peer: Peer, folder: string, signal?: AbortSignal): Promise<string> {
  const work = underWay.get(folder) ?? offer(scope, peer, folder, signal).finally(() => underWay.delete(folder));
  underWay.set(folder, work);
  return work;
}

export function wordsFor(peer: Peer, folder: string): { spec: string; missing: string; command: string } {
  const spec = `${peer.name}@${peer.version}`;
  const missing = `${peer.neededBy} needs ${spec}, which is not installed.`;
  // cmd.exe knows no single quotes.
  const prefix = process.platform === 'win32' ? `"${folder}"` : shellWord(folder);
  const command = `npm install --ignore-scripts --prefix ${prefix} ${spec}`;
  return { spec, missing, command };
}

async function offer(scope: Scope, peer: Peer, folder: string, signal?: AbortSignal): Promise<string> {
  const { spec, missing, command } = wordsFor(peer, folder);
  const agreed =
    scope.get('settings').yes ||
    (await scope.find('ui')?.confirm(`${missing} Install it?`, { detail: command, signal }));
  if (!agreed) throw new UsageError(`${missing} Pass --yes to install it, or run:\n  ${command}`);

  scope.warn(`Installing ${spec}…`);
  // The package is moved into place only when complete, so an interrupted or concurrent install leaves nothing partial.
  mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  const staging = mkdtempSync(`${folder}.partial-`);
  try {
    // npm does not run in the project's folder, whose .npmrc could name another registry.
    await npm(scope, ['install', '--prefix', staging, spec], { cwd: staging, signal }).catch((error) => {
      signal?.throwIfAborted();
      throw new Error(`Could not install ${spec}: ${messageOf(error)}\nTo try again, run:\n  ${command}`);
    });
    place(staging, folder, peer);
    return folder;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

function place(staging: string, folder: string, { name }: Peer): void {
  const installed = (): boolean => existsSync(join(folder, 'node_modules', name, 'package.json'));
  if (!installed()) rmSync(folder, { recursive: true, force: true });
  try {
    renameSync(staging, folder);
  } catch (error) {
    if (!installed()) throw error;
  }
}
