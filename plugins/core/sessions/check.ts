import { check, describeIssues, nestingFault, type Schema } from 'tenon-agent/kernel';
import * as z from 'zod/mini';
import type { StoredSession } from './store.ts';

/** An entry wraps what was let in, and release 0.1.0 set no limit. This only keeps the stack from overflowing. */
const MAX_NESTING = 1000;

const content = z.array(
  z.union([
    z.looseObject({ type: z.literal('text'), text: z.string() }),
    z.looseObject({ type: z.enum(['image', 'file']), mediaType: z.string(), data: z.string() }),
  ]),
);
const usage = z.looseObject({ inputTokens: z.number(), outputTokens: z.number() });
const outcome = z.looseObject({ status: z.string(), effects: z.array(z.looseObject({ target: z.string() })) });
const noteFields = z.looseObject({ text: z.string(), key: z.optional(z.string()) });

// As a `Schema`, each passes what is plainly right without loading zod.
const user: Schema = z.looseObject({ content });
const assistant: Schema = z.looseObject({
  model: z.string(),
  text: z.string(),
  thinking: z.optional(z.string()),
  calls: z.array(z.looseObject({ id: z.string(), name: z.string() })),
  usage,
});
const tool: Schema = z.looseObject({ callId: z.string(), name: z.string(), content, outcome: z.optional(outcome) });
const note: Schema = z.extend(noteFields, {});
const rebuild: Schema = z.looseObject({
  notes: z.array(noteFields),
  tools: z.array(z.looseObject({ name: z.string() })),
});
const compact: Schema = z.looseObject({ shown: z.looseObject({}), notice: z.string() });
const title: Schema = z.looseObject({ title: z.string() });
const call: Schema = z.looseObject({ callId: z.string(), name: z.string() });
const callOutcome: Schema = z.looseObject({ callId: z.string(), outcome });
const question: Schema = z.looseObject({
  call: z.looseObject({ approvalId: z.string(), callId: z.string(), toolName: z.string() }),
});
const answer: Schema = z.looseObject({ approvalId: z.string(), approval: z.looseObject({ approved: z.boolean() }) });
const anyEntry: Schema = z.looseObject({ type: z.string() });

const SCHEMAS = new Map<unknown, Schema>(
  Object.entries({
    user,
    assistant,
    tool,
    note,
    rebuild,
    compact,
    title,
    call,
    outcome: callOutcome,
    question,
    answer,
  }),
);

/** Throws, naming the entry and the field, if a stored entry is not of the shape that its type promises. */
export async function checkEntries(
  { header, entries }: StoredSession,
  pathOf: () => string | undefined,
): Promise<void> {
  for (const [at, entry] of entries.entries()) {
    const id = entry?.id ?? at + 1;
    const { issues } = await check(SCHEMAS.get(entry?.type) ?? anyEntry, entry);
    const nesting = nestingFault(entry, MAX_NESTING);
    if (!issues && !nesting) continue;
    const fault = issues ? `in entry ${id}, ${describeIssues(issues)}` : `entry ${id} is ${nesting}`;
    throw new Error(`Session ${header.id} is damaged: ${fault}. Mend ${pathOf() ?? 'it'}, or start a new session.`);
  }
}
