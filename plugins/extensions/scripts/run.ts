import { didYouMean, type Scope, UsageError } from 'tenon-agent/kernel';
import { shellWord } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/driver';
import type {} from 'tenon-agent/plugins/processes';
import { runnable, type Script } from './find.ts';
import { argumentsIn, variable } from './words.ts';

function variablesOf({ name, args, place }: Script, given: Record<string, unknown>): Record<string, string> {
  const values: Record<string, string> = { SCRIPT_DIR: place.path };
  for (const [key, value] of Object.entries(given)) {
    if (!args.some((one) => variable(one.name) === variable(key))) {
      const names = args.map((one) => one.name);
      const hint = didYouMean(key, names) || ` It takes: ${names.join(', ') || 'none'}.`;
      throw new UsageError(`The script "${name}" has no argument "${key}".${hint}`);
    }
    if (value != null) values[variable(key)] = typeof value === 'string' ? value : JSON.stringify(value);
  }
  for (const one of args) {
    const value = values[variable(one.name)] ?? one.default;
    if (value !== undefined) values[variable(one.name)] = value;
    else if (one.required) throw new UsageError(`The script "${name}" needs its argument: ${one.name}=VALUE`);
  }
  return values;
}

/** Runs a script that a person has asked for. */
export async function runScript(scope: Scope, name: string, words: readonly string[], signal: AbortSignal) {
  const script = await runnable(scope, name);
  const env = variablesOf(script, argumentsIn(script, words));
  const [command, ...args] = await scope.get('resources').programFor(script.entrypoint);
  const onOutput = scope.find('ui')?.output;
  const { status, stdout, stderr, cut } = await scope
    .get('processes')
    .run(scope, { command, args, env, signal, onOutput });
  if (stderr.trim() && !onOutput) scope.warn(`${script.name}: ${stderr.trimEnd()}`);
  if (cut) scope.warn(`The output of ${script.name} is cut at 16 MB. Have it write to a file.`);
  return { name: script.name, status: status ?? 1, stdout, stderr };
}

/**
 * Builds the shell command for a script that the model asked for, so that the usual rules, sandbox and limits apply.
 */
export async function commandFor(scope: Scope, name: string, args: Record<string, unknown>): Promise<string> {
  const script = await runnable(scope, name);
  const assignments = Object.entries(variablesOf(script, args)).map(([key, value]) => `${key}=${shellWord(value)}`);
  const program = await scope.get('resources').programFor(script.entrypoint);
  return [...assignments, ...program.map(shellWord)].join(' ');
}
