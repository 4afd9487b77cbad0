import type { Config } from 'tenon-agent/plugins/config';
import type { AnyPlugins, WithPlugins } from './plugin-types.ts';

export * from 'tenon-agent/kernel';
export type { Config, Settings } from 'tenon-agent/plugins/config';
export type { StreamEvent } from 'tenon-agent/plugins/driver';
export type { Guardrail, GuardrailResult, Guardrails } from 'tenon-agent/plugins/guardrails';
export type { InputMessage } from 'tenon-agent/plugins/loop';
export type { ChatMessage, ListedSession } from 'tenon-agent/plugins/sessions';
export type { Specialist } from 'tenon-agent/plugins/specialists';
export { z } from 'zod';
export { type Agent, type AgentOptions, type AgentSession, createAgent } from './agent.ts';
// Brings every built-in's services and events into the kernel's types.
export type { BuiltIn } from './catalog.generated.ts';
export type * from './run-types.ts';

/**
 * Gives a `tenon.config.ts` its types.
 *
 * @example
 * export default defineConfig({ extends: 'minimal', plugins: { todo: true } });
 */
export const defineConfig = <const Plugins extends AnyPlugins>(config: WithPlugins<Config, Plugins>): Config =>
  config as Config;
