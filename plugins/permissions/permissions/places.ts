import { join } from 'node:path';
import { contains, pathBelow, portablePath } from 'tenon-agent/lib';
import type { PathBase } from './path-patterns.ts';
import { smallFileText } from './secret-files.ts';

/** `home` is Tenon's own. `configs` are the files and folders that this agent was composed from. */
export type Places = PathBase & { home: string; configs: readonly string[]; gitHooks(): readonly string[] };

const anyOf = (...sources: RegExp[]): RegExp => new RegExp(sources.map(({ source }) => source).join('|'), 'i');

/** Where credentials are kept, below a home folder. */
export const CREDENTIALS = [
  ...['.ssh', '.aws', '.azure', '.gnupg', '.kube', '.oci', '.password-store', '.docker/config.json'],
  ...['.config/gcloud', '.config/gh/hosts.yml', '.config/rclone', '.local/share/keyrings', 'Library/Keychains'],
  ...['.netrc', '.npmrc', '.pypirc', '.pgpass', '.git-credentials', '.vault-token', '.cargo/credentials.toml'],
  ...['.terraform.d/credentials.tfrc.json', '.claude/.credentials.json', '.codex/auth.json'],
  ...['.gem/credentials', '.m2/settings.xml', '.config/hub', '.gemini/oauth_creds.json', '_netrc'],
  ...['AppData/Roaming/gcloud', 'AppData/Roaming/GitHub CLI', 'AppData/Roaming/Microsoft/Credentials'],
];

const KEPT_IN_HOME = new RegExp(`^/(${CREDENTIALS.join('|').replaceAll('.', '\\.')})(/|$)`, 'i');

const SECRET = anyOf(
  /\/\.env(rc|[._-][^/]*)?$|\.env$/,
  /\/id_(rsa|dsa|ecdsa|ed25519)[^/.]*$|\.(pem|key|p12|pfx|jks|keystore|ppk|kdbx|p8)$/,
  /\/\.dev\.vars[^/]*$|\.(tfvars(\.json)?|tfstate(\.[\w.]*backup)?)$|[./]kubeconfig([._-][^/]*ya?ml)?$/,
  /\/(\.secrets?|\.?(secrets(\.\w+)?|credentials)\.(json|ya?ml|toml|ini)|secret\.json|local\.settings\.json)$/,
  /\/((client_secret|[^/]*-adminsdk-)[^/]*\.json|\.(pypirc|htpasswd|vault-token|s3cfg|boto|dockercfg|sentryclirc|my\.cnf))$/,
  /\/(\.netrc|\.pgpass|\.git-credentials|\.?credentials\.json|service[-_]?account[^/]*\.json)$/,
  /\/\.(ssh|aws|gnupg|kube)(\/|$)/,
  /^\/proc\/.*\/(environ|mem)$|^\/etc\/g?shadow$/,
);
const PUBLIC = anyOf(
  /[./_-](example|sample|template|dist|defaults?)(\.(env|local|json|ya?ml|toml|tfvars))?$|\/\.env[^/]*\.(d\.ts|md)$/,
  /\/(templates|workflows|locales\/[^/]+)\/(secrets?|credentials)\.(json|ya?ml)$/,
);
const INSTALLED = /\/(node_modules|site-packages)\//;
/** These hold ordinary settings in most projects, and are secret only with a credential written out in them. */
const REGISTRY_SETTINGS = /\/\.(npmrc|yarnrc\.yml)$/i;
const REGISTRY_CREDENTIAL = /(_auth(Token)?|_password|npmAuth(Token|Ident))"? *[=:] *["']?[^\s$"']/;

/** Files of settings that a rule may close, although they are open by default. */
const SETTINGS = /\/(\.env[^/]*|\.npmrc|\.?secrets?(\.[\w.]+)?)$/i;
/** What these hold is binary, or is known by its shape. */
const KEY_STORE = /\.(pem|p12|pfx|jks|keystore|ppk|kdbx|p8)$/i;

/** Whether a file may hold secret values, going by a path that starts with a slash. It is asked of every file. */
export const mayHoldValues = (portable: string): boolean =>
  SETTINGS.test(portable) || (SECRET.test(portable) && !KEY_STORE.test(portable));

export const isInstalled = (path: string): boolean => INSTALLED.test(`${portablePath(path)}/`);

