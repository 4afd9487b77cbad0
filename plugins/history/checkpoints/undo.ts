import { existsSync } from 'node:fs';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { explainFullDisk } from 'tenon-agent/lib';
import type { Session } from 'tenon-agent/plugins/sessions';
import { capture } from './capture.ts';
import {
  type CheckpointHistory,
  counted,
  historyOf,
  isRedoable,
  isUndoable,
  promptAt,
  sessionWithLast,
} from './history.ts';
import { withoutOthers } from './others.ts';
import { planUndo } from './plan.ts';
import { baseOf } from './records.ts';
import { withoutRemade } from './remade.ts';
import { restore } from './restore.ts';
import { askWhichToKeep, changedDuringCommands, movedHeads, sparingLastCopies } from './safeguards.ts';
import { showToModel } from './show.ts';
import { ChunkStore } from './store.ts';
import type { Checkpoint, Heading, Left, Report } from './types.ts';

/** `keepHead` takes files back even where that leaves git's HEAD on other commits, and `jobs` what jobs may have changed. */
export type UndoOptions = { session?: string; keepHead?: boolean; jobs?: boolean };

interface TakingBack {
  summary: string;
  /** Said instead if it turns out that no file changes. */
  ifUnchanged?: string;
  /** What to take back. Without it there is nothing to do. */
  checkpoints?: Checkpoint[];
  /** The entry that the conversation goes on from. */
  branch?: number | null;
  redo?: boolean;
}

const HEAD_MOVED =
  "Nothing was changed, since git's HEAD would not go back with the files. Take it back as below and run this again, or pass --keep-head.";

const DURING_JOB = 'changed while a background job ran; --jobs takes that back too';

/** `caller` is the scope that has the person to ask. */
async function takeBack(
  step: TakingBack,
  history: CheckpointHistory,
  session: Session,
  caller: Scope,
  { keepHead, jobs }: UndoOptions,
): Promise<Report> {
  const { summary, ifUnchanged = summary, branch, redo } = step;
  const { scope } = session;
  const workspace = scope.get('workspace');
  const { root, shown } = workspace;
  const listed = (left: Iterable<[string, string]>): Left[] =>
    [...left].map(([path, why]) => ({ path: shown(path), why }));
  const pairs = (left: Left[]): [string, string][] => left.map(({ path, why }) => [path, why]);
  const nothing = {
    session: session.id,
    summary,
    restored: [],
    removed: [],
    duringCommands: [],
    kept: [],
    failed: [],
    uncovered: [],
  };
  if (!step.checkpoints) return nothing;
  const checkpoints = withoutRemade(counted(step.checkpoints, jobs));
  const byJobs = step.checkpoints.flatMap(({ job, changes }) => (job && !jobs ? changes : []));

  // A sub-agent's worktree may have been removed since, and is not to be brought back in part.
  const present = checkpoints.filter((one) => existsSync(one.root));
  const moved = keepHead ? [] : movedHeads(present);
  if (moved.length > 0) return { ...nothing, summary: HEAD_MOVED, failed: listed(pairs(moved)) };

  const store = new ChunkStore(baseOf(scope));
  const own = withoutOthers(
    sparingLastCopies(present, counted(history.checkpoints, jobs), scope),
    history.folder,
    store,
  );
  const proposal = await planUndo(own.checkpoints, store);
  const chosen = await askWhichToKeep(changedDuringCommands(present, proposal), proposal, caller);
  if (!chosen) return { ...nothing, summary: 'Nothing was changed.' };

  const heading: Heading = { root, entry: session.entries.length, undoes: [], redo };
  const reach = { deep: [], shallow: [...proposal.goals.keys()], workspace: false };
  const finish = await capture(scope, { folder: history.folder, heading, reach });
  try {
    // Files may have been saved since the proposal. Only what was just copied for `redo` is touched.
    const plan = await planUndo(own.checkpoints, store);
    for (const path of plan.goals.keys()) if (!proposal.goals.has(path)) plan.goals.delete(path);
    for (const path of chosen) if (plan.goals.delete(path)) plan.kept.set(path, 'as you chose');
    await restore(plan, store, workspace);

    const { goals, kept, failed } = plan;
    const left = checkpoints.flatMap((one) =>
      present.includes(one) ? one.uncovered : { path: one.root, why: 'gone' },
    );
    const outcome = goals.size > 0 ? summary : ifUnchanged;
    const report: Report = {
      session: session.id,
      summary: failed.size > 0 ? 'Not all could be put back. Mend the cause, and run this again.' : outcome,
      restored: [...goals].flatMap(([path, goal]) => (goal ? shown(path) : [])),
      removed: [...goals].flatMap(([path, goal]) => (goal ? [] : shown(path))),
      duringCommands: changedDuringCommands(present, plan).map(shown),
      kept: listed(new Map([...kept, ...own.kept, ...byJobs.map(({ path }) => [path, DURING_JOB] as const)])),
      failed: listed(failed),
      uncovered: listed(new Map(pairs(left.filter(({ path }) => !goals.has(path))))),
    };
    if (failed.size === 0) {
      if (branch !== undefined) await session.branchFrom(branch);
      heading.undoes = checkpoints.map(({ id }) => id);
      heading.rewinds = branch !== undefined;
    }
    const text = `The user took changes back. Read these files again before relying on them.\n${showToModel(report)}`;
    await session.append({ type: 'note', text });
    return report;
  } finally {
    await finish();
  }
}

