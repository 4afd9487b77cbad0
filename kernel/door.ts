import type { Effect } from './effects.ts';
import { attribute, messageOf } from './errors.ts';
import type { HookOfKind, Release } from './hooks.ts';
import { type ToolCall, textOf } from './messages.ts';
import { isContainer, nestingFault } from './nesting.ts';
import { type ApprovalRequest, type CastVote, castVote, fold, type Ruling, type Vote } from './permission.ts';
import { finalValue, jsonCopy, toResult, valueIn } from './result.ts';
import { check, describeIssues } from './schema.ts';
import type { Scope } from './scope.ts';
import { didYouMean } from './text.ts';
import { asks, type CheckedCall, effectsOf, specOf, type Tool, type ToolContext, type ToolOutcome } from './tool.ts';
import { untilAborted } from './wait.ts';

/** How `scope.call` makes a call. */
export interface CallOptions {
  signal?: AbortSignal;
  /** Handed to the tool as it is. */
  context?: unknown;
  parentId?: string;
  /** `false`: nobody is asked, so only a call that is already allowed runs. */
  ask?: boolean;
  /** The caller can make the call again, so an answer of `'later'` leaves it `waiting`. */
  canWait?: boolean;
  /** Answers for a call that is not denied, even one that is allowed. `ask` puts it to the `approve` hook. */
  mediate?(request: ApprovalRequest, ask: () => Promise<Ruling | undefined>): Promise<Ruling | undefined>;
  /** Awaited last, once the call has its approval and its holds. */
  onStart?(): Promise<unknown>;
  /** Told the call's effects. If it returns a promise, the call waits for that, and then tells it again. */
  waitFor?(effects: readonly Effect[], tool: Tool): Promise<unknown> | undefined;
}

/** Runs a hook that only the door may run, collecting what its taps return. */
type Collect = (name: HookOfKind<'votes' | 'holds'>, call: CheckedCall, into: unknown[]) => unknown;

/** How long an aborted tool has to hand in what it has so far. */
const GRACE_MS = 2000;

/** repair -> validate -> freeze -> vote -> approve -> hold -> run -> transform */
export async function callTool(
  scope: Scope,
  collect: Collect,
  asked: ToolCall,
  options: CallOptions,
  limitMs: number,
): Promise<ToolOutcome> {
  const { signal = new AbortController().signal, parentId } = options;
  const { id } = asked;
  // `status` always says how the call would have ended if the next step threw.
  const outcome: ToolOutcome = {
    id,
    name: asked.name,
    input: nestingFault(asked.input) ? {} : asked.input,
    parentId,
    status: 'invalid',
    effects: [],
    content: [],
    isError: true,
    ms: 0,
  };
  let startedAt: number | undefined;
  let value: unknown;
  let isAnnounced = false;
  const announce = (): void => {
    scope.emit({ type: 'tool_call_start', callId: id, parentId, toolName: outcome.name, input: outcome.input });
    isAnnounced = true;
  };

  try {
    const { name, input } = await untilAborted(signal, meant(scope, asked));
    Object.assign(outcome, { name, input });
    const tool = scope.tools.get(name);
    if (!tool) throw await noSuchTool(scope, name);
    const checked = await check(tool.input, input);
    if (checked.issues) throw new Error(`Wrong arguments for ${name}: ${describeIssues(checked.issues)}`);
    outcome.input = frozenCopy(checked.value);

    const declared = async (): Promise<Effect[]> =>
      scope.waterfall('effects', await effectsOf(tool, outcome.input, scope));
    const resolveEffects = async (): Promise<readonly Effect[]> => frozenCopy(await untilAborted(signal, declared()));
    outcome.effects = await inTurn(resolveEffects, tool, options);
    const call = Object.freeze({ id, name, input: outcome.input, effects: outcome.effects, parentId, signal });
    signal.throwIfAborted();
    announce();

    const owner = scope.tools.ownerOf(name) ?? scope.name;
    const own = tool.needsApproval !== undefined && castVote(owner, limitMs, () => voteOf(tool, call, options, scope));
    await authorize(scope, collect, call, outcome, options, own ? [await untilAborted(signal, own)] : []);
    outcome.status = 'failed';
    const given = { context: options.context, approval: frozenCopy(outcome.approval) };
    const start = async (): Promise<void> => {
      if (JSON.stringify(await resolveEffects()) !== JSON.stringify(call.effects))
        throw new Error('Not run: what this call touches changed after it was approved. Call it again.');
      signal.throwIfAborted();
      await options.onStart?.();
      signal.throwIfAborted();
      startedAt = Date.now();
    };
    const { isJson, ...result } = await run(scope, collect, tool, call, start, given).catch((error) => {
      if (signal.aborted) throw error;
      outcome.error = attribute(error, owner, `the tool "${name}"`);
      return toResult({ content: messageOf(error), isError: true });
    });
    const transformed = scope.waterfall('toolResult', result, call).catch((error) => {
      throw new Error(`${name} ran, but its result is withheld: ${messageOf(error)}`, { cause: error });
    });
    const { content, isError, details } = await untilAborted(signal, transformed, GRACE_MS);
    outcome.content = content.map((part) => (part.type === 'text' ? { ...part, text: scope.redact(part.text) } : part));
    if (isJson) value = valueIn(outcome.content);
    Object.assign(outcome, { isError, details: scope.redact(details), status: isError ? 'failed' : 'ok' });
    const { waitsFor } = Object(outcome.details);
    if (tool.delegates && Array.isArray(waitsFor) && waitsFor.length > 0) outcome.waitsFor = waitsFor;
  } catch (error) {
    const interrupted = startedAt ? 'Interrupted before it finished.' : 'Not run: interrupted before it started.';
    const text = signal.aborted && outcome.isError ? interrupted : scope.redact(messageOf(error));
    Object.assign(outcome, { content: [{ type: 'text', text }], error });
  }

  if (outcome.isError && signal.aborted && outcome.status !== 'unanswered') outcome.status = 'aborted';
  if (!isAnnounced) announce();
  if (startedAt) outcome.ms = Date.now() - startedAt;
  const { name: toolName, content, isError } = outcome;
  scope.emit({ type: 'tool_call_end', callId: id, toolName, result: textOf(content), value, isError, outcome });
  return outcome;
}

