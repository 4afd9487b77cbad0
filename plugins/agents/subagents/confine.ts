import { statSync } from 'node:fs';
import { type Effect, type Scope, type Tool, UsageError, type Vote } from 'tenon-agent/kernel';
import { contains, fileTarget, matchesName, mutates } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/toolset';
import { worksOnCode } from './built-in.ts';
import type { Access, AgentKind, Assignment } from './types.ts';

/** An assignment that has been checked, with its agent found and its paths resolved. */
export interface SubagentJob extends Assignment {
  id: string;
  kind: AgentKind;
  access: Access;
  cwd: string;
  claims: Effect[];
  label: string;
  /** A folder that it may not change. */
  protectedFolder?: string;
}

const sourceOf = ({ name, path }: AgentKind): string => `disallowedTools of ${path ?? name}`;

export function toJob(scope: Scope, assignment: Assignment & { id: string }, kind: AgentKind): SubagentJob {
  const { id, locks = [], placement } = assignment;
  const workspace = scope.get('workspace');
  const refuse = (why: string): never => {
    throw new UsageError(`Task ${id}: ${why}`);
  };
  const inside = (path: string): string => {
    if (path.includes('*')) refuse(`name files or folders, not the pattern ${path}.`);
    return workspace.includes(workspace.real(path))
      ? workspace.real(path)
      : refuse(`${path} is outside the workspace.`);
  };
  if (kind.disallowedTools) scope.find('policy')?.checkNames(scope, kind.disallowedTools, sourceOf(kind));
  const access = assignment.access ?? (assignment.agent === undefined ? 'read' : kind.access);
  if (access === 'write' && kind.access === 'read')
    refuse(`the agent ${kind.name} only reads. Choose another, or leave out access.`);
  const files = access === 'write' && assignment.files?.length ? assignment.files.map(inside) : undefined;
  const everything = [workspace.root, ...scope.get('settings').addDirs];
  const claimed = access === 'write' && !placement && worksOnCode(scope) ? (files ?? everything) : [];
  const claims = [...claimed, ...locks.map((lock) => `lock:${lock}`)].map(
    (target): Effect => ({ kind: 'write', target: fileTarget(target) }),
  );
  const cwd = assignment.cwd === undefined ? workspace.cwd : inside(assignment.cwd);
  if (assignment.cwd && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    refuse(`there is no folder ${assignment.cwd}.`);
  // Of several personas, none says what this sub-agent is.
  const [persona] = [kind.persona ?? scope.get('settings').persona].filter((one) => typeof one === 'string');
  return {
    ...assignment,
    kind,
    access,
    files,
    claims,
    cwd,
    label: `${kind.name} ${id}${persona ? `, ${persona}` : ''}`,
  };
}

/** Returns the reason why the job may not have this effect, or undefined if it may. */
function violation(effect: Effect, { access, files, protectedFolder }: SubagentJob): string | undefined {
  if (!mutates(effect)) return undefined;
  const what = effect.kind === 'write' ? `this writes ${effect.target}` : `"${effect.target}" may change anything`;
  if (access === 'read') return `this sub-agent only reads, and ${what}`;
  if (
    protectedFolder &&
    effect.kind === 'write' &&
    (contains(protectedFolder, effect.target) || contains(effect.target, protectedFolder))
  )
    return `this sub-agent works on a copy of ${protectedFolder}, and ${what}`;
  if (!files || (effect.kind === 'write' && files.some((file) => contains(file, effect.target)))) return undefined;
  return `this sub-agent may change only ${files.join(', ')}, and ${what}`;
}

/**
 * Restricts a scope and its children to the job. The restrictions are deny votes, so neither `--yes` nor a rule
 * overrides them.
 */
export function confine(scope: Scope, job: SubagentJob, mayDelegate: boolean): void {
  const { tools, disallowedTools = [] } = job.kind;
  // Some names, such as `git.push`, are shell commands in Tenon and not tools, so they become deny rules.
  const deny = disallowedTools.filter((name) => !scope.tools.get(name));
  if (deny.length > 0) scope.find('policy')?.add(scope, { deny }, sourceOf(job.kind));
  const barred = [...disallowedTools, ...(mayDelegate ? [] : ['task'])];
  const names = (list: readonly string[], tool: string): boolean =>
    list.some((one) => matchesName(one, tool) || matchesName(`${one}__*`, tool));
  // A patch is another way to edit, so a list that names `edit` covers it.
  const covers = (list: readonly string[], tool: string): boolean =>
    names(list, tool) || (tool === 'apply_patch' && names(list, 'edit'));
  const needsNoListing = (tool: Tool | undefined): boolean => Boolean(tool?.inward || tool?.gateway);
  const permitted = (tool: string): boolean =>
    !covers(barred, tool) && (!tools || covers(tools, tool) || needsNoListing(scope.tools.get(tool)));

  if (job.access === 'read') scope.registry('readOnlyModes').add({ name: 'sub-agent', isOn: () => true });
  scope.on('permission', ({ name, effects }): Vote | undefined => {
    const reason = permitted(name)
      ? effects.map((effect) => violation(effect, job)).find(Boolean)
      : `this sub-agent has no ${name} tool`;
    return reason ? { vote: 'deny', reason } : undefined;
  });
  const useless = job.access === 'read' ? ['write', 'edit'] : [];
  scope.on('toolList', (specs) => specs.filter(({ name }) => permitted(name) && !covers(useless, name)));
}
