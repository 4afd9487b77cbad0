import { type CheckedCall, messageOf, type Release, type Scope, type ToolResult } from 'tenon-agent/kernel';
import type { Note, Turn } from 'tenon-agent/plugins/loop';
import { Servers } from './servers.ts';
import { sourceOf } from './source.ts';
import type { FileChange, LocatedServer, LspOptions } from './types.ts';

const MAX_FILES = 10;

/** Sees one scope's writes, and says what they broke. */
export class DiagnosticsWatch {
  readonly servers: Servers;
  readonly #scope: Scope;
  readonly #waitMs: number;
  readonly #written = new WeakMap<CheckedCall, Map<string, FileChange & { placed: LocatedServer }>>();
  /** Reports that came after their call had stopped waiting. */
  readonly #late: string[] = [];

  constructor(scope: Scope, options: LspOptions) {
    this.servers = new Servers(scope, options);
    this.#scope = scope;
    this.#waitMs = options.wait * 1000;
  }

  /** Notes what the call's files hold now, and again on release: both while it has their locks. */
  async record(call: CheckedCall): Promise<Release> {
    const changes = this.#written.get(call) ?? new Map();
    this.#written.set(call, changes);
    for (const { kind, target: path } of call.effects) {
      if (kind !== 'write' || changes.has(path) || changes.size >= MAX_FILES) continue;
      if (this.#scope.find('policy')?.unreadable(path, this.#scope)) continue;
      const placed = await this.servers.place(path).catch((error) => {
        this.#scope.warn(`No language server could be chosen: ${messageOf(error)}`);
        return '';
      });
      if (typeof placed !== 'string') changes.set(path, { path, placed, before: sourceOf(path) });
    }
    return () => {
      for (const change of changes.values()) change.after = sourceOf(change.path);
    };
  }

  async report(result: ToolResult, call: CheckedCall): Promise<ToolResult | undefined> {
    const written = this.#written.get(call);
    const unseen = call.effects.some(
      ({ kind, target }) => kind === 'opaque' || (kind === 'write' && !written?.has(target)),
    );
    if (unseen) this.#suspect();
    const changes = [...(written?.values() ?? [])].filter(({ before, after }) => before !== after);
    if (changes.length === 0) return undefined;

    const { reportOn } = await import('./report.ts');
    const clients = await Promise.all(changes.map(({ placed }) => this.servers.client(placed)));
    const waiting = { ms: this.#waitMs, signal: call.signal, onLate: (text: string) => void this.#late.push(text) };
    const reports = [...new Set(clients)].map((client) => {
      const own = changes.filter((_, at) => clients[at] === client);
      return reportOn(this.#scope, client, own, waiting);
    });
    const text = (await Promise.all(reports)).filter(Boolean).join('\n');
    return text ? { ...result, content: [...result.content, { type: 'text', text }] } : undefined;
  }

  catchUp(notes: Note[], { input }: Turn): Note[] {
    // The user may have edited files between two messages.
    if (input) this.#suspect();
    return [...notes, ...this.#late.splice(0).map((text) => ({ text }))];
  }

  #suspect(): void {
    for (const client of this.servers.running) client.disk.suspect = true;
  }
}
