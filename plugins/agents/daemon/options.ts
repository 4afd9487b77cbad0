import * as z from 'zod/mini';

const positive = z.number().check(z.positive());
const count = z.int().check(z.positive());
const patterns = z.union([z.string(), z.array(z.string())]);

const trigger = z.strictObject({
  /** A schedule of five fields, or six with seconds first. */
  cron: z.optional(z.string().check(z.trim())),
  /** An IANA name, such as Europe/Berlin. Default: the machine's. */
  timezone: z.optional(z.string().check(z.trim())),
  /** Globs for the files whose changes fire it. */
  watch: z.optional(patterns),
  /** Seconds of quiet after the last change. */
  debounce: z._default(z.number().check(z.nonnegative()), 1),
  /** Fires it on an HTTP request. The secret needs 16 characters. */
  webhook: z.optional(z.strictObject({ secret: z.string().check(z.trim(), z.minLength(16)) })),
  /** The goal's title. Default: the trigger's name. */
  goal: z.optional(z.string()),
  /** More about the goal. */
  description: z.optional(z.string()),
  /** Goals with a higher one go first. */
  priority: z.optional(z.int().check(z.gte(-1e6), z.lte(1e6))),
  /** Without `tasks`, the goal is one task, which invokes this skill. */
  skill: z.optional(z.string()),
  /** Without `tasks`, the goal is one task, which runs this script. */
  script: z.optional(z.string()),
  /** The goal's tasks. */
  tasks: z.optional(z.array(z.unknown()).check(z.minLength(1))),
});

/** No option is `harmless`. Each one starts work or raises spending, so only a trusted project may set it. */
export const options = z.object({
  /** How many tasks run at once. */
  concurrency: z._default(count, 4),
  /** US dollars for one task over all its attempts, after which it fails. Default: 5. */
  maxCost: z.optional(positive),
  /** US dollars for the project in one day, by UTC, after which tasks wait. Default: 20. */
  maxCostPerDay: z.optional(positive),
  /** Requests to the model in one attempt. */
  maxTurns: z._default(count, 200),
  /** Seconds between checks for dead workers and for changes whose notification was missed. */
  poll: z._default(positive, 1),
  /** What adds goals, by name. */
  triggers: z._default(z.record(z.string(), trigger), {}),
  /** The port for webhooks. */
  port: z._default(z.int().check(z.gte(0), z.lte(65535)), 3334),
  /** The address for webhooks. Default: 127.0.0.1. */
  host: z.optional(z.string()),
  /** The names that webhooks answer to, besides loopback's. */
  hosts: z.optional(z.array(z.string())),
});

export type DaemonOptions = z.output<typeof options>;
export type TriggerOptions = z.output<typeof trigger>;
