import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { bundledRipgrep, contains, foldersUp, packageFolder } from 'tenon-agent/lib';

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Not /run, /var or /tmp, which hold the sockets and the data of other programs. */
const SYSTEM = words(
  '/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /sys /snap /nix/store /gnu/store /run/current-system',
);
/** What root could read there. */
const SYSTEM_SECRETS = words('/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private');

/** Folders that hold only a toolchain, wherever they are. */
const TOOLCHAINS = words('.nvm .volta .fnm .nodenv .asdf .pyenv .rbenv .rvm .goenv .sdkman .ghcup .opam .linuxbrew');
/** Below the home folder. Where a tool keeps its credentials beside its packages, only the packages are named. */
const IN_HOME = words(`
  .gitconfig .config/git/config .config/git/ignore .tool-versions .config/mise/config.toml .config/go/env
  .local/lib .local/share/fnm .local/share/mise .local/share/pnpm .local/share/pipx .local/share/virtualenvs
  .local/share/uv/python .local/share/uv/tools .virtualenvs .bun/install/global .yarn/berry/cache .m2/repository
  .cache/node/corepack .cache/pypoetry/virtualenvs .cache/ms-playwright .cache/puppeteer .cache/Cypress`);
/** Variables that say where a toolchain is, each with its default below the home folder and the parts of it to show. */
const BY_VARIABLE: [variable: string, inHome?: string, parts?: string[]][] = [
  ['CARGO_HOME', '.cargo', ['bin', 'registry', 'git', 'config.toml']],
  ['RUSTUP_HOME', '.rustup'],
  ['GOPATH', 'go', ['pkg/mod']],
  ...words('GOROOT GOMODCACHE JAVA_HOME VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT NVM_DIR').map((name): [string] => [name]),
];
/** A folder that has one of these is an installation of conda, Python, Go or Java. */
const SIGNS_OF_INSTALLATION = words('conda-meta pyvenv.cfg pkg/tool jmods');

/** The folders of Node and of Tenon's own ripgrep. */
export const programsOfTenon = (): string[] =>
  [process.execPath, bundledRipgrep()].flatMap((path) => (path ? dirname(path) : []));

/** What the scripts of the skills that ship need, since they import Tenon. */
function codeOfTenon(): string[] {
  const folder = packageFolder();
  return folder ? words('package.json dist skills node_modules').map((name) => join(folder, name)) : [];
}

/** A folder on PATH, and what its programs need around it. */
function aroundPrograms(folder: string): string[] {
  const prefix = dirname(folder);
  const toolchain = foldersUp(folder).find((path) => [...TOOLCHAINS, 'node_modules'].includes(basename(path)));
  if (toolchain) return [toolchain];
  if (SIGNS_OF_INSTALLATION.some((name) => existsSync(join(prefix, name)))) return [prefix];
  return [
    folder,
    ...(basename(folder) === 'bin' ? words('lib lib64 libexec include').map((name) => join(prefix, name)) : []),
  ];
}

/** The parts of the machine outside the workspace that a command needs in order to run. All of them exist. */
export function systemAndToolchains(scope: Scope): string[] {
  const { env, userHome } = scope.get('settings');
  const workspace = scope.get('workspace');
  const onPath = [...(env.PATH ?? '').split(delimiter), ...programsOfTenon()].filter(isAbsolute);
  const named = BY_VARIABLE.flatMap(([variable, inHome, parts = ['']]) => {
    const folder = env[variable]?.split(delimiter)[0] || (inHome && join(userHome, inHome));
    return folder && isAbsolute(folder) ? parts.map((part) => join(folder, part)) : [];
  });
  const isOwn = (path: string): boolean => [path, workspace.real(path)].some((one) => workspace.includes(one));
  const holdsTooMuch = (path: string): boolean =>
    [userHome, workspace.root, '/tmp'].some((folder) => contains(workspace.real(path), workspace.real(folder)));
  const toolchains = [
    ...onPath.filter((folder) => !isOwn(folder)).flatMap(aroundPrograms),
    ...named,
    ...codeOfTenon(),
    ...[...TOOLCHAINS, ...IN_HOME].map((path) => join(userHome, path)),
  ].filter((path) => existsSync(path) && !isOwn(path) && !holdsTooMuch(path));
  return [...new Set([...SYSTEM.filter(existsSync), ...toolchains])];
}

/** What stays hidden even if it lies in the system's folders: their secrets, and the rest of the home folder. */
export const closedInSystem = (scope: Scope): string[] => [
  ...(process.getuid?.() === 0 ? SYSTEM_SECRETS : []),
  scope.get('settings').userHome,
];

/** Where tools keep caches. What a confined command put in the real ones would later be run unconfined. */
export const cacheFolders = (scope: Scope): string[] =>
  ['.cache', '.npm'].map((name) => join(scope.get('workspace').real(scope.get('settings').userHome), name));
