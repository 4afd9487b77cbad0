import { type ToolContext, type ToolOutput, type ToolSpec, textOf } from 'tenon-agent/kernel';
import type { Message } from 'tenon-agent/plugins/models';
import { surveyFor } from './load.ts';
import { fitting, lineOf } from './notes.ts';

const CANDIDATES = 8;
const SYSTEM =
  'Call the tool once to carry out the intent, using only values that the intent gives. ' +
  'If the tool cannot do it, or a value is missing, call nothing and say so in one line.';

const said = (text: string): Message => ({ type: 'user', content: [{ type: 'text', text }] });

async function pick(intent: string, { scope, signal }: ToolContext): Promise<ToolSpec> {
  const [{ shown, hidden }, problems] = await surveyFor(scope, intent, signal);
  const tools = [...hidden, ...shown].filter(({ name }) => name !== 'act');
  const near = fitting(scope, intent, tools).slice(0, CANDIDATES);
  const [best] = near;
  if (!best) throw new Error(['No tool fits that intent. Look with load_tools.', ...problems].join('\n'));
  const chosen = await scope.decide({
    kind: 'choice',
    point: 'tool-choice',
    question: 'Which tool carries out this intent?',
    state: { intent, tools: near.map(lineOf) },
    options: near.map(({ name }) => name),
    rule: () => best.name,
  });
  return near.find(({ name }) => name === chosen) ?? best;
}

/** The helper sees the intent and one schema, and nothing of the conversation. */
export async function act(intent: string, context: ToolContext): Promise<ToolOutput> {
  const { scope, signal } = context;
  const tool = await pick(intent, context);
  const attempt = async (text: string) => {
    const request = { purpose: 'act', model: 'helper', system: SYSTEM, tools: [tool], messages: [said(text)], signal };
    const reply = await (await scope.load('models')).complete(scope, request);
    const [call] = reply.calls;
    if (!call || reply.finish !== 'stop') throw new Error(`Nothing was run. Nearest: ${lineOf(tool)}\n${reply.text}`);
    return context.call(tool.name, call.input);
  };
  let outcome = await attempt(intent);
  // Only a call that never ran is made again.
  if (outcome.status === 'invalid')
    outcome = await attempt(`${intent}\n\n${JSON.stringify(outcome.input)} was refused: ${textOf(outcome.content)}`);
  const made = { type: 'text', text: `Called ${tool.name} ${JSON.stringify(outcome.input)}` } as const;
  return { content: [made, ...outcome.content], isError: outcome.isError, details: outcome.details };
}
