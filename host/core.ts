// The entry `tenon-agent/core`.
import { bootCore } from './core-boot.ts';
import type { AnyPlugins, WithPlugins } from './plugin-types.ts';
import { type Agent, type AgentOptions as AllOptions, startAgent } from './program.ts';

export * from 'tenon-agent/kernel';
export type { Settings } from 'tenon-agent/plugins/config';
export { z } from 'zod';
export type { BuiltIn } from './catalog.generated.ts';
export type { Agent, AgentSession } from './program.ts';
export type * from './run-types.ts';

/** The options of the main entry's `createAgent`, less those about files. */
export type AgentOptions = Omit<AllOptions, 'extends' | 'discover' | 'config' | 'trust' | 'home'>;

/**
 * An agent with nothing but the loop, approvals and sessions in memory. It reads no file. Import any other plugin, and
 * pass it in.
 *
 * @example
 * import openai from 'tenon-agent/plugins/openai';
 * const agent = await createAgent({ model: 'openai/gpt-6.2-sol', plugins: [openai], tools: [refund] });
 */
export function createAgent<const Plugins extends AnyPlugins>(
  options?: WithPlugins<AgentOptions, Plugins>,
): Promise<Agent>;
export function createAgent(options: AgentOptions = {}): Promise<Agent> {
  return startAgent(options, bootCore);
}
