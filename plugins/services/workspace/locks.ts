import { statSync } from 'node:fs';
import type { Awaitable, Effect, Release } from 'tenon-agent/kernel';
import { conflicts, mutates, onFiles } from 'tenon-agent/lib';

interface LockTicket {
  effects: readonly Effect[];
  root: string;
  /** The conversation that it is part of, sub-agents included. */
  session: object | undefined;
  /** Whether undo is to tell its changes from all others. */
  undoable: boolean;
  /** Its effects on hard-linked files, with inodes for targets. Looked up only when there is another call. */
  linked?: Effect[];
  /** The earlier tickets that it waits for. */
  blockers: Set<LockTicket>;
  admit?(): void;
}

/** Every call in the process that holds its effects or waits to, whichever agent made it. */
const tickets = new Set<LockTicket>();

function byInode({ kind, target }: Effect): Effect[] {
  try {
    const found = statSync(target, { bigint: true });
    return found.isFile() && found.nlink > 1n ? [{ kind, target: `${found.dev}:${found.ino}` }] : [];
  } catch {
    return [];
  }
}

function linked(ticket: LockTicket): Effect[] {
  ticket.linked ??= ticket.effects.filter(onFiles).flatMap(byInode);
  return ticket.linked;
}

/** To a call in another workspace, an opaque call counts as a write to its whole workspace. */
const fromOutside = ({ effects, root }: LockTicket): Effect[] =>
  effects.map((effect) => (effect.kind === 'opaque' ? { kind: 'write', target: root } : effect));

/** Nothing tells how long a command or an opaque call will take. */
const mayTakeLong = ({ effects }: LockTicket): boolean =>
  effects.some(({ kind }) => kind === 'exec' || kind === 'opaque');

/** Whether it has nothing to lose by what an unknown program does meanwhile. A file tool has, and so has undo. */
const isFree = (ticket: LockTicket): boolean =>
  !ticket.undoable && (mayTakeLong(ticket) || !ticket.effects.some(onFiles));

const named = ({ effects }: LockTicket): Effect[] => effects.filter(({ kind }) => kind !== 'opaque');

/**
 * Undo learns what a program changed by comparing the workspace before and after, so the program must run alone. Where
 * there is no undo, two sessions' commands and opaque calls take turns only over what they name.
 */
function effectsClash(a: LockTicket, b: LockTicket): boolean {
  if (a.session !== b.session && isFree(a) && isFree(b)) return conflicts(named(a), named(b));
  return a.root === b.root ? conflicts(a.effects, b.effects) : conflicts(fromOutside(a), fromOutside(b));
}

function clash(a: LockTicket, b: LockTicket): boolean {
  if (effectsClash(a, b)) return true;
  return [...a.effects, ...b.effects].some(({ kind }) => kind === 'write') && conflicts(linked(a), linked(b));
}

const onlyReads = ({ effects }: LockTicket): boolean => !effects.some((one) => mutates(one) || one.kind === 'opaque');

/**
 * One session's reads and another's commands do not take turns. Such a read may see a file that is half written, as it
 * may beside any other program, but an edit that builds on it takes its turn and finds that the file has changed.
 */
const overlap = (a: LockTicket, b: LockTicket): boolean =>
  a.session !== b.session && ((onlyReads(a) && mayTakeLong(b)) || (onlyReads(b) && mayTakeLong(a)));

/** The calls that wait for a command, directly or behind others. Blockers come first, so one pass finds them all. */
function heldUp(): Set<LockTicket> {
  const found = new Set<LockTicket>();
  for (const ticket of tickets)
    for (const blocker of ticket.blockers) if (mayTakeLong(blocker) || found.has(blocker)) found.add(ticket);
  return found;
}

/** Gives a new call its blockers. A read goes ahead of other sessions' calls that wait for a command anyway. */
function lineUp(ticket: LockTicket): void {
  const earlier = [...tickets].filter((other) => !overlap(ticket, other) && clash(ticket, other));
  const waiting = earlier.length > 0 && onlyReads(ticket) ? heldUp() : undefined;
  const overtaken = earlier.filter((other) => other.session !== ticket.session && waiting?.has(other));
  ticket.blockers = new Set(earlier.filter((other) => !overtaken.includes(other)));
  // A read that waits itself is not waited for, or the two could wait for each other.
  if (ticket.blockers.size === 0) for (const other of overtaken) other.blockers.add(ticket);
}

/** Waits for the earlier calls that conflict with this one, those still waiting too, so that nobody starves. */
export function hold(
  claim: Pick<LockTicket, 'effects' | 'root' | 'session' | 'undoable'>,
  signal: AbortSignal,
): Awaitable<Release> {
  const ticket: LockTicket = { ...claim, blockers: new Set() };
  lineUp(ticket);
  const release = (): void => {
    tickets.delete(ticket);
    for (const later of tickets) if (later.blockers.delete(ticket) && later.blockers.size === 0) later.admit?.();
  };
  if (ticket.blockers.size > 0) signal.throwIfAborted();
  tickets.add(ticket);
  if (ticket.blockers.size === 0) return release;

  return new Promise((resolve, reject) => {
    const leave = (): void => {
      release();
      reject(signal.reason);
    };
    signal.addEventListener('abort', leave, { once: true });
    ticket.admit = () => {
      signal.removeEventListener('abort', leave);
      resolve(release);
    };
  });
}
