import { join, relative } from 'node:path';
import { messageOf, type Scope } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { Answers } from 'tenon-agent/plugins/loop';
import type {} from 'tenon-agent/plugins/personas';
import type { PendingCall, Session } from 'tenon-agent/plugins/sessions';
import { answerOf, type FinishedAnswer } from './answer.ts';
import { roleOf } from './brief.ts';
import { confine, type SubagentJob } from './confine.ts';
import { holdUntil } from './slots.ts';

export interface ChildStart {
  message: string;
  /** The session to resume, if the sub-agent suspended or a crash interrupted it. */
  interrupted?: string;
  canWait: boolean;
  maxDepth: number;
  signal: AbortSignal;
  context: unknown;
  /** Set if the sub-agent is prepared while still queued. It resolves when the sub-agent may begin. */
  turn?: Promise<unknown>;
  /** Awaited once the sub-agent has its slot, before the first request to the model. */
  onOpen(session: string): Promise<void>;
}

/** Ends a sub-agent's work for now, because its calls wait for approval. */
export class Suspended extends Error {
  readonly pending: PendingCall[];

  constructor(pending: PendingCall[]) {
    super('it waits for approval');
    this.pending = pending;
  }
}

/** The answers that the top session was given to this one's questions. */
function answersFor({ top, transcript }: Session): Answers | undefined {
  const own = [...top.transcript.open.answers].filter(([id]) => transcript.open.question(id));
  const answers = own.map(([id, { approved, reason, by }]) => [id, { approved, reason, by }]);
  return own.length > 0 ? Object.fromEntries(answers) : undefined;
}

const GO_ON = 'You were interrupted. See what is done already, then finish your goal.';

/** A scope that can do no more than its parent's, in the job's folder and with its agent's model and persona. */
async function prepareScope(
  scope: Scope,
  given: SubagentJob,
  maxDepth: number,
  elsewhere: string | undefined,
): Promise<void> {
  const settings = scope.get('settings');
  const root = elsewhere ?? settings.root;
  const moved = (path: string): string =>
    elsewhere && contains(settings.root, path) ? join(root, relative(settings.root, path)) : path;
  // A writer with a placement has no claim on its parent's files, so only this keeps it from changing them.
  const job: SubagentJob = {
    ...given,
    cwd: moved(given.cwd),
    files: given.files?.map(moved),
    protectedFolder: elsewhere && settings.root,
  };
  const { name: agent, model = settings.model, persona } = job.kind;
  const above = scope.find('delegation');
  const depth = (above?.depth ?? 0) + 1;
  const confined = above?.confined || job.access === 'read' || !!job.files;
  scope.provide('delegation', { depth, agent, confined, place: elsewhere ?? above?.place });
  // Plugins cache values by the identity of the settings object, so it is replaced only if something differs.
  if (job.cwd !== settings.cwd || model !== settings.model)
    scope.provide('settings', { ...settings, root, cwd: job.cwd, model });
  if (job.cwd !== settings.cwd) scope.provide('workspace', scope.get('workspace').at(root, job.cwd, settings.addDirs));
  confine(scope, job, depth < maxDepth);
  const role = { key: 'subagent', text: roleOf(job) };
  scope.on('context', (notes) => [...notes.filter(({ key }) => key !== role.key), role]);
  if (!persona) return;
  await (await scope.load('personas')).apply(scope, persona, { untrusted: job.kind.untrusted });
  // The agent's own model is the more specific choice, so it wins.
  if (job.kind.model) scope.replace('settings', { ...scope.get('settings'), model });
}

/** Runs one sub-agent to its answer, in a session of its own. Throws if it gives none. */
async function runChild(parent: Scope, job: SubagentJob, start: ChildStart, root?: string): Promise<FinishedAnswer> {
  const { signal, context, interrupted, canWait } = start;
  const scope = parent.child(job.label, { restricted: true });
  try {
    await prepareScope(scope, job, start.maxDepth, root);
    const session = await scope
      .get('sessions')
      .open(scope, { id: interrupted ?? job.session, create: !!interrupted, label: job.label });
    const begun = Promise.resolve(start.turn).then(() => start.onOpen(session.id));
    // A session that already holds work is not written to until the sub-agent has its slot.
    if (start.turn && !interrupted) holdUntil(scope, begun);
    else await begun;

    const last = interrupted ? session.transcript.messages.at(-1) : undefined;
    if (last?.type === 'assistant' && last.calls.length === 0 && last.finish === 'stop')
      return answerOf(session, last.text, 0);
    const since = interrupted ? 0 : session.branch().length;
    const maxTurns = job.maxTurns ?? job.kind.maxTurns;
    const resume = Boolean(interrupted) && session.transcript.open.wasAsked;
    const how = resume ? { resume, answers: answersFor(session) } : { maxTurns: maxTurns || undefined };
    const { text, stopReason, pending } = await scope
      .get('loop')
      .run(session, last ? GO_ON : start.message, { signal, context, timedFrom: begun, canWait, ...how });
    if (stopReason === 'awaiting_approval') throw new Suspended(pending.map((call) => ({ ...call, agent: job.label })));
    if (stopReason !== 'done')
      throw new Error(`it stopped early (${stopReason}) in session ${session.id}. ${text}`.trim());
    return answerOf(session, text, since);
  } finally {
    await scope.dispose();
  }
}

/** Like `runChild`, but if the job has a placement, it runs in the place with this key. */
export async function runPlaced(
  parent: Scope,
  job: SubagentJob,
  key: string | undefined,
  start: ChildStart,
): Promise<FinishedAnswer> {
  if (!job.placement || !key) return runChild(parent, job, start);
  const placed = await parent.registry('placements').get(job.placement)?.open(parent, key, start.signal);
  if (!placed) throw new Error(`no plugin provides the placement "${job.placement}"`);
  const finished = await runChild(parent, job, start, placed.root).catch(async (error) => {
    if (error instanceof Suspended) throw error;
    throw new Error([messageOf(error), await placed.close(false)].filter(Boolean).join('\n'));
  });
  return { ...finished, text: [finished.text, await placed.close(true)].filter(Boolean).join('\n\n') };
}
