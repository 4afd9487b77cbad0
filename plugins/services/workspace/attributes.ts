import { isDeepStrictEqual } from 'node:util';
import { requireFrom } from 'tenon-agent/lib';

type Xattr = typeof import('@napi-rs/xattr');

let library: Xattr | null | undefined;

/** It has no build for Windows. It is looked up and not imported, so that a bundle neither holds nor requires it. */
function load(): Xattr | null {
  try {
    return requireFrom()('@napi-rs/xattr');
  } catch {
    return null;
  }
}

/** Whether two files are known to have the same extended attributes. On Linux, a file's ACL is one of them. */
export function haveSameAttributes(one: string, other: string): boolean {
  if (library === undefined) library = load();
  if (!library) return false;
  const { getAttributeSync, listAttributesSync } = library;
  const attributesOf = (path: string): Map<string, Buffer | null> =>
    new Map(listAttributesSync(path).map((name) => [name, getAttributeSync(path, name)]));
  try {
    return isDeepStrictEqual(attributesOf(one), attributesOf(other));
  } catch (error) {
    // A file system that has no attributes has none to lose.
    return /not supported/i.test(String(error));
  }
}
