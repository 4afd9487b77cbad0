import { type Scope, Stage, type ToolCall } from 'tenon-agent/kernel';

/** A changed call, and what the model should be told of the change. */
export type Amended = { call: ToolCall; note?: string };

/**
 * Taps `toolCall` with a change that the model is told of. The note ends the call's result, where no other tap cuts it off.
 *
 * @example
 * amendCalls(scope, Stage.late, async (call) => ({ call: withLimit(call), note: '[Only 100 rows were asked for.]' }));
 */
export function amendCalls(
  scope: Scope,
  stage: number,
  amend: (call: ToolCall, caller: Scope) => Promise<Amended | undefined>,
): void {
  /** By call id. A call that is denied has no result, and its id may be used again. */
  const notes = new WeakMap<Scope, Map<string, string>>();
  scope.on(
    'toolCall',
    async (asked, caller) => {
      notes.get(caller)?.delete(asked.id);
      const { call, note } = (await amend(asked, caller)) ?? {};
      if (note) notes.set(caller, (notes.get(caller) ?? new Map()).set(asked.id, note));
      return call;
    },
    { stage },
  );
  scope.on(
    'toolResult',
    (result, { id }, caller) => {
      const text = notes.get(caller)?.get(id);
      notes.get(caller)?.delete(id);
      return text ? { ...result, content: [...result.content, { type: 'text', text }] } : undefined;
    },
    { stage: Stage.last },
  );
}
