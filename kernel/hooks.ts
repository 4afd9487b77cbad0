import type { Answer, Question } from './decide.ts';
import type { Effect } from './effects.ts';
import type { AgentEvent } from './events.ts';
import type { ToolCall } from './messages.ts';
import type { Approval, ApprovalRequest, Vote } from './permission.ts';
import type { Scope } from './scope.ts';
import type { CheckedCall, ToolResult, ToolSpec } from './tool.ts';
import type { Awaitable } from './wait.ts';

/** What a `hold` tap returns. It is called when the tool call ends. */
export type Release = () => Awaitable<void>;

/**
 * What each hook is given and may return. Every handler also gets the calling scope, as its last argument. The `loop` and
 * `models` plugins add the hooks that they fire by module augmentation.
 */
export interface Hooks {
  decide(question: Question): Answer;
  toolCall(call: ToolCall): ToolCall;
  effects(effects: Effect[]): Effect[];
  hold(call: CheckedCall): Release;
  toolResult(result: ToolResult, call: CheckedCall): ToolResult;
  permission(call: CheckedCall): Vote;
  approve(request: ApprovalRequest): Approval | 'later';
  toolList(tools: ToolSpec[]): ToolSpec[];
  event(event: AgentEvent): void;
}

/** Every hook is listed here, so that a misspelled name is refused whichever plugins are loaded by then. */
export const KINDS = {
  decide: 'bail',
  toolCall: 'waterfall',
  effects: 'waterfall',
  hold: 'holds',
  toolResult: 'waterfall',
  permission: 'votes',
  approve: 'bail',
  input: 'waterfall',
  context: 'waterfall',
  toolList: 'waterfall',
  route: 'waterfall',
  modelError: 'bail',
  start: 'series',
  stop: 'bail',
  event: 'sync',
} as const satisfies Record<keyof Hooks, string>;

export type HookName = keyof Hooks;
export type HookOfKind<Kind> = { [Name in HookName]: (typeof KINDS)[Name] extends Kind ? Name : never }[HookName];
export type Args<Name extends HookName> = Parameters<Hooks[Name]>;
export type Returned<Name extends HookName> = ReturnType<Hooks[Name]>;

/** Returning nothing passes: a waterfall keeps its value, a bail hook asks the next plugin, a voter abstains. */
export type Handler<Name extends HookName> = (
  ...args: [...Args<Name>, scope: Scope]
) => Returned<Name> extends void ? unknown : Awaitable<Returned<Name> | undefined | void>;

/** Looked up by name, so that `{ vote: 'deny' }` keeps its literal type in a handler without parameters. */
export type Handlers = { [Name in HookName]: Handler<Name> };
