import type { Context } from './context.ts';
import type { Effect } from './effects.ts';
import type { Part, ToolCall } from './messages.ts';
import type { Approval, Verdict } from './permission.ts';
import { type JsonSchema, jsonSchemaOf, type Schema } from './schema.ts';
import type { Scope } from './scope.ts';
import type { Awaitable } from './wait.ts';

type CallPlace = Pick<ToolContext, 'callId' | 'scope'>;
type Decides<Input> = { decide(input: Input, context: Context, call: CallPlace): Awaitable<boolean> };

/** Something that a model can call. */
export interface Tool<Input = unknown> {
  name: string;
  description?: string;
  input: Schema<Input>;
  /** All that this call will touch. Without it the call is opaque: it runs alone, and is asked about. */
  effects?(input: Input, scope: Scope): Awaitable<Effect[]>;
  /**
   * `true`: a person is asked, whatever the rules allow. `false`: it runs unasked, unless a rule or a plugin objects.
   * A function decides for each call, given the caller's own data from `prompt(message, { context })`.
   */
  needsApproval?: boolean | Decides<Input>['decide'];
  /** It acts through other calls, so it takes its turn like an opaque one. `parallel`: but beside its own like. */
  delegates?: true | 'parallel';
  /** Another call to make in this one's place, exactly as if it had been asked for. `input` is not yet checked. */
  standsFor?(input: unknown): Omit<ToolCall, 'id'> | undefined;
  /**
   * Returns text, a `ToolOutput`, or any other value to be sent as JSON. What it throws is told to the model. If it is a
   * generator, each value that it yields is progress, and the last is the result.
   */
  run(input: Input, context: ToolContext): Awaitable<ToolOutput | string | unknown>;
}

/** A tool as the model sees it. */
export type ToolSpec = { name: string; description: string; input: JsonSchema };

/** `content` is for the model, `details` for front ends. `details` should be an object. */
export type ToolOutput = { content: string | Part[]; isError?: boolean; details?: unknown };
/** A tool's output in the one shape that hooks and stores see. */
export type ToolResult = { content: Part[]; isError: boolean; details?: unknown };

/** What a tool's `run` is given beside its input. */
export interface ToolContext {
  /** The caller's scope. Get services from here, not from the scope that `setup` was given. */
  scope: Scope;
  signal: AbortSignal;
  /** The caller's own data, from `prompt(message, { context })`. */
  context: Context;
  callId: string;
  /** The effects that were approved, with their paths resolved. */
  effects: readonly Effect[];
  /** The answer that let the call run, if it was asked about. */
  approval?: Readonly<Approval>;
  /** Calls another tool through the same door. */
  call(name: string, input: unknown): Promise<ToolOutcome>;
}

/** A call that has been repaired, checked and frozen: what is voted on is what runs. */
export interface CheckedCall extends Readonly<ToolCall> {
  readonly effects: readonly Effect[];
  /** The id of the call that made this one. */
  readonly parentId?: string;
  readonly signal: AbortSignal;
}

/** How a call went, and who decided. */
export interface ToolOutcome extends ToolCall, ToolResult {
  /** `refused`: a person said no. `unanswered`: nobody answered. `waiting`: it is to be answered later. */
  status: 'ok' | 'failed' | 'invalid' | 'denied' | 'refused' | 'unanswered' | 'waiting' | 'aborted';
  effects: readonly Effect[];
  parentId?: string;
  verdict?: Verdict;
  approval?: Approval & { plugin: string };
  /** The calls that a tool which `delegates` waits for, if its `details.waitsFor` lists any. */
  waitsFor?: readonly unknown[];
  /** What a tool or a hook threw. It is not stored. */
  error?: unknown;
  /** How long it took, apart from `waitMs`: the time that it waited for an answer, if it was asked about. */
  ms: number;
  waitMs?: number;
}

/**
 * A tool as the model sees it. The schema is converted only if it is read, since most tools are never shown.
 *
 * @example
 * const specs = scope.tools.list().map(specOf);
 */
export const specOf = (tool: Tool): ToolSpec => ({
  name: tool.name,
  description: tool.description ?? '',
  get input() {
    return jsonSchemaOf(tool.input);
  },
});

/**
 * Describes a tool, and infers its input's type from its schema.
 *
 * @example
 * const add = defineTool({
 *   name: 'add',
 *   description: 'Add two numbers',
 *   input: z.object({ a: z.number(), b: z.number() }),
 *   effects: () => [],
 *   run: ({ a, b }) => a + b,
 * });
 */
export const defineTool = <Input = Record<string, unknown>>(tool: Tool<Input>): Tool<Input> => tool;

/** Throws unless a tool has the right shape, so that the fault is laid at the plugin that adds it. */
export function checkTool(tool: Tool): void {
  // A misspelled wish for approval would leave the tool to run unasked.
  const stray = Object.keys(tool).find((key) => /approv/i.test(key) && key !== 'needsApproval');
  const fault =
    (stray && `"needsApproval" in place of "${stray}"`) ||
    (typeof tool.name !== 'string' && 'a name') ||
    (typeof tool.run !== 'function' && '"run" to be a function') ||
    (Object(tool.input) !== tool.input && '"input" to be a schema, such as { type: "object" }') ||
    (tool.effects !== undefined &&
      typeof tool.effects !== 'function' &&
      '"effects" to be a function, such as () => []');
  if (fault) throw new Error(`the tool "${tool.name}" needs ${fault}`);
  if (!tool.input['~standard']) jsonSchemaOf(tool.input);
}

/** What a tool says that a call will touch. If it does not say, that may be anything. */
export const effectsOf = async (tool: Tool, input: unknown, scope: Scope): Promise<Effect[]> =>
  (await tool.effects?.(input, scope)) ?? [{ kind: 'opaque', target: tool.name }];

/** Whether a tool's `needsApproval` asks about a call. Only a plain `false` spares the question. */
export const asks = async (
  rule: Tool['needsApproval'],
  ...call: Parameters<Decides<unknown>['decide']>
): Promise<boolean> => (typeof rule === 'function' ? await rule(...call) : rule) !== false;
