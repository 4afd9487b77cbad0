const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

/** One line of a unified diff, or of the text around one. */
export interface DiffRow {
  text: string;
  /** In a hunk: whether the line is added, removed or kept. */
  sign?: '+' | '-' | ' ';
  /** In a hunk: the number that the line had before the change if it is removed, and otherwise the one it has now. */
  number?: number;
  /** It only opens a hunk. One with words after its `@@` is not marked, so that nobody leaves those out. */
  opensHunk?: boolean;
}

/**
 * Reads the lines of a unified diff. It keeps every line and refuses none, since a text may only look like a diff.
 *
 * @example
 * diffRows(['@@ -3 +3 @@', '-old', '+new']).map(({ number }) => number); // [undefined, 3, 3]
 */
export function diffRows(lines: readonly string[]): DiffRow[] {
  // A changed line may look like a file's header, so the lines that a hunk still holds are counted.
  let [old, now, oldLeft, nowLeft] = [0, 0, 0, 0];
  return lines.map((text): DiffRow => {
    const sign = text[0] ?? ' ';
    if (oldLeft + nowLeft > 0 && (sign === '+' || sign === '-' || sign === ' ')) {
      const number = sign === '-' ? old : now;
      if (sign !== '+') [old, oldLeft] = [old + 1, oldLeft - 1];
      if (sign !== '-') [now, nowLeft] = [now + 1, nowLeft - 1];
      return { text, sign, number };
    }
    const hunk = HUNK.exec(text);
    if (hunk) [old = 0, oldLeft = 0, now = 0, nowLeft = 0] = hunk.slice(1).map((part) => Number(part ?? 1));
    return { text, opensHunk: hunk?.[0] === text };
  });
}
