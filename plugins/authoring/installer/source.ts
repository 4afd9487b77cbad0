import { existsSync, statSync } from 'node:fs';
import { isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';

export interface PackageSource {
  /** `file` is a folder or an archive on this machine, and `download` an archive elsewhere. */
  type: 'file' | 'git' | 'npm' | 'download';
  location: string;
  /** A branch, tag or commit, or a version on npm. */
  ref?: string;
  path?: string;
  /** The source is a marketplace, and this is the entry that is wanted. */
  entry?: string;
}

export const ARCHIVE = /\.(skill|zip|tgz|tar\.gz|tar)$/i;
const SCP = /^\w[\w.-]*@(?!github:|npm:)\w[\w.-]*:(?!\/\/)/;
const GIT_URL = /^((https?|ssh|git):\/\/[\w[]|file:\/\/.)/i;
const GITHUB_PAGE = /^(https:\/\/github\.com\/[^/]+\/[^/]+)\/(?:tree|blob)\/([^/]+)\/?(.*?)(?:\/?SKILL\.md)?$/;
const NPM = /^npm:((?:@\w[\w.-]*\/)?\w[\w.-]*)(?:@(.+))?$/;
/**
 * Valid refs exclude anything that a program could take for a flag, npm for a file or a repository, or git for a
 * refspec.
 */
const REFS = { git: /^\w[^\s:~^?*[\\]*$/, npm: /^(?!.*\.(tgz|tar|gz)$)[\w^~<>=*][\w^~<>=*.+| -]*$/i };

/** Removes the password or token from a URL, so that it can be shown and stored. */
export const withoutLogin = (text: string): string => text.replace(/(https?:\/\/)[^/\s]*@/gi, '$1');

export const isLocal = ({ type, location }: PackageSource): boolean =>
  type === 'file' || isAbsolute(location) || /^file:/i.test(location);

/** Returns the source with another ref or a subfolder. Throws if either is invalid. */
export function narrow(source: PackageSource, { ref, path }: { ref?: string; path?: string }): PackageSource {
  const inner = posix.join(source.path ?? '', path?.replaceAll('\\', '/') ?? '').replace(/^\/+|\/+$/g, '');
  if (/^\.\.(\/|$)/.test(inner)) throw new UsageError(`The subfolder "${path}" leads out of its source.`);
  const type = ref && source.type === 'file' && !ARCHIVE.test(source.location) ? 'git' : source.type;
  if (ref && !((type === 'git' || type === 'npm') && REFS[type].test(ref)))
    throw new UsageError(`"${ref}" is no branch, tag, commit or version of ${withoutLogin(source.location)}.`);
  return { ...source, type, ref: ref || source.ref, path: inner === '.' ? undefined : inner || undefined };
}

const isBare = (path: string): boolean => ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(path, name)));

function locate(text: string, base: string): PackageSource {
  const local = resolve(base, text);
  if (text && existsSync(local))
    return { type: statSync(local).isDirectory() && isBare(local) ? 'git' : 'file', location: local };
  const [, name, version] = NPM.exec(text) ?? [];
  if (name) return narrow({ type: 'npm', location: name }, { ref: version });
  const [, repository, ref, path] = GITHUB_PAGE.exec(text) ?? [];
  if (repository && !ARCHIVE.test(text)) return narrow({ type: 'git', location: repository }, { ref, path });
  if (/^https?:\/\//i.test(text) && ARCHIVE.test(text.replace(/\?.*/, ''))) return { type: 'download', location: text };
  const url = text.replace(/^git\+/, '').replace(/^github:/, 'https://github.com/');
  if (GIT_URL.test(url) || SCP.test(url)) return { type: 'git', location: url };
  throw new UsageError(
    `There is nothing at "${withoutLogin(text)}". Give a folder, a bundle, a git URL, github:OWNER/REPO, npm:NAME or ENTRY@MARKETPLACE. To see your marketplaces: tenon marketplace list`,
  );
}

/** Parses `[ENTRY@]LOCATION[#ref[:subfolder]]`. A path is relative to `base`. */
export function parseSource(text: string, base: string): PackageSource {
  if (existsSync(resolve(base, text))) return locate(text, base);
  const at = text.lastIndexOf('#');
  const [whole, fragment] = at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at + 1)];
  const plain = SCP.test(whole) || existsSync(resolve(base, whole));
  const [, entry, location = whole] = (plain ? undefined : /^(\w[\w.-]*)@(.+)$/.exec(whole)) ?? [];
  const [ref, ...path] = fragment.split(':');
  return { ...narrow(locate(location, base), { ref, path: path.join(':') }), entry };
}

/** Parses a source as the user typed it. */
export function parseGiven(scope: Scope, text: string): PackageSource {
  const { cwd, userHome } = scope.get('settings');
  return parseSource(
    text.trim().replace(/^([\w.-]+@)?~(?=\/)/, (_, entry = '') => entry + userHome),
    cwd,
  );
}

/** The inverse of `parseSource`. A path within `root` is written relative to it, so that it works in every clone. */
export function spell({ type, location, ref, path, entry }: PackageSource, root?: string): string {
  const near = root && isAbsolute(location) && contains(root, location);
  const place = near ? `./${relative(root, location).replaceAll(sep, '/')}` : withoutLogin(location);
  const [main, rest] = type === 'npm' ? [`npm:${place}${ref ? `@${ref}` : ''}`, ''] : [place, ref ?? ''];
  return `${entry ? `${entry}@` : ''}${main}${rest || path ? `#${rest}` : ''}${path ? `:${path}` : ''}`;
}
