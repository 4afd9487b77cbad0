import { setTimeout } from 'node:timers/promises';
import type { Scope } from 'tenon-agent/kernel';
import { printable } from 'tenon-agent/lib';
import { readerFor } from './report.ts';
import type { TraceStep } from './types.ts';

const POLL_MS = 250;
const SLOWEST_MS = 2000;
/** How many entries of what came before the watch are shown. */
const BACKLOG = 20;

function line({ start, kind, name, agent, status, ms, usage, detail = '' }: TraceStep): string {
  const ended = status && status !== 'unfinished' ? `${status}, ${ms} ms` : status && 'started';
  const tokens = usage && `${usage.inputTokens} in, ${usage.outputTokens} out`;
  const words = [agent && `[${agent}]`, kind !== name && name, ended, tokens, detail.replace(/\s+/g, ' ').slice(0, 80)];
  return `${new Date(start).toTimeString().slice(0, 8)}  ${kind.padEnd(8)}  ${words.filter(Boolean).join('  ')}`;
}

/** Follows one session's log. Each call of the returned function reports the new entries. */
function follower(scope: Scope, id: string, say: (text: string) => void): () => Promise<void> {
  const reader = readerFor(scope);
  const running = new Set<TraceStep>();
  let known: number | undefined;
  say(`Session ${id}`);
  return async () => {
    const { entries } = await scope.get('sessions').read(scope, id);
    const shownFrom = known ?? entries.length - BACKLOG;
    for (const entry of entries.slice(known)) {
      const begun = reader.read(entry);
      const ended = [...running].filter((step) => step.status !== 'unfinished' && running.delete(step));
      for (const step of begun) if (step.status === 'unfinished') running.add(step);
      if (entry.id > shownFrom) for (const step of [...ended, ...begun]) say(line(step));
    }
    known = entries.length;
  };
}

/** Prints steps as they are logged, until `signal` aborts: one session's, or those of any in the workspace. */
export async function watch(scope: Scope, named: string | undefined, signal: AbortSignal): Promise<void> {
  const say = (text: string): void => void process.stdout.write(`${printable(text)}\n`);
  const sessions = scope.get('sessions');
  const workspace = named && (await sessions.read(scope, named)).header.workspace;
  const followers = new Map<string, () => Promise<void>>();
  let before: Map<string, number> | undefined;
  say('Watching. Stop with ctrl+c.');
  while (!signal.aborted) {
    const began = performance.now();
    const all = await (workspace ? sessions.store(scope).list(workspace) : sessions.all(scope));
    const listed = all.filter(({ id }) => id === (named ?? id));
    const changed = before ? listed.filter(({ id, updated }) => before?.get(id) !== updated) : listed.slice(0, 1);
    for (const { id } of changed) {
      if (!followers.has(id)) followers.set(id, follower(scope, id, say));
      await followers.get(id)?.();
    }
    before = new Map(listed.map(({ id, updated }) => [id, updated]));
    // A long history is polled less often, so that watching never uses much CPU.
    const pause = Math.max(POLL_MS, 10 * (performance.now() - began));
    await setTimeout(Math.min(pause, SLOWEST_MS), undefined, { signal }).catch(() => {});
  }
}
