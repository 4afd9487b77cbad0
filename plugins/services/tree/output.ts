// Folders such as `build` and `vendor`, which builds fill but in which people keep files of their own too.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

const OUTPUT =
  /^([._]?build|cmake-build-.*|coverage|deps|dist|dist-.*|generated|__generated__|htmlcov|obj|out|\.output|playwright-report|_site|storybook-static|target|test-results|vendor|zig-out)$/;
/** The reports of test runs, and source that a generator writes. */
const OUTPUT_FILE =
  /^((cover|coverage|junit|lcov|report|test-results)([._-].*)?\.(out|xml|html|json|txt|info)|.*(\.(gen|generated|pb)\.\w+|_pb2(_grpc)?\.pyi?|\.d\.ts))$/;

/** Names of folders, each with a path that must be beside them. */
type Marked = [names: RegExp, mark: string][];

/** These names are those of output only in some kinds of project. */
const OUTPUT_BESIDE: Marked = [
  [/^(lib|es|esm|cjs|umd)$/, 'package.json'],
  [/^bin$/, 'go.mod'],
  [/^bin$/, 'obj'],
  [/^site$/, 'mkdocs.yml'],
];

/** The folders that a tool manages for itself. Only that tool leaves the mark. */
const WORK_FOLDERS: Marked = [
  [/^(\.fingerprint|build|deps|examples|incremental)$/, '.fingerprint'],
  [/^doc$/, '.rustc_info.json'],
  [/^CMakeFiles$/, 'cmake_install.cmake'],
  [/^(intermediates|kotlin)$/, '../build.gradle'],
  [/^(intermediates|kotlin)$/, '../build.gradle.kts'],
  [/^(checkouts|repositories|index-build|.*-(linux-gnu|macosx))$/, 'workspace-state.json'],
];

const isAmong = (folders: Marked, path: string): boolean =>
  folders.some(([names, mark]) => names.test(basename(path)) && existsSync(join(dirname(path), mark)));

export const isOutputFolder = (path: string): boolean => OUTPUT.test(basename(path)) || isAmong(OUTPUT_BESIDE, path);

export const isOutputFile = (path: string): boolean => OUTPUT_FILE.test(basename(path));

/** Installs fill it and builds only read it, so nothing in it is a build's work. */
export const isVendored = (output: string): boolean => basename(output) === 'vendor';

/** Whether a folder inside an output folder is one in which Cargo, CMake, Gradle or Swift keeps its intermediate files. */
export const isWorkFolder = (path: string): boolean => isAmong(WORK_FOLDERS, path);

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
