import { matchesName } from 'tenon-agent/lib';
import * as z from 'zod/mini';
import type { TenantLimits } from './types.ts';

const LIMITS: TenantLimits = { perMinute: 600, concurrent: 100, diskMiB: 1024 };

const count = z.optional(z.int().check(z.positive()));
const amount = z.optional(z.number().check(z.positive()));

/** The options that can be set for all tenants, and for each one. */
const tenantOptions = {
  /** Config keys that go on top of the agent's own. */
  config: z.optional(z.record(z.string(), z.unknown())),
  /** Turns begun in a minute, turns under way, US dollars in a day, and the workspace's size. */
  limits: z.optional(z.object({ perMinute: count, concurrent: count, costPerDay: amount, diskMiB: amount })),
  /** Gives `bash`, inside the sandbox. */
  shell: z.optional(z.boolean()),
  /** The tools whose calls a tenant may approve by itself. A final `*` stands for any ending. */
  confirm: z.optional(z.array(z.string())),
  /** The tools whose input and results a tenant is sent. Default: all, but none if there is an output guardrail. */
  show: z.optional(z.union([z.boolean(), z.array(z.string())])),
  /** Sends a tenant warnings, and the text of tools' and models' errors, which may name the host's internals. */
  showErrors: z.optional(z.boolean()),
};

export const options = z.object({
  ...tenantOptions,
  /** Options for one tenant, by its id. */
  each: z._default(z.record(z.string(), z.object(tenantOptions)), {}),
  /** Holds a folder for each tenant. */
  folder: z.optional(z.string()),
  /** The host's services that tenants share. */
  inherit: z._default(z.array(z.string()), []),
});

export type TenantsOptions = z.output<typeof options>;
export type TenantOptions = Pick<TenantsOptions, keyof typeof tenantOptions>;

/** A tenant's options: those for all tenants, followed by its own. */
export const optionsOf = (all: TenantsOptions, id: string): TenantOptions[] => [
  all,
  (Object.hasOwn(all.each, id) && all.each[id]) || {},
];

export const limitsOf = (all: TenantsOptions, id: string): TenantLimits =>
  Object.assign({ ...LIMITS }, ...optionsOf(all, id).map(({ limits }) => limits));

/** A tenant's own value of an option, or else the one for all. */
export const optionOf = <Key extends keyof TenantOptions>(
  all: TenantsOptions,
  id: string,
  key: Key,
): TenantOptions[Key] => optionsOf(all, id).findLast((one) => one[key] !== undefined)?.[key];

const lists = (names: string[], tool: string): boolean => names.some((name) => matchesName(name, tool));

export const mayConfirm = (all: TenantsOptions, id: string, tool: string): boolean =>
  lists(optionOf(all, id, 'confirm') ?? [], tool);

export function maySee(all: TenantsOptions, id: string, tool: string): boolean | undefined {
  const show = optionOf(all, id, 'show');
  return Array.isArray(show) ? lists(show, tool) : show;
}
