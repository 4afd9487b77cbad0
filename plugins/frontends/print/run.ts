import { readFileSync } from 'node:fs';
import { check, type JsonSchema, messageOf, type Scope, UsageError } from 'tenon-agent/kernel';
import { checkData, decodeUtf8, printable } from 'tenon-agent/lib';
import type { StopReason } from 'tenon-agent/plugins/loop';
import type { RunInput } from './index.ts';
import { follow } from './progress.ts';
import { readPiped } from './stdin.ts';

const EXIT_CODES: Record<StopReason, number> = {
  done: 0,
  error: 1,
  stuck: 1,
  length: 1,
  refusal: 1,
  blocked: 1,
  awaiting_approval: 3,
  max_turns: 4,
  max_cost: 4,
  timeout: 4,
  aborted: 130,
};
const NOT_APPROVED = 3;

async function readSchema(file: string): Promise<JsonSchema> {
  try {
    const schema = JSON.parse(decodeUtf8(readFileSync(file)));
    checkData(schema, 'it');
    await check(schema, null); // Compiling it now finds a broken schema before anything is spent.
    return schema;
  } catch (error) {
    throw new UsageError(`--output-schema ${file}: ${messageOf(error)}. It must be a file of JSON Schema.`);
  }
}

/** A word that is only `@path` is always an attachment. Inside a sentence it is one if the file is there. */
function splitAttachments(words: readonly string[], scope: Scope): { text: string; attachments: string[] } {
  const intake = scope.get('intake');
  function alone(word: string): boolean {
    if (word[0] !== '@') return false;
    if (intake.mentioned(scope, `@"${word.slice(1)}"`)[0] === word.slice(1)) return true;
    // A file with more after it, such as a line number, stays in the text.
    return /^@\S*[./]\S*$/.test(word) && intake.mentioned(scope, word).length === 0;
  }
  const text = words.filter((word) => !alone(word)).join(' ');
  const mentioned = intake.mentioned(scope, text, { warn: true });
  return { text, attachments: [...new Set([...words.filter(alone).map((word) => word.slice(1)), ...mentioned])] };
}

const writeJson = (value: unknown): void => void process.stdout.write(`${JSON.stringify(value)}\n`);

/** Runs one prompt, prints the answer or the events, and returns the exit status. */
export async function runOnce(input: RunInput, scope: Scope, signal: AbortSignal): Promise<number> {
  const { text, attachments } = splitAttachments(input.prompt ?? [], scope);
  const schema = input.outputSchema ? await readSchema(input.outputSchema) : undefined;
  const message = [text, await readPiped(scope, text !== '', signal)].filter((part) => part.trim()).join('\n\n');
  if (!message && attachments.length === 0 && !signal.aborted) {
    throw new UsageError('There is no prompt. Try: tenon "explain this project", or see tenon --help');
  }

  if (!scope.get('settings').model && scope.find('ui')) {
    await (await scope.tryLoad('setup'))?.offer(scope, signal);
  }

  const opening = { id: input.resume, latest: input.continue, ephemeral: input.session === false };
  const session = await scope.get('driver').open(scope, opening);
  const json = input.mode === 'json' ? writeJson : undefined;
  let unapproved = false;
  follow(session.log, json !== undefined);
  session.subscribe((event) => {
    if (event.type === 'tool_call_end') unapproved ||= /refused|unanswered/.test(event.outcome.status);
    unapproved ||= event.type === 'unapproved';
    // The whole outcome and the whole reply would repeat what the other fields and the deltas have said.
    if (event.type === 'tool_call_end') json?.({ ...event, outcome: undefined, status: event.outcome.status });
    else if (event.type !== 'reply') json?.(event);
  });

  const result = await session.prompt(message, { signal, attachments, schema });
  const answer = schema ? JSON.stringify(result.output) : result.text;
  if (schema && result.stopReason === 'blocked') scope.warn(result.text);
  if (!json && answer) process.stdout.write(`${process.stdout.isTTY ? printable(answer) : answer}\n`);
  return EXIT_CODES[result.stopReason] || (unapproved ? NOT_APPROVED : 0);
}
