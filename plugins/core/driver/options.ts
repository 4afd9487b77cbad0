import { didYouMean, UsageError } from 'tenon-agent/kernel';
import { asMap, isMap, THINKING_LEVELS } from 'tenon-agent/lib';
import type { InputMessage, PromptOptions } from 'tenon-agent/plugins/loop';

/** `screening` takes a message past the filters, so only a plugin that calls the loop itself may give it. */
type OptionName = Exclude<keyof PromptOptions, 'screening'>;
type Rule = [fits: (value: unknown) => boolean, expected: string];

const LIMIT: Rule = [(value) => Number(value) > 0, 'a number above 0. For no limit, leave it out'];
const LIST: Rule = [Array.isArray, 'a list'];

/** Every option of a prompt, with its rule if it has one. */
const OPTIONS: Record<OptionName, Rule | undefined> = {
  signal: undefined,
  attachments: LIST,
  messages: LIST,
  schema: undefined,
  context: undefined,
  model: [
    (value) => typeof value === 'string' || typeof asMap(value).doStream === 'function',
    'a name or a language model of the AI SDK',
  ],
  instructions: [(value) => typeof value === 'string', 'text'],
  thinking: [(value) => THINKING_LEVELS.some((level) => level === value), `one of ${THINKING_LEVELS.join(', ')}`],
  temperature: [Number.isFinite, 'a number'],
  maxTokens: [(value) => Number.isInteger(value) && Number(value) > 0, 'a whole number above 0'],
  maxTurns: LIMIT,
  maxCost: LIMIT,
  timeout: LIMIT,
  onEvent: [(value) => typeof value === 'function', 'a function'],
  resume: undefined,
  answers: [isMap, 'given by call id, as in { [callId]: { approved: true } }'],
  canWait: undefined,
  timedFrom: undefined,
};

export function checkOptions(options: PromptOptions): void {
  if (!isMap(options as unknown) || options instanceof AbortSignal)
    throw new UsageError("A prompt's options must be an object, such as { signal }.");
  if (options.answers && !options.resume) throw new UsageError('Give answers with session.resume(answers).');
  const known = Object.keys(OPTIONS);
  for (const [key, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!known.includes(key))
      throw new UsageError(
        `A prompt has no option "${key}".${didYouMean(key, known)} The options are: ${known.join(', ')}.`,
      );
    const rule = OPTIONS[key as OptionName];
    if (rule && value !== null && !rule[0](value)) throw new UsageError(`${key} must be ${rule[1]}.`);
  }
}

/** A prompt as the loop takes it. Of a list of messages, the last is the one to answer. */
export function promptOf<Output>(
  given: string | readonly InputMessage[],
  options: PromptOptions<Output>,
): [text: string, options: PromptOptions<Output>] {
  if (typeof given === 'string') return [given, options];
  if (!Array.isArray(given))
    throw new UsageError('A prompt must be a string or a list of messages. Options come second.');
  const { role, content }: Partial<InputMessage> = given.at(-1) ?? {};
  if (role !== 'user' || !(typeof content === 'string' || Array.isArray(content)))
    throw new UsageError('The last message must be the one to answer: { role: "user", content }.');
  const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  const said = parts.find((part) => part?.type === 'text' && typeof part.text === 'string');
  const attached = parts
    .filter((part) => part !== said)
    .map((part) => (typeof part === 'string' ? { type: 'text', text: part } : part));
  const messages = [...(options.messages ?? []), ...given.slice(0, -1)];
  return [said?.text ?? '', { ...options, messages, attachments: [...attached, ...(options.attachments ?? [])] }];
}