/** Names the tools that the model is offered. */
async function noSuchTool(scope: Scope, name: string): Promise<Error> {
  const all = scope.tools.list().map(specOf);
  const offered = (await scope.waterfall('toolList', all)).map((tool) => tool.name).join(', ');
  const known = all.map((tool) => tool.name);
  return new Error(`There is no tool "${name}".${didYouMean(name, known)} The tools are: ${offered || 'none'}.`);
}

function usable(call: ToolCall): ToolCall {
  const fault = call.fault ?? nestingFault(call.input);
  if (fault) throw new Error(`Wrong arguments for ${call.name}: they are ${fault}. Make them flatter.`);
  return call;
}

/** The call once it is repaired. If it only stands for another, that one, repaired in its turn. */
async function meant(scope: Scope, asked: ToolCall): Promise<ToolCall> {
  // Repair may parse text into data, so the call is looked at before and after.
  const call = usable(await scope.waterfall('toolCall', { ...usable(asked) }));
  const inner = scope.tools.get(call.name)?.standsFor?.(call.input);
  return inner ? meant(scope, { ...inner, id: asked.id }) : call;
}

/** Earlier calls may make the very file that this one's effects depend on, so they are worked out after each wait. */
async function inTurn(
  resolveEffects: () => Promise<readonly Effect[]>,
  tool: Tool,
  options: CallOptions,
): Promise<readonly Effect[]> {
  for (;;) {
    const effects = resolveEffects();
    const earlier = options.waitFor?.(
      await effects.catch((): Effect[] => [{ kind: 'opaque', target: 'unknown' }]),
      tool,
    );
    if (!earlier) return effects;
    await earlier;
  }
}

/** A tool's own vote on its call. */
async function voteOf(tool: Tool, call: CheckedCall, { context }: CallOptions, scope: Scope): Promise<Vote> {
  const isAsked = await asks(tool.needsApproval, call.input, context, { callId: call.id, scope });
  return isAsked ? { vote: 'ask', reason: `${tool.name} must be confirmed` } : { vote: 'allow' };
}