function act(options: UndoOptions, scope: Scope, choose: (history: CheckpointHistory) => TakingBack): Promise<Report> {
  return scope
    .get('sessions')
    .using(scope, options.session, async (session) => {
      if (session.ephemeral) throw new UsageError('This session keeps nothing on disk, so it has no checkpoints.');
      if (session.header.top)
        throw new UsageError(`That is a sub-agent's session. Use --session ${session.header.top}`);
      const history = await historyOf(session.id, session.entries, scope);
      return takeBack(choose(history), history, session, scope, options);
    })
    .catch((error) => Promise.reject(explainFullDisk(error, baseOf(scope))));
}

/** Takes back the last prompt that changed files. Prompts after it are reported for what they left uncovered. */
export async function undo(options: UndoOptions, scope: Scope): Promise<Report> {
  const session = options.session ?? (await sessionWithLast(isUndoable(options.jobs), scope));
  return act({ ...options, session }, scope, ({ prompts }) => {
    const last = prompts.findLast(({ standing }) => standing.some(isUndoable(options.jobs)));
    const checkpoints = prompts.slice(last?.turn).flatMap(({ standing }) => standing);
    if (!last) return { summary: 'Nothing to undo.', checkpoints: checkpoints.length > 0 ? checkpoints : undefined };
    const turn = `turn ${last.turn}: ${last.text}`;
    return { summary: `Undid the changes of ${turn}`, ifUnchanged: `No file was taken back for ${turn}`, checkpoints };
  });
}

export async function redo({ session }: UndoOptions, scope: Scope): Promise<Report> {
  return act({ session: session ?? (await sessionWithLast(isRedoable, scope)) }, scope, ({ undos }) => {
    const last = undos.findLast(isRedoable);
    if (!last) return { summary: 'Nothing to redo.' };
    const summary = `Took back the last ${last.rewinds ? 'rewind' : 'undo'}.`;
    const ifUnchanged = last.rewinds ? summary : 'No file was brought back.';
    return { summary, ifUnchanged, checkpoints: [last], branch: last.rewinds ? last.entry : undefined, redo: true };
  });
}

/** Goes back to just before a prompt. */
export const rewind = (turn: number, options: UndoOptions & { filesOnly?: boolean }, scope: Scope): Promise<Report> =>
  act(options, scope, (history) => {
    const { entry, text } = promptAt(history, turn);
    const checkpoints = history.prompts.slice(turn).flatMap(({ standing }) => standing);
    const summary = `Rewound the files${options.filesOnly ? '' : ' and the conversation'} to before turn ${turn}: ${text}`;
    const ifUnchanged = options.filesOnly
      ? 'No file was taken back.'
      : `Rewound the conversation, and no file, to before turn ${turn}: ${text}`;
    return { summary, ifUnchanged, checkpoints, branch: options.filesOnly ? undefined : entry?.parent };
  });
