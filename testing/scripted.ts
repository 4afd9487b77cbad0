import { type Awaitable, definePlugin, type Plugin } from 'tenon-agent/kernel';
import type { ProviderRequest, Reply, Usage } from 'tenon-agent/plugins/models';

/** One reply of a scripted model: text, tool calls, or both. */
export interface ScriptedReply {
  /** A list is streamed piece by piece. */
  text?: string | string[];
  calls?: { name: string; input?: unknown; id?: string }[];
  finish?: Reply['finish'];
  usage?: Partial<Usage>;
}

/** Text, a reply, an error to throw, or a function that works one of those out from the request. */
export type Step = string | ScriptedReply | Error | ((request: ProviderRequest) => Awaitable<string | ScriptedReply>);

/** The plugin that `scriptedModel` returns, which also records the requests that it gets. */
export interface ScriptedModel extends Plugin {
  /** What it has been asked so far. */
  requests: ProviderRequest[];
  /** What it has yet to say. Push to add more. */
  steps: Step[];
}

/**
 * A plugin whose provider, `scripted`, gives these replies in order, whatever the model's name.
 *
 * @example
 * const model = scriptedModel([{ calls: [{ name: 'read', input: { path: 'a.txt' } }] }, 'Done']);
 * const agent = await createAgent({ model: 'scripted/any', plugins: [model] });
 */
export function scriptedModel(script: readonly Step[] = [], name = 'scripted'): ScriptedModel {
  const steps = [...script];
  const requests: ProviderRequest[] = [];

  async function stream(request: ProviderRequest): Promise<Reply> {
    requests.push({ ...request, messages: [...request.messages] });
    const step = steps.shift() ?? new Error(`the script has no reply for request ${requests.length}`);
    if (step instanceof Error) throw step;
    const given = typeof step === 'function' ? await step(request) : step;
    const {
      text = [],
      calls = [],
      finish = 'stop',
      usage,
    }: ScriptedReply = typeof given === 'string' ? { text: given } : given;
    for (const piece of [text].flat()) request.onText(piece);
    return {
      text: [text].flat().join(''),
      calls: calls.map((call) => ({ id: '', input: {}, ...call })),
      finish,
      usage,
    };
  }

  const plugin = definePlugin<unknown>({ name, setup: (scope) => scope.registry('providers').add({ name, stream }) });
  return { ...plugin, requests, steps };
}
