import { statSync } from 'node:fs';
import { type ApprovalRequest, type Effect, messageOf, type Scope } from 'tenon-agent/kernel';
import { asMap, contains, mutates } from 'tenon-agent/lib';
import * as z from 'zod/mini';
import { findProgram } from './programs.ts';
import type { Sandboxes } from './sandboxes.ts';

/** After `--yes`, and before anybody is asked. */
const BEFORE_ASKING = -1;

const wantsEveryQuestion = (caller: Scope): boolean =>
  caller
    .registry('approvers')
    .list()
    .some(({ answersAll }) => answersAll);

/** Whether a sandbox that works would be of use to this caller. Without a policy, nothing is known to be secret. */
function isSuitable(caller: Scope): boolean {
  const { root, real } = caller.get('workspace');
  if (caller.find('tenant') || !caller.find('policy')) return false;
  if (contains(root, real(caller.get('settings').userHome))) return false;
  // Root loses its power over other users' files in the sandbox.
  return process.getuid?.() !== 0 || statSync(root, { throwIfNoEntry: false })?.uid === 0;
}

const keepsCheckpoints = (caller: Scope): boolean =>
  caller.find('checkpoints') !== undefined && caller.find('session')?.top.ephemeral === false;

/** Whether nobody wants the question put, and nobody asks about more than a sandbox would prevent. */
function mayGoUnasked({ name, input, verdict }: Omit<ApprovalRequest, 'id' | 'signal'>, caller: Scope): boolean {
  return (
    caller.tools.get(name)?.confinable?.(input) === true &&
    verdict.votes.every(({ vote, confinable }) => vote !== 'ask' || confinable) &&
    !wantsEveryQuestion(caller)
  );
}

/** Runs confined the commands that would be asked about. */
export function confineUnasked(scope: Scope, sandboxes: Sandboxes): void {
  let isMissing = false;
  let isInstalled: boolean | undefined;
  // The model is told this before each request. What decides on a call looks at the disk again.
  const suitable = new WeakMap<Scope, boolean>();
  function isExpected(caller: Scope): boolean {
    if (isMissing || wantsEveryQuestion(caller) || !keepsCheckpoints(caller)) return false;
    if (!suitable.has(caller)) suitable.set(caller, isSuitable(caller));
    if (!suitable.get(caller)) return false;
    isInstalled ??= process.platform === 'linux' && findProgram(caller, 'bwrap') !== undefined;
    return isInstalled;
  }

  async function fits(effects: readonly Effect[], cwd: unknown, readOnly: boolean, caller: Scope): Promise<boolean> {
    const workspace = caller.get('workspace');
    if (isMissing || !isSuitable(caller) || !workspace.includes(workspace.real(String(cwd ?? '.')))) return false;
    if (!(await caller.tryLoad('tree'))) return false;
    const sandbox = await sandboxes.of(caller);
    try {
      if (process.platform !== 'linux') throw new Error('it has been tested only on Linux');
      await sandbox.open();
    } catch (error) {
      const { howToInstall } = await import('./backend.ts');
      const why = messageOf(asMap(error).cause ?? error);
      if (!isMissing) caller.warn(`Commands are asked about, since there is no sandbox: ${why}. ${howToInstall()}`);
      isMissing = true;
      return false;
    }
    return sandbox.fits(effects, readOnly, caller);
  }

  async function takes(request: Omit<ApprovalRequest, 'id' | 'signal'>, caller: Scope): Promise<boolean> {
    const { effects, input } = request;
    const readOnly = effects.some((effect) => effect.readOnly);
    return mayGoUnasked(request, caller) && fits(effects, asMap(input).cwd, readOnly, caller);
  }

  scope.provide('defaultSandbox', {
    isExpected,
    async prepare(caller) {
      if (!caller.get('settings').yes && isExpected(caller)) await (await sandboxes.of(caller)).prepare(caller);
    },
    takes,
    fitsReadOnly: (effects, caller, cwd) => fits(effects, cwd, true, caller),
    confinementFor: (effects) => ({
      confine: async (line, caller, env) => (await sandboxes.of(caller)).confineUnasked(line, env, effects, caller),
    }),
  });
  scope.on(
    'approve',
    async (request, caller) => {
      const isUndoable = keepsCheckpoints(caller) || request.effects.some(({ readOnly }) => readOnly);
      const confined = isUndoable && (await takes(request, caller));
      return confined ? { approved: true, by: 'the sandbox', confined } : undefined;
    },
    { stage: BEFORE_ASKING },
  );
  scope.on('hold', ({ effects }, caller) => sandboxes.ifMade(caller)?.around(effects.filter(mutates)));
}

/** The tool that asks for `.env` files to be shown. The model hears of it only once one has been hidden. */
export function addLoadEnv(scope: Scope, sandboxes: Sandboxes): void {
  scope.tools.add({
    name: 'load_env',
    description: "Ask the user to let programs in the sandbox load the project's .env files.",
    input: z.object({}),
    effects: () => [{ kind: 'opaque', target: 'load_env' }],
    preview: () => "Programs in the sandbox, which has no network, may load this project's .env files.",
    async run(_, { scope: caller }) {
      (await sandboxes.of(caller)).loadsEnvFiles = true;
      return 'Confined programs can now load .env files. You still may not read them.';
    },
  });
  scope.on('toolList', (tools, caller) =>
    sandboxes.ifMade(caller)?.hidesEnvFiles ? tools : tools.filter(({ name }) => name !== 'load_env'),
  );
}
