import { AsyncLocalStorage, createHook } from 'node:async_hooks';
import { readdirSync, readlinkSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { onTestFinished } from 'vitest';

/** What can outlive the code that made it. Unreferenced ones count too: they let Node exit, but still pile up. */
const LASTING = /^(Timeout|PROCESSWRAP|PIPEWRAP|TCPWRAP|TCPSERVERWRAP|FSEVENTWRAP|STATWATCHER|WORKER)$/;

function openFiles(): string[] {
  if (process.platform !== 'linux') return [];
  return readdirSync('/proc/self/fd').flatMap((fd) => {
    try {
      return readlinkSync(`/proc/self/fd/${fd}`);
    } catch {
      return [];
    }
  });
}

/** The SQLite for Node 20 cannot end a statement, and lets go of a closed database only when those are collected. */
function collectStatements(): void {
  if (process.getBuiltinModule('node:sqlite') || !openFiles().some((file) => file.includes('tenon.db'))) return;
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
}

const listeners = (): string[] =>
  process.eventNames().flatMap((name) => process.listeners(name).map((_, at) => `listener ${at} of ${String(name)}`));

/** Runs `work`. The function it resolves to lists what that has left: timers, handles, processes, files, listeners. */
export async function leftoversOf(work: () => Promise<void>): Promise<() => string[]> {
  const inWork = new AsyncLocalStorage();
  const live = new Map<number, string>();
  const hook = createHook({
    init(id, type) {
      if (inWork.getStore() && LASTING.test(type)) live.set(id, `${type} ${/.*\/plugins\/.*/.exec(Error().stack)}`);
    },
    destroy: (id) => void live.delete(id),
  }).enable();
  // While either is on, it slows every promise of the process, in the test files that follow too.
  onTestFinished(() => {
    hook.disable();
    inWork.disable();
  });
  const others = () => [...openFiles().filter((file) => /\/tenon-/.test(file)), ...listeners()];
  const before = others();
  await inWork.run(true, work);
  return () => {
    collectStatements();
    return [...live.values(), ...others().filter((one) => !before.includes(one))];
  };
}