/** Whether a file is of a kind whose values are secret, even where it is open. */
export function isSecretKind(path: string): boolean {
  const portable = portablePath(path);
  return (SECRET.test(portable) && !PUBLIC.test(portable)) || REGISTRY_SETTINGS.test(portable);
}

const isBelow = (folder: string, path: string): boolean =>
  pathBelow(folder.toLowerCase(), path.toLowerCase()) !== undefined;

export function isSecret(path: string, { home, userHome, workspace: { root } }: Places): boolean {
  // A worktree may be kept below Tenon's home, and is then a workspace like any other.
  if (isBelow(home, path) && !(root !== home && contains(home, root) && contains(root, path)))
    return !['skills', 'personas', 'scripts', 'cache/skills'].some((folder) => contains(join(home, folder), path));
  const portable = portablePath(path);
  if (SECRET.test(portable)) return !PUBLIC.test(portable) && !INSTALLED.test(pathBelow(root, path) ?? '');
  if (REGISTRY_SETTINGS.test(portable) && REGISTRY_CREDENTIAL.test(smallFileText(path))) return true;
  const inHome = pathBelow(userHome.toLowerCase(), path.toLowerCase());
  return inHome !== undefined && KEPT_IN_HOME.test(inHome);
}

const GRANTS_EXECUTION = anyOf(
  /\/\.(git|husky|githooks|idea|tenon)(\/|$)/,
  /\/(tenon\.config\.\w+|\.(mcp|lsp)\.json|\.gitconfig|\.gitmodules|\.ripgreprc|\.vscode(\/(tasks|settings|launch|mcp)\.json)?)$/,
  /\/\.(claude|agents?|jiva|iosm|pikaara)(\/?$|\/(settings[^/]*|config\.json|hooks|skills|scripts|commands|agents|personas)(\/|$))/,
  /\/\.(bash|zsh)(rc|env|_profile)$|\/\.z?profile$/,
  /\/(\.codex|\.cursor\/(mcp|hooks)\.json|\.gemini\/settings\.json|opencode\.jsonc?)(\/|$)/,
  // Continuous integration.
  /\/(\.(github|gitea|forgejo)\/(workflows|actions)|\.circleci|\.buildkite)(\/|$)/,
  /\/(Jenkinsfile|(\.gitlab-ci|\.travis|\.drone|(azure|bitbucket)-pipelines)\.ya?ml)$/,
  // What runs at a commit, at an install, or when the folder is entered or opened.
  /\/(\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.(ya?ml|toml|json)|\.lintstagedrc[^/]*|\.?simple-git-hooks\.\w+)$/,
  /\/(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.[cm]js|bunfig\.toml|\.cargo\/config(\.toml)?|\.?(mise|rtx)(\.\w+)*\.toml)$/,
  /\/(\.lefthook|\.yarn\/(plugins|releases)|\.mise|\.config\/mise|\.devcontainer(\.json)?)(\/|$)/,
  // Installed programs.
  /\/(\.?venv[^/]*\/(bin|Scripts)|node_modules\/\.bin)(\/|$)|\/site-packages\/[^/]*\.pth$/,
);

/** Whether what is written here would later be run, or obeyed, without anyone being asked. */
export function grantsExecution(path: string, { workspace: { root }, configs, gitHooks }: Places): boolean {
  if (GRANTS_EXECUTION.test(pathBelow(root, path) ?? portablePath(path)) || configs.includes(path)) return true;
  return gitHooks().some((hook) => pathBelow(hook, path) !== undefined);
}

const SYSTEM = anyOf(
  /^\/(private\/)?(etc|usr|bin|sbin|lib\w*|boot|dev|sys|proc|System|Library)(\/|$)/,
  /^\/[a-z]\/(Windows|Program Files[^/]*|ProgramData)(\/|$)/,
);
const TEMPORARY = /^(\/private)?\/(tmp|var\/tmp|var\/folders)\/./;

/** Whether no checkpoint could take this write back, and the loss would be great. */
export function isCriticalWrite(path: string, removes: boolean | undefined, { workspace, userHome }: Places): boolean {
  const vital = [join(workspace.root, '.git'), userHome];
  if (removes && vital.some((folder) => contains(path, folder))) return true;
  if (workspace.includes(path)) return false;
  return SYSTEM.test(portablePath(path)) || (removes === true && (contains(userHome, path) || !TEMPORARY.test(path)));
}
