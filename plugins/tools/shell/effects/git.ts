import { resolve } from 'node:path';
import type { Effect } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import { giveUp, mayShowHistory, PRINTS_FILES, searched, shown } from './history.ts';
import { type CommandHandler, isUnknown, quote, type ShellCommand, spell, statOf, UNDERSTOOD } from './line.ts';
import { namesIn } from './names.ts';
import { parseOptions } from './options.ts';
import { repositoryAt, submodulesRunCode } from './repository.ts';

const READERS = namesIn(
  'status log show diff blame annotate grep shortlog describe rev-parse rev-list ls-files ls-tree cat-file merge-base name-rev show-ref for-each-ref count-objects check-ignore cherry version',
);
const LISTS = /^(-[alrv]+|--(all|remotes|verbose|show-current|list|(no-)?(color|column)|(sort|format|color)=.*))$/;
const FILTERS = /^(-l|--list|--(no-)?(contains|merged)|--points-at)$/;

/** Subcommands that only read when given these arguments. */
const SOMETIMES: Record<string, (args: string[]) => boolean> = {
  branch: (args) => listsRefs(args),
  tag: (args) => !args.some((arg) => /^-\w*[av]/.test(arg)) && listsRefs(args.filter((arg) => !/^-n\d*$/.test(arg))),
  remote: (args) => /^(|-v|--verbose|get-url \w+)$/.test(args.join(' ')),
  stash: (args) => args.join(' ') === 'list',
  worktree: (args) => /^list( --porcelain)?$/.test(args.join(' ')),
  reflog: (args) => args.every((arg) => /^(show|HEAD|-n|-?\d+|--oneline|--all)$/.test(arg)),
  config: (args) => /^(--get )?(user|core|init|branch|remote)\.[\w.-]+$/.test(args.join(' ')),
};

const listsRefs = (args: string[]): boolean =>
  args.every(
    (arg) => LISTS.test(arg) || FILTERS.test(arg) || (!arg.startsWith('-') && args.some((one) => FILTERS.test(one))),
  );

const RUNS = '--ext-diff --open-files-in-pager --help';
/** These write, or show files by a route that is not followed here. */
const INDIRECT =
  '--output --no-index --contents --ignore-revs-file --exclude-from --exclude-per-directory --pathspec-from-file --stdin --batch --batch-check --batch-command --batch-all-objects --untracked --no-exclude-standard --recurse-submodules --submodule --remerge-diff --diff-merges --follow-symlinks --resolve-git-dir --file -O';
const PLAIN = '--exclude --no-ext-diff';
/** The flags of `log` that print no file's content. */
const QUIET_LOG =
  /^(-[\dnizEFPSG]|--(oneline|graph|all|branches|tags|remotes|(no-)?(decorate|merges|color)|format|pretty|abbrev.*|date.*|since|until|after|before|author|committer|grep|max-count|skip|reverse|first-parent|follow|stat|shortstat|numstat|name-only|name-status|diff-filter|left-right|topo-order))$/;
const ENTERS_SUBMODULES = /^(status|diff|describe|ls-files)$/;
const CRITICAL = /^push .*(--force(?!-)|--mirror|--delete|(?<= )(-\w*[fd]\b|[+:]\w))/;

