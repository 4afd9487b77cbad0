import type { AgentContext, PermissionOption, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { type Scope, untilAborted } from 'tenon-agent/kernel';
import { asMap } from 'tenon-agent/lib';
import type { AskOptions, Ui } from 'tenon-agent/plugins/driver';
import { asDiffs, asText, titleOf, touched } from './calls.ts';

/** The answers to an approval that need no typing. */
const APPROVALS: Record<string, PermissionOption['kind']> = {
  once: 'allow_once',
  session: 'allow_always',
  no: 'reject_once',
};

const YES_OR_NO: PermissionOption[] = [
  { optionId: 'yes', name: 'Yes', kind: 'allow_once' },
  { optionId: 'no', name: 'No', kind: 'reject_once' },
];

/** Asks through the editor's permission dialog, which every editor has, and for text through a form if it has those. */
export function editorUi(scope: Scope, client: AgentContext, hasForms: boolean, notify: Ui['notify']): Ui {
  const sessionId = scope.get('session').id;
  let asked = 0;

  const answerTo = <Answer>(request: Promise<Answer>, { signal }: AskOptions): Promise<Answer | undefined> =>
    Promise.resolve(signal ? untilAborted(signal, request) : request).catch(() => undefined);

  function subject(question: string, { call, detail = '' }: AskOptions): ToolCallUpdate {
    if (!call) return { toolCallId: `question-${++asked}`, title: question, content: detail ? [asText(detail)] : [] };
    const diffs = scope.tools.get(call.name)?.preview && asDiffs(detail, call.effects);
    const content = [...(diffs || [asText(detail)]), asText(question)];
    return {
      toolCallId: call.id,
      title: titleOf(scope, call),
      rawInput: call.input,
      content,
      ...touched(call.effects),
    };
  }

  async function pick(question: string, options: PermissionOption[], asking: AskOptions): Promise<string | undefined> {
    const toolCall = subject(question, asking);
    const { toolCallId } = toolCall;
    if (!asking.call)
      await client.notify('session/update', {
        sessionId,
        update: { sessionUpdate: 'tool_call', toolCallId, title: question },
      });
    const answer = await answerTo(
      client.request('session/request_permission', { sessionId, toolCall, options }),
      asking,
    );
    if (!asking.call)
      await client.notify('session/update', {
        sessionId,
        update: { sessionUpdate: 'tool_call_update', toolCallId, status: 'completed' },
      });
    return answer?.outcome.outcome === 'selected' ? answer.outcome.optionId : undefined;
  }

  return {
    notify,
    confirm: async (question, asking = {}) => (await pick(question, YES_OR_NO, asking)) === 'yes',
    async select(question, choices, asking = {}) {
      const idOf = (value: unknown, at: number): string => String(asking.call ? value : at);
      const options = choices.flatMap(({ label, value }, at): PermissionOption[] => {
        const kind = asking.call ? APPROVALS[String(value)] : 'allow_once';
        return kind ? [{ optionId: idOf(value, at), name: label, kind }] : [];
      });
      const chosen = await pick(question, options, asking);
      return choices.find(({ value }, at) => idOf(value, at) === chosen)?.value;
    },
    async input(question, asking = {}) {
      // The protocol forbids asking for secrets in a form.
      if (!hasForms || asking.secret) return void notify(`This cannot be asked in the editor: ${question}`);
      const request = client.request('elicitation/create', {
        sessionId,
        mode: 'form',
        message: [asking.detail ?? [], question].flat().join('\n'),
        requestedSchema: { type: 'object', properties: { answer: { type: 'string', default: asking.initial } } },
      });
      const { action, content } = asMap(await answerTo(request, asking));
      const { answer } = asMap(content);
      return action === 'accept' && typeof answer === 'string' ? answer : undefined;
    },
  };
}
