import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { type AgentEvent, messageOf, type Scope, textOf } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { Provider } from 'tenon-agent/plugins/models';
import type { InlineSkill } from 'tenon-agent/plugins/skills';
import { type Case, casesOf } from './cases.ts';
import { locate, type PackageDraft, readDraft } from './draft.ts';
import { portableFiles } from './portable.ts';
import type { CaseResult } from './types.ts';

const MAX_TURNS = 30;

type TrialInput = { skill?: string; prompt?: string[]; live?: boolean; model?: string };
/** `seen` is all that the model was given. */
type TrialOutcome = { answer: string; seen: string; events: AgentEvent[]; workspace: string };

/** Loads the skill if the case expects that, as a model would, and then takes the script's steps. */
function scripted(name: string, { prompt, script = [], expect }: Case): Provider {
  const loads = expect?.loads !== false && !prompt.startsWith('/');
  const steps = [...(loads ? [{ call: 'skill', input: { name } }] : []), ...script];
  return {
    name: 'example',
    async stream() {
      const step = steps.shift() ?? '(The script has ended.)';
      if (typeof step === 'string') return { text: step, calls: [], finish: 'stop' };
      return { text: '', calls: [{ id: '', name: step.call, input: step.input ?? {} }], finish: 'stop' };
    },
  };
}

function failuresOf(name: string, { expect = {} }: Case, { answer, seen, events, workspace }: TrialOutcome): string[] {
  const loaded = events.some((event) => event.type === 'template_start' && event.name === name);
  const called = events.flatMap((event) =>
    event.type === 'tool_call_end' && !event.isError ? event.toolName.toLowerCase() : [],
  );
  const lacking = (text: string, wanted: string[] = []): string[] =>
    wanted.filter((one) => !text.toLowerCase().includes(one.toLowerCase()));
  return [
    ...(loaded === (expect.loads ?? true) ? [] : [loaded ? 'the skill was loaded' : 'the skill was not loaded']),
    ...lacking(answer, expect.says).map((text) => `the answer does not say "${text}"`),
    ...lacking(seen, expect.sees).map((text) => `the model never saw "${text}"`),
    ...(expect.calls ?? [])
      .filter((tool) => !called.includes(tool.toLowerCase()))
      .map((tool) => `no call of ${tool} succeeded`),
    ...Object.entries(expect.files ?? {}).flatMap(([path, wanted]) =>
      existsSync(join(workspace, path))
        ? lacking(readFileSync(join(workspace, path), 'utf8'), wanted).map((text) => `${path} does not hold "${text}"`)
        : `${path} was not written`,
    ),
  ];
}

/** Creates a temporary folder that is deleted with the scope. */
function scratchFor(scope: Scope): string {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'tenon-skill-')));
  scope.onDispose(() => rmSync(scratch, { recursive: true, force: true }));
  return scratch;
}

/** A copy of the skill as it would be packed. */
async function stage(scope: Scope, draft: PackageDraft): Promise<InlineSkill> {
  const path = join(scratchFor(scope), 'skills', basename(draft.path));
  await scope.get('installer').write(path, await portableFiles(scope, draft));
  const { data, body } = await scope.get('skills').read(scope, { path, within: path, level: 'root', trust: 'user' });
  const description = scope.get('resources').fields(data).text('description') ?? '';
  const trusted = scope.get('settings').trusted || contains(scope.get('state').home, draft.path);
  return { name: draft.name, description, body, data, folder: path, trust: trusted ? 'user' : 'stranger' };
}

/** Runs the real loop in an empty workspace, where the only skill is this one. */
async function run(
  scope: Scope,
  skill: InlineSkill,
  example: Case,
  live: boolean,
  signal: AbortSignal,
): Promise<TrialOutcome> {
  const given = Object.entries(example.files ?? {}).map(([path, text]) => ({
    path,
    bytes: Buffer.from(text),
    executable: false,
  }));
  const workspace = join(scratchFor(scope), 'workspace');
  await scope.get('installer').write(workspace, given);
  const settings = scope.get('settings');
  const model = live ? {} : { model: 'example/scripted', helper: undefined };
  scope.provide('settings', { ...settings, ...model, cwd: workspace, root: workspace, addDirs: [], discover: false });
  scope.provide('workspace', scope.get('workspace').at(workspace));
  scope.registry('skills').add(skill);
  const session = await scope.get('sessions').open(scope, { ephemeral: true });
  if (!live) {
    scope.registry('providers').add(scripted(skill.name, example));
    // Otherwise the skill's `model` field, or a router, could send a scripted case to a real model.
    session.scope.on('route', async () => [await scope.get('models').resolve(scope)]);
  }

  const events: AgentEvent[] = [];
  session.scope.on('event', (event) => void events.push(event));
  const { text, stopReason } = await scope.get('loop').run(session, example.prompt, { signal, maxTurns: MAX_TURNS });
  if (stopReason !== 'done') throw new Error(`the run stopped short: ${stopReason}`);
  const seen = session.transcript.messages.flatMap((message) =>
    message.type === 'assistant' ? [] : textOf(message.content),
  );
  return { answer: text, seen: seen.join('\n'), events, workspace };
}

async function judge(scope: Scope, skill: InlineSkill, example: Case, live: boolean, signal: AbortSignal) {
  const outcome = await run(scope, skill, example, live, signal);
  // A real model may recover from a failed call. A script cannot, so for a scripted case the failure is reported.
  const failed = outcome.events.flatMap((event) =>
    event.type === 'tool_call_end' && event.isError ? `${event.toolName} failed: ${event.result.slice(0, 500)}` : [],
  );
  const unmet = failuresOf(skill.name, example, outcome);
  return { answer: outcome.answer, failures: live && unmet.length === 0 ? [] : [...failed, ...unmet] };
}

export async function testSkill(caller: Scope, input: TrialInput, signal: AbortSignal): Promise<CaseResult[]> {
  const path = await locate(caller, input.skill);
  const cannot = (error: unknown): never => {
    throw new Error(`Cannot test ${path}: ${messageOf(error)}`, { cause: error });
  };
  const draft = await readDraft(caller, path).catch(cannot);
  const cases: Case[] = input.prompt?.map((prompt) => ({ prompt })) ?? (await casesOf(caller, path));
  const trial = caller.child('skill test');
  try {
    const skill = await stage(trial, draft).catch(cannot);
    const results: CaseResult[] = [];
    for (const example of cases) {
      signal.throwIfAborted();
      const live = Boolean(input.live || input.model || !example.script);
      const scope = trial.child('skill test');
      const { answer, failures } = await judge(scope, skill, example, live, signal)
        .catch((error) => ({ answer: '', failures: [messageOf(error)] }))
        .finally(() => scope.dispose());
      const name = example.name ?? example.prompt;
      results.push({ name, passed: failures.length === 0, scripted: !live, failures, answer });
    }
    return results;
  } finally {
    await trial.dispose();
  }
}
