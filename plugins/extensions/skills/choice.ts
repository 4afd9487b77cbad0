import type { Scope } from 'tenon-agent/kernel';
import { matchesName } from 'tenon-agent/lib';
import type { Skill } from './types.ts';

/** The skills that the user has turned off, and if `only` is set, the only ones that are on. */
export type SkillChoice = { off: string[]; only?: string[] };

export const TOOL = 'skill';

/** Every name that a skill answers to. A persona's skill has its plain name even after it has lost that to another. */
const namesOf = ({ name, aliases, place: { root } }: Skill): string[] => [
  name,
  ...aliases,
  ...(root ? [name.replace(`${root.name}:`, '')] : []),
];

/** Whether an entry of `off` or `only` means this skill. A `*` at its end stands for anything, as in `persona:*`. */
export function means(entry: string, skill: Skill): boolean {
  const wanted = entry.trim().toLowerCase().replace(/^\//, '').replace(/\s+/g, '-');
  return namesOf(skill).some((name) => matchesName(wanted, name));
}

export const isOn = ({ off, only }: SkillChoice, skill: Skill): boolean =>
  !off.some((entry) => means(entry, skill)) && (only?.some((entry) => means(entry, skill)) ?? true);

/** The skills that no rule denies to the model under any of their names, be it the user's rule or a persona's. */
export function allowed(scope: Scope, skills: readonly Skill[]): readonly Skill[] {
  const policy = scope.find('policy');
  if (!policy || skills.length === 0) return skills;
  const rules = [
    ...policy.rules(scope).flatMap(({ list, rule }) => (list === 'deny' ? rule : [])),
    ...scope
      .registry('scopedRules')
      .list()
      .flatMap(({ rules }) => rules(scope)?.deny ?? []),
  ].filter((rule) => rule.trim().toLowerCase().startsWith(TOOL));
  if (rules.length === 0) return skills;
  const isDenied = (name: string): boolean =>
    policy.matches(rules, { name: TOOL, input: { name }, effects: [] }, scope);
  return skills.filter((skill) => !namesOf(skill).some(isDenied));
}
