import { isUtf8 } from 'node:buffer';
import { isPdf, MASK } from 'tenon-agent/lib';
import { explaining, isBinary } from '../checks.ts';
import { type Edit, type Edited, edit } from '../edit/edit.ts';
import { editTogether, MAX_TOGETHER } from '../edit/together.ts';
import type { EditInput, WriteInput } from '../index.ts';
import { assertOnlySourcesEdited, inCellSource, isNotebook, parseNotebook } from '../notebook.ts';
import type { ChangePlan } from './commit.ts';
import type { FileDraft } from './draft.ts';
import { ShownFile } from './shown.ts';

/** The notes that stand where a result leaves a part of a file out. */
const OMISSION =
  /\[(line cut at \d+ of \d+ bytes;|\d+ of \d+ characters are cut here\.|lines \d+-\d+ .*; read on with)/;

/** `read` shows a notebook's cells and a PDF's text. Neither can take the place of the file. */
export function assertFormatKept({ path, before, after }: FileDraft): void {
  if (!before || !after) return;
  if (isPdf(before) && !isPdf(after))
    throw new Error('it is a PDF, of which read shows only the text. Write another file.');
  if (isNotebook(path) && parseNotebook(before) && !parseNotebook(after))
    throw new Error("it would no longer be a notebook. It is JSON, of which read shows the cells; edit a cell's text.");
}

/** Replaces all of a file's text, but keeps what the model was not shown of it. */
export function rewrite(draft: FileDraft, content: string): void {
  draft.assertSeen();
  draft.update((old, secrets) => {
    const [omission] = (old.length > 0 && OMISSION.exec(content)) || [];
    if (omission && !old.includes(omission))
      throw new Error(
        `"${omission}…" marks a part that you were not shown, which would be lost. Edit the file instead.`,
      );
    const hidesNothing = secrets.length === 0 && !old.includes('\r') && !old.includes('\ufeff') && isUtf8(old);
    return hidesNothing || isBinary(old) ? Buffer.from(content) : new ShownFile(old, secrets).restore(content);
  });
}

export const writePlan =
  ({ path, content }: WriteInput): ChangePlan =>
  (draftOf) =>
    explaining(`Cannot write ${path}`, () => {
      if (/[\\/]$/.test(path)) throw new Error('that names a folder. Name a file in it; folders are made as needed.');
      const draft = draftOf(path);
      rewrite(draft, content);
      assertFormatKept(draft);
      const keptCrlf = !content.includes('\r\n') && draft.after?.includes('\r\n');
      const note = keptCrlf ? ' Its CRLF line ends are kept; to change them, replace all "\\r\\n" with "\\n".' : '';
      return `${draft.found ? 'Replaced' : 'Created'} ${draft.name} (${draft.after?.length} bytes).${note}`;
    });

/** An edit that quotes a stand-in is made on the text as it was shown. Any other is made on the bytes themselves. */
function editText(old: Buffer, secrets: string[], asked: Edit, quote: boolean): Edited {
  const { old_string: sought } = asked;
  const unseen = secrets.filter((secret) => !sought.includes(secret));
  const quotesStandIn = (unseen.length > 0 && sought.includes(MASK)) || (sought.includes('\ufffd') && !isUtf8(old));
  if (quotesStandIn && !old.includes(sought)) {
    const shown = new ShownFile(old, unseen);
    const edited = edit(Buffer.from(shown.text), asked, { quote });
    return { ...edited, bytes: shown.restore(edited.bytes.toString()) };
  }
  const edited = edit(old, asked, { quote });
  const times = (bytes: Buffer, secret: string): number => bytes.toString().split(secret).length;
  if (unseen.some((secret) => times(edited.bytes, secret) < times(old, secret)))
    throw new Error(`it would also change a secret, which is shown to you as ${MASK}. Make old_string more exact.`);
  return edited;
}

const placesNote = (count: number): string[] => (count > 1 ? [`${count} places`] : []);

/** Makes one edit, and returns notes for the model on how it matched. */
function editOnce(draft: FileDraft, asked: Edit): string[] {
  if (asked.old_string === '' && (draft.after?.length ?? draft.found?.size ?? 0) === 0) {
    draft.update(() => Buffer.from(asked.new_string));
    return [];
  }
  draft.assertEditable();
  const notes: string[] = [];
  draft.update((old, secrets) => {
    const inCell = isNotebook(draft.path) ? inCellSource(old, asked) : undefined;
    const { bytes, count, forgiven } = editText(old, secrets, inCell ?? asked, !draft.closed);
    if (inCell) assertOnlySourcesEdited(old, bytes, asked);
    notes.push(...placesNote(count));
    if (forgiven) notes.push(`matched despite ${forgiven}`);
    return bytes;
  });
  return notes;
}

/** Makes as many of the first edits as can be made in one pass, and returns the notes on each. */
function editSeveral(draft: FileDraft, edits: Edit[]): string[][] {
  if (!draft.after || isNotebook(draft.path)) return [];
  draft.assertEditable();
  let notes: string[][] = [];
  draft.update((old, secrets) => {
    const { bytes, counts } = editTogether(old, edits, secrets);
    notes = counts.map(placesNote);
    return bytes;
  });
  return notes;
}

/** Each edit works on what those before it left. */
function editAll(draft: FileDraft, edits: Edit[]): string[] {
  const notes: string[][] = [];
  const next = <Result>(work: () => Result): Result =>
    explaining(`no edit was made, because of edit ${notes.length + 1} of ${edits.length}`, work);
  for (let ahead = MAX_TOGETHER; notes.length < edits.length; ) {
    const made = next(() => editSeveral(draft, edits.slice(notes.length, notes.length + ahead)));
    notes.push(...made);
    // Looking far ahead is wasted on a list in which few edits match exactly.
    ahead = Math.min(MAX_TOGETHER, 2 + 4 * made.length);
    const one = edits[notes.length];
    if (one) notes.push(next(() => editOnce(draft, one)));
  }
  return [`${edits.length} edits`, ...notes.flatMap((own, at) => own.map((note) => `edit ${at + 1}: ${note}`))];
}

function editsOf({ old_string, new_string, replace_all, edits = [] }: EditInput): Edit[] {
  const listed = edits.map((one) => ({ ...one, replace_all: one.replace_all ?? replace_all }));
  // Some models fill in every key, so empty texts beside `edits` mean nothing.
  if (listed.length > 0 && !old_string && !new_string) return listed;
  if (old_string === undefined || new_string === undefined)
    throw new Error('give both old_string and new_string, or a list of edits.');
  return [{ old_string, new_string, replace_all }, ...listed];
}

export const editPlan =
  (input: EditInput): ChangePlan =>
  (draftOf) =>
    explaining(`Cannot edit ${input.path}`, () => {
      const draft = draftOf(input.path);
      const edits = editsOf(input);
      const notes = edits.length > 1 ? editAll(draft, edits) : editOnce(draft, edits[0] as Edit);
      assertFormatKept(draft);
      return `${draft.found?.size ? 'Edited' : 'Created'} ${draft.name}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}.`;
    });