/** Throws, in words for the model, unless the call may run. */
async function authorize(
  scope: Scope,
  collect: Collect,
  call: CheckedCall,
  outcome: ToolOutcome,
  { ask = true, canWait = false, mediate }: CallOptions,
  votes: CastVote[],
): Promise<void> {
  outcome.status = 'denied';
  await untilAborted(call.signal, collect('permission', call, votes));
  const verdict = frozenCopy(fold(votes));
  outcome.verdict = verdict;
  if (verdict.vote === 'deny')
    throw new Error(`Denied: ${verdict.reason ?? `by plugin "${verdict.votes[0]?.plugin}"`}`);

  const isAsked = verdict.vote === 'ask';
  const request = Object.freeze({ ...call, verdict, canWait });
  const askPlugins = async (): Promise<Ruling | undefined> => (ask ? scope.bail('approve', request) : undefined);
  const askedAt = Date.now();
  if (isAsked) outcome.status = 'unanswered';
  const asking = mediate ? mediate(request, askPlugins) : isAsked ? askPlugins() : undefined;
  const answer = await Promise.resolve(untilAborted(call.signal, asking)).finally(() => {
    if (isAsked) outcome.waitMs = Date.now() - askedAt;
  });
  if (!answer && !isAsked) return;
  outcome.waitMs = answer?.waitMs ?? outcome.waitMs;
  if (answer?.value === 'later' && canWait) {
    Object.assign(outcome, { status: 'waiting', isError: false });
    throw new Error('Not run yet: it waits for approval.');
  }
  if (!answer || answer.value === 'later') {
    const why = verdict.votes.find((vote) => vote.reason)?.reason ?? verdict.reason ?? 'a plugin asks';
    const next = answer
      ? 'which takes longer than it can wait from here. Make that call directly, or say so'
      : 'and nobody can be asked. Use tools that need none, or say so';
    throw new Error(`Not run: it needs approval (${why}), ${next}.`);
  }
  outcome.status = 'refused';
  outcome.approval = { ...answer.value, plugin: answer.plugin };
  if (answer.value.approved !== true)
    throw new Error(`The user refused this call. ${answer.value.reason ?? ''}`.trim());
}

/** Runs the tool inside its holds (locks, checkpoints), which it lets go of while it calls other tools. */
async function run(
  scope: Scope,
  collect: Collect,
  tool: Tool,
  call: CheckedCall,
  start: () => Promise<void>,
  { context, approval }: Pick<ToolContext, 'context' | 'approval'>,
): Promise<ReturnType<typeof toResult>> {
  const { id: callId, signal, effects } = call;
  const held: Release[] = [];
  let [made, pending, ended] = [0, 0, false];
  let changing: Promise<unknown> = Promise.resolve();
  const release = async (): Promise<void> => {
    for (const undo of held.splice(0).reverse()) await (async () => undo())().catch((e) => scope.warn(messageOf(e)));
  };
  /** Brings the holds in line with `pending` and `ended`, one change at a time. */
  const settle = (): Promise<unknown> => {
    const change = (): unknown => (pending > 0 || ended ? release() : held.length === 0 && collect('hold', call, held));
    changing = changing.then(change, change);
    return changing;
  };
  const callAnother = async (name: string, input: unknown): Promise<ToolOutcome> => {
    const id = `${callId}.${++made}`;
    pending++;
    await settle();
    const outcome = await scope.call({ id, name, input }, { signal, context, parentId: callId });
    pending--;
    await settle();
    return outcome;
  };

  const report = (value: unknown): void => {
    signal.throwIfAborted();
    scope.emit({ type: 'tool_call_progress', callId, toolName: call.name, value: scope.redact(jsonCopy(value)) });
  };

  try {
    await settle();
    await start();
    const running = tool.run(call.input, { scope, signal, context, callId, effects, approval, call: callAnother });
    return toResult(await untilAborted(signal, finalValue(running, report), GRACE_MS));
  } finally {
    ended = true;
    await settle();
  }
}

/** A copy that nobody can change. Instances that a schema made, such as dates, are kept as they are. */
function frozenCopy<T>(value: T): T {
  if (!isContainer(value)) return value;
  if (Array.isArray(value)) return Object.freeze(value.map(frozenCopy)) as T;
  return Object.freeze(Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, frozenCopy(inner)]))) as T;
}
