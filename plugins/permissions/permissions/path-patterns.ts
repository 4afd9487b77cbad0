import { join, resolve } from 'node:path';
import picomatch from 'picomatch/posix.js';
import { contains, foldersUp, pathBelow, portablePath } from 'tenon-agent/lib';
import type { Workspace } from 'tenon-agent/plugins/workspace';
import { anyOf, type Matcher, unquoted, withNeedle } from './patterns.ts';

export type PathBase = { workspace: Workspace; userHome: string };
/** `folders` are where the paths that it matches lie. A bare name has the workspace's root. */
export type PathMatcher = Matcher & { folders: readonly string[] };

const WILD = /[*?[{\\]/;
const ANY_DEPTH = /^(\*\*\/|(?!(~|\.\.?)$)[^/]*$)/;
const HERE = /^(\$\{?(PWD|CLAUDE_PROJECT_DIR)\}?|\$\(pwd\)|\$\{workspaceFolder\}|%CD%)(?=[\\/]|$)/;
const HOME = /^(\$\{?HOME\}?|\$env:USERPROFILE|%USERPROFILE%)(?=[\\/]|$)/;
const VARIABLE = /(?<!\\)\$(\{\w+\}|\(.*\)|env:\w+|[A-Z][A-Z\d_]+\b)|%[A-Z_]{3,}%/;

export const escapedGlob = (path: string): string => path.replace(/[*?[{\\]|\$(?=[A-Z{(])/g, '\\$&');

/** From the working folder up to the root: wherever a project's config may lie. */
export const projectFolders = ({ cwd, root }: { cwd: string; root: string }): string[] =>
  contains(root, cwd) ? foldersUp(cwd, root) : [cwd];

/** Matches a whole path. Parentheses are plain text, and `[id]` is a folder's name as well as a choice of letters. */
function globTest(globs: readonly string[]): Matcher {
  const literal = (found: string): string => (found === '\\\\' ? '\\x5c' : found.padStart(2, '\\'));
  const plain = globs.map((glob) => glob.replace(/\\.|[()|"^$+]/gs, literal));
  const forms = plain.flatMap((glob) => [glob, glob.replace(/\\?([[\]])/g, '\\$1')]);
  const options = { dot: true, nonegate: true, noextglob: true, posix: true, fastpaths: false, flags: 's' };
  const regexes = [...new Set(forms)].map((glob) => picomatch.makeRe(glob, options));
  return (path) => regexes.some((regex) => regex.test(path));
}

/** Matches one file name. */
export const namePattern = globTest;

/** Deny and ask rules ignore letter case, Unicode forms and kinds of space, as some file systems do. */
const folded = (text: string): string =>
  (/[^ -~]/.test(text) ? text.normalize('NFC').replace(/\p{Zs}/gu, ' ') : text).toLowerCase();

/** Matches what `pathBelow` gives: a path that the glob names, or one inside it. */
function belowTest(glob: string): Matcher {
  const named = `/${glob}`.replace(/(\/\*\*)+$|\/$/, '').replace(/(?<=\/)\*\*(?=[^/*])/g, '**/*');
  if (named === '') return () => true;
  const test = globTest([`top${named}`, `top${named}/**`]);
  return (rest) => test(`top${rest}`);
}

/** The folders that the plain start of a pattern may stand for. */
function startsOf(fixed: string, { workspace, userHome }: PathBase, wide: boolean): string[] {
  const bases = [workspace.root, ...(wide ? projectFolders(workspace) : [])];
  if (/^~(\/|$)/.test(fixed)) return [join(userHome, fixed.slice(1))];
  if (/^[a-z]:\//i.test(fixed)) return [workspace.absolute(fixed)];
  if (fixed.startsWith('//')) return [workspace.absolute(fixed.slice(1))];
  if (!fixed.startsWith('/')) return [...bases, workspace.cwd].map((base) => resolve(base, fixed));
  return [...bases.map((base) => resolve(base, `.${fixed}`)), ...(fixed === '/' ? [] : [workspace.absolute(fixed)])];
}

function globPattern(glob: string, base: PathBase, wide: boolean): PathMatcher {
  const { workspace } = base;
  const form = (path: string): string => (wide ? folded(path) : path);
  if (ANY_DEPTH.test(glob.replace(/(?<=.)\/$/, ''))) {
    const [test, root] = [belowTest(form(`**/${glob.replace(/^\*\*\//, '')}`)), form(workspace.root)];
    const matches = (path: string): boolean => {
      const rest = pathBelow(root, form(path));
      return rest === undefined ? (wide || workspace.includes(path)) && test(form(portablePath(path))) : test(rest);
    };
    return Object.assign(withNeedle(matches, form(glob)), { folders: [workspace.root] });
  }

  const steps = glob.split('/');
  const firstWild = steps.findIndex((step) => WILD.test(step));
  const fixed = firstWild < 0 ? glob : `${steps.slice(0, firstWild).join('/')}/`;
  const rest = firstWild < 0 ? '' : steps.slice(firstWild).join('/');
  const spelled = startsOf(firstWild === 0 ? '.' : fixed, base, wide).map((folder) => resolve(folder));
  // A link in the workspace is the repository's doing, and must not stretch an allow rule to where it leads.
  const real = spelled.filter((folder) => wide || !workspace.includes(folder)).map((folder) => workspace.real(folder));
  const folders = [...new Set([...spelled, ...real])];
  const starts = folders.map((folder) => form(portablePath(folder)));
  const test = belowTest(form(rest));
  const matches = (path: string): boolean => {
    const whole = form(portablePath(path));
    return starts.some((start) => {
      const below = pathBelow(start, whole);
      return below !== undefined && test(below);
    });
  };
  const last = starts[0]?.replace(/.*\//s, '') ?? '';
  const shared = starts.every((start) => start.endsWith(last)) ? last : '';
  return Object.assign(withNeedle(matches, `${shared}/${form(rest)}`), { folders });
}

/** An allow rule for one exact path, as an approval saves it, means nothing more than that. */
const isExact = (pattern: string): boolean => /^(\.\/|\/\/)(\\.|[^*\\])*$/s.test(pattern) && !pattern.includes(', ./');

/** The globs that a pattern may mean. It may be quoted, list several, start with a variable, or have backslashes. */
function readingsOf(pattern: string, wide: boolean): string[] {
  if (!wide && isExact(pattern)) return [pattern];
  const listed = pattern.split(/\s*[,;|](?![^{]*\})\s*|(?<=\*\S*)\s+(?=\S*\*)/);
  const globs = [pattern, ...listed]
    .map((glob) => unquoted(glob).replace(/^(["'])([^"']+)\1(?=[\\/])/, '$2'))
    .map((glob) => glob.replace(HERE, '.').replace(HOME, '~'));
  const slashed = globs.filter((glob) => wide || !glob.includes('/')).map((glob) => glob.replaceAll('\\', '/'));
  return [...new Set([...globs, ...slashed])].filter(Boolean);
}

/** Why no path can be expected to match, if that is so. */
export function pathFlaw(pattern: string, wide: boolean): string | undefined {
  if (!wide && isExact(pattern)) return undefined;
  const globs = readingsOf(pattern, true);
  const variable = VARIABLE.exec(globs[0] ?? '')?.[0];
  if (variable)
    return `${variable} is not expanded in a rule. Write the path out, with ~ for your home, or \\$ for a dollar sign`;
  if (globs.length === 0) return 'it names no path';
  if (globs.some((glob) => glob.startsWith('!'))) return 'a rule cannot be negated with "!". Name the paths it is for';
  if (/^\w{2,}:\/\//.test(pattern)) return 'it takes a path. For an address, write fetch(domain:HOST)';
  if (globs.some((glob) => /^["“”]|["“”]$/.test(glob) && !/[,;|]/.test(glob))) return 'a quote in it is not closed';
  const isOpen = (text: string): boolean => text.split('(').length !== text.split(')').length;
  if (isOpen(pattern) && isOpen(pattern.replace(/\\./gs, ''))) return 'a parenthesis in it is not closed';
  return undefined;
}

/**
 * A pattern as in `.gitignore`, for real paths: what matches a folder matches all it holds. A `wide` one, for deny
 * and ask rules, ignores letter case, starts from any folder whose config may have set it, and its bare names match
 * outside the workspace too.
 */
export function pathPattern(pattern: string, base: PathBase, wide: boolean): PathMatcher {
  const tests = readingsOf(pattern, wide).map((glob) => globPattern(glob, base, wide));
  return Object.assign(anyOf(tests), { folders: [...new Set(tests.flatMap(({ folders }) => folders))] });
}
