import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { contains } from 'tenon-agent/lib';
import type { PathLimit, PathLimits } from 'tenon-agent/plugins/workspace';
import { maySetScript } from './install-scripts.ts';
import { objection, type PolicyContext, runsLater } from './paths.ts';
import { CREDENTIALS } from './places.ts';

const ACCESSES = ['read', 'write'] as const;

function limitOf(path: string, context: PolicyContext): PathLimit | undefined {
  const reading = objection('read', path, context);
  if (reading) return reading.rule ? 'unreadable' : 'secret';
  if (objection('write', path, context)?.rule) return 'unwritable';
  return runsLater(path, context) ? 'runs later' : undefined;
}

/** Where credentials are kept, what Tenon's home holds, and the path that each rule against reading starts with. */
function candidates({ rules, places: { workspace, userHome, home } }: PolicyContext): string[] {
  const folders = [...rules.about('deny', 'read'), ...rules.about('ask', 'read')].flatMap((rule) => rule.folders ?? []);
  return [
    ...CREDENTIALS.map((kept) => join(userHome, kept)),
    ...(existsSync(home) ? readdirSync(home).map((name) => join(home, name)) : []),
    ...folders.filter((folder) => !workspace.includes(folder)),
  ];
}

/** The rules on paths, and the defaults, in the form in which a sandbox can hold a program to them. */
export function pathLimits(context: PolicyContext): PathLimits {
  const { workspace } = context.places;
  return {
    of: (path) => limitOf(path, context),
    mayCreate: (path) =>
      !runsLater(path, context) && ACCESSES.every((access) => !objection(access, path, context, undefined, true)),
    maySetScript: (path, name) => maySetScript(path, name, context),
    closedElsewhere: () =>
      candidates(context)
        .filter((path) => existsSync(path) && objection('read', path, context) && !contains(path, workspace.root))
        .map((path) => workspace.real(path)),
  };
}