function read(call: ShellCommand, argv: string[]): Partial<Effect> {
  const { line, state, text: by } = call;
  const [command = '', ...args] = argv;
  const options = parseOptions(
    args,
    command === 'grep' ? '-e -A -B -C -m --max-depth --max-count --context --threads' : '',
    `${RUNS} ${INDIRECT} ${PLAIN}`,
  );
  if (options.has(RUNS) || (command === 'grep' && options.has('-O'))) return { unresolved: 'program' };
  const blames = command === 'blame' || command === 'annotate';
  const byFile = { grep: '-f', blame: '-S', annotate: '-S', 'ls-files': '-X', log: '-L', show: '-L' }[command];
  // A value such as the one in `-SOld` is not a cluster of flags.
  const flags = parseOptions(
    args.filter((arg) => arg !== '--' && (!/^(log|show|diff)$/.test(command) || !/^-[SG]./.test(arg))),
  );
  if (options.doubtful || flags.has(INDIRECT) || flags.has(byFile) || args.some(isUnknown)) {
    line.mention(args, state);
    line.readsAnything(state);
    mayShowHistory(call, argv);
    return { unresolved: 'arguments' };
  }
  const summary = flags.has('--stat --name-only --name-status --numstat --shortstat') && command === 'diff';
  const quiet = flags.flags.every(([flag]) => QUIET_LOG.test(flag) || /^--(cached|staged)$/.test(flag));
  const shows = /^(show|diff|cat-file|log)$/.test(command) && !(quiet && (command === 'log' || summary));
  const workspace = line.scope.get('workspace');
  for (const cwd of state.cwds) {
    const repository = repositoryAt(line, cwd);
    if (repository?.runsCode) {
      if (shows && command !== 'diff') mayShowHistory(call, argv);
      return { unresolved: 'arguments' };
    }
    line.add({ kind: 'read', target: cwd, listing: true }, state);
    for (const word of options.operands) {
      const path = workspace.real(resolve(cwd, word));
      // Given a path outside the repository, `diff` compares plain files and folders.
      const plain = command === 'diff' && statOf(path) && (!repository || !contains(repository.top, path));
      if (plain) for (const one of options.operands) line.touch('read', one, state, { by, reach: {} });
      else if (blames && !/^[\d,+]+$/.test(word)) line.touch('read', word, state, { by });
    }
    if (!repository) continue;
    if (!workspace.includes(workspace.real(cwd))) line.readsAnything(state);
    const where = { cwd, top: repository.top };
    const look = (): void => {
      if (command === 'grep') searched(call, options, where);
      else if (shows) shown(call, argv, options, where);
      else if (command === 'status' && options.has('-v --verbose'))
        for (const staged of [[], ['--cached']]) shown(call, ['diff', ...staged], parseOptions([]), where);
    };
    if (!(shows || ENTERS_SUBMODULES.test(command)) || !repository.nests()) look();
    else line.probes.push(async () => ((await submodulesRunCode(line, where.top)) ? giveUp(call, argv) : look()));
  }
  return state.cwds.length > 0 ? UNDERSTOOD : { unresolved: 'arguments' };
}

export const git: CommandHandler = (call) => {
  const { line } = call;
  const own = parseOptions(call.args, '-C -c --git-dir --work-tree --namespace --config-env', '', true);
  const [command = 'version', ...args] = own.operands;
  const state = { ...call.state };
  for (const folder of own.values('-C')) state.cwds = line.paths(folder, state);
  const spellings = [spell(['git', ...own.operands])];
  const settings = own
    .values('-c')
    .filter((setting) => !/^(color\.|user\.|advice\.|core\.quotepath=|commit\.gpgsign=false)/i.test(setting));
  const steered = settings.length > 0 || own.has('--exec-path --config-env');

  const plainly =
    !steered && own.flags.every(([flag]) => /^(-[CcP]|--(no-pager|no-optional-locks|version))$/.test(flag));
  const [shows, stash = 'stash'] = /^stash show(?: -p)?(?: (stash@\{\d+\}))?$/.exec(own.operands.join(' ')) ?? [];
  if (plainly && shows) return { spellings, ...read({ ...call, state }, ['diff', `${stash}^`, stash]) };
  const reads = READERS.includes(command) || (Object.hasOwn(SOMETIMES, command) && SOMETIMES[command]?.(args));
  if (plainly && reads) return { spellings, ...read({ ...call, state }, [command, ...args]) };
  mayShowHistory({ ...call, state }, own.operands);
  if (steered)
    return {
      spellings,
      unresolved: settings.some((one) => /^(alias|include)|=.* /i.test(one)) ? 'program' : 'arguments',
    };
  line.mention(args, state);
  if (reads || PRINTS_FILES.test(own.operands.join(' '))) line.readsAnything(state);
  const grave = CRITICAL.exec(own.operands.map(quote).join(' '))?.[0];
  return { spellings, grave: grave && `git ${grave}` };
};
