import { type Scope, Stage, type ToolCall } from 'tenon-agent/kernel';
import { type Amended, amendCalls, asMap } from 'tenon-agent/lib';

const MAY_SEARCH_FOLDERS = /grep\s(.*\s)?-([a-zA-Z]*[rR]|-\S*recursive)/;

async function narrow(call: ToolCall, caller: Scope): Promise<Amended | undefined> {
  const input = asMap(call.input);
  const { command, cwd } = input;
  if (call.name !== 'bash' || typeof command !== 'string' || !MAY_SEARCH_FOLDERS.test(command)) return undefined;
  const { withExclusions } = await import('./effects/exclusions.ts');
  const narrowed = await withExclusions(command, caller, typeof cwd === 'string' ? cwd : undefined);
  if (!narrowed) return undefined;
  return {
    call: { ...call, input: { ...input, command: narrowed.line } },
    note: `[grep passed over ${narrowed.names.join(', ')}: by that name, a file here is secret or closed by a rule.]`,
  };
}

/** Has `grep -r` pass over closed files, as the `grep` tool does, where it would otherwise be denied. */
export function skipClosedFiles(scope: Scope): void {
  // After the user's hooks, which may change the line.
  amendCalls(scope, Stage.late, narrow);
}
