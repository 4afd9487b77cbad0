import { type Scope, specOf, type ToolSpec, UsageError } from 'tenon-agent/kernel';
import type { Settings } from 'tenon-agent/plugins/config';
import type { NewEntry, Session } from 'tenon-agent/plugins/sessions';
import type { Note, Turn } from './hooks.ts';

const offeredTools = (scope: Scope): Promise<ToolSpec[]> => scope.waterfall('toolList', scope.tools.list().map(specOf));

/** The notes that the settings give, for each turn of one run. Instructions that are a function are asked once. */
export function configuredNotes(scope: Scope, added: string | undefined): () => Promise<Note[]> {
  let last: { given: Settings['instructions']; text: string | undefined } | undefined;
  return async () => {
    const { system = '', instructions: given } = scope.get('settings');
    if (!last || last.given !== given)
      last = { given, text: typeof given === 'function' ? await given(scope.context) : given };
    if (typeof (last.text ?? '') !== 'string') throw new UsageError('The instructions function must return text.');
    return [
      { key: 'system', text: system, rebuilds: true },
      { key: 'instructions', text: [last.text, added].filter(Boolean).join('\n\n'), rebuilds: true },
    ];
  };
}

const isSame = (a: ToolSpec, b: ToolSpec | undefined): boolean =>
  a.name === b?.name &&
  a.description === b.description &&
  (a.input === b.input || JSON.stringify(a.input) === JSON.stringify(b.input));

const areSame = (tools: ToolSpec[], sent: ToolSpec[] | undefined): boolean =>
  tools === sent || (tools.length === sent?.length && tools.every((tool, at) => isSame(tool, sent[at])));

const pinned = (notes: Note[]): string =>
  JSON.stringify(notes.filter((note) => note.rebuilds).map((note) => note.text));

/** Appends what plugins want the model to know before its next turn, so that the request only ever grows. */
export async function prepareTurn(session: Session, turn: Turn, configured: () => Promise<Note[]>): Promise<void> {
  const { scope } = session;
  const added = await scope.waterfall('context', await configured(), turn);
  const { transcript } = session;
  // Most notes stand unchanged, and were masked when the model was first told. Each prompt masks them anew.
  const masked = ({ key, text }: Note): string =>
    !turn.input && key !== undefined && transcript.notes.get(key)?.text === text ? text : scope.redact(text);
  const notes = added.flatMap((note) => (note.text ? { ...note, text: masked(note) } : []));
  const standing = notes.filter(({ key }) => key !== undefined);
  // The request is rebuilt when appending can no longer correct what the model was told. The tools are then listed anew.
  const kept = pinned(standing) === pinned([...transcript.notes.values()]) ? transcript.tools : undefined;
  const tools = turn.input || !kept ? await offeredTools(scope) : kept;

  const rebuild = !areSame(tools, kept);
  const isNew = ({ key, text }: Note): boolean =>
    key === undefined || (!rebuild && transcript.notes.get(key)?.text !== text);
  const entries = notes.filter(isNew).map((note): NewEntry => ({ type: 'note', ...note }));
  if (rebuild) entries.unshift({ type: 'rebuild', notes: standing, tools });
  if (entries.length > 0) await session.append(...entries);
}
