import { type Scope, untilAborted } from 'tenon-agent/kernel';
import { storable } from './calls.ts';
import { fitFiles, fitImages } from './fit.ts';
import type { Usage } from './messages.ts';
import { watched } from './past.ts';
import { admit } from './route.ts';
import type { Attempt, Experience, Model, ModelRequest, ProviderRequest, Reply } from './types.ts';
import { countOf, isAmount, usageOf } from './usage.ts';

export const NO_TOOLS: ProviderRequest['tools'] = [];

/** What an attempt has streamed so far. */
type Streamed = { text: string; thinking: string };

/** The provider, inside the wrappers. One of those may put another model in, so `onSend` is told which is asked. */
function chainFor(scope: Scope, model: Model, experience: Experience, onSend: (sent: Model) => void): Attempt {
  const send: Attempt = async (asked) => {
    if (asked.model !== model) admit(scope, [asked.model]);
    const provider = scope.registry('providers').get(asked.model.provider);
    if (!provider) throw new Error(`there is no provider "${asked.model.provider}"`);
    onSend(asked.model);
    return provider.stream(await fitImages(scope, await fitFiles(scope, asked, experience), experience), scope);
  };
  return scope
    .registry('modelWrappers')
    .list()
    .sort((a, b) => (a.stage ?? 0) - (b.stage ?? 0))
    .reduceRight<Attempt>(
      (next, wrapper) => (asked) => wrapper.wrap(asked, watched(scope, wrapper, asked, next), scope),
      send,
    );
}

/** Sends a request without what its host is known to refuse. If the host refuses it still, this looks for the cause. */
async function sendMended(scope: Scope, asked: ProviderRequest, send: Attempt, experience: Experience): Promise<Reply> {
  const known = asked.purpose === 'turn' && scope.find('session')?.last('left_out')?.models[asked.model.id];
  const request = known ? (await import('./leave-out.ts')).leaveOut(asked, known) : asked;
  try {
    return await send(request);
  } catch (error) {
    if (asked.signal.aborted) throw error;
    return (await import('./mend.ts')).mend(scope, { request, error, send, experience });
  }
}

/** A host bills for a reply whether or not it gets to say so. Without an estimate, no limit on cost would hold. */
async function usageFor(model: Model, request: ModelRequest, streamed: Streamed, reply?: Reply): Promise<Usage> {
  const usage = reply?.usage ?? {};
  const reported = countOf(usage.inputTokens) || countOf(usage.outputTokens) || isAmount(usage.cost);
  if (reported || !(model.price?.input || model.price?.output)) return usageOf(model, usage);
  const calls = reply?.calls.map((call) => JSON.stringify(call)).join('') ?? '';
  const { estimate } = await import('./estimate.ts');
  return usageOf(model, estimate(model.id, request, streamed.thinking + (reply?.text ?? streamed.text) + calls));
}

/** Why a reply that came back whole is no answer, if it is none. */
function faultIn(
  { finish, text, thinking, calls, usage }: Reply,
  model: Model,
  request: ModelRequest,
): Error | undefined {
  if (text.trim() || calls.length > 0) return undefined;
  // Some hosts report a full window as a reply that reached its cap before its first token.
  const full = !thinking && !usage?.outputTokens && (usage?.inputTokens ?? 0) >= (model.contextWindow ?? 0) * 0.95;
  if (finish === 'length' && full) return Object.assign(new Error('no room is left for a reply'), { kind: 'overflow' });
  // A side job, such as a title, decides for itself what to do without an answer. A trial of a model has then failed.
  const needsAnswer = request.purpose === 'turn' || (request.once && !request.send);
  if (finish !== 'stop' || !needsAnswer) return undefined;
  return Object.assign(new Error('the reply was empty'), { kind: 'transient', code: 'empty_reply', badReply: true });
}

/** One attempt at one model, with its account. An abort is no failure: the reply is then what had been said. */
export async function attempt(
  scope: Scope,
  model: Model,
  request: ModelRequest,
  experience: Experience,
): Promise<Reply & { usage: Usage }> {
  const { purpose, system = '', tools = NO_TOOLS, messages, signal } = request;
  const startedAt = Date.now();
  const streamed: Streamed = { text: '', thinking: '' };
  const onText = (delta: string): void => {
    streamed.text += delta;
    request.onText?.(delta);
  };
  const onThinking = (delta: string): void => {
    streamed.thinking += delta;
    request.onThinking?.(delta);
  };
  let billed = model;
  const onSend = (sent: Model): void => {
    billed = sent;
  };
  async function account(purpose: string, reply?: Reply): Promise<Usage> {
    const usage = await usageFor(billed, request, streamed, reply);
    scope.emit({ type: 'model_end', model: billed.id, purpose, usage, ms: Date.now() - startedAt });
    return usage;
  }

  let reply: Reply;
  try {
    const schema = experience.schemaless.has(model.id) ? undefined : request.schema;
    const output = schema && (await import('./output.ts')).outputFormatOf(schema, model, tools.length > 0);
    const asked = {
      model,
      purpose,
      system,
      tools,
      messages,
      output,
      signal,
      onText,
      onThinking,
      onCall: request.onCall,
    };
    const send = request.send ?? chainFor(scope, model, experience, onSend);
    reply = await untilAborted(signal, request.once ? send(asked) : sendMended(scope, asked, send, experience));
  } catch (error) {
    if (!signal.aborted) {
      if (!streamed.text && !streamed.thinking) throw error;
      await account('broken reply');
      throw error instanceof Error ? Object.assign(error, { badReply: true }) : error;
    }
    reply = { text: streamed.text, calls: [], finish: 'aborted' };
  }
  reply = storable(reply);
  const fault = faultIn(reply, model, request);
  const usage = await account(fault ? 'broken reply' : purpose, reply);
  if (fault) throw fault;
  return { ...reply, usage };
}
