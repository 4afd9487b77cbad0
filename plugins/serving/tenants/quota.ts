import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Effect, Scope } from 'tenon-agent/kernel';
import { mutates } from 'tenon-agent/lib';
import type { Shell } from 'tenon-agent/plugins/shell';
import { Meter, onDisk } from './meter.ts';

const WATCH_MS = 250;
/** Logs grow slowly and are checked before each model request, so their size is cached this long. */
const HOME_VALID_MS = 10_000;

const onlyFrees = (effects: readonly Effect[]): boolean =>
  effects.some(({ kind }) => kind === 'exec') &&
  effects.every(({ kind, target }) => kind !== 'opaque' && (kind !== 'exec' || /^(rm|rmdir|chmod) /.test(target)));

function limitWrites(scope: Scope, meter: Meter, full: string): void {
  const workspace = scope.get('workspace');
  scope.provide('workspace', {
    ...workspace,
    async write(path, bytes) {
      const before = statSync(workspace.real(path), { throwIfNoEntry: false });
      const growth = onDisk(Buffer.byteLength(bytes)) - (before ? onDisk(before.size) : 0);
      if (growth > 0 && (await meter.isOver(growth)))
        throw new Error(`Cannot write ${workspace.shown(path)}: ${full}.`);
      meter.add(growth);
      await workspace.write(path, bytes);
    },
  });
}

/** The shell, with each command stopped once it has filled the workspace. */
function watched(shell: Shell, meter: Meter, full: string): Shell {
  return {
    ...shell,
    async run(call, signal, place) {
      // Only a command that reads or frees room has got this far.
      if (await meter.isOver()) return shell.run(call, signal, place);
      const filled = new AbortController();
      let running = true;
      async function watch(): Promise<void> {
        while (running && !(await meter.isOver())) await sleep(WATCH_MS, undefined, { ref: false });
        if (running) filled.abort();
      }
      void watch();
      const report = await shell.run(call, AbortSignal.any([signal, filled.signal]), place).finally(() => {
        running = false;
      });
      return filled.signal.aborted ? { ...report, content: `${report.content}\n[Stopped: ${full}.]` } : report;
    },
  };
}

function limitCommands(scope: Scope, meter: Meter, full: string): void {
  const [shell, sandbox] = [scope.find('shell'), scope.find('sandbox')];
  if (!shell || !sandbox) return;
  scope.provide('shell', { ...shell, of: async (caller) => watched(await shell.of(caller), meter, full) });
  scope.provide('sandbox', {
    async confine(line, caller, env) {
      const confined = await sandbox.confine(line, caller, env);
      if (confined.temp) meter.folders.add(confined.temp);
      return confined;
    },
  });
  scope.on('permission', async ({ effects }) => {
    const mayFill = effects.some(({ kind }) => kind === 'exec') && effects.some(mutates) && !onlyFrees(effects);
    if (mayFill && (await meter.isOver())) return { vote: 'deny', reason: full, source: 'tenants' };
    return undefined;
  });
}

/**
 * Limits a tenant's workspace to `mib`, and its home folder to the same amount. They are counted separately, so that a
 * tenant with a full workspace can still ask for space to be freed. Returns the check for the home folder.
 */
export function quota(scope: Scope, folders: { home: string; workspace: string }, mib: number): () => Promise<void> {
  const workspace = new Meter(folders.workspace, mib * 2 ** 20);
  const full = `the workspace may hold only ${mib} MiB. Remove or shorten files first`;
  limitWrites(scope, workspace, full);
  limitCommands(scope, workspace, full);

  const home = new Meter(folders.home, mib * 2 ** 20, HOME_VALID_MS);
  async function checkDisk(): Promise<void> {
    if (!(await home.isOver())) return;
    const message = `Your sessions and logs fill their ${mib} MiB. Ask whoever runs this server for more room.`;
    throw Object.assign(new Error(message), { code: 'EDQUOT' });
  }
  scope.on('context', checkDisk);
  return checkDisk;
}
