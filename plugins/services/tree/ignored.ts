import { readFileSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { fileStatus } from 'tenon-agent/lib';

/** The patterns of one file, and those of the files that it takes precedence over. */
export interface IgnoreRules {
  folder: string;
  patterns: Ignore;
  outer: IgnoreRules | undefined;
  /** All of them as written, to tell whether they have changed. */
  text: string;
}

const PACKAGES =
  'node_modules bower_components jspm_packages Pods site-packages venv .venv __pypackages__ .tox .nox .eggs .pnpm-store';
const OUTPUT = '.nyc_output .next .nuxt .svelte-kit .astro .docusaurus DerivedData';
const CACHES = '__pycache__ .turbo .vite .angular .gradle .dart_tool .hypothesis .stack-work .coverage .DS_Store';
const GENERATED_NAMES = new Set(`${PACKAGES} ${OUTPUT} ${CACHES}`.split(' '));
const GENERATED_FORMS = /^\..*cache$|\.(egg-info|py[co]|o|class|tsbuildinfo)$/;

/** Whether an ignored path of this name belongs to a tool, which makes it anew. */
export const hasGeneratedName = (path: string): boolean =>
  GENERATED_NAMES.has(basename(path)) || GENERATED_FORMS.test(basename(path));

/** `outer`, with the patterns of the file `name` in `folder` laid over it. */
export function withRulesOf(folder: string, name: string, outer?: IgnoreRules): IgnoreRules | undefined {
  try {
    const file = join(folder, name);
    if (fileStatus(file)?.kind !== 'file') return outer;
    const text = new TextDecoder().decode(readFileSync(file));
    const patterns = ignore({ ignorecase: false, allowRelativePaths: true }).add(text);
    return { folder, patterns, outer, text: `${outer?.text ?? ''}\0${text}` };
  } catch {
    return outer; // Git passes over a file that it cannot read, too.
  }
}

/** `node_modules` counts as ignored unless a rule says otherwise. */
export function ignores(nearest: IgnoreRules | undefined, path: string, isFolder: boolean): boolean {
  for (let rules = nearest; rules; rules = rules.outer) {
    const inner = path.slice(rules.folder.length + (rules.folder.endsWith(sep) ? 0 : 1));
    const { ignored, unignored } = rules.patterns.test(inner.replaceAll(sep, '/') + (isFolder ? '/' : ''));
    if (ignored || unignored) return ignored;
  }
  return isFolder && basename(path) === 'node_modules';
}
