import type { Scope } from 'tenon-agent/kernel';
import { type HarnessOptions, harness, type ScriptedReply } from 'tenon-agent/testing';
import { onTestFinished } from 'vitest';

/** A harness that ends with the test, and approves whatever is asked unless `approve` says otherwise. */
export async function testAgent(options?: HarnessOptions) {
  const made = await harness({
    approve: () => true,
    ...options,
    env: { TENON_SANDBOX: process.env.TENON_SANDBOX, ...options?.env },
  });
  onTestFinished(made.dispose);
  return made;
}

/** The scripted model's reply that calls one tool. */
export const call = (name: string, input: unknown = {}): ScriptedReply => ({ calls: [{ name, input }] });

/** Runs a command directly, so also one that the driver does not offer. The harness's `command` goes through that. */
export const runCommand = (scope: Scope, name: string, input: object = {}, signal = new AbortController().signal) =>
  scope.commands.get(name)?.run(input, { scope, signal });

/** Runs a command through the driver outside any session, and gives its data. */
// biome-ignore lint/suspicious/noExplicitAny: each command has data of its own
export const commandData = async (scope: Scope, name: string, input: object = {}): Promise<any> =>
  (await scope.get('driver').call(scope, name, input, new AbortController().signal)).data;
