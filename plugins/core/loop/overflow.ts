import type { Model, Recovery } from 'tenon-agent/plugins/models';
import type { Entries, Session, TranscriptMessage } from 'tenon-agent/plugins/sessions';

const NOTICE =
  'The conversation no longer fitted your context window, so its oldest or largest parts are left out. If you need one, ask the user or call the tool again.';
const TOO_LARGE = '[This is left out, because it does not fit the context window. Ask for a smaller part of it.]';

const isPrompt = (message: TranscriptMessage): boolean => message.type === 'user' && !message.note;

/**
 * Halves a conversation that a host has refused as too large. Large old messages and results go first, and then the
 * oldest exchanges. The message that is being answered stays whole, and the session's log keeps everything.
 */
export async function makeRoom(session: Session, model: Model): Promise<Recovery | undefined> {
  const { tokens } = session.scope.get('models');
  const { messages, notes, tools = [], system } = session.transcript;
  const prompt = messages.findLast(isPrompt);
  const others = messages.filter((message) => message !== prompt && message.id && message.note?.key === undefined);
  const total = others.reduce((sum, message) => sum + tokens(message), 0);
  const fixed = tokens(system + JSON.stringify(tools)) + (prompt ? tokens(prompt) : 0);
  // Where what must stay is the cause, nothing is given up in vain.
  if (
    total < fixed / 20 ||
    (prompt && tokens(prompt) > Math.min(model.contextWindow ?? Number.POSITIVE_INFINITY, total * 3))
  )
    return undefined;

  const shown: Entries['compact']['shown'] = {};
  let freed = 0;
  const leaveOut = (message: TranscriptMessage, standIn: string | null): void => {
    const id = message.id ?? 0;
    if (!(id in shown)) freed += tokens(message);
    shown[id] = standIn;
  };
  const large = Math.max(total / 4, tokens(TOO_LARGE) * 2);
  for (const message of others)
    if (message.type !== 'assistant' && tokens(message) > large) leaveOut(message, TOO_LARGE);
  for (const message of others) {
    // What is kept starts with a prompt, or within the run in progress with a reply. A result goes with its reply.
    const isOld = (message.id ?? 0) < (prompt?.id ?? 0);
    const isStart = isOld ? isPrompt(message) : message.type === 'assistant';
    if (isStart && freed >= total / 2) break;
    if (isOld || !message.note) leaveOut(message, null);
  }
  if (freed === 0) return undefined;

  await session.append(
    { type: 'compact', shown, notice: NOTICE },
    { type: 'rebuild', notes: [...notes.values()], tools },
  );
  session.scope.warn(`The conversation no longer fits ${model.id}, so it goes on without its oldest or largest parts.`);
  const { transcript } = session;
  return { system: transcript.system, tools, messages: transcript.messages };
}
