import { definePlugin, type Scope } from 'tenon-agent/kernel';
import type { Session } from 'tenon-agent/plugins/sessions';
import * as z from 'zod/mini';
import { show } from './show.ts';
import type { TelemetryReport } from './types.ts';

export type * from './types.ts';

const address = z.url({ protocol: /^https?$/ });
const flag = (description: string) => z.optional(z.boolean().check(z.describe(description)));

const collector = z.object({ endpoint: address, headers: z.optional(z.record(z.string(), z.string())) });

const input = z.object({
  paths: z.optional(z.array(z.string()).check(z.describe("logs, folders or session ids; default: this workspace's"))),
  out: z.optional(z.string().check(z.meta({ description: 'write the report as one HTML page', short: 'o' }))),
  open: flag('open the page in a browser'),
  watch: flag('print each step as it happens, or with -o keep the page current'),
  otlp: z.optional(address.check(z.describe('send the tasks to this OpenTelemetry collector'))),
});

/** The OpenTelemetry collector that traces are sent to. */
export type Collector = z.output<typeof collector>;

/** The input of the `telemetry` command. */
export type TelemetryInput = z.output<typeof input>;
/** The result of `tenon telemetry`. If it has a `path`, the steps are in that page and not here. */
export type TelemetryOutcome = TelemetryReport & { path?: string; spans?: number };

/** Sends what each run has added to its session's log. */
function exportRuns(scope: Scope, otlp: Collector): void {
  const begun = new WeakMap<Session, number>();
  const sending = new Set<Promise<unknown>>();
  async function send(session: Session, from: number): Promise<void> {
    const stored = { header: session.header, entries: session.entries.slice(from) };
    const [{ tasksOf }, { send }] = await Promise.all([import('./report.ts'), import('./otlp.ts')]);
    await send(scope, tasksOf(scope, stored), otlp);
  }
  scope.on('event', ({ type }, caller) => {
    const session = type === 'agent_start' || type === 'agent_end' ? caller.find('session') : undefined;
    if (!session || session.top !== session) return;
    if (type === 'agent_start') return void begun.set(session, session.entries.length);
    const sent = send(session, begun.get(session) ?? 0).catch((error) => scope.warn(error.message));
    sending.add(sent);
    return sent.finally(() => sending.delete(sent));
  });
  scope.onDispose(() => Promise.all(sending));
}

/** Reports on what sessions did. It records nothing of its own: all is read from their logs. */
export default definePlugin({
  name: 'telemetry',
  tenants: true,
  options: z.object({
    /** The OpenTelemetry collector that gets a trace after each run. */
    otlp: z.optional(collector),
  }),
  needs: ['settings', 'state', 'sessions', 'http'],
  needsLater: ['browser'],
  uses: ['session'],
  erase: async (_, scope) => (await import('./page-file.ts')).erasePage(scope),
  setup(scope, { otlp }) {
    if (otlp) exportRuns(scope, otlp);
    scope.commands.add({
      name: 'telemetry',
      description: 'Report on time, tools, decisions and cost, from the session logs',
      input,
      args: ['paths'],
      run: async (given, { scope, signal }) => (await import('./command.ts')).telemetry(scope, given, signal),
      show,
    });
  },
});
