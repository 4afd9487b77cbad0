import type { Scope } from 'tenon-agent/kernel';
import { shorten } from 'tenon-agent/lib';
import type { Note } from 'tenon-agent/plugins/loop';
import type { McpServer } from './server.ts';

const MAX_LENGTH = 16_000;

function instructionsOf(server: McpServer): string {
  const text = server.known()?.instructions?.trim();
  const cut = `\n[cut: the server sent ${text?.length} characters]`;
  return text ? `The MCP server "${server.name}" says of its tools: ${shorten(text, MAX_LENGTH, cut)}` : '';
}

/** Brings a server's instructions to a model with its tools' schemas, or else once it has called one of them. */
export class ServerInstructions {
  readonly #disclosed = new WeakMap<Scope, Set<McpServer>>();
  readonly #used = new WeakMap<Scope, Set<McpServer>>();

  /** The instructions, for a result that discloses the server's tools. */
  disclose(scope: Scope, server: McpServer): string {
    this.#disclosed.set(scope, (this.#disclosed.get(scope) ?? new Set()).add(server));
    return instructionsOf(server);
  }

  /** Notes that the model has the server's tools in hand, so that the instructions are due unless it has had them. */
  use(scope: Scope, server: McpServer): void {
    if (this.#disclosed.get(scope)?.has(server)) return;
    this.#used.set(scope, (this.#used.get(scope) ?? new Set()).add(server));
  }

  /** Standing notes, and not part of a call's result, which a script may want to parse. */
  notes(scope: Scope, servers: readonly McpServer[]): Note[] {
    return servers
      .filter((server) => this.#used.get(scope)?.has(server))
      .map((server) => ({ key: `mcp:${server.name}`, text: instructionsOf(server) }));
  }
}
