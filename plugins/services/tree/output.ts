// Folders such as `build` and `vendor`, which builds fill but in which people keep files of their own too.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

const OUTPUT =
  /^([._]?build|cmake-build-.*|coverage|deps|dist|htmlcov|obj|out|\.output|storybook-static|target|vendor|zig-out)$/;

/** The names of the folders that a tool manages for itself, each with a path that only that tool leaves beside them. */
const WORK_FOLDERS: [names: RegExp, mark: string][] = [
  [/^(\.fingerprint|build|deps|examples|incremental)$/, '.fingerprint'],
  [/^doc$/, '.rustc_info.json'],
  [/^CMakeFiles$/, 'cmake_install.cmake'],
  [/^(intermediates|kotlin)$/, '../build.gradle'],
  [/^(intermediates|kotlin)$/, '../build.gradle.kts'],
  [/^(checkouts|repositories|index-build|.*-(linux-gnu|macosx))$/, 'workspace-state.json'],
];

export const hasOutputName = (path: string): boolean => OUTPUT.test(basename(path));

/** Installs fill it and builds only read it, so nothing in it is a build's work. */
export const isVendored = (output: string): boolean => basename(output) === 'vendor';

/** Whether a folder inside an output folder is one in which Cargo, CMake, Gradle or Swift keeps its intermediate files. */
export const isWorkFolder = (path: string): boolean =>
  WORK_FOLDERS.some(([names, mark]) => names.test(basename(path)) && existsSync(join(dirname(path), mark)));

/** Whether there are over `limit` entries below a folder. It reads no further than it must to tell. */
export function holdsOver(limit: number, top: string): boolean {
  const folders = [top];
  let count = 0;
  for (const folder of folders) {
    try {
      const entries = readdirSync(folder, { withFileTypes: true });
      count += entries.length;
      if (count > limit) return true;
      for (const entry of entries) if (entry.isDirectory()) folders.push(join(folder, entry.name));
    } catch {
      // The scan that follows notes what cannot be read.
    }
  }
  return false;
}
