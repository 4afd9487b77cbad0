import { basename, join } from 'node:path';
import { type CheckedCall, type Effect, type Scope, Stage, type Vote } from 'tenon-agent/kernel';
import { asMap, contains, onFiles } from 'tenon-agent/lib';
import type { Program } from 'tenon-agent/plugins/processes';
import type {} from 'tenon-agent/plugins/resources';
import type {} from 'tenon-agent/plugins/shell';

/** All that a tenant's commands can read, besides its workspace: the system's programs and what they need. */
export const SYSTEM = [
  ...['/bin', '/sbin', '/lib', '/lib64', '/usr/bin', '/usr/sbin', '/usr/lib', '/usr/lib64', '/usr/libexec'],
  ...['/usr/include', '/usr/share', '/usr/local/bin', '/usr/local/lib', '/etc/alternatives', '/etc/ssl/certs'],
  ...['/etc/ld.so.cache', process.execPath],
];

const OUTSIDE: Effect = { kind: 'opaque', target: "outside this tenant's workspace" };

const deny = (reason: string): Vote => ({ vote: 'deny', reason, source: 'tenants' });
const runs = ({ kind }: Effect): boolean => kind === 'exec';

/** The skills that the host gave it lie outside its workspace. */
function isSkill(path: string, scope: Scope): boolean {
  const given = scope.find('resources')?.places(scope, 'skills') ?? [];
  const folders = [...given.map((place) => place.path), join(scope.get('state').home, 'cache/skills')];
  return folders.some((folder) => contains(scope.get('workspace').real(folder), path));
}

/**
 * Replaces the effects of a call that leaves the workspace with `OUTSIDE`, so that no voter inspects those paths or
 * names them in a reason. Paths that are only a program's arguments, or that a script names, are left to the sandbox.
 */
function narrowed(effects: readonly Effect[], scope: Scope, workspace: string): Effect[] {
  const command = effects.some(runs);
  const readable = (path: string): boolean =>
    isSkill(path, scope) || (command && SYSTEM.some((folder) => contains(folder, path)));
  const leaves = (effect: Effect): boolean =>
    onFiles(effect) &&
    !effect.ownOutput &&
    !contains(workspace, effect.target) &&
    !(effect.kind === 'read' && readable(effect.target));
  const kept = effects.filter((effect) => !(effect.scripted || effect.guess) || !leaves(effect));
  return kept.some(leaves) ? [OUTSIDE] : kept;
}

function judge({ effects, input }: CheckedCall, scope: Scope): Vote | undefined {
  if (effects.some(({ target }) => target === OUTSIDE.target)) return deny(`it reaches ${OUTSIDE.target}`);
  if (!effects.some(runs)) return undefined;
  if (!scope.find('sandbox')) return deny('a tenant runs commands only in the sandbox, and this one has none');
  const { background, wait_for: waitFor } = asMap(input);
  return background || waitFor ? deny('a tenant cannot leave a command running') : undefined;
}

/** A repository's config can make git run anything, and a tenant writes its own. So no plugin runs git for it. */
function withoutGit(scope: Scope): void {
  const processes = scope.find('processes');
  if (!processes) return;
  const checked = <Given extends Program>(program: Given): Given => {
    if (basename(program.command) === 'git') throw new Error('For a tenant, git runs only in the sandboxed shell.');
    return program;
  };
  scope.provide('processes', {
    ...processes,
    run: async (caller, program) => processes.run(caller, checked(program)),
    start: async (caller, program) => processes.start(caller, checked(program)),
    detach: () => Promise.reject(new Error('A tenant cannot leave a program running.')),
  });
}

/** Denies what would leave the workspace. No rule and no approval can outvote a denial. */
export function fence(scope: Scope, workspace: string): void {
  scope.on('effects', (effects, caller) => narrowed(effects, caller, workspace), { stage: Stage.last });
  scope.on('permission', judge);
  withoutGit(scope);

  // A command could swap a folder for a link between another call's check and its read, so they take turns.
  let last: Promise<unknown> = Promise.resolve();
  scope.on('hold', async ({ effects }, caller) => {
    if (!caller.find('sandbox') || effects.every(({ kind }) => kind === 'net')) return undefined;
    const earlier = last;
    let release = (): void => {};
    last = new Promise<void>((resolve) => (release = resolve));
    await earlier;
    return release;
  });
}
