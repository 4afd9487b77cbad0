import { getNodeValue, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';

/** JSON as people type it, with comments and trailing commas. */
export function parseJsonc(text: string): unknown {
  const errors: ParseError[] = [];
  let value: unknown;
  try {
    const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    // The library's `parse` takes a key named `__proto__` for a prototype, whose keys no check of the data would see.
    value = tree && structuredClone(getNodeValue(tree));
  } catch {
    // The parser reports faults in `errors`. It throws only when its stack overflows.
    throw new Error('it is nested too deeply');
  }
  const [first] = errors;
  if (!first) return value;
  const cause = printParseErrorCode(first.error).replace(/\B(?=[A-Z])/g, ' ');
  throw new Error(`line ${text.slice(0, first.offset).split('\n').length} is not valid JSON: ${cause.toLowerCase()}`);
}
