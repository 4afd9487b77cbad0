import { mkdirSync, rmSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import type { Scope, ToolContext, ToolOutput } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { CommandCall, Confinement } from 'tenon-agent/plugins/shell';
import { openBackend } from './backend.ts';
import { changesIn, type FileChanges, listFiles } from './changes.ts';
import type { PathOptions } from './types.ts';

const MAX_LISTED = 100;

/** Shares blocks with the original where the file system can, and copies them where it cannot. */
async function clone(scope: Scope, from: string, to: string, signal: AbortSignal): Promise<void> {
  mkdirSync(to, { recursive: true });
  const args = [...(process.platform === 'darwin' ? ['-cRPp'] : ['-a', '--reflink=auto']), `${from}/.`, to];
  const { status, stderr } = await scope.get('processes').run(scope, { command: 'cp', args, signal, maxBytes: 1000 });
  if (status !== 0) throw new Error(`The workspace could not be copied: ${stderr.trim()}`);
}

function describe(changes: FileChanges): string {
  const lines = Object.entries(changes).flatMap(([what, paths]) => {
    // The user's own files come before git's.
    const sorted = paths.toSorted((a, b) => Number(a.startsWith('.git/')) - Number(b.startsWith('.git/')));
    const more = paths.length > MAX_LISTED ? [`${what}: ${paths.length - MAX_LISTED} more`] : [];
    return [...sorted.slice(0, MAX_LISTED).map((path) => `${what}: ${path}`), ...more];
  });
  return lines.length > 0 ? `In the copy, which is now gone:\n${lines.join('\n')}` : 'No file would change.';
}

export async function simulate(
  call: CommandCall,
  { scope: caller, signal }: ToolContext,
  { denyRead }: PathOptions,
): Promise<ToolOutput> {
  const workspace = caller.get('workspace');
  const { root } = workspace;
  const hidden = [...(await caller.load('policy')).secretPaths(caller), ...denyRead.map(workspace.real)];
  const scope = caller.child('simulate');
  try {
    const backend = await openBackend(scope, [], signal);
    const copy = join(backend.folder, 'copy', basename(root));
    const inCopy = (path: string): string => join(copy, relative(root, path));
    await clone(scope, root, copy, signal);
    for (const secret of hidden) if (contains(root, secret)) rmSync(inCopy(secret), { recursive: true, force: true });
    const before = listFiles(copy);

    const running = scope.child('command');
    const cwd = inCopy(workspace.cwd);
    running.provide('workspace', workspace.at(copy, cwd));
    const limits = { readable: ['/'], writable: [copy], readOnly: [], hidden };
    const confinement: Confinement = { confine: (line, _, env) => backend.confine({ line, cwd, env }, limits) };
    const report = await (await caller.get('shell').of(caller)).run(call, signal, { scope: running, confinement });
    await running.dispose();

    const changes = changesIn(copy, before, root);
    const content = `${report.content.replaceAll(copy, () => root)}\n\n${describe(changes)}`;
    return { ...report, content, details: { ...report.details, ...changes } };
  } finally {
    await scope.dispose();
  }
}
