import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { fileStatus } from 'tenon-agent/lib';

/** How a program, a shared library and a static library start. */
const COMPILED = ['\x7fELF', '!<ar'];
const MAX_COMPILED_IN_FOLDER = 20;
const PRODUCT = /\.([jw]ar|apk|aab|whl|nupkg|wasm|dll|exe|pdb|dylib|[gp]ch|rmeta|(css|[cm]?js)\.map)$/;

/** Whether its name says that a build made it. That tells nothing outside an output folder, where it may be a download. */
export const hasProductName = (path: string): boolean => PRODUCT.test(path);

function startOf(path: string): string {
  const [file, bytes] = [openSync(path, 'r'), Buffer.alloc(4)];
  try {
    return bytes.toString('latin1', 0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
}

/** Whether a compiler made this file, or all that is in this folder. `make` and `go build` give them any name. */
export function isCompiled(path: string): boolean {
  const isFile = (file: string): boolean =>
    fileStatus(file)?.kind === 'file' && (file.endsWith('.d') || COMPILED.includes(startOf(file)));
  try {
    if (fileStatus(path)?.kind !== 'folder') return isFile(path);
    const names = readdirSync(path);
    return (
      names.length > 0 && names.length <= MAX_COMPILED_IN_FOLDER && names.every((name) => isFile(join(path, name)))
    );
  } catch {
    return false;
  }
}
